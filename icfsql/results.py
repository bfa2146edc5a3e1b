"""What calls return: plain named tuples, in a list that knows its columns."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from icfsql.ids import Id


class Recommendation(NamedTuple):
    rank: int
    item_id: Id
    score: float
    source: str


class Prediction(NamedTuple):
    prediction: float
    support: int
    source: str


class SimilarItem(NamedTuple):
    rank: int
    item_id: Id
    similarity: float
    support: int


class SimilarUser(NamedTuple):
    rank: int
    user_id: Id
    similarity: float
    support: int


class Evidence(NamedTuple):
    rank: int
    kind: str
    item_id: Id | None
    rating: float | None
    support: int
    share: float
    reason: str


Row = TypeVar("Row", bound=tuple[Any, ...])


class Rows(list[Row]):
    def __init__(self, rows: Iterable[Row], columns: Sequence[str]) -> None:
        super().__init__(rows)
        self.columns = tuple(columns)

    @classmethod
    def of(cls, row_type: type[Row], rows: Iterable[tuple[Any, ...]]) -> "Rows[Row]":
        named: Any = row_type
        return cls(map(named._make, rows), named._fields)

    def to_dict(self) -> dict[str, list[Any]]:
        return {name: [row[place] for row in self] for place, name in enumerate(self.columns)}

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.to_dict())

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self.to_dict())

    def to_arrow(self) -> Any:
        import pyarrow

        return pyarrow.table(self.to_dict())
