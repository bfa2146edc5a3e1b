"""The scratch DuckDB that files are read in, with the templates of sql/loading."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import jinja2

from icfsql import quoting
from icfsql.engines.scratch import scratch_duckdb
from icfsql.templates import SQL_FOLDERS


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder / "loading" for folder in SQL_FOLDERS]),
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["literal"] = lambda text: quoting.literal(str(text))
    return environment


@dataclass(frozen=True)
class Scratch:
    folder: Path
    connection: duckdb.DuckDBPyConnection

    def sql(self, macro: str, **arguments: Any) -> str:
        """Render a macro of sql/loading, named as `file.macro`."""
        file, name = macro.split(".")
        return str(getattr(_templates().get_template(f"{file}.sql").module, name)(**arguments))

    def run(self, macro: str, **arguments: Any) -> list[tuple[Any, ...]]:
        return self.connection.execute(self.sql(macro, **arguments)).fetchall()


@contextmanager
def open_scratch() -> Iterator[Scratch]:
    with scratch_duckdb() as (connection, folder):
        scratch = Scratch(folder, connection)
        scratch.run("sources.settings")
        yield scratch
