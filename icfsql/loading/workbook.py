"""Excel workbooks, through the optional openpyxl."""

import warnings
from pathlib import Path
from typing import Any

from icfsql.errors import InputError
from icfsql.loading.cells import Row, shown, without_trailing_blanks
from icfsql.loading.columns import requested_columns
from icfsql.loading.layout import find_layout
from icfsql.loading.names import Kind
from icfsql.loading.options import ReadOptions
from icfsql.loading.rows import RowsTable, cell_text
from icfsql.loading.scratch import Scratch
from icfsql.loading.table import SAMPLE_ROWS, Table


def workbook_table(path: Path, name: str, scratch: Scratch, kind: Kind, options: ReadOptions) -> Table:
    sheets = _filled_sheets(path, name, options.sheet)
    if not sheets:
        raise InputError(f"{name} is empty")
    # Beside one table, other sheets are notes.
    sheets = {title: rows for title, rows in sheets.items() if _could_be_table(rows, kind)} or sheets
    if len(sheets) > 1:
        raise InputError(f"{name} has the sheets {', '.join(map(shown, sheets))}: choose one with --sheet")
    [rows] = sheets.values()
    filled = [at for at, row in enumerate(rows) if row][:SAMPLE_ROWS]
    longest = max(len(rows[at]) for at in filled)
    at, has_header, width = find_layout(
        [[*rows[at], *[""] * longest][:longest] for at in filled],
        kind,
        requested_columns(options.columns),
        options.header,
    )
    body = filled[at] + has_header
    return RowsTable(name, rows[filled[at]] if has_header else None, rows[body:], width, scratch, body + 1)


def _could_be_table(rows: list[Row], kind: Kind) -> bool:
    return any(sum(map(bool, row)) >= kind.required for row in rows[:SAMPLE_ROWS])


def _filled_sheets(path: Path, name: str, wanted: str | None) -> dict[str, list[Row]]:
    try:
        import openpyxl
    except ImportError:
        raise InputError(f"{name}: to read workbooks, install icfsql[xlsx]") from None
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            chosen = {
                sheet.title: _rows_of(sheet)
                for sheet in sheets
                if (sheet.sheet_state == "visible" if wanted is None else sheet.title == wanted)
            }
    except Exception as error:  # a damaged workbook fails in zipfile, the XML parser or openpyxl itself
        raise InputError(
            f"{name} is not a readable xlsx workbook; if it is a zip archive, unpack it"
        ) from error
    if wanted is not None and not chosen:
        titles = ", ".join(shown(sheet.title) for sheet in sheets)
        raise InputError(f"{name} has no sheet {shown(wanted)}, only {titles}")
    return {title: rows for title, rows in chosen.items() if any(rows)}


def _rows_of(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    return [without_trailing_blanks([_displayed(cell) for cell in row]) for row in sheet.iter_rows()]


def _displayed(cell: Any) -> str:
    text = cell_text(cell.value).strip()
    # The number 7 in the format 000 is the id 007.
    if cell.data_type == "n" and text.isdecimal() and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))
    return text
