"""Folding a batch of new, changed and deleted ratings into a model."""

from typing import TYPE_CHECKING, NamedTuple

from icfsql.model import AXES
from icfsql.progress import Progress, silent
from icfsql.scale import Scale
from icfsql.spark import cleaning, store
from icfsql.spark.building import OTHER, fitting_sides
from icfsql.spark.folder import Folder, Location
from icfsql.spark.manifest import Manifest
from icfsql.spark.sources import Reading, Source
from icfsql.spark.workspace import MODEL, Workspace, translated

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CHANGES = "spark/changes.sql"


class Applied(NamedTuple):
    """`cached` names the sides whose pairs are stored now."""

    version: int
    added: int
    changed: int
    deleted: int
    skipped: int
    cached: tuple[str, ...]


def apply(
    spark: "SparkSession",
    out: Location,
    changes: Source,
    *,
    columns: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    skip_bad_rows: bool = False,
    partitions: int | None = None,
    progress: Progress = silent,
) -> Applied:
    """Sets each rating in `changes`, and deletes those that are NULL or empty there: all or nothing."""
    with translated():
        workspace = Workspace(spark, partitions)
        folder = Folder(workspace.session, out)
        manifest = store.required(folder)
        with store.drafting(folder, manifest) as draft:
            workspace.write_to(folder, draft.place)
            workspace.open(folder, manifest)
            progress("Reading", None)
            read = cleaning.read_ratings(
                workspace, changes, Reading(columns, delimiter, header, skip_bad_rows)
            )
            batch = _checked(read, manifest)
            workspace.size_for(manifest.counts["n"] + read.rows)
            workspace.save("changed", workspace.sql(_CHANGES, "changed", batch))
            tally = workspace.row(workspace.sql(_CHANGES, "tally"))
            if any(tally.values()):
                manifest = _folded(workspace, manifest, draft, sum(tally.values()), progress)
                draft.publish(manifest)
    cached = tuple(filter(manifest.is_cached, reversed(AXES)))
    return Applied(manifest.version, **tally, skipped=read.skipped, cached=cached)


def _checked(read: cleaning.Input, manifest: Manifest) -> str:
    model = manifest.model
    if model.has_ratings and "rating" not in read.roles:
        raise read.table.question(
            "the model holds ratings, and no rating column was found",
            "name it with --columns USER,ITEM,RATING",
        )
    read.parse(model.scale if model.has_ratings else Scale(1, 1), deletes=True)
    return read.clean(model.user_type, model.item_type)


def _folded(
    workspace: Workspace, old: Manifest, draft: store.Draft, changes: int, progress: Progress
) -> Manifest:
    """The order matters: the netting and the pairs' delta read the old ratings."""
    progress("Summing", None)
    workspace.define("_log", workspace.sql(_CHANGES, "log"))
    workspace.save("_batch", workspace.sql("model/netting.sql", "netted", "_log"))
    for axis in AXES:
        workspace.save(f"{axis}_sums", workspace.sql(_CHANGES, "sums", axis), f"_{axis}_sums")
    counts = workspace.row(workspace.sql(MODEL, "counts"))
    cached = fitting_sides(workspace, counts, old.is_cached)
    for axis, pairs in cached.items():
        progress(f"Summing {axis} pairs", None)
        partners = counts[f"{OTHER[axis]}_overlaps"] / (counts["n"] + 1)
        workspace.size_for(counts["n"] + pairs + 4 * changes * partners)
        workspace.split_heavy(OTHER[axis], workspace.sql(_CHANGES, "asking", OTHER[axis]))
        workspace.save(f"{axis}_pairs", workspace.sql(_CHANGES, "pairs", axis))
    progress("Writing the ratings", None)
    workspace.size_for(counts["n"])
    ratings = workspace.session.sql(workspace.sql(_CHANGES, "ratings"))
    workspace.save("ratings", ratings.coalesce(workspace.partitions))  # or each batch would add files
    written = ["ratings", "user_sums", "item_sums", *(f"{axis}_pairs" for axis in cached)]
    tables = {table: entry for table, entry in old.tables.items() if table == "trust"}
    return Manifest(
        draft.version, old.model, counts, tables | {table: draft.entry(table) for table in written}
    )
