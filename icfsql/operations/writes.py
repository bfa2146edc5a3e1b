"""Single ratings, written through the public table like anyone else's."""

import random
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from icfsql.calls import checked_rating
from icfsql.engines import Argument, Engine
from icfsql.errors import ConflictError, InputError, ModelError
from icfsql.ids import as_id
from icfsql.installed import Installed
from icfsql.operations import building

# The longest wait before each new try, in seconds: about three in all, on average.
_PAUSES = [min(0.002 * 2**tries, 0.25) for tries in range(30)]


def rate(installed: Installed, user: object, item: object, rating: object, rated_at: datetime | None) -> None:
    engine = installed.engine
    parameters: list[Any] = []
    if rated_at is not None and not isinstance(rated_at, datetime):
        raise InputError(f"rated_at must be a datetime, not {rated_at!r}")
    rated_at = rated_at or datetime.now(UTC)
    if rated_at.tzinfo:
        rated_at = rated_at.astimezone(UTC).replace(tzinfo=None)
    key = _key(installed, user, item, parameters)
    value = engine.bind(Argument(checked_rating(installed.model, rating), "double precision"), parameters)
    when = engine.bind(Argument(rated_at, "timestamp"), parameters)
    statements = installed.templates.macro(f"{engine.name}/writes.sql", "rate", *key, value, when)
    _write(engine, statements, parameters)
    _fold_when_due(installed)


def unrate(installed: Installed, user: object, item: object) -> bool:
    parameters: list[Any] = []
    user_id, item_id = _key(installed, user, item, parameters)
    statement = installed.templates.macro(f"{installed.engine.name}/writes.sql", "unrate", user_id, item_id)
    ((deleted,),) = _write(installed.engine, statement, parameters)
    _fold_when_due(installed)
    return bool(deleted)


def _write(engine: Engine, statements: str, parameters: list[Any]) -> list[tuple[Any, ...]]:
    """On DuckDB the second writer of a key fails at once. It tries again, unless it joined a transaction."""
    if engine.name != "duckdb":
        return engine.rows(statements, parameters)

    def attempt() -> list[tuple[Any, ...]]:
        with engine.transaction():
            return engine.rows(statements, parameters)

    for pause in () if engine.in_transaction() else _PAUSES:
        with suppress(ConflictError):
            return attempt()
        time.sleep(random.uniform(0, pause))
    return attempt()


def _key(installed: Installed, user: object, item: object, parameters: list[Any]) -> list[str]:
    if installed.model.attached:
        raise ModelError("this recommender follows a table of yours: write to that table")
    key = []
    for axis, value in (("user", user), ("item", item)):
        if value is None:
            raise InputError(f"a rating needs its {axis} id, and None was given")
        id_type = installed.id_type(axis)
        key.append(installed.engine.bind(Argument(as_id(value, id_type, axis), id_type), parameters))
    return key


def _fold_when_due(installed: Installed) -> None:
    """DuckDB's triggers do not fold unless asked to. A conflict would abort a caller's transaction."""
    engine, model = installed.engine, installed.model
    if model.fold_by == "sync" or model.folds_by_trigger(engine.name):
        return
    if building.pending(installed) >= model.folds_after(engine.name) and not engine.in_transaction():
        with suppress(ConflictError):  # someone else is folding
            building.sync(installed)
