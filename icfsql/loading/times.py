"""What only a whole column can settle about its times. sql/loading/values.sql converts them."""

import re
from dataclasses import dataclass, field

import duckdb

from icfsql.errors import InputError
from icfsql.loading.cells import column_of, shown
from icfsql.loading.table import Table

_DAY_AND_MONTH = re.compile(r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}")
# 1982 to 2064 as a spreadsheet counts days. As seconds, all would fall on the first day of 1970.
_SPREADSHEET_DAY = re.compile(r"[345]\d{4}([.,]\d+)?")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


@dataclass(frozen=True)
class TimeStyle:
    given_format: str | None = None
    spreadsheet_days: bool = False
    extra_formats: list[str] = field(default_factory=list)


def time_style(table: Table, query: str, position: int, given_format: str | None) -> TimeStyle:
    cells = column_of(table.sample, position)
    if given_format is not None:
        try:
            table.scratch.run("values.check_format", format=given_format)
        except duckdb.Error:
            raise InputError(f"--time-format {shown(given_format)} is no format like %d/%m/%Y") from None
        return TimeStyle(given_format)
    if not cells:
        return TimeStyle()
    if all(map(_SPREADSHEET_DAY.fullmatch, cells)):
        return TimeStyle(spreadsheet_days=True)
    if not any(map(_DAY_AND_MONTH.match, cells)):
        return TimeStyle()
    [(day_first, month_first)] = table.scratch.run("values.day_order", query=query, at=position)
    if day_first == month_first:  # no date settles 01/02/2024, so these are bad rows
        return TimeStyle()
    parts = ("%d", "%m") if day_first else ("%m", "%d")
    dates = [mark.join((*parts, year)) for mark in "/-" for year in ("%y", "%Y")]
    return TimeStyle(extra_formats=[date + clock for date in dates for clock in _CLOCKS])
