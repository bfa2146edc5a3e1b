"""The steps that every kind of input takes: parse, report bad rows, type the ids, drop repeats."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from icfsql.errors import InputError
from icfsql.loading.cells import column_of, shown
from icfsql.loading.columns import choose_columns, requested_columns
from icfsql.loading.faults import MAX_ID_BYTES, describe
from icfsql.loading.names import Kind
from icfsql.loading.options import ReadOptions, Source, Staged
from icfsql.loading.scratch import Scratch
from icfsql.loading.sources import open_table, source_name
from icfsql.loading.table import MAX_EXAMPLES
from icfsql.scale import MAX_RATING, Scale

_ID_TYPES = ("integer", "bigint", "text", "uuid")
_DAY_AND_MONTH = re.compile(r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}")


@dataclass(frozen=True)
class Ids:
    """The columns that hold one sort of id, and the type demanded of them."""

    noun: str
    roles: tuple[str, ...]
    type: str | None


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turns the scratch database's failures into one line."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except (duckdb.Error, UnicodeError) as error:
        reason = shown(str(error).partition("\n")[0], 200)
        raise InputError(f"cannot read {source_name(source)}: {reason}") from error


class Cleaning:
    def __init__(self, source: Source, scratch: Scratch, kind: Kind, options: ReadOptions) -> None:
        self._scratch, self._kind, self._options = scratch, kind, options
        self.table = open_table(source, scratch, kind, options)
        self.columns = choose_columns(self.table, kind, requested_columns(options.columns))
        self.types: dict[str, str] = {}  # by Ids.noun
        self._rows = self._skipped = 0
        self._examples: list[str] = []

    def check(self, *ids: Ids, scale: Scale | None = None, may_be_empty: bool = False) -> None:
        """Fills the scratch table `clean` with the good rows, or refuses the source."""
        for each in ids:
            if each.type not in (*_ID_TYPES, None):
                raise InputError(f"the id type {each.type!r} is not one of {', '.join(_ID_TYPES)}")
        id_roles = [role for each in ids for role in each.roles]
        self.table.read(lambda query: self._parse(query, id_roles, scale))
        # Among numbers, `NULL` or `n/a` is a gap. Among words it is one more word.
        strict_roles: list[str] = []
        misfits: dict[Ids, bool] = {}
        for each in ids:
            [(fitting, others)] = self._scratch.run("clean.count_fitting", ids=each)
            self.types[each.noun] = each.type or ("bigint" if fitting and not others else "text")
            misfits[each] = bool(others and each.type)
            strict_roles += each.roles if self.types[each.noun] != "text" else ()
        self._scratch.run("clean.judge", strict_roles=strict_roles)
        self._report_bad_rows(scale)
        for each in filter(misfits.__getitem__, ids):
            raise self._misfit_error(each)
        if self._rows == self._skipped and (self._rows or not may_be_empty):
            detail = f"every row is bad, such as {self._examples[0]}" if self._rows else "it has no rows"
            raise self.table.error(f"no {self._kind.noun} to read: {detail}")
        types = {role: self.types[each.noun] for each in ids for role in each.roles}
        self._scratch.run("clean.keep_good_rows", types=types, roles=list(self.columns))

    def drop_repeats(self, *key: str) -> int:
        [(dropped,)] = self._scratch.run("clean.drop_repeats", key=key, timed="time" in self.columns)
        return int(dropped)

    def write(self, output: str, repeats: int = 0, left_out: int = 0, **summary: Any) -> Staged:
        """Writes the rows of the query `output` as the staged file."""
        path = self._scratch.folder / "staged.parquet"
        self._scratch.run("staged.write", query=output, path=path)
        self._scratch.connection.close()  # frees its memory before the caller's engine needs it
        return Staged(
            path=path,
            rows=self._rows,
            kept=self._rows - self._skipped - repeats - left_out,
            repeats=repeats,
            skipped=self._skipped,
            left_out=left_out,
            skipped_examples=self._examples,
            columns={role: self.table.label(at) for role, at in self.columns.items()},
            **summary,
        )

    def _parse(self, query: str, id_roles: list[str], scale: Scale | None) -> None:
        self._scratch.run(
            "clean.parse",
            query=query,
            path=self._scratch.folder / "parsed.parquet",
            table=self.table,
            columns=self.columns,
            id_roles=id_roles,
            scale=scale,
            time_formats=self._time_formats(query),
            only_these_formats=self._options.time_format is not None,
            max_rating=MAX_RATING,
            max_id_bytes=MAX_ID_BYTES,
        )

    def _time_formats(self, query: str) -> list[str]:
        """The user's format, or else the order of day and month, if some date of the source settles it."""
        if "time" not in self.columns:
            return []
        if self._options.time_format is not None:
            return [self._options.time_format]
        if not any(map(_DAY_AND_MONTH.match, column_of(self.table.sample, self.columns["time"]))):
            return []
        [(day_first, month_first)] = self._scratch.run(
            "values.day_order", query=query, at=self.columns["time"]
        )
        if day_first == month_first:
            return []
        first, second = ("%d", "%m") if day_first else ("%m", "%d")
        return [
            f"{first}{mark}{second}{mark}{year}{clock}"
            for mark in "/-"
            for year in ("%y", "%Y")
            for clock in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
        ]

    def _report_bad_rows(self, scale: Scale | None) -> None:
        [(good, bad)] = self._scratch.run("clean.count_rows")
        self._skipped = bad + self.table.malformed
        self._rows = good + self._skipped
        if not self._skipped:
            return
        limit = MAX_EXAMPLES if self._options.skip_bad_rows else 1
        roles = list(self.columns)
        found = [
            (index, describe(fault, dict(zip(roles, cells, strict=True)), scale))
            for index, fault, *cells in self._scratch.run("clean.bad_rows", roles=roles, limit=limit)
        ]
        faults = dict(sorted(found + self.table.malformed_examples)[:limit])
        places = self.table.places(faults)
        self._examples = [f"{places[index]}: {fault}" for index, fault in faults.items()]
        if not self._options.skip_bad_rows:
            count = "this row" if self._skipped == 1 else f"all {self._skipped:,} bad rows"
            remedy = (
                f"--skip-bad-rows leaves out {count}" if good else f"no row fits: check {self._kind.usage}"
            )
            raise self.table.error(f"{self._examples[0]}; {remedy}")

    def _misfit_error(self, ids: Ids) -> InputError:
        [(index, value)] = self._scratch.run("clean.first_misfit", ids=ids)
        place = self.table.places([index])[index]
        option = "--user-type text` or `--item-type" if ids.noun == "id" else f"--{ids.noun}-type"
        return self.table.error(
            f"{place}: the {ids.noun} {shown(value)} does not fit the id type {ids.type}; "
            f"to allow any id, run `icfsql convert DB {option} text`"
        )
