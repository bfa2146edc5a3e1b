"""What a cell of text looks like, and how to show one in a message."""

import re
from collections.abc import Sequence

Row = Sequence[str]

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/. ](\d{1,2}|[a-z]{3,9})[-/. ]\d{1,4}|[a-z]{3,9} \d{1,2}, \d{4}", re.IGNORECASE)
_SMALLEST_TIMESTAMP = 10_000_000  # admits 20240131, and is far above any rating
_SHOWN_CHARACTERS = 60


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a date, and so no column name."""
    return is_number(cell) or _DATE.match(cell) is not None


def is_time(cell: str) -> bool:
    if is_number(cell):
        return float(cell.replace(",", ".")) >= _SMALLEST_TIMESTAMP
    return is_value(cell)


def without_trailing_blanks(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


def column_of(rows: Sequence[Row], position: int) -> list[str]:
    """The cells of a column that are not empty."""
    return [row[position] for row in rows if position < len(row) and row[position]]


def shown(text: str, limit: int = _SHOWN_CHARACTERS) -> str:
    """Users' text, short, on one line, and with nothing that a terminal would obey."""
    return repr(text[:limit]) + ("..." if len(text) > limit else "")
