"""Creating, redefining and removing the objects of a recommender."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from icfsql import settings
from icfsql.engines import Engine
from icfsql.errors import DatabaseError, InputError, ModelError
from icfsql.installed import Installed
from icfsql.inventory import DatabaseObject
from icfsql.model import DATA_MARK, Choices, Model
from icfsql.quoting import identifier, literal
from icfsql.templates import Templates


def create(engine: Engine, model: Model, fill: Callable[[Installed], None] | None = None) -> Installed:
    """`fill` runs when the tables stand, before indexes and triggers can slow it down.

    Tables that an uninstall has kept are taken over as they are. An attached model's projection must exist.
    """
    with engine.transaction():
        standing = standing_tables(engine, model.schema)
        parts = Templates(model, engine.name, list(standing)).installation()
        for made in parts.objects:
            if made.kind.endswith("TABLE") and made.name in standing:
                kept = standing[made.name]
                ids = {"trust": ["user_type"], "items": ["item_type"]}.get(
                    made.name, ["user_type", "item_type"]
                )
                if not kept or any(kept[field] != getattr(model, field) for field in ids):
                    raise ModelError(
                        f"schema {model.schema} already has a table {made.name}:"
                        " drop it, or use another schema"
                    )
        installed = Installed(engine, model, parts.objects)
        engine.run(parts.tables + parts.routines)
        if fill:
            fill(installed)
        engine.run(parts.indexes + parts.live_triggers + parts.register)
    return installed


def standing_tables(engine: Engine, schema: str) -> dict[str, dict[str, Any] | None]:
    """The tables in `schema`. One that holds a recommender's data comes with how to read them."""
    comments = engine.rows(
        Templates(Model(schema), engine.name).macro(f"{engine.name}/catalog.sql", "comments")
    )
    return {
        name: json.loads(comment.removeprefix(DATA_MARK)) if (comment or "").startswith(DATA_MARK) else None
        for name, comment in comments
    }


def redefine(old: Installed, model: Model) -> Installed:
    """Replaces views, functions and triggers by those of `model`. Tables, and grants, stay as they are."""
    templates = Templates(model, old.engine.name)
    parts = templates.installation()
    # DuckDB will not replace a view that a trigger, a macro or another view reads.
    renewed = ("TRIGGER", "VIEW", "MACRO TABLE", "MACRO") if old.engine.name == "duckdb" else ()
    gone = [made for made in old.objects if made.kind in renewed or made not in parts.objects.objects]
    with old.engine.transaction():
        old.engine.run(templates.drop(gone) + parts.routines + parts.live_triggers + parts.register)
    return Installed(old.engine, model, parts.objects)


def removed_objects(objects: list[DatabaseObject], drop_data: bool) -> list[DatabaseObject]:
    """Triggers come last, since they are dropped first."""
    going = [made for made in objects if drop_data or made.kind != "USER TABLE"]
    return sorted(going, key=lambda made: made.kind == "TRIGGER")


def uninstall(installed: Installed, drop_data: bool = False, drop_views: bool = False) -> list[str]:
    """Returns the tables that are kept because they hold data."""
    engine, schema = installed.engine, installed.model.schema
    with engine.transaction():
        if engine.name == "postgres":
            engine.run(installed.templates.macro("postgres/scripts.sql", "uninstall", drop_data, drop_views))
        else:
            _uninstall_from_duckdb(installed, drop_data, drop_views)
        tables = [made.name for made in installed.objects if made.kind == "USER TABLE"]
        return [f"{schema}.{table}" for table in tables if engine.has_table(schema, table)]


def _uninstall_from_duckdb(installed: Installed, drop_data: bool, drop_views: bool) -> None:
    engine, templates, name = installed.engine, installed.templates, installed.model.schema
    tables = [
        made for made in installed.objects if made.kind == "USER TABLE" and engine.has_table(name, made.name)
    ]
    kept = [] if drop_data else [t for t in tables if engine.rows(f"SELECT 1 FROM {t.sql_name} LIMIT 1")]
    going = removed_objects([made for made in installed.objects if made not in kept], drop_data=True)
    for kind, home, dependent in engine.rows(templates.macro("duckdb/catalog.sql", "dependents", going)):
        if not drop_views:
            raise DatabaseError(
                f"nothing was removed, because {kind.split()[0].lower()} {home}.{dependent} depends on the"
                " recommender: drop that first, or use --drop-views"
            )
        engine.run(f"DROP {kind} {identifier(home)}.{identifier(dependent)}")
    triggers = [made for made in going if made.kind == "TRIGGER"]
    lost = installed.broken_triggers()  # their table may be gone too
    engine.run(templates.drop([made for made in going if not (made in triggers and made.name in lost)]))
    if not engine.rows(templates.macro("duckdb/catalog.sql", "schema_in_use")):
        engine.run(f"DROP SCHEMA {installed.schema}")


def read_settings(installed: Installed) -> dict[str, settings.Value]:
    names = list(settings.BY_NAME)
    (values,) = installed.engine.rows(f"SELECT {', '.join(names)} FROM {installed.schema}.settings")
    return dict(zip(names, values, strict=True))


def write_settings(installed: Installed, changes: Mapping[str, object]) -> None:
    if assignments := [f"{name} = {literal(value)}" for name, value in settings.checked(changes).items()]:
        installed.engine.run(f"UPDATE {installed.schema}.settings SET {', '.join(assignments)}")


def chosen_settings(installed: Installed) -> dict[str, settings.Value]:
    """Those that differ from their defaults, and so should outlive a change of scale."""
    defaults = settings.defaults(installed.model.scale)
    return {name: value for name, value in read_settings(installed).items() if value != defaults[name]}


def with_choices(model: Model, choices: Mapping[str, object]) -> Model:
    """`model` with the user's `choices`, remembered as theirs. None is no choice."""
    if unknown := sorted(set(choices) - set(Choices.__annotations__)):
        raise InputError(f"unknown option {unknown[0]!r}: choose from {', '.join(Choices.__annotations__)}")
    given = {name: value for name, value in choices.items() if value is not None}
    return replace(model, **given, given=tuple(sorted({*model.given, *given})))  # type: ignore[arg-type]
