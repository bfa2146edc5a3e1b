"""Answers for many users or pairs at once, into a table or a file."""

import os
import tempfile
from collections import namedtuple
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from icfsql.engines import Argument
from icfsql.engines.duck import DuckEngine, translated
from icfsql.engines.scratch import scratch_duckdb
from icfsql.errors import InputError
from icfsql.installed import Installed
from icfsql.loading import ReadOptions, Source, stage_pairs
from icfsql.methods import BY_USEFULNESS, function_name, sums_by_user
from icfsql.progress import Progress
from icfsql.quoting import identifier, literal
from icfsql.results import Rows

_FORMATS = (".csv", ".parquet")
# Per statement. They bound memory, and give progress something to count. With more users, lists get slower.
_USERS, _PAIRS, _KEYS = 200, 50_000, 2000


class Destination:
    """A table (`name` or `schema.name`), a .csv or .parquet file, or with neither, the caller."""

    def __init__(self, table: str | None, file: str | os.PathLike[str] | None, replace: bool) -> None:
        if table is not None and file is not None:
            raise InputError("give a table or a file to write to, not both")
        self.file = None if file is None else Path(file)
        if self.file and self.file.suffix.lower() not in _FORMATS:
            raise InputError(f"{self.file} must end in .csv or .parquet")
        if self.file and not self.file.parent.is_dir():
            raise InputError(f"there is no folder {self.file.parent} to write to")
        self.table, self.replace = table, replace


def table_name(name: str) -> str:
    return ".".join(map(identifier, name.split(".", 1)))


def recommend_all(
    installed: Installed,
    users: Argument,
    method: str,
    arguments: Mapping[str, Argument],
    destination: Destination,
    progress: Progress,
) -> Rows[Any] | int:
    engine, schema = installed.engine, installed.schema
    function = function_name("recommend", method)
    columns = {
        "user_id": installed.key_type("user"),
        "rank": "bigint",
        "item_id": installed.key_type("item"),
        "score": "double precision",
        "source": "text",
    }
    bulk = f"{engine.name}/bulk.sql"
    constants = {name: engine.constant(argument) for name, argument in arguments.items()}
    with engine.transaction(snapshot=True):
        if users.value is None:
            ids = [user for (user,) in engine.rows(f"SELECT user_id FROM {schema}.user_stats ORDER BY 1")]
        else:
            ids = sorted(set(users.value) - {None})
        batches = [
            Argument(ids[start : start + _USERS], users.sql_type) for start in range(0, len(ids), _USERS)
        ]
        queries = [
            installed.templates.macro(bulk, "recommend", method, function, engine.constant(batch), constants)
            for batch in batches or [Argument([], users.sql_type)]
        ]
        return _deliver(installed, queries, columns, destination, "Recommending", progress)


def predict_all(
    installed: Installed,
    pairs: Source | None,
    pairs_table: str | None,
    options: ReadOptions,
    method: str,
    min_support: int,
    destination: Destination,
    progress: Progress,
) -> Rows[Any] | int:
    engine = installed.engine
    keys = {"user_id": installed.key_type("user"), "item_id": installed.key_type("item")}
    columns = {**keys, "prediction": "double precision", "support": "bigint", "source": "text"}
    function, bulk = function_name("predict", method), f"{engine.name}/bulk.sql"
    with engine.transaction(snapshot=True), _pairs(installed, pairs, pairs_table, options, keys) as asked:
        key = "user_id" if method in BY_USEFULNESS or sums_by_user(method, installed.model) else "item_id"
        counts = engine.rows(f"SELECT {key}, count(*) FROM {asked} AS p GROUP BY 1 ORDER BY 1")
        queries = []
        for batch in _by_pairs(counts):
            ids = engine.constant(Argument(batch, keys[key] + "[]"))
            chosen = f"SELECT * FROM {asked} AS p WHERE p.{key} IN (SELECT unnest({ids}))"
            queries.append(installed.templates.macro(bulk, "predict", method, function, chosen, min_support))
        return _deliver(installed, queries, columns, destination, "Predicting", progress)


