"""From scores to one page of a list: filters, order and paging."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from icfsql.errors import InputError
from icfsql.reference.arrays import Floats, Ints, comparable
from icfsql.reference.ratings import Id, Ids


class Tier(NamedTuple):
    """Scores that compare with each other because they have one source."""

    source: str
    positions: Ints
    scores: Floats


class Ranked(NamedTuple):
    rank: int
    item_id: Id
    score: float
    source: str


def allowed(ids: Ids, among: Iterable[Id] | None, exclude: Iterable[Id] | None) -> Ints:
    return np.setdiff1d(ids.positions(among), ids.positions(() if exclude is None else exclude))


def page(ids: Ids, tiers: Sequence[Tier], n: int | None, skip: int) -> list[Ranked]:
    """Tier after tier, each by falling score and then by id."""
    if skip < 0 or (n is not None and n < 0):
        raise InputError(f"n and skip must not be negative, but n is {n} and skip is {skip}")
    rows = (
        (ids.ids[positions[index]], float(scores[index]), source)
        for source, positions, scores in (tier._replace(scores=comparable(tier.scores)) for tier in tiers)
        for index in np.lexsort((positions, -scores))
    )
    wanted = islice(islice(rows, skip, None), n)
    return [Ranked(rank, *row) for rank, row in enumerate(wanted, start=skip + 1)]
