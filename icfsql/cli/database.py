"""The DB argument and --schema, as one value that a command opens."""

import functools
import re
import shlex
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from icfsql.cli.output import without_password
from icfsql.errors import DatabaseError, IcfError, InputError
from icfsql.recommender import Recommender, connect

schema_option = click.option(
    "--schema", default="icf", metavar="NAME", help="The schema that holds the recommender.  [default: icf]"
)


@dataclass(frozen=True)
class Database:
    address: str
    schema: str

    def __post_init__(self) -> None:
        # DuckDB would take any of these for a file's name, or for memory that is gone when the command ends.
        if self.address.strip() in ("", ":memory:") or re.match(r"(host|dbname|user|service)=", self.address):
            raise InputError(f"DB must be a DuckDB file or a postgresql:// URL, not {self.address!r}")

    @property
    def file(self) -> Path | None:
        return None if "://" in self.address else Path(self.address).expanduser()

    def must_exist(self) -> None:
        if self.file and not self.file.exists():
            raise DatabaseError(f"there is no file {self.address}: make it with load or init")

    def open(self, *, read_only: bool = False) -> Recommender:
        """`read_only` lets other readers have a DuckDB file at the same time."""
        self.must_exist()
        return self._connect(read_only)

    @contextmanager
    def open_or_create(self) -> Iterator[Recommender]:
        """A DuckDB file made for work that then fails is removed again."""
        new_file = None if self.file is None or self.file.exists() else self.file
        with self._connect(read_only=False) as recommender:
            try:
                yield recommender
            except BaseException:
                with suppress(IcfError):  # such as the lock of another process that made the file meanwhile
                    if new_file and new_file.exists() and not recommender.engine.rows("FROM duckdb_tables()"):
                        recommender.close()
                        new_file.unlink()
                raise

    def command(self, verb: str, *arguments: object) -> str:
        """A command for this database, to be copied into a shell."""
        words = [without_password(self.address), *map(str, arguments)]
        options = [] if self.schema == "icf" else ["--schema", self.schema]
        dashed = any(word.startswith("-") for word in words)
        return shlex.join(["icfsql", verb, *([*options, "--", *words] if dashed else [*words, *options])])

    def _connect(self, read_only: bool) -> Recommender:
        # Each command reports broken triggers by itself, or mends them.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return connect(self.address, self.schema, read_only=read_only)


def database_argument(function: Callable[..., None]) -> Callable[..., None]:
    """Adds DB and --schema, and passes them as `database`."""

    @click.argument("address", metavar="DB")
    @schema_option
    @functools.wraps(function)
    def joined(address: str, schema: str, **others: Any) -> None:
        function(database=Database(address, schema), **others)

    return joined
