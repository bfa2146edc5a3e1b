"""Closing a gap in what a recommender has seen. Triggers commit first, so writers never wait for the rest."""

import time
from dataclasses import replace

from icfsql.engines import Engine
from icfsql.errors import ConflictError, ModelError
from icfsql.installed import Installed
from icfsql.model import Model
from icfsql.operations import building, install
from icfsql.operations.catalog import resolved
from icfsql.progress import Progress
from icfsql.quoting import literal

_PATIENCE_SECONDS = 30


def rebuild(installed: Installed, progress: Progress) -> None:
    engine, broken = installed.engine, installed.broken_triggers()
    if broken:
        need_own_transaction(engine)
    with engine.transaction():
        if engine.name == "postgres" and (broken or installed.model.attached):
            # Also when none is broken: new partitions lack the triggers that they do not inherit.
            engine.run(installed.templates.installation().live_triggers)
        if installed.broken_triggers():
            installed = install.redefine(installed, _with_present_keys(installed))
        if broken:
            note_gap(installed, "its triggers have been restored")
    backfill(installed, progress)


def _with_present_keys(installed: Installed) -> Model:
    """A DuckDB table that has lost its triggers may be another one by the same name."""
    model = installed.model
    if installed.engine.name != "duckdb" or not model.attached:
        return model
    return replace(model, attached=resolved(installed.engine, model, model.attached)[0])


def note_gap(installed: Installed, reason: str) -> None:
    installed.engine.run(f"INSERT INTO {installed.schema}._gaps VALUES ({literal(reason)})")


def finish_reshaping(installed: Installed, progress: Progress) -> None:
    """Once new trigger functions have committed, and the writers that still ran the old ones have ended."""
    if installed.engine.name == "postgres" and installed.model.attached:
        lock = installed.templates.macro("postgres/following.sql", "outwait_writers")
        installed.engine.run(installed.templates.macro("postgres/locking.sql", "patiently", lock))
    backfill(installed, progress)


def need_own_transaction(engine: Engine) -> None:
    if engine.name == "duckdb" and engine.in_transaction():
        raise ModelError("on DuckDB, new triggers must commit before the ratings are read: commit first")


def backfill(installed: Installed, progress: Progress) -> None:
    engine = installed.engine
    if engine.name == "duckdb" and installed.gaps():
        need_own_transaction(engine)
        _outwait_older_transactions(engine, progress)
    with engine.transaction():
        building.build(installed, progress)
    building.tidy(installed)


def _outwait_older_transactions(engine: Engine, progress: Progress) -> None:
    """A transaction older than a trigger does not fire it. DuckDB refuses CHECKPOINT while one is open."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return engine.run("CHECKPOINT")
        except ConflictError as error:
            if time.monotonic() > deadline:
                raise ConflictError(
                    f"waited {_PATIENCE_SECONDS} s for a transaction that is older than the triggers:"
                    " end it, and then run rebuild"
                ) from error
        progress("Waiting for open transactions", None)
        time.sleep(0.02)
