"""What a recommender holds, and whether it needs attention. A reader role may ask."""

from typing import Any

from icfsql.installed import Installed
from icfsql.model import FORMAT_VERSION

_COUNTS = ("ratings", "users", "items", "pending", "folds", "pagerank_behind")
_CACHES = (
    *(f"{axis}_pairs_{fact}" for axis in ("item", "user") for fact in ("cached", "at_most")),
    "pairs_suspended",
)


def status(installed: Installed) -> dict[str, Any]:
    engine, model, broken = installed.engine, installed.model, installed.broken_triggers()
    (values,) = engine.rows(f"SELECT {', '.join(_COUNTS + _CACHES)} FROM {installed.schema}.status")
    left_out = trust = None
    if not (broken and model.attached):  # else the followed table may be gone
        ((left_out, trust),) = engine.rows(f"SELECT left_out, trust FROM {installed.schema}._census()")
    return {
        "engine": engine.name,
        "schema": model.schema,
        "format_version": FORMAT_VERSION,
        "follows": model.attached and str(model.attached),
        "follows_trust": model.attached_trust and str(model.attached_trust),
        "feedback": model.feedback,
        "scale": list(model.scale) if model.has_ratings else None,
        "user_type": model.user_type,
        "item_type": model.item_type,
        **dict(zip(_COUNTS, values, strict=False)),
        "left_out": left_out,
        "trust": trust,
        "fold_by": "trigger" if model.folds_by_trigger(engine.name) else model.fold_by or "python",
        "fold_after": model.folds_after(engine.name),
        "cache": model.cache,
        **dict(zip(_CACHES, values[len(_COUNTS) :], strict=True)),
        "broken_triggers": broken,
        "incomplete": installed.gaps(),
    }
