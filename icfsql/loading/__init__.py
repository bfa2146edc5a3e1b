"""Files and frames to a clean Parquet file that either engine can load. See docs/input.md."""

from icfsql.loading.options import Expected, Feedback, IdType, ReadOptions, Source, Staged
from icfsql.loading.stage import stage_ids, stage_items, stage_pairs, stage_ratings, stage_trust

__all__ = [
    "Expected",
    "Feedback",
    "IdType",
    "ReadOptions",
    "Source",
    "Staged",
    "stage_ids",
    "stage_items",
    "stage_pairs",
    "stage_ratings",
    "stage_trust",
]
