"""Rows of Python values: an iterable of tuples, or a sheet of a workbook."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from numbers import Real
from typing import Any

from icfsql.errors import InputError
from icfsql.loading.cells import Row, shown
from icfsql.loading.dialect import Dialect
from icfsql.loading.scratch import Scratch
from icfsql.loading.table import MAX_EXAMPLES, SAMPLE_ROWS, Table
from icfsql.loading.text import MAX_LINE

_EXACT_FLOATS = 2**53


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Real) and abs(value) < _EXACT_FLOATS and value == int(value):  # type: ignore[operator,call-overload]
        return str(int(value))  # type: ignore[call-overload]
    is_missing = value is None or type(value).__name__ in ("NAType", "NaTType") or value != value
    return "" if is_missing else str(value)


class RowsTable(Table):
    """Rows written to a plain CSV file. Short ones are padded."""

    def __init__(
        self,
        name: str,
        header: Row | None,
        rows: Iterable[Row],
        width: int,
        scratch: Scratch,
        first_row: int = 1,
    ) -> None:
        rows = iter(rows)
        sample = list(islice(rows, SAMPLE_ROWS))
        path = scratch.folder / "rows.csv"
        super().__init__(name, header, sample, width, scratch)
        self.query = scratch.sql("sources.delimited", path=path, dialect=Dialect(","), width=width)
        self._first_row = first_row
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
            writer.writerows(self._fitted(index, row) for index, row in enumerate(chain(sample, rows)))

    def places(self, indexes: Collection[int]) -> dict[int, str]:
        return {index: f"row {index + self._first_row}" for index in indexes}

    def _fitted(self, index: int, row: Row) -> Row:
        if sum(map(len, row)) > MAX_LINE:
            raise self.error(
                f"row {index + self._first_row} is longer than the limit of {MAX_LINE:,} characters"
            )
        if len(row) == self.width:
            return row
        if any(row[self.width :]):
            self.malformed += 1
            if self.malformed <= MAX_EXAMPLES:
                fault = f"expected {self.width} columns, found {len(row)} in {shown(', '.join(row))}"
                self.malformed_examples.append((index, fault))
            row = []
        return [*row, *[""] * self.width][: self.width]


def iterable_table(source: Iterable[Any], scratch: Scratch) -> Table:
    """Tuples by position, dictionaries and named tuples by name, or bare ids."""
    items = iter(source)
    head = list(islice(items, SAMPLE_ROWS))
    if not head:
        raise InputError("no rows were given")
    header: Sequence[Any] | None = getattr(head[0], "_fields", None)
    if isinstance(head[0], Mapping):
        header = list(dict.fromkeys(key for item in head if isinstance(item, Mapping) for key in item))

    def as_rows(items: Iterable[Any]) -> Iterator[Row]:
        for item in items:
            if isinstance(item, tuple | list):
                yield list(map(cell_text, item))
            elif isinstance(item, Mapping):
                yield [cell_text(item.get(key)) for key in header or ()]
            elif isinstance(item, Iterable) and not isinstance(item, str | bytes):
                yield list(map(cell_text, item))
            else:
                yield [cell_text(item)]

    first_rows = list(as_rows(head))
    names = None if header is None else list(map(str, header))
    width = max(1, *map(len, first_rows))
    return RowsTable("the rows", names, chain(first_rows, as_rows(items)), width, scratch)
