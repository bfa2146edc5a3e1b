"""Papagelis's section 3: B, C and D kept for every pair of users by the increments e, f and g alone.

The paper's table 1 has two slips, which its own proofs and a recomputation both show. The sums in f
(equations 3, 6, 9, 12) run over the active user's ratings, not the other user's. And the terms for
the active item take the active user's new mean: in equation 9, with the old rating.
"""

from collections import defaultdict
from dataclasses import dataclass

from icfsql.reference.ratings import Id


@dataclass
class _Side:
    """Table 2's cache for an ordered pair. D and the other's sum are the reverse pair's C and sum."""

    co_rated: int = 0
    rating_sum: float = 0.0
    b: float = 0.0
    c: float = 0.0


class IncrementalFactors:
    def __init__(self) -> None:
        self._ratings: dict[Id, dict[Id, float]] = {}
        self._means: dict[Id, float] = {}
        self._sides: defaultdict[tuple[Id, Id], _Side] = defaultdict(_Side)

    def factors(self, a: Id, b: Id) -> tuple[float, float, float]:
        """B, C and D; all zero for users with no item in common."""
        side, reverse = self._sides[a, b], self._sides[b, a]
        return side.b, side.c, reverse.c

    def rate(self, user: Id, item: Id, rating: float) -> None:
        """Submit a new rating, or update an existing one."""
        rated = self._ratings.setdefault(user, {})
        old_rating, m = rated.get(item), len(rated)
        old_mean = self._means.get(user, 0.0)
        if old_rating is None:
            new_mean = rating / (m + 1) + m / (m + 1) * old_mean
        else:
            new_mean = (rating - old_rating) / m + old_mean
        d_mean = new_mean - old_mean

        for other, their_ratings in self._ratings.items():
            if other == user:
                continue
            own, theirs = self._sides[user, other], self._sides[other, user]
            n, their_mean = own.co_rated, self._means[other]
            # The moved mean. When the other user has not rated the item, this is all (5-7, 11-13).
            e = -d_mean * (theirs.rating_sum - n * their_mean)
            f = n * d_mean**2 - 2 * d_mean * (own.rating_sum - n * old_mean)
            g = 0.0
            if item in their_ratings:
                their_offset = their_ratings[item] - their_mean
                if old_rating is None:  # Equations 2-4.
                    e += (rating - new_mean) * their_offset
                    f += (rating - new_mean) ** 2
                    g = their_offset**2
                    own.co_rated = theirs.co_rated = n + 1
                    own.rating_sum += rating
                    theirs.rating_sum += their_ratings[item]
                else:  # Equations 8-10.
                    d_rating = rating - old_rating
                    e += d_rating * their_offset
                    f += d_rating**2 + 2 * d_rating * (old_rating - new_mean)
                    own.rating_sum += d_rating
            own.b = theirs.b = own.b + e
            own.c += f
            theirs.c += g

        rated[item] = rating
        self._means[user] = new_mean
