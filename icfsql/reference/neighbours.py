"""Predictions from the ratings of similar users."""

import numpy as np

from icfsql.reference.arrays import Estimates, Ints, comparable, count_by, ratio, sum_by
from icfsql.reference.ratings import Ratings
from icfsql.reference.similarity import correlations


def icf(ratings: Ratings, user: int, items: Ints, min_similarity: float) -> Estimates:
    """Papagelis's section 5.2: the mean rating of the users more similar than a threshold."""
    is_similar = comparable(correlations(ratings, user).similarity) > comparable(min_similarity)
    item, rater, rating = ratings.by_item.take(items)
    votes = is_similar[rater]
    voters = count_by(item[votes], len(items))
    return Estimates(ratio(sum_by(item[votes], rating[votes], len(items)), voters), voters)


def pearson(ratings: Ratings, user: int, items: Ints, neighbours: int) -> Estimates:
    """mean_u + Σ sim·(r_v - mean_v) / Σ sim, over each item's most similar raters with sim > 0."""
    similarity = correlations(ratings, user).similarity
    item, rater, rating = ratings.by_item.take(items)
    closeness = comparable(similarity)[rater]

    positive = np.flatnonzero(closeness > 0)
    ordered = positive[np.lexsort((rater[positive], -closeness[positive], item[positive]))]
    place_within_item = np.arange(len(ordered)) - np.searchsorted(item[ordered], item[ordered])
    nearest = ordered[place_within_item < neighbours]
    item, rater, rating = item[nearest], rater[nearest], rating[nearest]

    offsets = sum_by(item, similarity[rater] * (rating - ratings.user_mean[rater]), len(items))
    weights = sum_by(item, similarity[rater], len(items))
    return Estimates(ratings.user_mean[user] + ratio(offsets, weights), count_by(item, len(items)))
