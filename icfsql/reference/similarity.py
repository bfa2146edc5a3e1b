"""Papagelis's equation 1: Pearson correlation over co-rated items, about each user's overall mean.

sim = B / (√C·√D),  B = Σ (r_a - mean_a)(r_b - mean_b),  C = Σ (r_a - mean_a)²,  D = Σ (r_b - mean_b)²
"""

from typing import NamedTuple

import numpy as np

from icfsql.reference.arrays import Floats, Ints, count_by, ratio, sum_by
from icfsql.reference.ratings import Ratings


class Correlations(NamedTuple):
    """One user against every user. The similarity is NaN where it is undefined."""

    n: Ints
    sum_a: Floats
    sum_b: Floats
    b: Floats
    c: Floats
    d: Floats
    similarity: Floats


def correlations(ratings: Ratings, user: int) -> Correlations:
    items, own_ratings = ratings.by_user.row(user)
    co_rated = ratings.by_item.take(items)
    is_other = co_rated.column != user
    other, theirs = co_rated.column[is_other], co_rated.rating[is_other]
    own = own_ratings[co_rated.row[is_other]]
    own_offset = own - ratings.user_mean[user]
    their_offset = theirs - ratings.user_mean[other]

    size = len(ratings.users)
    b = sum_by(other, own_offset * their_offset, size)
    c = sum_by(other, own_offset**2, size)
    d = sum_by(other, their_offset**2, size)
    sum_a, sum_b = sum_by(other, own, size), sum_by(other, theirs, size)
    return Correlations(count_by(other, size), sum_a, sum_b, b, c, d, ratio(b, np.sqrt(c) * np.sqrt(d)))


def item_correlations(ratings: Ratings, item: int) -> Floats:
    """Pearson's correlation of one item with every item, about the means of their co-ratings."""
    raters, own_ratings = ratings.by_item.row(item)
    rater, other, theirs = ratings.by_user.take(raters)
    size = len(ratings.items)

    def offsets(values: Floats) -> Floats:
        # From one of the values first, so that equal ones leave exactly zero.
        any_value = np.zeros(size)
        any_value[other] = values
        shifted = values - any_value[other]
        return shifted - ratio(sum_by(other, shifted, size), count_by(other, size))[other]

    a, b = offsets(own_ratings[rater]), offsets(theirs)
    return ratio(sum_by(other, a * b, size), np.sqrt(sum_by(other, a * a, size) * sum_by(other, b * b, size)))
