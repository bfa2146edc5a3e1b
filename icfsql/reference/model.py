"""The reference's answers to the public views and calls, in the caller's ids."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from icfsql.errors import InputError, ModelError
from icfsql.reference import defaults, neighbours, ranking, slope_one, vote
from icfsql.reference.arrays import Estimates, Floats, Ints, Mask, comparable
from icfsql.reference.baseline import baseline
from icfsql.reference.levels import Levels
from icfsql.reference.ranking import Ranked, Tier
from icfsql.reference.ratings import Id, Ratings
from icfsql.reference.settings import Settings
from icfsql.reference.similarity import correlations, item_correlations
from icfsql.reference.trust import WebOfTrust
from icfsql.reference.usefulness import Usefulness, item_usefulness
from icfsql.scale import Scale

METHODS = ("icf", "pearson", "slope_one", "wso", "idbso", "prbso", "liuso", "eiuso", "mso")


class Prediction(NamedTuple):
    prediction: float
    support: int
    source: str


class Reference:
    """A model of fixed ratings. Without a scale they are interactions, which all count as 1.

    Nothing is computed until it is asked for, so a sample of a large data set is cheap.
    """

    def __init__(
        self,
        ratings: Iterable[tuple[Id, Id, Any]],
        *,
        scale: Scale | None,
        settings: Mapping[str, Any] | None = None,
        trust: Iterable[tuple[Id, Id]] = (),
    ) -> None:
        self.scale = scale
        self.settings = Settings.of(settings or {}, scale or Scale(0, 1))
        self._ratings = Ratings(ratings, scale)
        self._users, self._items = self._ratings.users, self._ratings.items
        self._trust = WebOfTrust(trust, self._users.ids, self.settings.pagerank_damping)
        self._usefulness: dict[int, Usefulness] = {}

    def user_stats(self) -> dict[Id, tuple[int, float]]:
        """user -> (n, mean)"""
        return _keyed(self._users.ids, self._ratings.by_user.count, self._ratings.user_mean)

    def item_stats(self) -> dict[Id, tuple[int, float]]:
        """item -> (n, mean)"""
        return _keyed(self._items.ids, self._ratings.by_item.count, self._ratings.item_mean)

    def user_pairs(self, users: Iterable[Id] | None = None) -> dict[tuple[Id, Id], tuple[Any, ...]]:
        """(a, b) -> (n, sum_a, sum_b, b, c, d, similarity), for each a of `users` or for all."""
        pairs, ids = {}, self._users.ids
        for a in self._users.positions(users):
            found = correlations(self._ratings, a)
            others = np.flatnonzero(found.n)
            pairs.update(_keyed([(ids[a], ids[b]) for b in others], *(column[others] for column in found)))
        return pairs

    def item_pairs(self, items: Iterable[Id] | None = None) -> dict[tuple[Id, Id], tuple[Any, ...]]:
        """(a, b) -> (frequency, mean of a minus b, correlation), for each a of `items` or for all."""
        pairs, ids = {}, self._items.ids
        sources = self._items.positions(items)
        found = slope_one.deviations(self._ratings, self._items.positions(), sources)
        for a, (frequency, b_minus_a) in zip(sources, found, strict=True):
            others = np.setdiff1d(np.flatnonzero(frequency), a)
            columns = frequency, -b_minus_a, item_correlations(self._ratings, a)
            pairs.update(_keyed([(ids[a], ids[b]) for b in others], *(column[others] for column in columns)))
        return pairs

    def user_weights(self) -> dict[Id, tuple[float, float]]:
        """user -> (in-degree weight, PageRank)"""
        return _keyed(self._trust.users.ids, self._trust.indegree, self._trust.pagerank)

    def item_usefulness(self, user: Id) -> dict[Id, tuple[float, float, float]]:
        """item -> (MAE, linear, exponential), for the items the user has rated."""
        row = self._users.position.get(user)
        if row is None:
            return {}
        items, _ = self._ratings.by_user.row(row)
        return _keyed([self._items.ids[item] for item in items], *self._usefulness_for(row))

    def predict(self, user: Id, item: Id, method: str = "default", min_support: int = 1) -> Prediction:
        row, column = self._users.position.get(user), self._items.position.get(item)
        scale, settings = self._rating_scale, self.settings
        if method != "default":
            found, usable = self._estimates(row, self._items.positions([item]), method, min_support)
            if usable.any():
                return Prediction(float(found.value[0]), int(found.support[0]), method)
        elif row is not None and item is not None:
            blended = defaults.blend(
                self._levels, row, column, settings.baseline_damping, settings.blend_shrinkage
            )
            if blended:
                level, support = blended
                return Prediction(
                    scale.point(min(max(level, 0), 1)), support, method if support else "baseline"
                )
        fallback = baseline(self._ratings, row, column, scale, self.settings.baseline_damping)
        return Prediction(float(np.clip(fallback, *scale)), 0, "baseline")

    def recommend(
        self,
        user: Id,
        method: str = "default",
        n: int | None = 10,
        skip: int = 0,
        among: Iterable[Id] | None = None,
        exclude: Iterable[Id] | None = None,
        include_rated: bool = False,
        min_support: int = 1,
    ) -> list[Ranked]:
        row = self._users.position.get(user)
        items = ranking.allowed(self._items, among, exclude)
        if row is not None and not include_rated:
            items = np.setdiff1d(items, self._ratings.by_user.row(row)[0])
        if method == "default":
            rated, own = (items[:0], np.zeros(0)) if row is None else self._levels.by_user.row(row)
            return self._voted(row, rated, own, items, n, skip)
        found, usable = self._estimates(row, items, method, min_support)
        if method == "icf":
            usable &= comparable(found.value) > comparable(self.settings.icf_threshold)
            return ranking.page(self._items, [Tier(method, items[usable], found.value[usable])], n, skip)
        return self._padded(method, items, found.value, usable, n, skip)

    def recommend_for(self, basket: Mapping[Id, float | None], n: int | None = 10) -> list[Ranked]:
        """`basket` maps a visitor's items to ratings. None is the top of the scale."""
        known = {item: rating for item, rating in basket.items() if item in self._items.position}
        top = self.scale.high if self.scale else 1
        own = self._levels.of([top if rating is None else rating for rating in known.values()])
        rated = self._items.positions(known)
        return self._voted(None, rated, own, np.setdiff1d(self._items.positions(), rated), n, 0)

    def similar(self, axis: str, key: Id, n: int | None = 10) -> list[tuple[int, Id, float, int]]:
        """(rank, id, similarity, support) for the users or items most like `key`."""
        ids, rows, columns = self._items, self._levels.by_item, self._levels.by_user
        if axis == "user":
            ids, rows, columns = self._users, columns, rows
        if key not in ids.position:
            return []
        similarity, support = defaults.similarities(rows, columns, ids.position[key], self.scale is not None)
        alike = np.flatnonzero(comparable(similarity) > 0)
        found = ranking.page(ids, [Tier("", alike, similarity[alike])], n, 0)
        return [(rank, other, score, int(support[ids.position[other]])) for rank, other, score, _ in found]

    def _voted(
        self, user: int | None, rated: Ints, own: Floats, items: Ints, n: int | None, skip: int
    ) -> list[Ranked]:
        budget = self.settings.vote_budget, self.settings.vote_budget_per_rating
        scores = vote.votes(self._levels, user, rated, own, *budget)[items]
        return self._padded("default", items, scores, scores > 0, n, skip)

    def _padded(
        self, method: str, items: Ints, scores: Floats, usable: Mask, n: int | None, skip: int
    ) -> list[Ranked]:
        rest = items[~usable]
        tiers = [Tier(method, items[usable], scores[usable]), Tier("popular", rest, self._popular[rest])]
        return ranking.page(self._items, tiers, n, skip)

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self._ratings, self.scale)

    @cached_property
    def _popular(self) -> Floats:
        return defaults.popular(self._levels)

    @property
    def _rating_scale(self) -> Scale:
        if self.scale is None:
            raise ModelError("this model holds interactions, so methods that predict ratings do not apply")
        return self.scale

    def _estimates(
        self, user: int | None, items: Ints, method: str, min_support: int
    ) -> tuple[Estimates, Mask]:
        """Clipped predictions, and which of them have enough evidence."""
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}: choose one of {', '.join(METHODS)}")
        scale = self._rating_scale
        if user is None:
            value, support = np.full(len(items), np.nan), np.zeros(len(items), dtype=np.int64)
        else:
            value, support = self._run(method, user, items)
        return Estimates(np.clip(value, *scale), support), ~np.isnan(value) & (support >= min_support)

    def _run(self, method: str, user: int, items: Ints) -> Estimates:
        ratings, settings = self._ratings, self.settings
        match method:
            case "icf":
                return neighbours.icf(ratings, user, items, settings.icf_similarity)
            case "pearson":
                return neighbours.pearson(ratings, user, items, settings.neighbours)
            case "slope_one":
                return slope_one.predict(ratings, user, items, by_frequency=False)
        weight, usefulness = {
            "wso": ("none", "none"),
            "idbso": ("indegree", "none"),
            "prbso": ("pagerank", "none"),
            "liuso": ("none", "linear"),
            "eiuso": ("none", "exponential"),
            "mso": (settings.mso_weight, settings.mso_usefulness),
        }[method]
        return slope_one.predict(
            ratings,
            user,
            items,
            user_weight=None if weight == "none" else getattr(self._trust, weight)[self._raters_in_trust],
            usefulness=None if usefulness == "none" else getattr(self._usefulness_for(user), usefulness),
        )

    @cached_property
    def _raters_in_trust(self) -> Ints:
        return self._trust.users.positions(self._users.ids)

    def _usefulness_for(self, user: int) -> Usefulness:
        if user not in self._usefulness:
            self._usefulness[user] = item_usefulness(
                self._ratings, user, self.settings, self._rating_scale.star
            )
        return self._usefulness[user]


def _keyed(keys: Iterable[Any], *columns: Any) -> dict[Any, Any]:
    """key -> its row of plain Python numbers, with None for NaN as SQL has NULL."""
    plain = ([None if math.isnan(value) else value for value in column.tolist()] for column in columns)
    return dict(zip(keys, zip(*plain, strict=True), strict=True))
