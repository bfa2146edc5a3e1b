"""Changing what a recommender is, and keeping its data."""

import tempfile
from pathlib import Path

from icfsql import settings
from icfsql.errors import InputError, ModelError
from icfsql.installed import Installed
from icfsql.model import Model
from icfsql.operations import building, install, repair, tables
from icfsql.progress import Progress, silent


def reshape(old: Installed, model: Model, progress: Progress = silent) -> Installed:
    """Does the least that turns `old` into `model`, in one transaction.

    An attached model whose scale changes is left with a gap, for `repair.finish_reshaping`.
    """

    def differs(*fields: str) -> bool:
        return any(getattr(old.model, field) != getattr(model, field) for field in fields)

    if model == old.model:
        return old
    with old.engine.transaction():
        chosen = install.chosen_settings(old)
        if old.model.scale.high != model.scale.high:
            chosen = {name: value for name, value in chosen.items() if name not in settings.IN_RATINGS}
        if differs("user_type", "item_type", "feedback"):
            new = _recreate(old, model, progress)
        else:
            if differs("scale"):
                _refuse_stranded_ratings(old, model)
            old.engine.run(building.step(old, "claim"))  # so that no writer folds into what is being replaced
            new = install.redefine(old, model)
            if differs("scale") and model.attached:
                repair.note_gap(new, "its scale has changed")
            elif differs("scale", "cache", "cache_budget_mb"):
                building.build(new, progress)
        install.write_settings(new, {**settings.defaults(model.scale), **chosen})
    return new


def _refuse_stranded_ratings(old: Installed, model: Model) -> None:
    if model.attached:
        return
    ((low, high),) = old.engine.rows(f"SELECT min(rating), max(rating) FROM {old.schema}.ratings")
    if low is not None and not model.scale.low <= low <= high <= model.scale.high:
        raise InputError(f"the ratings held run from {low:g} to {high:g}, outside the scale {model.scale}")


def _recreate(old: Installed, model: Model, progress: Progress) -> Installed:
    """A key column cannot change its type in place, so the data go out to files and back."""
    if old.model.attached:
        raise ModelError(
            "an attached recommender takes its types from your table: uninstall it and attach again"
        )
    engine = old.engine
    with tempfile.TemporaryDirectory(prefix="icfsql-") as folder:
        engine.run(old.templates.macro(f"{engine.name}/writes.sql", "hold_off_writers"))
        files = {}
        for table in tables.held_by(old):
            if added := tables.added_columns(old, table):
                raise ModelError(
                    f"a change of type makes {table} anew, which would lose your column {added[0]}:"
                    " move it to a table of your own first"
                )
            if not engine.rows(f"SELECT 1 FROM {old.schema}.{table} LIMIT 1"):
                continue
            before, after = tables.columns(old.model, table), tables.columns(model, table)
            for name in before:
                if after[name] not in (before[name], "text") and (before[name], after[name]) != (
                    "integer",
                    "bigint",
                ):
                    raise InputError(
                        f"{name} can become text, but not {after[name]}: two ids could become one"
                    )
            if table == "ratings":
                if model.feedback != old.model.feedback:
                    raise InputError(
                        f"the recommender holds {old.model.feedback}: load with --replace to start over"
                    )
                _refuse_stranded_ratings(old, model)
            files[table] = Path(folder, f"{table}.parquet")
            engine.export(f"SELECT {', '.join(before)} FROM {old.schema}.{table}", before, files[table])
        grants = engine.rows(old.templates.macro(f"{engine.name}/access.sql", "grants"))
        engine.run(old.templates.drop(install.removed_objects(old.objects.objects, drop_data=True)))
        new = tables.create_from(engine, model, files, progress)
        for (grant,) in grants:
            engine.run(grant)
        return new
