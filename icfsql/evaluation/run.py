"""The evaluation from end to end."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from icfsql import calls
from icfsql import settings as known_settings
from icfsql.engines.duck import DuckEngine, translated
from icfsql.engines.scratch import scratch_duckdb
from icfsql.errors import InputError
from icfsql.evaluation.bench import TRUSTING, Bench
from icfsql.evaluation.data import Inputs, copy_in
from icfsql.evaluation.protocol import Protocol, Split
from icfsql.evaluation.results import Result, result
from icfsql.evaluation.scoring import score_fold
from icfsql.loading import ReadOptions, Source
from icfsql.model import Model
from icfsql.operations import bulk
from icfsql.progress import Progress, silent
from icfsql.results import Rows
from icfsql.scale import Scale

_MEMORY_LIMIT = "4GB"  # past it DuckDB spills to disk


def evaluate(
    source: Any,
    methods: str | Sequence[str] = "default",
    *,
    test: Source | None = None,
    folds: int | None = None,
    every: int | None = None,
    by_time: float | None = None,
    leave_one_out: bool = False,
    sample: int | None = None,
    seed: int = 0,
    trust: Source | None = None,
    mutual: bool = False,
    missing: str | Sequence[str] = "fallback",
    threshold: float | None = None,
    min_support: int = 1,
    ranking_users: int | str = "auto",
    against: str | None = None,
    settings: Mapping[str, object] | None = None,
    predictions: str | os.PathLike[str] | None = None,
    columns: Sequence[str | int] | str | None = None,
    options: ReadOptions | None = None,
    scale: tuple[float, float] | None = None,
    user_type: str | None = None,
    item_type: str | None = None,
    schema: str = "icf",
    progress: Progress = silent,
) -> Rows[Result]:
    """One `Result` for each of `methods`, on held-out ratings.

    `source` is a file, a frame or rows; or a Recommender, DuckDB file, URL or connection, which is only read.
    The split is one of `test`, `folds`, `every`, `by_time` and `leave_one_out`, and five folds otherwise.
    `ranking_users` is how many users' lists to measure in each fold: "auto", "all", a number, or 0 for none.
    Each method is t-tested `against` the first, or the one named. `predictions` is a .csv or .parquet file.
    Several values of `missing` count the same predictions in each way, one list after the other.
    """
    named = [methods] if isinstance(methods, str) else list(methods)
    if not named:
        raise InputError("name at least one method")
    against = against or named[0]
    split = Split.chosen(test is not None, folds, every, by_time, leave_one_out, sample)
    measured = tuple(dict.fromkeys([*named, against]))
    countings = (missing,) if isinstance(missing, str) else tuple(missing)
    protocol = Protocol(measured, against, split, seed, countings, threshold, min_support, ranking_users)
    overrides = known_settings.checked(settings or {})
    choices = {"scale": scale and Scale.checked(*scale), "user_type": user_type, "item_type": item_type}
    given = {name: value for name, value in choices.items() if value}
    inputs = Inputs(source, test, trust, mutual, options or ReadOptions(columns), given, schema)
    export = None if predictions is None else _export_file(predictions, inputs)

    with translated(), scratch_duckdb(_MEMORY_LIMIT) as (connection, folder):
        engine = DuckEngine(connection)
        progress("Reading", None)
        data = copy_in(inputs, engine, folder)
        data.settings |= overrides
        engine.run("SET preserve_insertion_order = false")
        bench = Bench(engine, data, _suited(protocol, data.model, export), progress)
        bench.assign_folds()
        _warn(bench)
        bench.run("predictions.tables")
        bench.run("ranking.tables")
        for fold in range(1, split.folds + 1):
            score_fold(bench, fold)
        if export:
            _export(bench, folder / "predictions.parquet", export)
        return Rows((result(bench, m, counting) for counting in countings for m in measured), Result._fields)


def _suited(protocol: Protocol, model: Model, export: Path | None) -> Protocol:
    """`protocol` with its threshold settled, if it makes sense for these ratings."""
    if not model.has_ratings:
        if protocol.methods != ("default",) or protocol.threshold is not None or export or not protocol.ranks:
            calls.need_ratings(model)
        return protocol
    scale = model.scale
    threshold = scale.high - scale.star if protocol.threshold is None else float(protocol.threshold)
    if not scale.low <= threshold <= scale.high:
        raise InputError(f"the threshold {threshold:g} is not on the scale {scale}")
    return replace(protocol, threshold=threshold)


def _warn(bench: Bench) -> None:
    notes = []
    if bench.data.skipped:
        notes.append(f"{bench.data.skipped:,} bad rows were skipped")
    if "test" in bench.data.files and (
        shared := bench.count("given_ratings SEMI JOIN given_test USING (user_id, item_id)")
    ):
        notes.append(f"{shared:,} tested pairs were among the training ratings too, and were left out there")
    trusting = [method for method in bench.protocol.methods if method in TRUSTING]
    if bench.data.settings.get("mso_weight") == "none" and "mso" in trusting:
        trusting.remove("mso")
    if trusting and not ("trust" in bench.data.files and bench.count("given_trust")):
        notes.append(f"there is no trust, so all users weigh the same in {', '.join(trusting)}")
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=3)


def _export_file(name: str | os.PathLike[str], inputs: Inputs) -> Path:
    file = bulk.Destination(None, name, replace=True).file
    assert file is not None
    if file.exists() and any(path.exists() and file.samefile(path) for path in inputs.paths()):
        raise InputError(f"{file} is one of the inputs: write the predictions to another file")
    return file


def _export(bench: Bench, part: Path, file: Path) -> None:
    model = bench.data.model
    columns = {
        "method": "text",
        "fold": "integer",
        "user_id": model.user_type,
        "item_id": model.item_type,
        "rating": "double precision",
        "prediction": "double precision",
        "support": "bigint",
        "source": "text",
    }
    bench.engine.run("SET preserve_insertion_order = true")
    bench.engine.export(bench.sql("predictions.exported"), columns, part)
    bulk.write_file([part], columns, file)
