"""A private DuckDB and a temporary folder, both gone afterwards."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import jinja2

from icfsql import quoting

_MEMORY_LIMIT = "2GB"
_MAX_THREADS = 8  # each thread needs its share of the memory limit


@cache
def _templates() -> jinja2.Environment:
    package = Path(__file__).parent.parent
    environment = jinja2.Environment(
        # sql/ lies inside the package in a wheel, and beside it in a checkout.
        loader=jinja2.FileSystemLoader([package / "sql/loading", package.parent / "sql/loading"]),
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
    with tempfile.TemporaryDirectory(prefix="icfsql-") as name:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": _MEMORY_LIMIT,
            "temp_directory": str(Path(name, "spill")),
            "pandas_analyze_sample": 2**62,  # an object column's last value counts for its type too
        }
        with duckdb.connect(config=config) as connection:
            scratch = Scratch(Path(name), connection)
            scratch.run("sources.settings", max_threads=_MAX_THREADS)
            yield scratch
