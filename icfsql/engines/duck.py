"""DuckDB."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread, current_thread
from typing import Any
from weakref import WeakKeyDictionary

import duckdb

from icfsql.engines.base import Argument, Engine
from icfsql.errors import ConflictError, DatabaseError, IcfError, InputError, ModelError
from icfsql.inventory import DatabaseObject
from icfsql.quoting import identifier, literal

_LOCK_WAIT_SECONDS = 2
# The connections that we opened, and in which thread. A caller's own are not ours to interrupt.
opened: WeakKeyDictionary[duckdb.DuckDBPyConnection, Thread] = WeakKeyDictionary()


def interrupt_all(opener: Thread | None = None) -> None:
    """From another thread. Left to itself, DuckDB notices Ctrl-C only between tasks, seconds apart."""
    for connection, thread in list(opened.items()):
        if opener in (None, thread):
            with suppress(duckdb.Error):
                connection.interrupt()


def is_database(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(12)[8:] == b"DUCK"


def _translate(error: duckdb.Error) -> IcfError:
    message = re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0])
    if "do not apply" in message:
        return ModelError(message)
    if isinstance(error, duckdb.InvalidInputException | duckdb.ConversionException):
        return InputError(message)
    # A commit that the disk refuses is a TransactionException too.
    if isinstance(error, duckdb.TransactionException) and not re.search(
        "aborted|Could not \\w+ file", message
    ):
        return ConflictError(f"another transaction was in the way: {message}")
    if isinstance(error, duckdb.ConstraintException) and "uplicate key" in message:
        return ConflictError(message)
    return DatabaseError(message)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        raise _translate(error) from error
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from error
        raise


class DuckEngine(Engine):
    name = "duckdb"

    def __init__(self, database: Any, schema: str = "icf", read_only: bool = False) -> None:
        self._borrowed = isinstance(database, duckdb.DuckDBPyConnection)
        self._connection: duckdb.DuckDBPyConnection | None = database if self._borrowed else None
        in_memory = self._borrowed or database in (None, ":memory:")
        self._file = None if in_memory else Path(os.fspath(database)).expanduser()
        self._schema, self._read_only = schema, read_only
        self._depth = 0

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """Opened at first use, so that a command that fails earlier leaves no empty file behind."""
        if self._connection is None:
            self._connection = self._open_when_free()
            opened[self._connection] = current_thread()
            self._connection.execute("SET enable_progress_bar = false")
        return self._connection

    def _open_when_free(self) -> duckdb.DuckDBPyConnection:
        """A worker holds the file for a moment now and then."""
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while time.monotonic() < deadline:
            with suppress(ConflictError):
                return self._open()
            time.sleep(0.05)
        return self._open()

    def _open(self) -> duckdb.DuckDBPyConnection:
        file = self._file
        if file is None:
            return duckdb.connect()
        # Given a CSV or Parquet file, DuckDB would open a database in memory and lose every write.
        if file.is_file() and not is_database(file):
            raise DatabaseError(f"{file} is not a DuckDB database")
        try:
            if file.name.lstrip(".").partition(".")[0].lower() != self._schema.lower():
                return duckdb.connect(file.absolute(), read_only=self._read_only)
            # A database named like the schema makes every schema.table ambiguous.
            connection, alias = duckdb.connect(), identifier(f"{self._schema}_database")
            mode = " (READ_ONLY)" if self._read_only else ""
            return connection.execute(f"ATTACH {literal(str(file))} AS {alias}{mode}; USE {alias}")
        except duckdb.Error as error:
            if "lock" in str(error).lower() and isinstance(error, duckdb.IOException):
                holder = re.search(r"PID \d+", str(error))
                who = f" ({holder[0]})" if holder else ""
                raise ConflictError(
                    f"{file} is locked by another process{who}: close it there first"
                ) from error
            raise _translate(error) from error

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with translated():
            return self.connection.execute(sql).fetchall()

    def bind(self, argument: Argument, parameters: list[Any]) -> str:
        return self.constant(argument)  # DuckDB plans a statement with parameters twice

    def constant(self, argument: Argument) -> str:
        if isinstance(argument.value, list):  # as JSON, which parses far faster than a list expression
            text = json.dumps(argument.value, default=str)
            return f"CAST(CAST({literal(text)} AS json) AS {argument.sql_type})"
        return f"CAST({literal(argument.value)} AS {argument.sql_type})"

    def run(self, script: str) -> None:
        with translated():
            self.connection.execute(script)

    def in_transaction(self) -> bool:
        if self._depth or not self._borrowed:
            return self._depth > 0
        # DuckDB does not say, and a BEGIN that fails would abort the caller's transaction.
        return bool(self.value("SELECT txid_current()") == self.value("SELECT txid_current()"))

    @contextmanager
    def transaction(self, snapshot: bool = False) -> Iterator[None]:
        if self.in_transaction():
            yield
            return
        self.run("BEGIN")
        self._depth = 1
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            with suppress(duckdb.Error):  # a failed COMMIT has rolled back already
                self.connection.execute("ROLLBACK")
            raise
        finally:
            self._depth = 0

    def has_table(self, schema: str, table: str) -> bool:
        if self._connection is None and self._file and not self._file.exists():
            return False
        return bool(self.rows(f"SELECT 1 FROM duckdb_tables() WHERE {_here(schema, table)}"))

    def broken_triggers(self, schema: str, triggers: Sequence[DatabaseObject]) -> list[str]:
        found = self.rows(
            "SELECT trigger_name, schema_name, table_name FROM duckdb_triggers()"
            " WHERE database_name = current_database()"
        )
        present = {(name, f"{home}.{table}".replace('"', "").lower()) for name, home, table in found}
        return [t.name for t in triggers if (t.name, str(t.table).replace('"', "").lower()) not in present]

    @contextmanager
    def staged(self, parquet: Path, columns: Mapping[str, str]) -> Iterator[str]:
        typed = ", ".join(f"CAST({name} AS {sql_type}) AS {name}" for name, sql_type in columns.items())
        yield f"(SELECT {typed} FROM read_parquet({literal(str(parquet))}))"

    def export(self, query: str, columns: Mapping[str, str], parquet: Path) -> None:
        self.run(f"COPY ({query}) TO {literal(str(parquet))} (FORMAT parquet)")

    def tidy(self, tables: Sequence[str]) -> None:
        if not self.in_transaction():
            with suppress(ConflictError):  # refused while others write, and then it happens later by itself
                self.run("CHECKPOINT")

    def interrupt(self) -> None:
        if self._connection is not None:
            with suppress(duckdb.Error):
                self._connection.interrupt()

    def close(self) -> None:
        if self._connection is not None and not self._borrowed:
            self._connection.close()


def _here(schema: str, table: str) -> str:
    return (
        f"database_name = current_database() AND lower(schema_name) = lower({literal(schema)})"
        f" AND table_name = {literal(table)}"
    )
