"""Loading files: into a new recommender, or merged into the one that is there."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from dataclasses import replace as changed
from typing import Any

from icfsql.engines import Engine
from icfsql.errors import ModelError
from icfsql.installed import Installed
from icfsql.loading import Expected, ReadOptions, Source, Staged, stage_items, stage_ratings, stage_trust
from icfsql.model import DATA_FIELDS, Model
from icfsql.operations import adopt, building, install, repair, tables
from icfsql.operations.building import CacheChoice
from icfsql.operations.reshape import reshape
from icfsql.progress import Progress


@dataclass(frozen=True)
class Sources:
    ratings: Source | None
    trust: Source | None
    items: Source | None
    options: ReadOptions
    trust_options: ReadOptions
    items_options: ReadOptions
    mutual: bool


@dataclass(frozen=True)
class Loaded:
    """What was read from each source, and what the recommender is now."""

    ratings: Staged | None
    trust: Staged | None
    items: Staged | None
    created: bool
    model: Model
    caches: list[CacheChoice]


def load(
    engine: Engine,
    schema: str,
    sources: Sources,
    choices: Mapping[str, Any],
    replace: bool,
    progress: Progress,
) -> Loaded:
    old = Installed.find(engine, schema)
    if old is None and adopt.kept_model(engine, schema):
        with engine.transaction():
            adopt.adopt(engine, schema, progress)
            return changed(load(engine, schema, sources, choices, replace, progress), created=True)
    model = install.with_choices(old.model if old else Model(schema), choices)
    for table in ("ratings", "trust"):
        if old and getattr(sources, table) is not None and table not in tables.held_by(old):
            raise ModelError(
                f"this recommender follows a {table} table of yours: load the rows into that table"
            )
    with ExitStack() as files:
        progress("Reading", None)
        staged, model = _stage(files, sources, model, _open_fields(old, model, replace, sources))
        paths = {table: found.path for table, found in staged.items()}
        with engine.transaction():
            if old is None:
                new = tables.create_from(engine, model, paths, progress)
            else:
                for table in _replaced(old, sources) if replace else ():
                    engine.run(f"DELETE FROM {old.schema}.{table}")
                new = reshape(old, model, progress)
                for table, path in paths.items():
                    progress(f"Merging {table}", None)
                    tables.merge(new, table, path)
                building.sync(new, progress, strict=True)
    if old and old.model.attached and model.scale != old.model.scale:
        repair.finish_reshaping(new, progress)
    building.tidy(new)
    ratings, trust, items = (staged.get(table) for table in ("ratings", "trust", "items"))
    return Loaded(ratings, trust, items, old is None, model, building.cache_choices(new))


def _replaced(old: Installed, sources: Sources) -> list[str]:
    """New ratings start everything over. A trust or titles file alone replaces only its own table."""
    held = tables.held_by(old)
    return held if sources.ratings is not None else [t for t in held if getattr(sources, t) is not None]


def _open_fields(old: Installed | None, model: Model, replace: bool, sources: Sources) -> set[str]:
    """The fields that the files decide: those that neither the user nor data already there have fixed."""
    fields = set(DATA_FIELDS) - set(model.given)
    if old is None or (replace and sources.ratings is not None):
        return fields
    if old.model.attached or old.engine.rows(f"SELECT 1 FROM {old.schema}.ratings LIMIT 1"):
        return set()
    others = [t for t in tables.held_by(old) if old.engine.rows(f"SELECT 1 FROM {old.schema}.{t} LIMIT 1")]
    return fields - {"user_type" if table == "trust" else "item_type" for table in others}


def _stage(
    files: ExitStack, sources: Sources, model: Model, open_fields: set[str]
) -> tuple[dict[str, Staged], Model]:
    fixed: dict[str, Any] = {name: getattr(model, name) for name in DATA_FIELDS if name not in open_fields}
    expected, staged = Expected(**fixed), {}
    if sources.ratings is not None:
        staged["ratings"] = files.enter_context(stage_ratings(sources.ratings, sources.options, expected))
    if sources.trust is not None:
        reader = stage_trust(sources.trust, sources.trust_options, expected.user_type, sources.mutual)
        staged["trust"] = files.enter_context(reader)
    if sources.items is not None:
        staged["items"] = files.enter_context(
            stage_items(sources.items, sources.items_options, expected.item_type)
        )
    found: dict[str, Any] = {}
    for name in open_fields:
        # Files disagree only about id types, and text holds any id.
        if values := {getattr(file, name) for file in staged.values()} - {None}:
            found[name] = values.pop() if len(values) == 1 else "text"
    return staged, changed(model, **found)
