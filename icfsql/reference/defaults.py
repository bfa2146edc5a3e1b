"""The formulas that are icfsql's own rather than the papers'."""

import numpy as np

from icfsql.reference.arrays import Floats, sum_by
from icfsql.reference.ratings import Ratings
from icfsql.scale import Scale


def popular(ratings: Ratings, scale: Scale | None) -> Floats:
    """For every item, Σ (rating - q) with q a quarter of the way up the scale; or its interactions."""
    if scale is None:
        return ratings.by_item.count.astype(np.float64)
    item, _, rating = ratings.by_item.cells
    return sum_by(item, rating - scale.point(0.25), len(ratings.items))
