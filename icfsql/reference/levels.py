"""Ratings as levels: their place on the scale, from 0 to 1. An interaction is 1."""

import numpy as np
from numpy.typing import ArrayLike

from icfsql.reference.arrays import Floats, nearest_whole, sum_by
from icfsql.reference.ratings import Ratings, Rows
from icfsql.scale import Scale


class Levels:
    def __init__(self, ratings: Ratings, scale: Scale | None) -> None:
        self._scale = scale
        self.by_user, self.by_item = (
            Rows(rows.cells._replace(rating=self.of(rows.cells.rating)), rows.height, rows.width)
            for rows in (ratings.by_user, ratings.by_item)
        )
        item, _, level = self.by_item.cells
        self.item_sums = sum_by(item, level, self.by_item.height)
        self.mean = float(level.mean()) if len(level) else 0.5

    def of(self, ratings: ArrayLike) -> Floats:
        if self._scale is None:
            return np.ones_like(ratings, dtype=np.float64)
        low, high, unit = *self._scale, self._scale.unit
        return (nearest_whole(np.multiply(ratings, unit)) - low * unit) / ((high - low) * unit)


def relative(levels: Floats, mean: ArrayLike) -> Floats:
    """As multiples of a mean level. Where all ratings are the lowest, they are mere interactions."""
    multiples: Floats = np.divide(levels, mean, out=np.ones_like(levels), where=np.not_equal(mean, 0))
    return multiples
