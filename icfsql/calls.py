"""Calls of the public SQL functions, with the caller's arguments checked and typed."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from icfsql.engines import Argument
from icfsql.errors import InputError, ModelError
from icfsql.ids import as_id, as_ids
from icfsql.installed import Installed
from icfsql.model import Model

Ids = Iterable[object] | None
_LARGEST_COUNT = 2**63 - 1


def call(
    installed: Installed, function: str, leading: Sequence[Argument], named: Mapping[str, Argument]
) -> list[tuple[Any, ...]]:
    engine = installed.engine
    parameters: list[Any] = []
    arguments = [engine.bind(argument, parameters) for argument in leading]
    arguments += [f"{name} => {engine.bind(argument, parameters)}" for name, argument in named.items()]
    return engine.rows(f"SELECT * FROM {installed.schema}.{function}({', '.join(arguments)})", parameters)


def id_argument(installed: Installed, axis: str, value: object) -> Argument:
    key_type = installed.key_type(axis)
    return Argument(as_id(value, key_type, axis), key_type)


def ids_argument(installed: Installed, axis: str, values: Ids) -> Argument:
    key_type = installed.key_type(axis)
    return Argument(as_ids(values, key_type, axis), f"{key_type}[]")


def count_argument(name: str, value: object) -> Argument:
    if value is None:
        return Argument(None, "bigint")
    if not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if int(value) < 0:
        raise InputError(f"{name} must not be negative, but is {value}")
    return Argument(min(int(value), _LARGEST_COUNT), "bigint")


def page(
    installed: Installed,
    axis: str,
    n: int | None,
    skip: int,
    among: Ids,
    exclude: Ids,
    include_rated: bool = False,
) -> dict[str, Argument]:
    """The arguments that lists share. Those at their defaults are left out."""
    named = {"n": count_argument("n", n)}
    if skip:
        named["skip"] = count_argument("skip", skip)
    for name, values in (("among", among), ("exclude", exclude)):
        if values is not None:
            named[name] = ids_argument(installed, axis, values)
    if include_rated:
        named["include_rated"] = Argument(True, "boolean")
    return named


def support(method: str, min_support: int | None) -> dict[str, Argument]:
    if min_support is None:
        return {}
    if method == "default":
        raise InputError("min_support goes with a named method: the default weighs its evidence itself")
    return {"min_support": count_argument("min_support", min_support)}


def checked_rating(model: Model, rating: Any) -> float:
    """Checked before the database does so, since an error there would abort the caller's transaction."""
    try:
        number = float(rating)
    except (TypeError, ValueError):
        number = float("nan")
    if not model.has_ratings:
        if rating is None or number == 1:
            return 1.0
        raise InputError(f"rating {rating} is not 1: this recommender holds interactions without ratings")
    if not model.scale.low <= number <= model.scale.high:
        raise InputError(f"rating {rating} is not on the scale {model.scale}")
    return number


def need_ratings(model: Model) -> None:
    if not model.has_ratings:
        raise ModelError(
            "rating predictions do not apply: this recommender holds interactions without ratings,"
            " so use recommend"
        )
