"""Sources whose columns have types: Parquet, and pandas, Polars and Arrow frames."""

import sys
from pathlib import Path
from typing import Any

from icfsql.loading.scratch import Scratch
from icfsql.loading.table import SAMPLE_ROWS, Table


def is_frame(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__") or _is_a(source, "pandas", "DataFrame") or _is_lazy(source)


def frame_table(frame: Any, scratch: Scratch) -> Table:
    if _is_lazy(frame):
        frame = frame.collect()
    if _is_a(frame, "pandas", "Series") or _is_a(frame, "polars", "Series"):
        frame = frame.to_frame()
    if _is_a(frame, "pandas", "DataFrame"):
        # A named index is data, as after groupby(["user", "item"]).
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
    else:
        frame = _ArrowStream(frame)
    scratch.connection.register("frame", frame)
    scratch.run("sources.keep_frame")  # a stream can be read only once
    return _typed_table("the data frame", "kept_frame", scratch)


def parquet_table(path: Path, name: str, scratch: Scratch) -> Table:
    return _typed_table(name, scratch.sql("sources.parquet", path=path), scratch)


class _ArrowStream:
    """Shows DuckDB only the standard interface, for which it needs no pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._frame.__arrow_c_stream__(requested_schema)


def _is_a(source: object, library: str, class_name: str) -> bool:
    # A library that nobody has imported made no frame.
    return isinstance(source, getattr(sys.modules.get(library), class_name, ()))


def _is_lazy(source: object) -> bool:
    return _is_a(source, "polars", "LazyFrame")


def _typed_table(name: str, relation: str, scratch: Scratch) -> Table:
    names, types, *_ = zip(*scratch.run("sources.describe", relation=relation), strict=True)
    query = scratch.sql("sources.typed", relation=relation, types=types)
    first_rows = scratch.connection.sql(query).limit(SAMPLE_ROWS).fetchall()
    sample = [[cell or "" for cell in row] for row in first_rows]
    return Table(name, names, sample, len(names), scratch, query)
