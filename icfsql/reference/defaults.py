"""The formulas that are icfsql's own rather than the papers': popularity, similarity and the prediction.

They work in levels, a rating's place on the scale from 0 to 1. docs/methods.md writes them out.
"""

import numpy as np

from icfsql.reference.arrays import Floats, Ints, count_by, ratio, sum_by
from icfsql.reference.levels import Levels, relative
from icfsql.reference.ratings import Rows


def popular(levels: Levels) -> Floats:
    item, _, level = levels.by_item.cells
    return sum_by(item, relative(level, levels.mean) - 0.4, levels.by_item.height)


class CoRatings:
    """One row of `rows` against every row, over the columns that both hold. NaN where there are none."""

    def __init__(self, rows: Rows, columns: Rows, row: int) -> None:
        shared, own = rows.row(row)
        found = columns.take(shared)
        other, a, b = found.column, own[found.row], found.rating
        self.n: Ints = count_by(other, rows.height)

        def mean(values: Floats) -> Floats:
            return ratio(sum_by(other, values, rows.height), self.n)

        offset_a, offset_b = a - mean(a)[other], b - mean(b)[other]
        variances = (mean(offset_a**2) + 0.0015) * (mean(offset_b**2) + 0.0015)
        self.correlation = mean(offset_a * offset_b) / np.sqrt(variances)
        self.deviation = mean(a - b)
        self.squared_gap = mean((a - b) ** 2)
        self.overlap = self.n / np.sqrt(rows.count[row] * rows.count)


def similarities(rows: Rows, columns: Rows, row: int, has_ratings: bool) -> tuple[Floats, Ints]:
    pair = CoRatings(rows, columns, row)
    confidence = pair.n / (pair.n + 5)
    taste = ((1 + confidence * pair.correlation) / 2) ** 2 * (1 - pair.squared_gap) if has_ratings else 1
    similarity = np.nan_to_num(pair.overlap * confidence * taste)
    similarity[row] = 0
    return similarity, pair.n


def blend(
    levels: Levels, user: int, item: int | None, damping: float, shrinkage: float
) -> tuple[float, int] | None:
    """The predicted level and its support. None if the user has rated no other item."""
    rated, x = levels.by_user.row(user)
    rated, x = rated[rated != item], x[rated != item]
    if not (m := len(rated)):
        return None
    raters = levels.by_item.count
    means = levels.mean + (levels.item_sums - raters * levels.mean) / (raters + damping)
    item_mean, item_raters = (levels.mean, 0) if item is None else (means[item], raters[item])

    residual, fame = x - means[rated], np.log(raters[rated] + 1)
    bias = residual.sum() / (m + 100 * (m * x.var() + 0.15) / (m + 2))
    slope = ((fame - fame.mean()) * residual).sum() / (m * fame.var() + 100)
    trend = slope * (np.log(item_raters + 1) - fame.mean())
    prior = shrinkage / ((m + 1) * np.sqrt(item_raters + 1))

    near, weight, support = 0.0, 0.0, 0
    if item is not None:
        pair = CoRatings(levels.by_item, levels.by_user, item)
        paired = pair.n[rated] > 0
        j = rated[paired]
        agreement = np.maximum(pair.correlation[j], 0) * pair.n[j] / (pair.n[j] + 2)
        w = agreement**2 * pair.overlap[j] ** 3 * np.exp(-10 * pair.deviation[j] ** 2)
        evidence = (
            1.3 * (residual[paired] - residual.mean())
            + 0.35 * (residual.mean() - bias)
            + 0.7 * (pair.deviation[j] - item_mean + means[j])
        )
        near, weight, support = float(w @ evidence), float(w.sum()), int(pair.n[j].sum())
    return float(item_mean + bias + (near + prior * trend) / (weight + prior)), support
