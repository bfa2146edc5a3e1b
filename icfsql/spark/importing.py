"""Loading a model that Spark built into DuckDB or PostgreSQL. It needs neither Spark nor Java."""

import glob
import os
from dataclasses import replace
from pathlib import Path

from icfsql.engines.duck import translated
from icfsql.engines.scratch import scratch_duckdb
from icfsql.errors import InputError, ModelError
from icfsql.installed import Installed
from icfsql.model import AXES, PAIR_BYTES
from icfsql.operations import adopt, building, install, tables
from icfsql.progress import Progress, silent
from icfsql.quoting import literal
from icfsql.recommender import Recommender
from icfsql.spark.folder import Location
from icfsql.spark.manifest import DATA, Manifest, manifest_file, no_model, versions

_REBUILD = "model/rebuild.sql"


def import_model(out: Location, recommender: Recommender, *, progress: Progress = silent) -> None:
    """Creates `recommender` from the model in the local folder `out`, whose pairs are copied as they are."""
    folder, engine = Path(out), recommender.engine
    if "://" in os.fspath(out):
        raise InputError(f"import reads a local folder: copy {os.fspath(out)} to this machine first")
    if not (found := versions(path.name for path in folder.glob("*"))):
        raise no_model(str(folder))
    manifest = Manifest.from_json(found[-1], (folder / manifest_file(found[-1])).read_bytes(), str(folder))
    if Installed.find(engine, recommender.schema) or adopt.kept_model(engine, recommender.schema):
        raise ModelError(f"schema {recommender.schema} already holds a recommender or its data: use another")
    model = replace(manifest.model, schema=recommender.schema)
    if model.cache_budget_mb is not None:  # so that as many pairs fit as before
        budget = model.cache_budget_mb * PAIR_BYTES[engine.name] / PAIR_BYTES["spark"]
        model = replace(model, cache_budget_mb=min(budget, 1e9))
    files = {
        table: Path(glob.escape(str(folder.absolute() / DATA / entry)), "*.parquet")
        for table, entry in manifest.tables.items()
    }

    def fill(installed: Installed) -> None:
        tables.write(
            installed, {name: files[name] for name in ("ratings", "trust") if name in files}, progress
        )
        engine.run(
            installed.templates.macro(_REBUILD, "ratings") + installed.templates.macro(_REBUILD, "summaries")
        )
        _check_counts(installed, manifest, folder)
        for axis in AXES:
            engine.run(f"UPDATE {installed.schema}._state SET {axis}_cached = {manifest.is_cached(axis)}")
            if manifest.is_cached(axis):
                progress(f"Copying {axis} pairs", None)
                _copy_pairs(installed, axis, files[f"{axis}_pairs"])
                _check_pairs(installed, axis, manifest, folder)
        engine.run(building.step(installed, "rank"))
        progress("Indexing", None)

    building.tidy(install.create(engine, model, fill))


def _copy_pairs(installed: Installed, axis: str, files: Path) -> None:
    """Sorted, so that one key's rows lie together."""
    from icfsql.engines.postgres import PostgresEngine

    engine, table = installed.engine, f"{installed.schema}._{axis}_pairs"
    query = f"FROM read_parquet({literal(str(files))}, hive_partitioning = false) ORDER BY a, b"
    if not isinstance(engine, PostgresEngine):
        engine.run(f"INSERT INTO {table} {query}")
        return
    with translated(), scratch_duckdb() as (scratch, temporary):
        scratch.execute(f"COPY ({query}) TO {literal(str(temporary / 'pairs.csv'))} (HEADER false)")
        engine.copy_in(table, temporary / "pairs.csv", frozen=True)


def _check_counts(installed: Installed, manifest: Manifest, folder: Path) -> None:
    names = ("n", "total", "user_count", "item_count", "user_overlaps", "item_overlaps")
    (counts,) = installed.engine.rows(f"SELECT {', '.join(names)} FROM {installed.schema}._state")
    if dict(zip(names, counts, strict=True)) != manifest.counts:
        raise ModelError(f"the ratings in {folder} are not those it was built with: are all its files there?")


def _check_pairs(installed: Installed, axis: str, manifest: Manifest, folder: Path) -> None:
    """Every two ratings that share an id of the other side are counted in exactly one row."""
    counted = installed.engine.value(f"SELECT coalesce(sum(n), 0) FROM {installed.schema}._{axis}_pairs")
    if counted != manifest.counts["item_overlaps" if axis == "user" else "user_overlaps"]:
        raise ModelError(f"the {axis} pairs in {folder} do not match its ratings: are all its files there?")
