"""Parquet, delimited text or a DataFrame, as one column for each role."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast
from urllib.parse import unquote

from icfsql.errors import InputError
from icfsql.loading.columns import choose_columns, requested_columns
from icfsql.loading.dialect import Dialect, find_dialect
from icfsql.loading.layout import find_layout
from icfsql.loading.names import Kind
from icfsql.loading.table import SAMPLE_ROWS, Table
from icfsql.spark.folder import Folder, Location

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Source: TypeAlias = "Location | DataFrame"
_PLACE = "struct({} AS file, {} AS block, monotonically_increasing_id() AS row) AS place"
_PLACE_IN_FILE = _PLACE.format("_metadata.file_path", "_metadata.file_block_start")


@dataclass(frozen=True)
class Reading:
    """As in `ReadOptions`."""

    columns: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_bad_rows: bool = False


class Cells(NamedTuple):
    """`rows` has a column for each role, `place` for the source's order, and `flaw` where a line has one."""

    table: Table
    roles: list[str]
    rows: "DataFrame"


def read_cells(session: "SparkSession", source: Source, kind: Kind, reading: Reading) -> Cells:
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "_jdf"):
            raise InputError(f"{kind.noun} must be a path or a Spark DataFrame, not {type(source).__name__}")
        place = _PLACE.format("''", "0")
        return _typed("the DataFrame", source.selectExpr("*", place), kind, reading)
    folder = Folder(session, source)
    if folder.exists("_delta_log") or folder.exists(".hoodie"):
        raise InputError(f"{folder.name} is a table whose files include old versions: pass it as a DataFrame")
    path = folder.pattern() if folder.exists() else folder.name
    from pyspark.errors import AnalysisException

    try:
        lines = session.read.option("recursiveFileLookup", "true").text(path)
    except AnalysisException as error:
        raise InputError(f"there is no file or folder {folder.name}") from error
    if not (files := lines.inputFiles()):
        raise InputError(f"{folder.name} holds no files to read")
    if Folder(session, unquote(min(files))).read(at_most=4) == b"PAR1":
        # Without merging, a column that the first file lacks would be dropped.
        frame = session.read.option("mergeSchema", "true").parquet(path)
        return _typed(folder.name, frame.selectExpr("*", _PLACE_IN_FILE), kind, reading)
    return _delimited(folder.name, lines, kind, reading)


def _typed(name: str, placed: "DataFrame", kind: Kind, reading: Reading) -> Cells:
    header = placed.columns[:-1]
    columns = [f"c{at}" for at in range(len(header))]
    frame = placed.toDF(*columns, "place")
    first = frame.selectExpr(*(f"coalesce(CAST({column} AS string), '')" for column in columns))
    table = Table(name, header, [tuple(row) for row in first.head(SAMPLE_ROWS)], len(header), cast(Any, None))
    return _chosen(table, frame.selectExpr("*", "CAST(NULL AS string) AS flaw"), kind, reading)


def _delimited(name: str, lines: "DataFrame", kind: Kind, reading: Reading) -> Cells:
    from pyspark.sql import functions as f

    # Spark starts with the largest file, and so at the top of one.
    head = [line + "\n" for (line,) in lines.head(SAMPLE_ROWS)]
    if any("\0" in line for line in head[:2]):
        raise InputError(f"{name} is neither Parquet nor UTF-8 text")
    dialect = find_dialect(head, kind) if reading.delimiter is None else Dialect.of(reading.delimiter)
    if not (records := dialect.filled_records(head)):
        raise InputError(f"{name} is empty")
    rows = [record.cells or [] for record in records]
    at, has_header, width = find_layout(rows, kind, requested_columns(reading.columns), reading.header)
    header, body = rows[at][:width] if has_header else None, at + has_header
    table = Table(name, header, rows[body:], width, cast(Any, None), trims_cells=True)

    # Each file of a folder repeats what stands above the rows.
    above = [line.removesuffix("\n") for line in head[: records[body - 1].last_line if body else 0]]
    line = f.col("value")
    filled = lines.selectExpr("value", _PLACE_IN_FILE).where(
        ~line.isin(above) & (f.btrim(line, f.lit(" \t" + dialect.delimiter)) != "")
    )
    if dialect.delimiter == " ":
        line = f.regexp_replace(f.trim(line), " +", " ")
    options = {
        "sep": dialect.delimiter.replace("\\", "\\\\"),
        "quote": "" if dialect.quoting == "none" else '"',
        "escape": '"',
        "ignoreLeadingWhiteSpace": "true",
        "ignoreTrailingWhiteSpace": "true",
        "columnNameOfCorruptRecord": "broken",
    }
    schema = "".join(f"c{at} string, " for at in range(width)) + "broken string"
    # A generator parses each line once and whole. In a plain column, Spark would skip unused cells.
    frame = filled.select(f.inline(f.array(f.from_csv(line, schema, options))), "place")
    is_header = f.col("c0").isin(header) & f.col("c1").isin(header) if header and width > 1 else f.lit(False)
    flaw = f.when(f.col("broken").isNotNull(), "cells").when(is_header, "other header")
    return _chosen(table, frame.withColumn("flaw", flaw), kind, reading)


def _chosen(table: Table, frame: "DataFrame", kind: Kind, reading: Reading) -> Cells:
    columns = choose_columns(table, kind, requested_columns(reading.columns))
    named = (f"c{at} AS `{role}`" for role, at in columns.items())
    return Cells(table, list(columns), frame.selectExpr(*named, "flaw", "place"))
