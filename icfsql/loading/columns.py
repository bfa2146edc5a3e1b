"""Which column plays which role: as the user says, by name, or by position. In doubt, ask."""

import re
from collections.abc import Sequence

from icfsql.errors import InputError
from icfsql.loading.cells import column_of, is_number, is_time, shown
from icfsql.loading.names import Kind, plain
from icfsql.loading.table import Table

# What pandas, Polars, Arrow and R call columns that were given no names.
_AUTOMATIC_NAME = re.compile(r"(column_?|f|V)?\d+")
_MEASURES = {"rating", "trust"}
_ROW_NUMBERS = {"", "id", "index", "row", "rowid", "unnamed0", "indexlevel0"}


def requested_columns(columns: Sequence[str | int] | str | None) -> list[str]:
    if columns is None:
        return []
    return [str(column).strip() for column in (columns.split(",") if isinstance(columns, str) else columns)]


def choose_columns(table: Table, kind: Kind, requested: list[str]) -> dict[str, int]:
    """The 0-based position of each role that the table has."""
    if requested:
        return _as_requested(table, kind, requested)
    if table.width < kind.required:
        raise table.question(
            f"it has one column, and {kind.noun} need {kind.required}",
            "if the separator is unusual, name it with --delimiter",
        )
    if table.width == 1:
        return dict.fromkeys(kind.roles, 0)
    if all(map(_AUTOMATIC_NAME.fullmatch, table.header or ())):
        return _by_position(table, kind)
    return _by_name(table, kind)


def _doubt(table: Table, kind: Kind, doubt: str) -> InputError:
    remedy = f"choose the columns, by name or position, with {kind.usage}"
    if table.trims_cells and table.header and sum(map(kind.knows, table.header)) < kind.required:
        remedy += ", and add --no-header if the first row is data"
    return table.question(doubt, remedy)


def _as_requested(table: Table, kind: Kind, requested: list[str]) -> dict[str, int]:
    if not kind.required <= len(requested) <= len(kind.roles) or not all(requested[: kind.required]):
        raise InputError(f"the columns {shown(','.join(requested))} do not have the form {kind.usage}")
    chosen = {
        role: _position(table, kind, column)
        for role, column in zip(kind.roles, requested, strict=False)
        if column
    }
    if len(set(chosen.values())) < len(chosen):
        raise _doubt(table, kind, "one column was chosen twice")
    return chosen


def _position(table: Table, kind: Kind, column: str) -> int:
    if column.isdecimal():
        if not 1 <= int(column) <= table.width:
            raise _doubt(table, kind, f"there is no column {column}: they run from 1 to {table.width}")
        return int(column) - 1
    header = list(enumerate(table.header or ()))
    matches = [at for at, name in header if name == column]
    matches = matches or [at for at, name in header if plain(name) == plain(column)]
    if len(matches) != 1:
        raise _doubt(table, kind, f"{len(matches) or 'no'} columns are named {shown(column)}")
    return matches[0]


def _by_name(table: Table, kind: Kind) -> dict[str, int]:
    unused = {at: plain(name) for at, name in enumerate(table.header or ())}
    chosen: dict[str, int] = {}
    for role, groups in kind.roles.items():
        candidates = ([at for at, name in unused.items() if name in group] for group in groups)
        matches = next(filter(None, candidates), [])
        if len(matches) > 1:
            rivals = " or ".join(shown(table.label(at)) for at in matches)
            raise _doubt(table, kind, f"the {role} could be {rivals}")
        if matches:
            chosen[role] = matches[0]
            del unused[matches[0]]
    for role in list(kind.roles)[: kind.required]:
        if role not in chosen:
            raise _doubt(table, kind, f"no column has a usual name for the {role}")
    for role in _MEASURES & kind.roles.keys() - chosen.keys():
        for at, name in unused.items():
            numeric = any(is_number(cell) and not is_time(cell) for cell in column_of(table.sample, at))
            if numeric and name not in _ROW_NUMBERS and not table.label(at).endswith(("_id", "Id", "ID")):
                raise _doubt(table, kind, f"{shown(table.label(at))} may or may not be the {role}")
    return chosen


def _by_position(table: Table, kind: Kind) -> dict[str, int]:
    if table.width > len(kind.roles) and not kind.ignores_other_columns:
        raise _doubt(table, kind, f"it has {table.width} columns and no header")
    chosen = {role: at for at, role in enumerate(kind.roles) if at < table.width}
    for role, at in chosen.items():
        cells = column_of(table.sample, at)
        times = sum(map(is_time, cells))
        if role in _MEASURES and times > len(cells) / 2:
            raise _doubt(table, kind, f"column {at + 1} looks like timestamps, not like the {role}")
        # Some exports blank their timestamps with 0.
        if role == "time" and times <= len(cells) / 2 and times + cells.count("0") < len(cells):
            raise _doubt(table, kind, f"it has no header, and column {at + 1} does not look like timestamps")
        if role == "title" and table.width > len(chosen) and cells and all(map(is_number, cells)):
            raise _doubt(table, kind, f"column {at + 1} holds numbers, not titles")
    return chosen
