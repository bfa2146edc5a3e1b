"""Bringing the derived tables up to date: by a fold of the log, or by a rebuild from the ratings."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from icfsql.engines.duck import translated
from icfsql.engines.scratch import scratch_duckdb
from icfsql.errors import InputError
from icfsql.installed import Installed
from icfsql.model import AXES, PAIR_BYTES
from icfsql.progress import Progress, silent
from icfsql.quoting import literal
from icfsql.templates import Templates

_REBUILD = "model/rebuild.sql"


class CacheChoice(NamedTuple):
    """Whether one side's pairs are stored, and why."""

    side: str
    cached: bool
    pairs_at_most: int
    megabytes_at_most: float
    reason: str


class Synced(NamedTuple):
    changes: int
    rebuilt: bool


def cache_choices(installed: Installed) -> list[CacheChoice]:
    model, name = installed.model, installed.engine.name
    budget = f"the budget of {model.budget_pairs(name) * PAIR_BYTES[name] / 1e6:,.0f} MB"
    choices = []
    for axis in reversed(AXES):
        bound = installed.templates.macro("model/budget.sql", "pair_bound", axis)
        modest = installed.templates.macro("model/budget.sql", "in_proportion") if axis == "user" else "true"
        ((cached, suspended, pairs, in_proportion),) = installed.engine.rows(
            f"SELECT {axis}_cached, {axis}_suspended, {bound}, {modest} FROM {installed.schema}._state"
        )
        if suspended:
            reason = "a backlog has set them aside until the next sync"
        elif model.cache != "auto" and cached == model.may_cache(axis):
            reason = f"cache is set to {model.cache}"
        elif cached:
            reason = f"they fit {budget}"
        elif in_proportion or model.cache != "auto" or pairs > model.budget_pairs(name):
            reason = f"they would not fit {budget}"
        else:
            reason = "they would far outnumber the ratings"
        choices.append(CacheChoice(f"{axis}s", cached, int(pairs), pairs * PAIR_BYTES[name] / 1e6, reason))
    return choices


def build(
    installed: Installed,
    progress: Progress = silent,
    fresh: bool = False,
    stand_in: str = "",
    strict: bool = True,
) -> None:
    """Within a transaction, recomputes the derived tables. `fresh` ones were made in that transaction.

    A recommender that is only read can be built from the relation `stand_in`, and its own table left empty.
    A forced cache that is past its budget is refused if `strict`, and otherwise given up.
    """
    engine, templates = installed.engine, installed.templates
    progress("Sorting the ratings", None)
    if not fresh:
        engine.run(step(installed, "claim") + templates.macro(_REBUILD, "clear"))
    engine.run(templates.macro(_REBUILD, "ratings", stand_in) + templates.macro(_REBUILD, "summaries"))
    wanted = [choice for choice in cache_choices(installed) if choice.cached]
    given_up = engine.rows(templates.macro("model/budget.sql", "give_up_excess") + " RETURNING 1")
    if given_up and strict:
        raise InputError(_excess(installed, wanted))
    for choice in () if given_up else wanted:
        axis = choice.side.removesuffix("s")
        progress(f"Summing {axis} pairs", None)
        if engine.name == "duckdb":
            engine.run(templates.macro(_REBUILD, "fill_pairs", axis))
        elif choice.pairs_at_most:
            _copy_pairs_built_by_duckdb(installed, axis, fresh)
    engine.run(step(installed, "rank"))


def _excess(installed: Installed, cached: list[CacheChoice]) -> str:
    model, name = installed.model, installed.engine.name
    pairs = sum(choice.pairs_at_most for choice in cached)
    return (
        f"cache {model.cache} could take {pairs:,} pairs, about {pairs * PAIR_BYTES[name] / 1e6:,.0f} MB,"
        f" and the budget is {model.budget_pairs(name) * PAIR_BYTES[name] / 1e6:,.0f} MB:"
        " use --cache auto, or raise --cache-budget"
    )


def _copy_pairs_built_by_duckdb(installed: Installed, axis: str, fresh: bool) -> None:
    """DuckDB runs the same SELECT ten times faster than PostgreSQL, even with the copying."""
    from icfsql.engines.postgres import PostgresEngine

    engine = installed.engine
    assert isinstance(engine, PostgresEngine)
    with tempfile.TemporaryDirectory(prefix="icfsql-") as name:
        folded, pairs = Path(name, "folded.parquet"), Path(name, "pairs.csv")
        export_folded(installed, folded)
        templates = Templates(installed.model, "duckdb")
        query = templates.macro(_REBUILD, "sorted_pairs", axis, "folded", "in_order")
        with translated(), scratch_duckdb() as (scratch, _):
            scratch.execute(templates.macro(_REBUILD, "scratch_ratings", axis, str(folded)))
            scratch.execute(f"COPY ({query}) TO {literal(str(pairs))} (HEADER false)")
        engine.copy_in(f"{installed.schema}._{axis}_pairs", pairs, frozen=fresh)


def export_folded(installed: Installed, parquet: Path) -> None:
    columns = {
        "user_id": installed.key_type("user"),
        "item_id": installed.key_type("item"),
        "value": "integer",
    }
    installed.engine.export(f"SELECT {', '.join(columns)} FROM {installed.schema}._by_user", columns, parquet)


def tidy(installed: Installed) -> None:
    tables = (*installed.templates.names(_REBUILD, "DERIVED"), "_log", "_state", "_pageranks")
    installed.engine.tidy([f"{installed.schema}.{table}" for table in tables])


def pending(installed: Installed) -> int:
    log = installed.templates.macro("model/netting.sql", "all_of")
    return int(installed.engine.value(f"SELECT count(*) FROM {log}"))


def step(installed: Installed, name: str, *arguments: object) -> str:
    """The SQL of one step of upkeep, for this engine."""
    return installed.templates.macro(f"{installed.engine.name}/building.sql", name, *arguments)


def sync(
    installed: Installed, progress: Progress = silent, at_most: int | None = None, strict: bool = False
) -> Synced:
    """Empties the log by the cheaper of a fold and a rebuild, and refreshes PageRank.

    With `at_most`, on PostgreSQL, a fold takes only the changes to that many ratings and does nothing else.
    `strict` is for a caller whose own write can still be undone: see `build`.
    """
    engine = installed.engine
    with engine.transaction():
        engine.run(step(installed, "claim"))  # first, or two callers could both decide to rebuild
        changes = pending(installed)
        rebuilt = not engine.value(step(installed, "fold_will_do"))
        if rebuilt:
            build(installed, progress, strict=strict)
        elif at_most:
            changes = engine.value(step(installed, "fold_some", at_most))
        else:
            progress("Folding the log", None)
            engine.run(step(installed, "fold_all"))
    if rebuilt:
        tidy(installed)
    return Synced(changes, rebuilt)
