"""The steps that every kind of input takes: parse, report bad rows, type the ids, drop repeats."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from icfsql.errors import InputError
from icfsql.loading.cells import shown
from icfsql.loading.columns import choose_columns, requested_columns
from icfsql.loading.faults import MAX_ID_BYTES, describe
from icfsql.loading.ids import Ids, settle_type
from icfsql.loading.names import Kind
from icfsql.loading.options import ReadOptions, Source, Staged
from icfsql.loading.scratch import Scratch
from icfsql.loading.sources import open_table, source_name
from icfsql.loading.table import MAX_EXAMPLES
from icfsql.loading.times import time_style
from icfsql.scale import MAX_RATING, Scale


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turns the scratch database's failures into one line, and its interruption into the usual one."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise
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
        id_roles = [role for each in ids for role in each.roles]
        self.table.read(lambda query: self._parse(query, id_roles, scale))
        verdicts = {each: settle_type(self.table, each) for each in ids}
        self.types = {each.noun: verdict.type for each, verdict in verdicts.items()}
        gapped = [role for each in ids for role in each.roles if verdicts[each].has_gaps]
        self._scratch.run("clean.judge", gapped_roles=gapped)
        self._report_bad_rows(scale)
        for verdict in verdicts.values():
            if verdict.refusal:
                raise verdict.refusal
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
        at = self.columns.get("time")
        self._scratch.run(
            "clean.parse",
            query=query,
            path=self._scratch.folder / "parsed.parquet",
            table=self.table,
            columns=self.columns,
            id_roles=id_roles,
            scale=scale,
            time_style=None if at is None else time_style(self.table, query, at, self._options.time_format),
            max_rating=MAX_RATING,
            max_id_bytes=MAX_ID_BYTES,
        )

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
