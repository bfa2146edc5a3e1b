"""The checks that the one-machine reader makes, spread over the cluster."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from icfsql.errors import InputError
from icfsql.loading.cells import shown
from icfsql.loading.faults import MAX_ID_BYTES, describe
from icfsql.loading.names import RATINGS, TRUST, Kind
from icfsql.scale import MAX_RATING, Scale
from icfsql.spark.sources import Reading, Source, read_cells
from icfsql.spark.workspace import Workspace

_CLEANING = "spark/cleaning.sql"
_WORDING = {
    "cells": "a row has the wrong number of cells, or a line end inside quotes",
    "other header": "the files have different headers",
    "encoding": "an id is not UTF-8 text",
    "time not_time": "the time {time} is neither ISO 8601 nor a count since 1970",
}


class Input:
    """A source, read once into Parquet, so that every later step sees the same rows."""

    def __init__(self, workspace: Workspace, source: Source, kind: Kind, reading: Reading) -> None:
        self._workspace, self._kind, self._reading = workspace, kind, reading
        self.table, self.roles, rows = read_cells(workspace.session, source, kind, reading)
        self._cell_types = {role: type for role, type in rows.dtypes if role in self.roles}
        self.parsed = f"{kind.noun}_parsed"
        self.ids = list(kind.roles)[:2]
        self.rows = self.skipped = 0
        workspace.save(f"{kind.noun}_cells", rows)

    def parse(self, scale: Scale | None = None, deletes: bool = False) -> None:
        self._scale = scale
        measure = next((role for role in self.roles if role in ("rating", "trust")), None)
        cells = f"{self._kind.noun}_cells", self._cell_types, self.table.trims_cells
        rules = self.ids, measure, scale, deletes, MAX_RATING, MAX_ID_BYTES
        self._workspace.define(self.parsed, self._workspace.sql(_CLEANING, "parsed", *cells, *rules))

    def clean(self, *id_types: str) -> str:
        """Refuses bad rows. Gives the query for the two ids, `rating` and `rated_at`, one row for a key."""
        workspace, types = self._workspace, dict(zip(self.ids, id_types, strict=True))
        judged = f"({workspace.sql(_CLEANING, 'judged', self.parsed, types)})"
        verdict = workspace.row(workspace.sql(_CLEANING, "verdict", judged, self.roles))
        self.rows, self.skipped = verdict["total"], verdict["bad"]
        if self.skipped:
            self._refuse_or_skip(verdict["example"], types)
        workspace.size_for(self.rows)
        return workspace.sql(_CLEANING, "latest", judged, types)

    def _refuse_or_skip(self, cells: dict[str, Any], types: Mapping[str, str]) -> None:
        fault, file = cells.pop("fault"), unquote(cells.pop("file")).rpartition("/")[2]
        where = "" if self.table.name.endswith(file) else f"in {shown(file)}, "
        role, _, problem = fault.rpartition(" ")
        if problem == "misfit":
            raise self.table.error(
                f"{where}the {role} {shown(cells[role])} does not fit the id type {types[role]}:"
                f" to allow any id, build with --{'item' if role == 'item' else 'user'}-type text"
            )
        if fault in _WORDING:
            text = _WORDING[fault].format(time=shown(cells.get("time") or ""))
        elif problem == "off_scale" and self._scale and self._scale.low == self._scale.high:
            text = f"the rating {shown(cells[role])} is neither 1 nor empty, and the model holds interactions"
        else:
            text = describe(fault, cells, self._scale)
        if problem != "missing":
            text += ", in the row " + shown(", ".join(cell or "" for cell in cells.values()), 120)
        if self.skipped == self.rows:
            raise self.table.error(f"{where}{text}; no row fits: check {self._kind.usage}")
        if not self._reading.skip_bad_rows:
            count = "this row" if self.skipped == 1 else f"all {self.skipped:,} bad rows"
            raise self.table.error(f"{where}{text}; --skip-bad-rows leaves out {count}")


def read_ratings(workspace: Workspace, source: Source, reading: Reading) -> Input:
    return Input(workspace, source, RATINGS, reading)


def read_trust(workspace: Workspace, source: Source, columns: str | None, skip_bad_rows: bool) -> Input:
    trust = Input(workspace, source, TRUST, Reading(columns, skip_bad_rows=skip_bad_rows))
    trust.parse()
    return trust


def save_trust(workspace: Workspace, trust: Input, user_type: str) -> None:
    """A trust of 0 or less is none."""
    latest = trust.clean(user_type, user_type)
    workspace.save("trust", f"SELECT truster_id, trustee_id FROM ({latest}) WHERE rating > 0")


def id_type(workspace: Workspace, axis: str, columns: list[tuple[Input, str]]) -> str:
    """BIGINT if that keeps every id in `columns` as it was written, and text otherwise."""
    census = workspace.row(
        workspace.sql(_CLEANING, "census", [(each.parsed, role) for each, role in columns])
    )
    if not census["fitting"] and census["others"] == census["with_point"] > 0:
        raise InputError(
            f"the {axis} {shown(census['first'])} looks like an integer saved as a decimal:"
            f" give --{axis}-type bigint to drop the point, or --{axis}-type text to keep it"
        )
    if census["rounded"]:
        raise InputError(
            f"the {axis} {shown(census['rounded'])} looks like a number that was rounded:"
            f" export the ids as text, or give --{axis}-type text to take them as they are"
        )
    return "bigint" if census["fitting"] and not census["others"] else "text"
