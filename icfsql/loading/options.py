"""What a caller tells the reader, and what it gets back."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

from icfsql.scale import Scale

IdType: TypeAlias = Literal["integer", "bigint", "text", "uuid"]
Feedback: TypeAlias = Literal["ratings", "interactions"]


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# The path "-" is standard input.
Source: TypeAlias = str | os.PathLike[str] | Frame | Iterable[Any]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source. What is None is worked out from the first rows."""

    columns: Sequence[str | int] | str | None = None  # names or 1-based positions; "" leaves one out
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    time_format: str | None = None  # as for strptime


@dataclass(frozen=True)
class Expected:
    """What an existing model, or the user, demands of the ratings. What is None is inferred."""

    user_type: str | None = None
    item_type: str | None = None
    scale: Scale | None = None
    feedback: str | None = None


@dataclass(frozen=True)
class Staged:
    """A clean Parquet file and its summary: `rows == kept + repeats + skipped + left_out`."""

    path: Path
    rows: int
    kept: int
    repeats: int = 0
    skipped: int = 0  # bad rows
    left_out: int = 0  # trust of 0 or less
    skipped_examples: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # {"user": "userId", "item": "column 2"}
    users: int = 0
    items: int = 0
    user_type: str | None = None
    item_type: str | None = None
    id_type: str | None = None  # of a list of ids
    feedback: Feedback | None = None
    scale: Scale | None = None
