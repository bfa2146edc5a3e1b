"""Where a table starts: below any title, and with or without a header."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from icfsql.loading.cells import Row, column_of, is_value, without_trailing_blanks
from icfsql.loading.names import Kind, plain

_MAX_TITLE_ROWS = 30


class Layout(NamedTuple):
    first_row: int  # the header's index, if there is one
    has_header: bool
    width: int


def find_layout(rows: Sequence[Row], kind: Kind, requested: list[str], header: bool | None) -> Layout:
    """The layout of a table whose first rows, blank ones left out, are `rows`."""
    width = _usual_width([row for row in rows if not _is_comment(row)] or rows)
    rows = [without_trailing_blanks(row) for row in rows]
    if header is not False and (at := _named_header(rows, kind, requested)) is not None:
        return Layout(at, True, len(rows[at]))
    at = 0
    while at < min(len(rows) - 1, _MAX_TITLE_ROWS) and header is not False and _is_title(rows[at], width):
        at += 1
    if header or (header is None and _heads_values(rows[at], rows[at + 1 :], kind)):
        return Layout(at, True, len(rows[at]))
    return Layout(at, False, width)


def _usual_width(rows: Sequence[Row]) -> int:
    """The length of most rows, less the columns at the end that none of them fills."""
    counts = Counter(map(len, rows))
    usual = max(counts, key=lambda length: (counts[length], length))
    return max(len(without_trailing_blanks(row)) for row in rows if len(row) == usual)


def _named_header(rows: Sequence[Row], kind: Kind, requested: list[str]) -> int | None:
    """The first row that has the names of the columns, unless data comes before it."""
    wanted = {plain(name) for name in requested if name and not name.isdecimal()}
    for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        known = sum(kind.knows(cell) or plain(cell) in wanted for cell in row)
        # Further down a list of ids, `book` is an id, and only a name like `book_id` is a header.
        if known >= kind.required and (at == 0 or known > 1 or plain(row[0]).endswith(("id", "ids"))):
            return at
        values = sum(map(is_value, row))
        if values == len(row) or (values and len(row) > 2):
            return None
    return None


def _is_comment(row: Row) -> bool:
    return row[0].partition(" ")[0] in ("#", "%")


def _is_title(row: Row, width: int) -> bool:
    return _is_comment(row) or (len(row) == 1 < width and not is_value(row[0]))


def _heads_values(row: Row, below: Sequence[Row], kind: Kind) -> bool:
    """Whether a row of words is a header: it has a usual name, or stands above a column of numbers."""
    if any(map(is_value, row)):
        return False
    if len(row) == 1:
        return False  # in a list of ids, the first may well be the only word
    columns = [column_of(below, at) for at, cell in enumerate(row) if cell]
    return any(kind.knows(cell) for cell in row if len(cell) > 1) or any(
        cells and sum(map(is_value, cells)) > len(cells) / 2 for cells in columns
    )
