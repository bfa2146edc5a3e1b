"""Menezes's equations 1 to 4 and 7: deviations between items, and the predictions made from them."""

from collections.abc import Iterator

import numpy as np

from icfsql.reference.arrays import Estimates, Floats, Ints, count_by, ratio, sum_by
from icfsql.reference.ratings import Ratings


def deviations(
    ratings: Ratings, items: Ints, sources: Ints, user_weight: Floats | None = None
) -> Iterator[tuple[Ints, Floats]]:
    """For each source j in turn, |S_ij| and dev_ij for every i of `items`; NaN without a co-rater.

    dev_ij = Σ (r_ui - r_uj)·w_u / Σ w_u  over the users who rated both (equation 4; 1 when w = 1)
    """
    ratings_of_items = ratings.by_user.only(items)
    for source in sources:
        raters, source_ratings = ratings.by_item.row(source)
        rater, item, rating = ratings_of_items.take(raters)
        difference = rating - source_ratings[rater]
        frequency = count_by(item, len(items))
        if user_weight is None:
            yield frequency, ratio(sum_by(item, difference, len(items)), frequency)
        else:
            weight = user_weight[raters][rater]
            total = sum_by(item, difference * weight, len(items))
            yield frequency, ratio(total, sum_by(item, weight, len(items)))


def predict(
    ratings: Ratings,
    user: int,
    items: Ints,
    *,
    by_frequency: bool = True,
    user_weight: Floats | None = None,
    usefulness: Floats | None = None,
) -> Estimates:
    """p_ui = Σ (dev_ij + r_uj)·|S_ij|·usefulness_j / Σ |S_ij|·usefulness_j  over the user's items j ≠ i.

    That is equation 7. Without usefulness it is equation 3, and without frequency too, equation 2.
    """
    sources, own_ratings = ratings.by_user.row(user)
    total, total_weight = np.zeros(len(items)), np.zeros(len(items))
    support = np.zeros(len(items), dtype=np.int64)
    for j, (frequency, deviation) in enumerate(deviations(ratings, items, sources, user_weight)):
        i = np.flatnonzero((frequency > 0) & (items != sources[j]))
        weight = (frequency[i] if by_frequency else 1) * (1 if usefulness is None else usefulness[j])
        total[i] += (deviation[i] + own_ratings[j]) * weight
        total_weight[i] += weight
        support[i] += frequency[i]
    return Estimates(ratio(total, total_weight), support)
