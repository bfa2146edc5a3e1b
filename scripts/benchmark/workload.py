"""Whom to ask about and what to write. It is seeded, and so the same on both engines and for the peers."""

import random
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

PENDING = 1000
BASKET = 3
Rating = tuple[int, int, int]


class Subject(NamedTuple):
    user: int
    item: int
    basket: list[int]


class Workload(NamedTuple):
    """`typical`: users drawn evenly, items by popularity. `heavy`: the users and items with most ratings.

    `writes` are new ratings by users drawn evenly, and `pending` by users drawn by activity.
    """

    typical: list[Subject]
    heavy: Subject
    writes: list[Rating]
    pending: list[Rating]
    users: list[int]
    items: list[int]


def choose(rows: Callable[[str], list[Any]], schema: str, samples: int, rated: bool) -> Workload:
    chance = random.Random(0)
    by_user, by_item = (
        dict(rows(f"SELECT {axis}_id, n FROM {schema}.{axis}_stats ORDER BY 1")) for axis in ("user", "item")
    )
    users, items = list(by_user), list(by_item)
    activity, popularity = list(accumulate(by_user.values())), list(accumulate(by_item.values()))
    taken: set[tuple[int, int]] = set()

    def popular(count: int) -> list[int]:
        return chance.choices(items, cum_weights=popularity, k=count)

    def new_ratings(count: int, weights: list[int] | None) -> list[Rating]:
        found: list[tuple[int, int]] = []
        while len(found) < count:
            drawn = list(
                zip(chance.choices(users, cum_weights=weights, k=count), popular(count), strict=True)
            )
            listed = f"(VALUES {', '.join(map(str, drawn))}) AS drawn (user_id, item_id)"
            taken.update(
                rows(f"SELECT user_id, item_id FROM {schema}.ratings JOIN {listed} USING (user_id, item_id)")
            )
            found += [pair for pair in dict.fromkeys(drawn) if pair not in taken]
            taken.update(found)
        return [(user, item, chance.randint(1, 5) if rated else 1) for user, item in found[:count]]

    unsated = [user for user in users if by_user[user] < len(items)]  # the others have nothing left to list
    typical = [Subject(chance.choice(unsated), *popular(1), popular(BASKET)) for _ in range(samples)]
    blockbusters = sorted(items, key=by_item.__getitem__, reverse=True)[:BASKET]
    heavy = Subject(max(users, key=by_user.__getitem__), blockbusters[0], blockbusters)
    return Workload(typical, heavy, new_ratings(samples, None), new_ratings(PENDING, activity), users, items)
