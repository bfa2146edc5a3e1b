"""A model from scratch."""

from collections.abc import Callable, Mapping
from dataclasses import replace as changed
from typing import TYPE_CHECKING, NamedTuple

from icfsql.errors import InputError
from icfsql.model import AXES, PAIR_BYTES, Model
from icfsql.operations.install import with_choices
from icfsql.progress import Progress, silent
from icfsql.scale import Scale
from icfsql.spark import cleaning, store
from icfsql.spark.folder import Folder, Location
from icfsql.spark.manifest import Manifest
from icfsql.spark.sources import Reading, Source
from icfsql.spark.workspace import MODEL, Workspace, translated

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

OTHER = {"user": "item", "item": "user"}


class Built(NamedTuple):
    """`cached` names the sides whose pairs are stored."""

    model: Model
    version: int
    ratings: int
    users: int
    items: int
    repeats: int
    skipped: int
    cached: tuple[str, ...]


def build(
    spark: "SparkSession",
    ratings: Source,
    out: Location,
    *,
    columns: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip_bad_rows: bool = False,
    trust: "Source | None" = None,
    trust_columns: str | None = None,
    scale: tuple[float, float] | None = None,
    user_type: str | None = None,
    item_type: str | None = None,
    cache: str | None = None,
    cache_budget_mb: float | None = None,
    replace: bool = False,
    partitions: int | None = None,
    progress: Progress = silent,
) -> Built:
    """Writes the model of `ratings`, which is a path or a DataFrame, to the folder `out`."""
    ids = {"user_type": user_type, "item_type": item_type}
    model = with_choices(Model(), {**ids, "scale": scale, "cache": cache, "cache_budget_mb": cache_budget_mb})
    with translated():
        workspace = Workspace(spark, partitions)
        folder = Folder(workspace.session, out)
        with store.drafting(folder, store.replaceable(folder, replace)) as draft:
            workspace.write_to(folder, draft.place)
            progress("Reading", None)
            read = cleaning.read_ratings(
                workspace, ratings, Reading(columns, delimiter, header, skip_bad_rows)
            )
            edges = None
            if trust is not None:
                edges = cleaning.read_trust(workspace, trust, trust_columns, skip_bad_rows)
            workspace.use(_save_data(workspace, model, read, edges))
            workspace.define_folded()

            progress("Summing", None)
            for axis in AXES:
                sums = workspace.sql("model/totals.sql", "sums", axis, f"_by_{axis}")
                workspace.save(f"{axis}_sums", sums, f"_{axis}_sums")
            counts = workspace.row(workspace.sql(MODEL, "counts"))
            cached = fitting_sides(workspace, counts, model.may_cache)
            _refuse_what_cannot_fit(model, sum(cached.values()))
            for axis in cached:
                progress(f"Summing {axis} pairs", None)
                workspace.size_for(counts[f"{OTHER[axis]}_overlaps"])
                workspace.split_heavy(OTHER[axis])
                workspace.save(f"{axis}_pairs", workspace.sql(MODEL, "built_pairs", axis))

            tables = ["ratings", "user_sums", "item_sums", *(f"{axis}_pairs" for axis in cached)]
            entries = {table: draft.entry(table) for table in tables + ["trust"] * bool(edges)}
            draft.publish(Manifest(draft.version, workspace.model, counts, entries))
    sizes = counts["n"], counts["user_count"], counts["item_count"]
    repeats = read.rows - read.skipped - counts["n"]
    return Built(workspace.model, draft.version, *sizes, repeats, read.skipped, tuple(cached))


def fitting_sides(
    workspace: Workspace, counts: Mapping[str, int], wanted: Callable[[str], bool]
) -> dict[str, float]:
    """Those of the wanted sides that the budget allows, each with the most pairs that it can have."""
    sides: dict[str, float] = {}
    for axis in filter(wanted, reversed(AXES)):
        workspace.define_state(counts, dict.fromkeys(sides, True))
        side = workspace.row(workspace.sql(MODEL, "fitting", axis))
        if side["fits"]:
            sides[axis] = side["at_most"]
    return sides


def _save_data(
    workspace: Workspace, model: Model, ratings: cleaning.Input, trust: cleaning.Input | None
) -> Model:
    """Gives `model` with what the data decides: the kind of feedback, id types and scale."""
    rated = "rating" in ratings.roles
    ratings.parse(model.scale if rated and "scale" in model.given else None)
    if "user_type" not in model.given:
        users = [(ratings, "user"), *([(trust, role) for role in trust.ids] if trust else [])]
        model = changed(model, user_type=cleaning.id_type(workspace, "user", users))
    if "item_type" not in model.given:
        model = changed(model, item_type=cleaning.id_type(workspace, "item", [(ratings, "item")]))
    latest = ratings.clean(model.user_type, model.item_type)
    if not ratings.rows:
        raise ratings.table.error("no ratings to read: it has no rows")
    workspace.save("ratings", latest)
    if trust:
        cleaning.save_trust(workspace, trust, model.user_type)
        workspace.size_for(ratings.rows)
    if not rated:
        return changed(model, feedback="interactions")
    if "scale" in model.given:
        return model
    spread = workspace.row(workspace.sql(MODEL, "spread"))
    return changed(model, scale=Scale.inferred(**spread))


def _refuse_what_cannot_fit(model: Model, pairs: float) -> None:
    if pairs > model.budget_pairs("spark"):
        megabytes = PAIR_BYTES["spark"] / 1e6
        raise InputError(
            f"cache {model.cache} could take {pairs:,.0f} pairs, about {pairs * megabytes:,.0f} MB,"
            f" and the budget is {model.budget_pairs('spark') * megabytes:,.0f} MB:"
            " use --cache auto, or raise --cache-budget"
        )
