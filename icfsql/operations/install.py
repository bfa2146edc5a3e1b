"""Creating, redefining and removing the objects of a recommender."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from icfsql import settings
from icfsql.engines import Engine
from icfsql.errors import ModelError
from icfsql.installed import Installed
from icfsql.inventory import DatabaseObject
from icfsql.model import Model
from icfsql.quoting import literal
from icfsql.templates import Templates


def create(engine: Engine, model: Model, fill: Callable[[Installed], None] | None = None) -> Installed:
    """`fill` runs when the tables stand, before indexes and triggers can slow it down."""
    parts = Templates(model, engine.name).installation()
    installed = Installed(engine, model, parts.objects)
    with engine.transaction():
        for made in parts.objects:
            if made.kind.endswith("TABLE") and engine.has_table(model.schema, made.name):
                raise ModelError(
                    f"schema {model.schema} already has a table {made.name}: drop it, or use another schema"
                )
        engine.run(parts.tables + parts.routines)
        if fill:
            fill(installed)
        engine.run(parts.indexes + parts.triggers + parts.register)
    return installed


def redefine(old: Installed, model: Model) -> Installed:
    """Replaces views, functions and triggers by those of `model`. Tables, and grants, stay as they are."""
    templates = Templates(model, old.engine.name)
    parts = templates.installation()
    # DuckDB will not replace a view that a trigger reads.
    renewed = "TRIGGER" if old.engine.name == "duckdb" else None
    gone = [made for made in old.objects if made.kind == renewed or made not in parts.objects.objects]
    with old.engine.transaction():
        old.engine.run(templates.drop(gone) + parts.routines + parts.triggers + parts.register)
    return Installed(old.engine, model, parts.objects)


def removed_objects(objects: list[DatabaseObject], drop_data: bool) -> list[DatabaseObject]:
    """Triggers come last, since they are dropped first."""
    going = [made for made in objects if drop_data or made.kind != "USER TABLE"]
    return sorted(going, key=lambda made: made.kind == "TRIGGER")


def uninstall(installed: Installed, drop_data: bool = False) -> list[str]:
    """Returns the tables that are kept because they hold data."""
    engine, schema = installed.engine, installed.schema
    with engine.transaction():
        tables = [made for made in installed.objects if made.kind == "USER TABLE"]
        kept = [] if drop_data else [t for t in tables if engine.rows(f"SELECT 1 FROM {t.sql_name} LIMIT 1")]
        going = removed_objects([made for made in installed.objects if made not in kept], drop_data=True)
        engine.run(installed.templates.drop(going))
        if not engine.rows(installed.templates.macro(f"{engine.name}/catalog.sql", "schema_in_use")):
            engine.run(f"DROP SCHEMA {schema}")
    return [f"{installed.model.schema}.{table.name}" for table in kept]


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
    given = {name: value for name, value in choices.items() if value is not None}
    return replace(model, **given, given=tuple(sorted({*model.given, *given})))  # type: ignore[arg-type]
