"""Following an application's own tables: the triggers first, and then, apart from them, the backfill."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from icfsql.engines import Engine
from icfsql.errors import InputError
from icfsql.followed import Followed
from icfsql.model import Model
from icfsql.operations import building, install, repair, status
from icfsql.operations.building import CacheChoice
from icfsql.operations.catalog import resolved
from icfsql.operations.usual_scale import usual_scale
from icfsql.progress import Progress
from icfsql.templates import Templates


@dataclass(frozen=True)
class Attached:
    """What the recommender is, and what it found in the table."""

    model: Model
    caches: list[CacheChoice]
    status: dict[str, Any]


def ratings_table(table: str, user: str, item: str, rating: str | None, where: str | None) -> Followed:
    return Followed.named(table, (user, item) if rating is None else (user, item, rating), where)


def trust_table(table: str | None, truster: str | None, trustee: str | None) -> Followed | None:
    if table is None and truster is None and trustee is None:
        return None
    if table is None or truster is None or trustee is None:
        raise InputError("to follow a trust table, give all of trust_table, truster and trustee")
    return Followed.named(table, (truster, trustee))


def model_for(schema: str, ratings: Followed, trust: Followed | None, choices: Mapping[str, Any]) -> Model:
    rated = len(ratings.columns) == 3
    model = Model(schema, feedback="ratings" if rated else "interactions")
    model = install.with_choices(replace(model, attached=ratings, attached_trust=trust), choices)
    if model.has_ratings and not rated:
        raise InputError("feedback is set to ratings, but no rating column is given")
    return model


def planned(engine: Engine, model: Model) -> Model:
    """`model` with the names and id types that the catalog has. Nothing is changed."""
    assert model.attached
    ratings, kinds = resolved(engine, model, model.attached)
    trust = model.attached_trust and resolved(engine, model, model.attached_trust)[0]
    found: dict[str, Any] = {
        field: kind
        for field, kind in zip(("user_type", "item_type"), kinds, strict=False)
        if field not in model.given and kind
    }
    model = replace(model, attached=ratings, attached_trust=trust, **found)
    if refusals := engine.rows(Templates(model, engine.name).macro("model/attachable.sql", "refusal")):
        raise InputError(refusals[0][0])
    repair.need_own_transaction(engine)
    return model


def attach(engine: Engine, model: Model, progress: Progress) -> Attached:
    """`model` comes from `planned`."""
    with engine.transaction():
        templates = Templates(model, engine.name)
        engine.run(templates.render(f"{engine.name}/projection.sql"))
        if model.has_ratings and "scale" not in model.given:
            progress("Finding the scale", None)
            model = replace(
                model, scale=usual_scale(engine.rows(templates.macro("model/source.sql", "histogram")))
            )
        progress("Creating the triggers", None)
        installed = install.create(engine, model)
    try:
        repair.backfill(installed, progress)
    except (InputError, KeyboardInterrupt):  # called off, or a cache cannot fit: no rebuild would help
        install.uninstall(installed)
        raise
    return Attached(model, building.cache_choices(installed), status.status(installed))
