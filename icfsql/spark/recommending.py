"""The first N items for every user."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from icfsql import settings as known_settings
from icfsql.errors import InputError, ModelError
from icfsql.methods import function_name
from icfsql.model import AXES
from icfsql.progress import Progress, silent
from icfsql.spark import cleaning, store
from icfsql.spark.folder import Folder, Location
from icfsql.spark.sources import Source
from icfsql.spark.workspace import MODEL, Workspace, translated

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_PAGERANK = "model/pagerank.sql"
# Spark passes over names that start with an underscore or a dot.
_MARK = "_icfsql_result"


def recommend(
    spark: "SparkSession",
    out: Location,
    result: Location,
    n: int = 10,
    *,
    method: str = "default",
    trust: "Source | None" = None,
    trust_columns: str | None = None,
    settings: Mapping[str, object] | None = None,
    replace: bool = False,
    partitions: int | None = None,
    progress: Progress = silent,
) -> "DataFrame":
    """Writes `user_id, rank, item_id, score, source` to the folder `result`, and returns a reader of it."""
    function_name("recommend", method)
    if type(n) is not int or n < 0:
        raise InputError(f"n must be a whole number that is not negative, but is {n!r}")
    chosen = known_settings.checked(settings or {})
    with translated():
        workspace = Workspace(spark, partitions)
        folder, target = Folder(workspace.session, out), Folder(workspace.session, result)
        manifest = store.required(folder)
        model, counts = manifest.model, manifest.counts
        if method != "default" and not model.has_ratings:
            raise ModelError(f"method {method} does not apply: this model holds interactions without ratings")
        values = {**known_settings.defaults(model.scale), **chosen}
        with _writing(workspace, target, replace):
            workspace.open(folder, manifest)
            workspace.define("settings", workspace.sql(MODEL, "one_row", values))
            if trust is not None:
                edges = cleaning.read_trust(workspace, trust, trust_columns, skip_bad_rows=False)
                cleaning.save_trust(workspace, edges, model.user_type)
            workspace.size_for(counts["n"])
            for view in workspace.templates.render("model/views.sql").split(";\n")[:-1]:
                workspace.session.sql(view)
            if method == "prbso" or (method == "mso" and values["mso_weight"] == "pagerank"):
                progress("Computing PageRank", None)
                _rank(workspace, float(values["pagerank_tolerance"]))
            progress("Recommending", None)
            workspace.size_for(_rows_joined(method, counts, values))
            for axis in AXES:
                workspace.split_heavy(axis)
            workspace.save("result", workspace.sql(MODEL, "recommend", method, min(n, counts["item_count"])))
        return spark.read.parquet(target.pattern())


def _rows_joined(method: str, counts: Mapping[str, int], values: Mapping[str, known_settings.Value]) -> float:
    """Roughly, and at most, what the method's largest join yields."""
    if method == "default":
        budgets = counts["user_count"] * int(values["vote_budget"])
        return budgets + counts["n"] * int(values["vote_budget_per_rating"])
    everyone = counts["user_count"] if method in ("icf", "pearson", "wso") else counts["item_count"]
    return counts["n"] * min(everyone, counts["item_overlaps"] + 1)


def _rank(workspace: Workspace, tolerance: float) -> None:
    """Spark's recursive queries cannot aggregate, so this takes the steps one by one."""
    workspace.save("edges", workspace.sql(_PAGERANK, "edges"))
    steps = ["reach_0"]
    workspace.save(steps[0], workspace.sql(_PAGERANK, "first_step"))
    while (workspace.row(f"SELECT sum(amount) AS amount FROM {steps[-1]}")["amount"] or 0) > tolerance:
        steps.append(f"reach_{len(steps)}")
        workspace.save(steps[-1], workspace.sql(_PAGERANK, "next_step", steps[-2]))
    workspace.define("reach", " UNION ALL ".join(f"SELECT * FROM {step}" for step in steps))
    workspace.save("_pageranks", workspace.sql(_PAGERANK, "summed"))


@contextmanager
def _writing(workspace: Workspace, target: Folder, replace: bool) -> Iterator[None]:
    """The table `result` is written beside the target, and takes its place only when it is whole."""

    def refuse_to_overwrite() -> None:
        if target.names() and not target.exists(_MARK):
            raise InputError(f"{target.name} already exists and is no earlier result: choose another folder")
        if target.names() and not replace:
            raise InputError(f"{target.name} already exists: give --replace to replace it")

    refuse_to_overwrite()
    home, _, name = target.uri().rpartition("/")
    parent, scratch = Folder(workspace.session, home + "/"), f".icfsql-{secrets.token_hex(6)}"
    workspace.write_to(parent, lambda table: f"{scratch}/{table}")
    try:
        yield
        parent.write(f"{scratch}/result/{_MARK}", "")
        refuse_to_overwrite()
        if target.exists():
            parent.rename(name, f"{scratch}/old")
        parent.rename(f"{scratch}/result", name)
    finally:
        with suppress(Exception):
            if parent.exists(f"{scratch}/old") and not target.exists():
                parent.rename(f"{scratch}/old", name)
            parent.delete(scratch)
