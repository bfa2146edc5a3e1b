"""PostgreSQL. Nothing here outlives a transaction, so a transaction-mode pooler may stand between."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.rows import tuple_row
from psycopg.sql import Literal

from icfsql.engines.base import Argument, Engine
from icfsql.errors import ConflictError, DatabaseError, IcfError, InputError, ModelError
from icfsql.inventory import DatabaseObject
from icfsql.quoting import literal

_CONFLICTS = ("40001", "40P01", "55P03")
_CHUNK_BYTES = 1 << 20
_MAY_CREATE_TEMPORARY = (
    "SELECT current_setting('transaction_read_only') = 'off'"
    " AND has_database_privilege(current_database(), 'TEMPORARY')"
)


def _translate(error: psycopg.Error) -> IcfError:
    message = " ".join((error.diag.message_primary or str(error)).split())
    if "do not apply" in message:
        return ModelError(message)
    if error.sqlstate in _CONFLICTS:
        return ConflictError(message)
    return InputError(message) if isinstance(error, psycopg.DataError) else DatabaseError(message)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise _translate(error) from error


def _connect(url: str) -> psycopg.Connection[Any]:
    # libpq cuts a password at a bare @ or /, and then quotes the rest as a host or a port.
    login = re.match(r"[^:]*://[^:/]*:(.*)@", url, re.DOTALL)
    if login and re.search("[@/]", login[1]) and "?" not in login[1]:
        raise InputError("the database URL is not valid: write @ in a password as %40, and / as %2F")
    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        raise InputError(
            "the database URL is not valid: expected postgresql://USER:PASSWORD@HOST/NAME"
        ) from None
    defaults: dict[str, Any] = {
        "connect_timeout": 10,
        "keepalives_idle": 60,  # or a worker would wait hours on a server that has vanished
        "application_name": "icfsql",
        "client_encoding": "UTF8",
    }
    try:
        return psycopg.connect(url, autocommit=True, **{k: v for k, v in defaults.items() if k not in given})
    except psycopg.Error as error:
        message = str(error).partition("\n")[0]
        for piece in filter(None, re.split("[@/?]", unquote(login[1])) if login else ()):
            message = re.sub(rf"(?<=['\"@/]){re.escape(piece)}(?=['\"@/])", "***", message)
        raise DatabaseError(f"cannot connect to PostgreSQL: {message}") from None


class PostgresEngine(Engine):
    name = "postgres"

    def __init__(self, database: Any) -> None:
        self._borrowed = not isinstance(database, str)
        if self._borrowed and not isinstance(database, psycopg.Connection):
            raise InputError(f"expected a psycopg.Connection, not {type(database).__name__}")
        self.connection: psycopg.Connection[Any] = database if self._borrowed else _connect(database)

    def _cursor(self) -> psycopg.RawCursor[tuple[Any, ...]]:
        # Whatever factories the caller's connection has. $1 placeholders leave a % in a name alone.
        return psycopg.RawCursor(self.connection, row_factory=tuple_row)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with translated(), self._cursor() as cursor:
            cursor.execute(sql, parameters or None, prepare=False)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def bind(self, argument: Argument, parameters: list[Any]) -> str:
        parameters.append(argument.value)
        return f"CAST(${len(parameters)} AS {argument.sql_type})"

    def constant(self, argument: Argument) -> str:
        return f"CAST({Literal(argument.value).as_string(self.connection)} AS {argument.sql_type})"

    def run(self, script: str) -> None:
        with translated(), self._cursor() as cursor:
            cursor.execute(script, prepare=False)

    def in_transaction(self) -> bool:
        idle = self.connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        return not (idle and self.connection.autocommit)

    @contextmanager
    def transaction(self, snapshot: bool = False) -> Iterator[None]:
        joined = self.in_transaction()
        if joined:
            self.run("SELECT")  # begins the caller's transaction, or psycopg would begin and commit its own
        with translated(), self.connection.transaction():
            if not joined:
                level = "REPEATABLE READ" if snapshot else "READ COMMITTED"
                # Our own transactions fold when they need to, and so take no writer's turn.
                self.run(f"SET TRANSACTION ISOLATION LEVEL {level}; SET LOCAL icfsql.maintenance = on")
            yield

    def has_table(self, schema: str, table: str) -> bool:
        return bool(
            self.rows("SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = $2", (schema, table))
        )

    def broken_triggers(self, schema: str, triggers: Sequence[DatabaseObject]) -> list[str]:
        found = self.rows(
            "SELECT t.tgname, bool_and(t.tgenabled IN ('O', 'A')) FROM pg_trigger AS t"
            " JOIN pg_proc AS p ON p.oid = t.tgfoid JOIN pg_namespace AS n ON n.oid = p.pronamespace"
            " WHERE n.nspname = $1 GROUP BY t.tgname",
            (schema,),
        )
        return [trigger.name for trigger in triggers if (trigger.name, True) not in found]

    def copy_in(self, table: str, csv: Path, frozen: bool = False) -> None:
        """`frozen` spares a table made in this transaction its first vacuum."""
        statement = f"COPY {table} FROM STDIN (FORMAT csv, ENCODING 'UTF8'{', FREEZE' * frozen})"
        with translated(), self._cursor() as cursor, cursor.copy(statement) as copy, csv.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                copy.write(chunk)

    @contextmanager
    def staged(self, parquet: Path, columns: Mapping[str, str]) -> Iterator[str]:
        if not self.value(_MAY_CREATE_TEMPORARY):
            yield self._inlined(parquet, columns)
            return
        table = f"pg_temp.icf_staged_{secrets.token_hex(4)}"
        self.run(f"CREATE TABLE {table} ({', '.join(f'{name} {kind}' for name, kind in columns.items())})")
        with _duckdb() as (scratch, folder):
            query = f"SELECT {', '.join(columns)} FROM read_parquet({literal(str(parquet))})"
            scratch.execute(f"COPY ({query}) TO {literal(str(folder / 'rows.csv'))} (HEADER false)")
            self.copy_in(table, folder / "rows.csv")
        self.run(f"ANALYZE {table}")
        yield table
        self.run(f"DROP TABLE {table}")

    def _inlined(self, parquet: Path, columns: Mapping[str, str]) -> str:
        lists = ", ".join(f"coalesce(list({name}), [])" for name in columns)
        with _duckdb() as (scratch, _):
            scratch.execute("SET threads = 1")  # so that all the lists are in one order
            values = scratch.execute(f"SELECT {lists} FROM read_parquet({literal(str(parquet))})").fetchone()
        typed = zip(values, columns.values(), strict=True)
        arrays = ", ".join(self.constant(Argument(column, f"{kind}[]")) for column, kind in typed)
        return f"(SELECT * FROM unnest({arrays}) AS inlined ({', '.join(columns)}))"

    def export(self, query: str, columns: Mapping[str, str], parquet: Path) -> None:
        with _duckdb() as (scratch, folder):
            csv = folder / "rows.csv"
            statement = f"COPY ({query}) TO STDOUT (FORMAT csv, ENCODING 'UTF8', FORCE_QUOTE *)"
            with (
                translated(),
                self._cursor() as cursor,
                cursor.copy(statement) as copy,
                csv.open("wb") as file,
            ):
                for chunk in copy:
                    file.write(chunk)
            types = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in columns.items())
            scratch.execute(
                f"COPY (FROM read_csv({literal(str(csv))}, columns = {{{types}}}, auto_detect = false,"
                " header = false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n',"
                f" allow_quoted_nulls = false)) TO {literal(str(parquet))} (FORMAT parquet)"
            )

    def tidy(self, tables: Sequence[str]) -> None:
        command = "ANALYZE" if self.in_transaction() else "VACUUM (ANALYZE, TRUNCATE false)"
        self.run(f"{command} {', '.join(tables)}")

    def interrupt(self) -> None:
        with suppress(psycopg.Error):
            self.connection.cancel_safe(timeout=5)

    def close(self) -> None:
        if not self._borrowed:
            self.connection.close()


@contextmanager
def _duckdb() -> Iterator[tuple[Any, Path]]:
    """DuckDB turns CSV into Parquet and back. A process that only reads never imports it."""
    from icfsql.engines import duck
    from icfsql.engines.scratch import scratch_duckdb

    with duck.translated(), scratch_duckdb() as scratch:
        yield scratch
