"""A caller's ids in the recommender's own types, refused where they would silently become other ids."""

import numbers
import re
import uuid
from collections.abc import Iterable

from icfsql.errors import InputError

Id = int | str | uuid.UUID

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_BITS = {"integer": 32, "bigint": 64}


def as_id(value: object, id_type: str, axis: str) -> Id | None:
    if value is None:
        return None
    if type(value) is int and id_type in _BITS and value.bit_length() < _BITS[id_type]:
        return value  # the usual case first, since a filter can hold 100,000
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0:
        value = int(value)  # type: ignore[call-overload]  # NumPy's integers, and pandas's 7.0
    if type(value) is int or isinstance(value, str | uuid.UUID):
        if id_type == "text":
            if "\0" not in str(value):
                return str(value)
        elif id_type == "uuid":
            try:
                return uuid.UUID(str(value))
            except ValueError:
                pass
        elif _PLAIN_INTEGER.fullmatch(str(value)):
            limit = 2 ** (_BITS[id_type] - 1)
            if -limit <= int(str(value)) < limit:
                return int(str(value))
    raise InputError(f"{value!r} is not a valid {axis} id: this recommender's are {id_type}")


def as_ids(values: Iterable[object] | None, id_type: str, axis: str) -> list[Id | None] | None:
    if values is None:
        return None
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"expected a list of {axis} ids, not {values!r}")
    return [as_id(value, id_type, axis) for value in values]


def type_for(value: object) -> str:
    """The id type of a new recommender whose first id is `value`."""
    return "uuid" if isinstance(value, uuid.UUID) else "text" if isinstance(value, str) else "bigint"
