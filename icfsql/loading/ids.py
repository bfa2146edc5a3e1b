"""The type of a column of ids: the one demanded, or BIGINT if that keeps every id as it was written."""

from dataclasses import dataclass
from typing import NamedTuple

from icfsql.errors import InputError
from icfsql.loading.cells import shown
from icfsql.loading.table import Table

_TYPES = ("integer", "bigint", "text", "uuid")


@dataclass(frozen=True)
class Ids:
    """The columns that hold one sort of id, and the type demanded of them."""

    noun: str
    roles: tuple[str, ...]
    type: str | None

    def __post_init__(self) -> None:
        if self.type not in (*_TYPES, None):
            raise InputError(f"the id type {self.type!r} is not one of {', '.join(_TYPES)}")


class Verdict(NamedTuple):
    type: str
    has_gaps: bool = False  # among numbers, `NULL` or `n/a` is a gap; among words it is one more word
    refusal: InputError | None = None  # to raise once any bad rows are reported


def settle_type(table: Table, ids: Ids) -> Verdict:
    if ids.type == "text":
        return Verdict("text")
    [(fitting, others, with_point, rounded, placeholders)] = table.scratch.run("ids.census", ids=ids)
    all_with_point = not fitting and others == with_point > 0
    option = "--user-type" if ids.noun == "user" else "--item-type"
    if ids.type is not None:
        if not others or all_with_point:
            return Verdict(ids.type, placeholders > 0)
        other_option = " (or --user-type)" if ids.noun == "id" else ""
        remedy = f"to allow any id, run `icfsql convert DB {option} text`{other_option}"
        test, complaint = "misfit", f"does not fit the id type {ids.type}"
    elif all_with_point:
        remedy = f"give {option} bigint to drop the point, or {option} text to keep it"
        test, complaint = "misfit", "looks like an integer saved as a decimal"
    elif rounded:
        remedy = f"export the ids as text, or give {option} text to take them as they are"
        test, complaint = "rounded", "looks like a number that was rounded"
    else:
        return Verdict("bigint", placeholders > 0) if fitting and not others else Verdict("text")
    [(index, value)] = table.scratch.run("ids.first", ids=ids, test=test)
    place = table.places([index])[index]
    refusal = table.error(f"{place}: the {ids.noun} {shown(value)} {complaint}; {remedy}")
    return Verdict(ids.type or "text", refusal=refusal)
