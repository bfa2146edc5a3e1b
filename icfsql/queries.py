"""The questions that a recommender answers. Each is one call of the SQL function of the same name."""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

from icfsql import calls
from icfsql.calls import Ids
from icfsql.engines import Argument
from icfsql.errors import IcfError, InputError
from icfsql.ids import Id
from icfsql.installed import Installed
from icfsql.methods import function_name
from icfsql.progress import Progress, silent
from icfsql.results import Evidence, Prediction, Recommendation, Rows, SimilarItem, SimilarUser

if TYPE_CHECKING:
    from icfsql.loading import ReadOptions, Source


_Method = TypeVar("_Method", bound=Callable[..., Any])


def following_changes(method: _Method) -> _Method:
    """Tries once more if it fails because another client has changed the scale or an id type."""

    @functools.wraps(method)
    def attempt(self: "Queries", *arguments: Any, **named: Any) -> Any:
        known = self._installed
        try:
            return method(self, *arguments, **named)
        except IcfError:
            with suppress(IcfError):
                self._look()
            used_up = any(isinstance(value, Iterator) for value in (*arguments, *named.values()))
            if used_up or not (known and self._installed) or known.model == self._installed.model:
                raise
        return method(self, *arguments, **named)

    return cast(_Method, attempt)


class Queries(ABC):
    _installed: Installed | None

    @abstractmethod
    def _look(self) -> Installed | None:
        """Reads the recommender's definition afresh."""

    @abstractmethod
    def _healthy(self) -> Installed:
        """The recommender, if its answers can be trusted."""

    @following_changes
    def recommend(
        self,
        user: object,
        n: int | None = 10,
        *,
        method: str = "default",
        skip: int = 0,
        among: Ids = None,
        exclude: Ids = None,
        include_rated: bool = False,
        min_support: int | None = None,
    ) -> Rows[Recommendation]:
        """The best `n` items for `user` after the first `skip`. None is an anonymous user, or all items."""
        installed, function = self._healthy(), function_name("recommend", method)
        if method != "default":
            calls.need_ratings(installed.model)
        named = calls.page(installed, "item", n, skip, among, exclude, include_rated)
        named |= calls.support(method, min_support)
        leading = [calls.id_argument(installed, "user", user)]
        return Rows.of(Recommendation, calls.call(installed, function, leading, named))

    @following_changes
    def recommend_for(
        self,
        items: Iterable[object],
        ratings: Iterable[float | None] | None = None,
        n: int | None = 10,
        *,
        skip: int = 0,
        among: Ids = None,
        exclude: Ids = None,
        include_rated: bool = False,
    ) -> Rows[Recommendation]:
        """A list for a visitor or a basket. `items` may map to ratings; without one, an item is loved."""
        installed = self._healthy()
        if isinstance(items, Mapping) and ratings is None:
            ratings = items.values()
        if not isinstance(ratings, Iterable | None):
            raise InputError(f"expected a list of ratings, not {ratings!r}")
        item_ids = calls.ids_argument(installed, "item", items)
        named = calls.page(installed, "item", n, skip, among, exclude, include_rated)
        if ratings is not None:
            values = [None if r is None else calls.checked_rating(installed.model, r) for r in ratings]
            if len(values) != (count := len(item_ids.value or ())):
                raise InputError(
                    f"item_ids and ratings must be equally long, but hold {count} and {len(values)}"
                )
            named["ratings"] = Argument(values, "double precision[]")
        return Rows.of(Recommendation, calls.call(installed, "recommend_for", [item_ids], named))

    @following_changes
    def predict(
        self, user: object, item: object, *, method: str = "default", min_support: int | None = None
    ) -> Prediction:
        """The rating that `user` would give `item`."""
        installed, function = self._healthy(), function_name("predict", method)
        calls.need_ratings(installed.model)
        leading = [calls.id_argument(installed, "user", user), calls.id_argument(installed, "item", item)]
        return Prediction(*calls.call(installed, function, leading, calls.support(method, min_support))[0])

    @following_changes
    def similar_items(
        self, item: object, n: int | None = 10, *, skip: int = 0, among: Ids = None, exclude: Ids = None
    ) -> Rows[SimilarItem]:
        """What people who liked `item` also liked."""
        return Rows.of(SimilarItem, self._similar("item", item, n, skip, among, exclude))

    @following_changes
    def similar_users(
        self, user: object, n: int | None = 10, *, skip: int = 0, among: Ids = None, exclude: Ids = None
    ) -> Rows[SimilarUser]:
        """People who like what `user` likes."""
        return Rows.of(SimilarUser, self._similar("user", user, n, skip, among, exclude))

    @following_changes
    def explain(self, user: object, item: object, n: int | None = 10) -> Rows[Evidence]:
        """Why `recommend` offers `item` to `user`, the strongest evidence first."""
        installed = self._healthy()
        leading = [calls.id_argument(installed, "user", user), calls.id_argument(installed, "item", item)]
        return Rows.of(
            Evidence, calls.call(installed, "explain", leading, {"n": calls.count_argument("n", n)})
        )

    @following_changes
    def titles(self, items: Iterable[object]) -> dict[Id, str]:
        """The titles of those `items` that have one."""
        installed = self._healthy()
        parameters: list[Any] = []
        wanted = installed.engine.bind(calls.ids_argument(installed, "item", items), parameters)
        query = (
            f"SELECT item_id, title FROM {installed.schema}.items WHERE item_id IN (SELECT unnest({wanted}))"
        )
        return {item: title for item, title in installed.engine.rows(query, parameters) if title is not None}

    def recommend_all(
        self,
        users: Ids = None,
        n: int | None = 10,
        *,
        method: str = "default",
        skip: int = 0,
        among: Ids = None,
        exclude: Ids = None,
        include_rated: bool = False,
        min_support: int | None = None,
        table: str | None = None,
        file: str | os.PathLike[str] | None = None,
        replace: bool = False,
        progress: Progress = silent,
    ) -> Any:
        """Lists for `users`, or for all. Returns the rows, or with a `table` or `file`, their number."""
        from icfsql.operations import bulk

        self._look()  # the SQL is rendered from the definition
        installed, destination = self._healthy(), bulk.Destination(table, file, replace)
        if method != "default":
            calls.need_ratings(installed.model)
        named = calls.page(installed, "item", n, skip, among, exclude, include_rated)
        named |= calls.support(method, min_support)
        chosen = calls.ids_argument(installed, "user", users)
        return bulk.recommend_all(installed, chosen, method, named, destination, progress)

    def predict_all(
        self,
        pairs: "Source | None" = None,
        *,
        pairs_table: str | None = None,
        options: "ReadOptions | None" = None,
        method: str = "default",
        min_support: int | None = None,
        table: str | None = None,
        file: str | os.PathLike[str] | None = None,
        replace: bool = False,
        progress: Progress = silent,
    ) -> Any:
        """A prediction for each distinct (user, item) of `pairs` or `pairs_table`, delivered as above."""
        from icfsql.loading import ReadOptions
        from icfsql.operations import bulk

        self._look()  # the SQL is rendered from the definition
        installed, destination = self._healthy(), bulk.Destination(table, file, replace)
        calls.need_ratings(installed.model)
        least = calls.support(method, min_support).get("min_support", Argument(1, "bigint")).value
        reading = options or ReadOptions()
        return bulk.predict_all(installed, pairs, pairs_table, reading, method, least, destination, progress)

    def _similar(
        self, axis: str, key: object, n: int | None, skip: int, among: Ids, exclude: Ids
    ) -> list[tuple[Any, ...]]:
        installed = self._healthy()
        named = calls.page(installed, axis, n, skip, among, exclude)
        return calls.call(installed, f"similar_{axis}s", [calls.id_argument(installed, axis, key)], named)
