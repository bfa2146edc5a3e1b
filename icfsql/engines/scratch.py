"""A private DuckDB and a temporary folder, both gone afterwards."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread
from typing import Any

import duckdb

from icfsql.engines.duck import opened

_MAX_THREADS = 8  # each thread needs its share of the memory limit


@contextmanager
def scratch_duckdb(memory_limit: str = "2GB") -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    with tempfile.TemporaryDirectory(prefix="icfsql-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": memory_limit,
            "temp_directory": str(Path(folder, "spill")),
        }
        with duckdb.connect(config=config) as connection:
            opened[connection] = current_thread()
            connection.execute("SET enable_progress_bar = false")
            connection.execute(f"SET threads = least(current_setting('threads'), {_MAX_THREADS})")
            yield connection, Path(folder)