def _by_pairs(counts: list[tuple[Any, ...]]) -> Iterator[list[Any]]:
    """Batches of ids with about `_PAIRS` pairs in each, and always at least one batch."""
    batch: list[Any] = []
    held = 0
    for key, count in counts:
        if held >= _PAIRS or len(batch) >= _KEYS:
            yield batch
            batch, held = [], 0
        batch.append(key)
        held += count
    yield batch


@contextmanager
def _pairs(
    installed: Installed,
    pairs: Source | None,
    table: str | None,
    options: ReadOptions,
    keys: Mapping[str, str],
) -> Iterator[str]:
    if (pairs is None) == (table is None):
        raise InputError("give the pairs either as a file or frame, or as a table with user_id and item_id")
    if table is not None:
        typed = ", ".join(f"CAST(t.{name} AS {kind}) AS {name}" for name, kind in keys.items())
        whole = "t.user_id IS NOT NULL AND t.item_id IS NOT NULL"
        yield f"(SELECT {typed} FROM {table_name(table)} AS t WHERE {whole})"
    elif pairs is not None:
        with (
            stage_pairs(pairs, options, keys["user_id"], keys["item_id"]) as staged,
            installed.engine.staged(staged.path, keys) as relation,
        ):
            yield relation


def _deliver(
    installed: Installed,
    queries: list[str],
    columns: Mapping[str, str],
    destination: Destination,
    step: str,
    progress: Progress,
) -> Rows[Any] | int:
    engine = installed.engine

    def each() -> Iterator[tuple[int, str]]:
        for done, query in enumerate(queries):
            progress(step, done / len(queries))
            yield done, query
        progress(step, 1.0)

    if destination.table is not None:
        table = _empty_table(installed, destination.table, columns, destination.replace)
        for _, query in each():
            engine.run(f"INSERT INTO {table} {query}")
        return int(engine.value(f"SELECT count(*) FROM {table}"))
    if destination.file is None:
        row: Any = namedtuple("Row", columns)  # type: ignore[misc]
        return Rows.of(row, sorted(found for _, query in each() for found in engine.rows(query)))
    with tempfile.TemporaryDirectory(prefix="icfsql-") as folder:
        parts = [Path(folder, f"{part}.parquet") for part in range(len(queries))]
        for part, query in each():
            engine.export(query, columns, parts[part])
        return write_file(parts, columns, destination.file)


def _empty_table(installed: Installed, name: str, columns: Mapping[str, str], replace: bool) -> str:
    """An earlier result is emptied, not dropped: its readers, views and grants carry on."""
    engine, table = installed.engine, table_name(name)
    *schema, last = name.split(".", 1)
    found = engine.column_names(schema[0] if schema else None, last)
    if not found:
        engine.run(f"CREATE TABLE {table} ({', '.join(f'{name} {kind}' for name, kind in columns.items())})")
    elif found != list(columns):
        raise InputError(f"table {name} already exists with other columns: choose another name")
    elif not replace:
        raise InputError(f"table {name} already exists: give --replace to replace its rows")
    else:
        engine.run(f"DELETE FROM {table}")
    return table


def write_file(parts: list[Path], columns: Mapping[str, str], file: Path) -> int:
    """Joins Parquet `parts` into `file`, sorted by two columns. It appears whole or not at all."""
    as_csv = file.suffix.lower() == ".csv"
    shown = [
        # A spreadsheet would run text that starts like a formula.
        f"regexp_replace({name}, '^([=+@\\t\\r-])', '''\\1') AS {name}" if as_csv and kind == "text" else name
        for name, kind in columns.items()
    ]
    files = ", ".join(literal(str(part)) for part in parts)
    order = ", ".join(f"p.{name}" for name in list(columns)[:2])
    query = f"SELECT {', '.join(shown)} FROM read_parquet([{files}]) AS p ORDER BY {order}"
    with tempfile.TemporaryDirectory(prefix=".icfsql-", dir=file.parent) as folder:
        draft = Path(folder, "draft")
        with translated(), scratch_duckdb() as (scratch, _):
            written = DuckEngine(scratch).value(
                f"COPY ({query}) TO {literal(str(draft))} (FORMAT {'csv' if as_csv else 'parquet'})"
            )
        draft.replace(file)
    return int(written)
