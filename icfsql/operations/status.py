"""What a recommender holds, and whether it needs attention."""

from typing import Any

from icfsql.installed import Installed
from icfsql.model import FORMAT_VERSION
from icfsql.operations import building


def status(installed: Installed) -> dict[str, Any]:
    engine, model = installed.engine, installed.model
    counts = ("ratings", "users", "items", "pending", "folds", "pagerank_behind")
    (values,) = engine.rows(f"SELECT {', '.join(counts)} FROM {installed.schema}.status")
    found: dict[str, Any] = {
        "engine": engine.name,
        "schema": model.schema,
        "format_version": FORMAT_VERSION,
        "feedback": model.feedback,
        "scale": list(model.scale) if model.has_ratings else None,
        "user_type": model.user_type,
        "item_type": model.item_type,
        **dict(zip(counts, values, strict=True)),
        "left_out": engine.value(f"SELECT count(*) FROM {installed.schema}._source WHERE value IS NULL"),
        "trust": engine.value(f"SELECT count(*) FROM {installed.schema}._trust_edges"),
        "fold_by": "trigger" if model.folds_by_trigger(engine.name) else model.fold_by or "python",
        "fold_after": model.folds_after(engine.name),
        "cache": model.cache,
    }
    for choice in building.cache_choices(installed):
        axis = choice.side.removesuffix("s")
        found[f"{axis}_pairs_cached"] = choice.cached
        found[f"{axis}_pairs_at_most"] = choice.pairs_at_most
    return {**found, "broken_triggers": installed.broken_triggers()}
