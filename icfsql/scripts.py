"""Scripts for psql, the DuckDB shell or a migration tool. Each is all or nothing, and needs no database."""

from dataclasses import replace
from typing import Unpack

from icfsql.errors import InputError
from icfsql.followed import Followed
from icfsql.model import Choices, Model
from icfsql.operations import attach, install
from icfsql.templates import Templates

ENGINES = ("postgres", "duckdb")


def install_script(engine_name: str, schema: str = "icf", **choices: Unpack[Choices]) -> str:
    """Creates an empty recommender with a ratings table of its own."""
    return _creation(engine_name, install.with_choices(Model(schema), choices))


def attach_script(
    engine_name: str,
    table: str,
    *,
    user: str,
    item: str,
    rating: str | None = None,
    where: str | None = None,
    trust_table: str | None = None,
    truster: str | None = None,
    trustee: str | None = None,
    schema: str = "icf",
    **choices: Unpack[Choices],
) -> str:
    """Starts to follow `table`. The recommender is incomplete until `backfill_script` has run."""
    ratings = attach.ratings_table(table, user, item, rating, where)
    trust = attach.trust_table(trust_table, truster, trustee)
    model = attach.model_for(schema, ratings, trust, choices)
    return _creation(engine_name, _placed(engine_name, model))


def backfill_script(engine_name: str, schema: str = "icf", **choices: Unpack[Choices]) -> str:
    """Reads the rows that an attached table already held. Run it once the attach script has committed."""
    model = replace(install.with_choices(Model(schema), choices), attached=Followed("any", ()))
    return _macro(engine_name, model, "backfill")


def uninstall_script(
    engine_name: str,
    schema: str = "icf",
    *,
    drop_data: bool = False,
    drop_views: bool = False,
    table: str | None = None,
    trust_table: str | None = None,
    **choices: Unpack[Choices],
) -> str:
    """Removes a recommender. DuckDB has no dynamic SQL, so there the followed tables must be named."""
    if engine_name == "postgres":
        return _macro(engine_name, Model(schema), "uninstall", drop_data, drop_views)
    if drop_views:
        raise InputError("a DuckDB script cannot find your views: drop them first, or use icfsql uninstall")
    ratings, trust = (Followed.named(name, ("a", "b")) if name else None for name in (table, trust_table))
    # With every optional trigger, since the script drops only what it names.
    model = _placed(engine_name, Model(schema, fold_by="trigger", attached=ratings, attached_trust=trust))
    objects = _templates(engine_name, model).installation().objects
    return _macro(engine_name, model, "uninstall", install.removed_objects(objects.objects, drop_data))


def _placed(engine_name: str, model: Model) -> Model:
    """DuckDB looks a bare name up anew for each caller, so a table is named with its schema."""
    if engine_name != "duckdb":
        return model
    ratings, trust = (
        t and replace(t, schema=t.schema or "main") for t in (model.attached, model.attached_trust)
    )
    return replace(model, attached=ratings, attached_trust=trust)


def _creation(engine_name: str, model: Model) -> str:
    return _macro(engine_name, model, "install", _templates(engine_name, model).installation())


def _macro(engine_name: str, model: Model, name: str, *arguments: object) -> str:
    return _templates(engine_name, model).macro(f"{engine_name}/scripts.sql", name, *arguments).strip() + "\n"


def _templates(engine_name: str, model: Model) -> Templates:
    if engine_name not in ENGINES:
        raise InputError(f"the engine must be one of {', '.join(ENGINES)}, not {engine_name!r}")
    return Templates(model, engine_name)
