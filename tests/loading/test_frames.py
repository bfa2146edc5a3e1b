from collections import namedtuple
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

NOON = datetime(2024, 1, 31, 12)
COLUMNS = {
    "rating": [4.1, 3.0],
    "userId": [1, 2],
    "item": ["007", " 7"],
    "timestamp": [NOON.replace(tzinfo=UTC), None],
}
RATINGS = [(1, "007", 4.1, NOON), (2, " 7", 3.0, None)]
Rating = namedtuple("Rating", COLUMNS)

SOURCES = {
    "pandas": lambda: pd.DataFrame(COLUMNS).astype(
        {"userId": float, "item": "category", "rating": "float32"}
    ),
    "pandas with an index": lambda: pd.DataFrame(COLUMNS).set_index(["userId", "item"]),
    "pandas without names": lambda: pd.DataFrame(RATINGS),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "lazy polars": lambda: pl.LazyFrame(COLUMNS),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow stream": lambda: pa.table(COLUMNS).to_reader(),
    "dictionaries": lambda: pa.table(COLUMNS).to_pylist(),
    "named tuples": lambda: map(Rating, *COLUMNS.values()),
    "tuples": lambda: [
        (np.int64(1), "007", Decimal("4.1"), datetime(2024, 1, 31, 14, tzinfo=timezone(timedelta(hours=2)))),
        (2.0, " 7", 3),
    ],
}


@pytest.mark.parametrize("name", SOURCES)
def test_same_ratings(read, name):
    assert read(SOURCES[name]()).data == RATINGS


def test_parquet_whatever_its_name(read, tmp_path):
    path = tmp_path / "user=9" / "data"
    path.parent.mkdir()
    pl.DataFrame(COLUMNS).write_parquet(path)
    assert read(path).data == RATINGS


def test_a_last_value_of_another_type_is_kept(read):
    frame = pd.DataFrame({"user": [*range(5000), "007"], "item": 1})
    assert [row[0] for row in read(frame).data] == [*map(str, range(5000)), "007"]


@pytest.mark.parametrize("make", [list, pd.DataFrame, np.array])
def test_gaps_name_their_row(refusal, make):
    assert "row 2: the rating is missing" in refusal(make([(1, 1, 4.0), (1, 2, float("nan"))]))


def test_floats_too_large_to_be_exact_are_no_ids(refusal):
    assert "rounded" in refusal(pd.DataFrame({"user": [float(2**60 + 1)], "item": [1]}))


def test_wrong_sources(refusal):
    assert "no rows" in refusal([])
    assert "no rows" in refusal(pd.DataFrame({"user": [], "item": []}))
    assert "cannot read a dict" in refusal(COLUMNS)
    assert "NUL" in refusal([("a\0b", 1, 4)])
    assert "row 301: expected 2 columns, found 3" in refusal([(1, 1)] * 300 + [(1, 1, 4)])
