"""The two databases behind one interface. A driver is imported only when it is needed."""

import os
import re
from typing import Any

from icfsql.engines.base import Argument, Engine
from icfsql.errors import InputError

__all__ = ["Argument", "Engine", "open_engine"]

_MISTYPED_URL = re.compile(
    r"://|^\W*postgres(ql)?\W.*:.*@|(^|[\s;])(host|dbname|password)\s*=", re.IGNORECASE
)


def open_engine(database: Any, schema: str, read_only: bool = False) -> Engine:
    """`database` is a DuckDB file, a PostgreSQL URL, an open connection of either, or None for memory."""
    driver = type(database).__module__.lstrip("_").partition(".")[0]
    scheme = re.match(r"([\w+]+)://", database) if isinstance(database, str) else None
    if driver == "psycopg" or (scheme and scheme[1] in ("postgresql", "postgres")):
        from icfsql.engines.postgres import PostgresEngine

        return PostgresEngine(database)
    if scheme:
        raise InputError(f"a database URL starts with postgresql://, not {scheme[0]}")
    if isinstance(database, str) and _MISTYPED_URL.search(database):
        # Taken as a file name, it would be shown in messages, password and all.
        raise InputError("a database URL has the form postgresql://USER:PASSWORD@HOST/NAME")
    if driver == "duckdb" or database is None or isinstance(database, str | os.PathLike):
        from icfsql.engines.duck import DuckEngine

        return DuckEngine(database, schema, read_only)
    raise InputError(
        f"expected a file, a postgresql:// URL, or a duckdb or psycopg 3 connection, not {type(database)}"
    )
