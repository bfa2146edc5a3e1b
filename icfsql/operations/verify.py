"""Checks what is stored against a recomputation, and a sample of answers against the NumPy reference."""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from icfsql import calls
from icfsql.engines.duck import DuckEngine
from icfsql.engines.scratch import scratch_duckdb
from icfsql.installed import Installed
from icfsql.methods import METHODS, function_name
from icfsql.model import AXES
from icfsql.operations import building, install
from icfsql.progress import Progress
from icfsql.quoting import literal
from icfsql.reference import Reference
from icfsql.templates import Templates

_CHECKS = "model/verify.sql"
TOLERANCE = 1e-9


class Check(NamedTuple):
    name: str
    differences: int


@dataclass(frozen=True)
class Verification:
    checks: list[Check]

    @property
    def ok(self) -> bool:
        return not any(check.differences for check in self.checks)

    def __bool__(self) -> bool:
        return self.ok


def verify(installed: Installed, sample: int, seed: int, progress: Progress) -> Verification:
    with installed.engine.transaction(snapshot=True):
        checks = [Check("triggers", len(installed.broken_triggers()))]
        if Verification(checks).ok or not installed.model.attached:  # else the followed table may be gone
            checks += _stored(installed, progress)
        # Answers from damaged sums would say nothing new, and may not be computable.
        if sample and Verification(checks).ok:
            progress("Comparing answers with the reference", None)
            checks += _answers(installed, sample, seed)
    return Verification(checks)


def _stored(installed: Installed, progress: Progress) -> Iterator[Check]:
    def check(name: str, macro: str, *arguments: str) -> Check:
        progress(f"Checking {name}", None)
        return Check(name, installed.engine.value(installed.templates.macro(_CHECKS, macro, *arguments)))

    yield Check("backfill", len(installed.gaps()))
    if installed.model.attached_trust and installed.engine.name == "postgres":
        copy = installed.templates.macro("postgres/trust_copy.sql", "differences")
        yield Check("trust", installed.engine.value(copy))
    yield check("ratings", "ratings")
    yield check("totals", "state")
    for axis in AXES:
        yield check(f"ratings by {axis}", "folded", axis)
        yield check(f"{axis} sums", "sums", axis)
        progress(f"Checking {axis} pairs", None)
        yield Check(f"{axis} pairs", _pair_differences(installed, axis))
    yield check("pagerank", "pageranks")


def _pair_differences(installed: Installed, axis: str) -> int:
    engine, cache = installed.engine, f"{installed.schema}._{axis}_pairs"
    if not engine.value(f"SELECT {axis}_cached FROM {installed.schema}._state"):
        # On PostgreSQL an outgrown cache is not read, and stays until the next sync.
        return int(engine.value(f"SELECT count(*) FROM {cache}")) if engine.name == "duckdb" else 0
    if engine.name == "duckdb":
        sides = ("item", "user") if axis == "user" else ("user", "item")
        tables = (f"{installed.schema}._by_{side}" for side in sides)
        return int(engine.value(installed.templates.macro(_CHECKS, "cache", axis, cache, *tables)))
    # The recomputation would take PostgreSQL ten times longer, and load a production server.
    sums = installed.templates.names("model/pairs.sql", "SUMS")
    columns = {"a": installed.key_type(axis), "b": installed.key_type(axis), **dict.fromkeys(sums, "bigint")}
    with tempfile.TemporaryDirectory(prefix="icfsql-") as folder, scratch_duckdb() as (scratch, _):
        stored, folded = Path(folder, "stored.parquet"), Path(folder, "folded.parquet")
        engine.export(
            installed.templates.macro("postgres/unpaired.sql", "whole_cache", axis), columns, stored
        )
        building.export_folded(installed, folded)
        templates, checker = Templates(installed.model, "duckdb"), DuckEngine(scratch)
        checker.run(templates.macro("model/rebuild.sql", "scratch_ratings", axis, str(folded)))
        copy = f"read_parquet({literal(str(stored))})"
        return int(checker.value(templates.macro(_CHECKS, "cache", axis, copy, "folded", "in_order")))


def _answers(installed: Installed, sample: int, seed: int) -> Iterator[Check]:
    engine, model = installed.engine, installed.model
    ratings = engine.rows(installed.templates.macro(_CHECKS, "present_ratings") + " ORDER BY 1, 2")
    if not ratings:
        return
    trust = engine.rows(f"SELECT truster_id, trustee_id FROM {installed.schema}._trust_edges")
    settings = install.read_settings(installed)
    reference = Reference(
        ratings, scale=model.scale if model.has_ratings else None, settings=settings, trust=trust
    )
    chance = random.Random(seed)
    asked = [(chance.choice(ratings)[0], chance.choice(ratings)[1]) for _ in range(sample)]
    tolerance = TOLERANCE * max(1, abs(model.scale.low), abs(model.scale.high))

    def answer(function: str, *ids: Any) -> list[tuple[Any, ...]]:
        leading = [calls.id_argument(installed, axis, value) for axis, value in zip(AXES, ids, strict=False)]
        return calls.call(installed, function, leading, {})

    def differ(ours: list[Any], theirs: list[Any]) -> bool:
        return len(ours) != len(theirs) or any(
            abs(a - b) > tolerance if isinstance(a, float) else a != b
            for mine, other in zip(ours, theirs, strict=True)
            for a, b in zip(mine, other, strict=True)
        )

    yield Check(
        "recommend", sum(differ(answer("recommend", user), reference.recommend(user)) for user, _ in asked)
    )
    if not model.has_ratings:
        return
    behind = engine.value(f"SELECT {installed.templates.macro('model/pagerank.sql', 'is_behind')}")
    approximate = behind or float(settings["pagerank_tolerance"]) > 1e-11
    for method in METHODS:
        if approximate and (method == "prbso" or (method == "mso" and settings["mso_weight"] == "pagerank")):
            continue
        function = function_name("predict", method)
        yield Check(
            function,
            sum(differ(answer(function, *pair), [reference.predict(*pair, method)]) for pair in asked),
        )
