"""The five readers. Each yields a `Staged` whose file lasts until the `with` block ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from icfsql.loading.cleaning import Cleaning, reading
from icfsql.loading.ids import Ids
from icfsql.loading.names import IDS, ITEMS, PAIRS, RATINGS, TRUST
from icfsql.loading.options import Expected, Feedback, ReadOptions, Source, Staged
from icfsql.loading.scratch import open_scratch
from icfsql.scale import Scale

_DEFAULTS = ReadOptions()
_ANYTHING = Expected()


@contextmanager
def stage_ratings(
    source: Source, options: ReadOptions = _DEFAULTS, expected: Expected = _ANYTHING
) -> Iterator[Staged]:
    """`user_id, item_id, rating, rated_at`: the latest row of each pair, in the source's order."""
    with open_scratch() as scratch:
        with reading(source):
            cleaning = Cleaning(source, scratch, RATINGS, options)
            feedback = _feedback(cleaning, expected.feedback)
            scale = expected.scale if feedback == "ratings" else None
            cleaning.check(
                Ids("user", ("user",), expected.user_type),
                Ids("item", ("item",), expected.item_type),
                scale=scale,
            )
            repeats = cleaning.drop_repeats("user", "item")
            output = scratch.sql("staged.ratings", roles=cleaning.columns)
            [(users, items, lowest, highest, count, fractions)] = scratch.run(
                "staged.ratings_summary", query=output
            )
            if feedback == "ratings":
                scale = scale or Scale.inferred(lowest, highest, count, fractions)
            staged = cleaning.write(
                output,
                repeats,
                users=users,
                items=items,
                user_type=cleaning.types["user"],
                item_type=cleaning.types["item"],
                feedback=feedback,
                scale=scale,
            )
        yield staged


@contextmanager
def stage_trust(
    source: Source, options: ReadOptions = _DEFAULTS, user_type: str | None = None, mutual: bool = False
) -> Iterator[Staged]:
    """`truster_id, trustee_id`, distinct. `mutual` adds each reverse, which `kept` does not count."""
    with open_scratch() as scratch:
        with reading(source):
            cleaning = Cleaning(source, scratch, TRUST, options)
            cleaning.check(Ids("user", ("truster", "trustee"), user_type))
            repeats = cleaning.drop_repeats("truster", "trustee")
            [(left_out,)] = scratch.run("staged.drop_distrust") if "trust" in cleaning.columns else [(0,)]
            [(users,)] = scratch.run("staged.count_distinct", roles=("truster", "trustee"))
            output = scratch.sql("staged.trust", mutual=mutual)
            staged = cleaning.write(output, repeats, left_out, users=users, user_type=cleaning.types["user"])
        yield staged


@contextmanager
def stage_items(
    source: Source, options: ReadOptions = _DEFAULTS, item_type: str | None = None
) -> Iterator[Staged]:
    """`item_id, title`: the last row of each item. An empty title is NULL."""
    with open_scratch() as scratch:
        with reading(source):
            cleaning = Cleaning(source, scratch, ITEMS, options)
            cleaning.check(Ids("item", ("item",), item_type))
            repeats = cleaning.drop_repeats("item")
            [(items,)] = scratch.run("staged.count_distinct", roles=("item",))
            output = scratch.sql("staged.titles")
            staged = cleaning.write(output, repeats, items=items, item_type=cleaning.types["item"])
        yield staged


@contextmanager
def stage_pairs(
    source: Source,
    options: ReadOptions = _DEFAULTS,
    user_type: str | None = None,
    item_type: str | None = None,
) -> Iterator[Staged]:
    """`user_id, item_id`: every row in the source's order, repeats too, so that answers line up with it."""
    with open_scratch() as scratch:
        with reading(source):
            cleaning = Cleaning(source, scratch, PAIRS, options)
            cleaning.check(
                Ids("user", ("user",), user_type), Ids("item", ("item",), item_type), may_be_empty=True
            )
            [(users,)] = scratch.run("staged.count_distinct", roles=("user",))
            [(items,)] = scratch.run("staged.count_distinct", roles=("item",))
            staged = cleaning.write(
                scratch.sql("staged.pairs"),
                users=users,
                items=items,
                user_type=cleaning.types["user"],
                item_type=cleaning.types["item"],
            )
        yield staged


@contextmanager
def stage_ids(
    source: Source, options: ReadOptions = _DEFAULTS, id_type: str | None = None
) -> Iterator[Staged]:
    """`id`, distinct."""
    with open_scratch() as scratch:
        with reading(source):
            cleaning = Cleaning(source, scratch, IDS, options)
            cleaning.check(Ids("id", ("id",), id_type), may_be_empty=True)
            repeats = cleaning.drop_repeats("id")
            staged = cleaning.write(scratch.sql("staged.ids"), repeats, id_type=cleaning.types["id"])
        yield staged


def _feedback(cleaning: Cleaning, expected: str | None) -> Feedback:
    found: Feedback = "ratings" if "rating" in cleaning.columns else "interactions"
    if expected == "ratings" and found != expected:
        raise cleaning.table.question(
            "the recommender holds ratings, and no rating column was found",
            "name it with --columns USER,ITEM,RATING",
        )
    if expected == "interactions" and found != expected:
        raise cleaning.table.question(
            "the recommender holds interactions, and this has ratings",
            "to leave them out, give --columns USER,ITEM or --columns USER,ITEM,,TIME",
        )
    return found
