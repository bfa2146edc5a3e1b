"""How a text file separates and quotes its cells."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from icfsql.errors import InputError
from icfsql.loading.cells import is_value, shown
from icfsql.loading.names import Kind

# In order of preference, for when several fit equally well.
_DELIMITERS = ("::", "\t", ";", ",", "|", " ")
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str] | None  # None when its quotes are broken


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: Literal["doubled", "backslash", "none"] = "doubled"

    @classmethod
    def of(cls, delimiter: str) -> "Dialect":
        delimiter = _SPELLED.get(delimiter, delimiter)
        if not 1 <= len(delimiter.encode()) <= 4 or set(delimiter) & set('"\r\n\0'):
            raise InputError(f"--delimiter {shown(delimiter)} must be 1 to 4 bytes, and no quote or line end")
        return cls(delimiter, "doubled" if len(delimiter) == 1 else "none")

    def may_be_unquoted(self, first_lines: Sequence[str]) -> bool:
        """Many tab and bar files know no quoting, and start a title with a quote."""
        return self.delimiter in ("\t", "|") and not any(line.startswith('"') for line in first_lines)

    def records(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Record]:
        """Every record but empty lines, which DuckDB passes over too."""
        if self.quoting == "none":
            for number, line in enumerate(lines, first_line):
                if line != "\n":
                    yield Record(number, number, line.removesuffix("\n").split(self.delimiter))
            return
        escape = "\\" if self.quoting == "backslash" else None
        reader = csv.reader(
            lines, delimiter=self.delimiter, escapechar=escape, skipinitialspace=True, strict=True
        )
        while True:
            number = first_line + reader.line_num
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = None
            if cells != []:
                yield Record(number, first_line + reader.line_num - 1, cells)

    def filled_records(self, lines: Iterable[str]) -> list[Record]:
        """The records that hold something, with their cells trimmed."""
        trimmed = (
            record._replace(cells=[cell.strip() for cell in record.cells or ()])
            for record in self.records(lines)
        )
        return [record for record in trimmed if any(record.cells or ())]


def find_dialect(lines: Sequence[str], kind: Kind) -> Dialect:
    """The dialect under which the first lines look most like a table."""
    filled_lines = sum(1 for line in lines if line.strip())

    def fit(dialect: Dialect) -> tuple[bool, float, int]:
        rows = [record.cells or [] for record in dialect.filled_records(lines)]
        spaced = dialect.delimiter == " "
        if spaced:
            rows = [[cell for cell in row if cell] for row in rows]
            # These spaces pad the cells of another delimiter.
            rows = [row for row in rows if not any(c[-1] in ",;|" or "\t" in c for c in row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return False, 0, 0
        width, count = widths.most_common(1)[0]
        has_header = not spaced and any(sum(map(kind.knows, row)) >= 2 for row in rows)
        values = sum(is_value(cell) for row in rows if len(row) == width for cell in row)
        return has_header, round(count / filled_lines, 1), values

    # In a list of ids, a space, `|` or `::` is part of the id.
    delimiters = _DELIMITERS if kind.required > 1 else ("\t", ";", ",")
    candidates = list(map(Dialect.of, delimiters))
    candidates += [
        replace(dialect, quoting="none")
        for dialect in candidates
        if dialect.may_be_unquoted(lines)
        and any(record.cells is None and record.line == record.last_line for record in dialect.records(lines))
    ]
    return max(candidates, key=fit)
