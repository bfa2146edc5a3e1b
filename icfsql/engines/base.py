"""What the rest of icfsql asks of a database."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from icfsql.inventory import DatabaseObject


class Argument(NamedTuple):
    """A value for a statement, and its SQL type. A list has a type such as `bigint[]`."""

    value: Any
    sql_type: str


class Engine(ABC):
    """Every method raises only icfsql's errors."""

    name: str

    @abstractmethod
    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """The result of one statement. `parameters` were collected by `bind`."""

    @abstractmethod
    def bind(self, argument: Argument, parameters: list[Any]) -> str:
        """The SQL that stands for `argument`. What must travel beside the text is added to `parameters`."""

    @abstractmethod
    def constant(self, argument: Argument) -> str:
        """`argument` as SQL text, for statements that take no parameters."""

    @abstractmethod
    def run(self, script: str) -> None:
        """Any number of statements."""

    @abstractmethod
    def in_transaction(self) -> bool:
        """Whether the next statement would join a transaction that someone else ends."""

    @abstractmethod
    def transaction(self, snapshot: bool = False) -> AbstractContextManager[None]:
        """Joins an open transaction, or else makes one: with `snapshot`, one that sees a single state."""

    @abstractmethod
    def has_table(self, schema: str, table: str) -> bool: ...

    @abstractmethod
    def broken_triggers(self, schema: str, triggers: Sequence[DatabaseObject]) -> list[str]:
        """The names of those `triggers` that are missing or would not fire."""

    @abstractmethod
    def staged(self, parquet: Path, columns: Mapping[str, str]) -> AbstractContextManager[str]:
        """Within a transaction: a relation with the rows of a Parquet file. `columns` maps names to types."""

    @abstractmethod
    def export(self, query: str, columns: Mapping[str, str], parquet: Path) -> None:
        """Writes a query's result to a Parquet file."""

    @abstractmethod
    def tidy(self, tables: Sequence[str]) -> None:
        """Housekeeping after `tables` have been rewritten."""

    @abstractmethod
    def interrupt(self) -> None:
        """From another thread: cancels the statement that is running, if any."""

    @abstractmethod
    def close(self) -> None:
        """Closes the connection, unless it is the caller's."""

    def column_names(self, schema: str | None, table: str) -> list[str]:
        """None of a table that does not exist. Without `schema`, it is looked for in the current one."""
        home = "current_schema()" if schema is None else self.constant(Argument(schema, "text"))
        found = self.rows(
            "SELECT column_name FROM information_schema.columns WHERE table_catalog = current_database()"
            f" AND table_schema = {home} AND table_name = {self.constant(Argument(table, 'text'))}"
            " ORDER BY ordinal_position"
        )
        return [name for (name,) in found]

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]
