"""Delimited text. DuckDB reads it; a file that it refuses is first tidied by the `csv` module."""

import csv
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import duckdb

from icfsql.errors import InputError
from icfsql.loading.cells import shown, without_trailing_blanks
from icfsql.loading.columns import requested_columns
from icfsql.loading.dialect import Dialect, Record, find_dialect
from icfsql.loading.layout import find_layout
from icfsql.loading.names import Kind
from icfsql.loading.options import ReadOptions
from icfsql.loading.scratch import Scratch
from icfsql.loading.table import MAX_EXAMPLES, SAMPLE_ROWS, Table


class DelimitedTable(Table):
    """A file as `text.decode` writes it."""

    def __init__(self, path: Path, name: str, scratch: Scratch, kind: Kind, options: ReadOptions) -> None:
        with path.open(encoding="utf-8") as file:
            self._head = list(islice(file, SAMPLE_ROWS))
        given = options.delimiter
        self._dialect = find_dialect(self._head, kind) if given is None else Dialect.of(given)
        records = self._dialect.filled_records(self._head)
        if not records:
            if any(line.strip() for line in self._head) or len(self._head) == SAMPLE_ROWS:
                raise InputError(f"{name} starts with no whole row: its cells are empty, or a quote is open")
            raise InputError(f"{name} is empty")
        rows = [record.cells or [] for record in records]
        at, has_header, width = find_layout(rows, kind, requested_columns(options.columns), options.header)
        body = at + has_header
        self._lines_above = records[body - 1].last_line if body else 0
        self._path = _without_first_lines(path, self._lines_above)
        header = rows[at][:width] if has_header else None
        super().__init__(name, header, rows[body:], width, scratch, trims_cells=True)
        if options.header is None and self._head[0] in ("0,1,2\n", "0,1,2,3\n"):
            raise self.question(
                "line 1 could be data, or pandas' column numbers", "give --header or --no-header"
            )

    def read(self, consume: Callable[[str], object]) -> None:
        # DuckDB would keep quotes that follow several spaces, and count the empty lines of one column.
        if self.width > 1 and not any('  "' in line for line in self._head):
            # Its errors have no true line number, and told to go on, it drops all after an open quote.
            with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
                consume(self._query(self._path, self._dialect, parallel=True))
                return
        self._dialect = self._dialect_that_fits_quotes()
        consume(self._query(self._tidied(), Dialect(","), parallel=False))

    def places(self, indexes: Collection[int]) -> dict[int, str]:
        records = enumerate(islice(self._records(self._dialect), max(indexes) + 1))
        return {index: f"line {record.line}" for index, record in records if index in indexes}

    def _query(self, path: Path, dialect: Dialect, parallel: bool) -> str:
        return self.scratch.sql(
            "sources.delimited", path=path, dialect=dialect, width=self.width, parallel=parallel
        )

    def _lines(self) -> Iterator[str]:
        with self._path.open(encoding="utf-8") as file:
            yield from file

    def _records(self, dialect: Dialect) -> Iterator[Record]:
        return dialect.records(self._lines(), self._lines_above + 1)

    def _dialect_that_fits_quotes(self) -> Dialect:
        """Standard quoting, unless it fails on this file and another convention does not."""
        candidates = [self._dialect]
        if self._dialect.quoting == "none" or not any('"' in line for line in self._lines()):
            return self._dialect
        if any('\\"' in line for line in self._lines()):
            candidates.append(replace(self._dialect, quoting="backslash"))
        if self._dialect.may_be_unquoted(self._head):
            candidates.append(replace(self._dialect, quoting="none"))
        fitting = (each for each in candidates if all(record.cells for record in self._records(each)))
        return next(fitting, self._dialect) if len(candidates) > 1 else self._dialect

    def _tidied(self) -> Path:
        """Plain CSV with one row for each record, blank for a malformed one."""
        tidy = self.scratch.folder / "tidy.csv"
        blank = [""] * self.width
        with tidy.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            for index, record in enumerate(self._records(self._dialect)):
                cells = record.cells or []
                if len(cells) == self.width:
                    writer.writerow(cells)
                elif record.cells and self._is_only_padded(cells):
                    writer.writerow([*cells, *blank][: self.width])
                else:
                    writer.writerow(blank)
                    self._note_malformed(index, record)
        return tidy

    def _is_only_padded(self, cells: list[str]) -> bool:
        filled = len(without_trailing_blanks(cells))
        return filled == 0 or filled <= self.width <= len(cells)

    def _note_malformed(self, index: int, record: Record) -> None:
        self.malformed += 1
        # Nobody can tell how many rows an open quote swallowed, so they cannot be skipped and counted.
        swallows_rows = record.cells is None and record.last_line > record.line
        if self.malformed > MAX_EXAMPLES and not swallows_rows:
            return
        if record.cells is None:
            line = next(islice(self._lines(), record.line - self._lines_above - 1, None))
            fault = f"the quotes do not match in {shown(line.rstrip())}"
        else:
            text = shown(self._dialect.delimiter.join(record.cells))
            fault = f"expected {self.width} columns, found {len(record.cells)} in {text}"
        if swallows_rows:
            raise self.error(f"line {record.line}: {fault}")
        self.malformed_examples.append((index, fault))


def _without_first_lines(path: Path, count: int) -> Path:
    """Cut here, so that DuckDB and the `csv` module start at the same byte whatever a title holds."""
    if count == 0:
        return path
    body = path.with_name("body.csv")
    with path.open("rb") as source, body.open("wb") as target:
        for _ in range(count):
            source.readline()
        shutil.copyfileobj(source, target)
    path.unlink()
    return body
