"""The default list: people whose ratings agree with the user's vote for what they liked."""

import numpy as np

from icfsql.reference.arrays import Floats, Ints, count_by, nearest_whole, sum_by
from icfsql.reference.levels import Levels, relative

_PROBE = 16


def _within(budget: float, ordered: Ints, sizes: Ints) -> Ints:
    """Each is taken while those before it have not used up the budget."""
    cost = sizes[ordered] + _PROBE
    return ordered[np.cumsum(cost) - cost < budget]


def votes(levels: Levels, user: int | None, items: Ints, own: Floats, base: int, per_rating: int) -> Floats:
    """A score for every item, for someone who gave `items` the levels `own`. A visitor is no `user`."""
    by_user, by_item = levels.by_user, levels.by_item
    if not len(items):
        return np.zeros(by_item.height)
    budget = base + per_rating * min(len(items), 500)
    shortlist = min(1000, 200 + 40 * len(items))
    raters = by_item.count[items]
    weight = nearest_whole(1e9 * (own + 0.1) / np.sqrt(raters + 50))

    def overlaps(chosen: Ints) -> tuple[Floats, Ints]:
        place, rater, theirs = by_item.take(items[chosen])
        gap = own[chosen][place] - theirs
        terms = nearest_whole(weight[chosen][place] * (1 - 2 * gap * gap))
        return sum_by(rater, terms, by_user.height), count_by(rater, by_user.height)

    telling = np.lexsort((items, raters / (own + 0.1)))
    overlap, hits = overlaps(_within(budget, telling[raters[telling] > (user is not None)], raters))
    if user is not None:
        overlap[user] = 0
    adds_something = np.flatnonzero((overlap > 0) & (by_user.count > hits))
    useful = adds_something[np.argsort(-overlap[adds_something], kind="stable")[:shortlist]]
    ordered = useful[np.lexsort((useful, -overlap[useful] / (by_user.count[useful] + 5)))]
    voters = _within(budget, ordered, by_user.count)

    pad = 5 + 100 / len(items)
    sizes = (len(items) + pad) / (by_user.count[voters] + pad)
    closeness = np.maximum(overlaps(telling)[0][voters], 0) / weight.sum() * sizes**0.75
    voter, item, level = by_user.take(voters)
    pooled = levels.item_sums[items].sum() + sum_by(voter, level, len(voters))
    usual = pooled / (raters.sum() + by_user.count[voters])
    ballots = nearest_whole(
        1e10 * closeness[voter] ** 3 * (np.minimum(relative(level, usual[voter]), 1.25) - 0.4)
    )
    return sum_by(item, ballots, by_item.height) / 1e10
