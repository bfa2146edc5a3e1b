"""What a command that creates or fills a recommender says when it is done."""

from typing import TYPE_CHECKING

from icfsql.cli.database import Database
from icfsql.cli.output import counted, say
from icfsql.model import Model
from icfsql.quoting import identifier
from icfsql.recommender import Recommender

if TYPE_CHECKING:
    from icfsql.loading import Staged
    from icfsql.operations.building import CacheChoice
    from icfsql.operations.load import Loaded


def say_field(label: str, text: str) -> None:
    say(f"  {label:<9}{text}")


def say_loaded(loaded: "Loaded", recommender: Recommender, mutual: bool) -> None:
    if ratings := loaded.ratings:
        say(f"Loaded {_holding(loaded.model, ratings.kept, ratings.users, ratings.items)}.")
        _say_rows(ratings, "the latest of each user and item was kept")
    if trust := loaded.trust:
        both_ways = ", each in both directions" if mutual else ""
        statements = counted(trust.kept, "trust statement")
        say(f"Loaded {statements} among {counted(trust.users, 'user')}{both_ways}.")
        _say_rows(trust, "each statement counts once")
    if items := loaded.items:
        say(f"Loaded {counted(items.kept, 'title')}.")
        _say_rows(items, "the last title of each item was kept")
    say_model(recommender, loaded.caches, "Created" if loaded.created else "Updated")


def _holding(model: Model, ratings: int, users: int, items: int) -> str:
    noun = "rating" if model.has_ratings else "interaction"
    return f"{counted(ratings, noun)} by {counted(users, 'user')} of {counted(items, 'item')}"


def _say_rows(staged: "Staged", about_repeats: str) -> None:
    say_field("columns", ", ".join(f"{role} = {column}" for role, column in staged.columns.items()))
    if staged.repeats:
        say_field("repeats", f"{staged.repeats:,} of {counted(staged.rows, 'row')}: {about_repeats}")
    if staged.left_out:
        say_field("left out", f"{counted(staged.left_out, 'row')} with a trust of 0 or less")
    if staged.skipped:
        say_field("skipped", counted(staged.skipped, "bad row"))
        for example in staged.skipped_examples:
            say_field("", example)


def say_model(recommender: Recommender, caches: "list[CacheChoice]", verb: str) -> None:
    model = recommender.model
    (counts,) = recommender.engine.rows(
        f"SELECT ratings, users, items FROM {identifier(model.schema)}.status"
    )
    say(f"{verb} the recommender in schema {model.schema}.")
    say_field("holds", _holding(model, *counts))
    say_field("ids", f"users are {model.user_type}, items are {model.item_type}")
    if model.has_ratings:
        say_field("scale", f"{model.scale}{'' if 'scale' in model.given else ' (--scale sets another)'}")
    for choice in caches:
        size = f"at most {counted(choice.pairs_at_most, 'pair')}, {choice.megabytes_at_most:,.0f} MB"
        stored = "stored" if choice.cached else "summed when asked"
        say_field("cache", f"{choice.side.removesuffix('s')} pairs are {stored} ({size}): {choice.reason}")


def say_next(database: Database, recommender: Recommender) -> None:
    first = f"SELECT user_id FROM {identifier(database.schema)}.user_stats ORDER BY user_id LIMIT 1"
    if users := recommender.engine.rows(first):
        say(f"Next: {database.command('recommend', users[0][0])}")
    elif recommender.model.attached:
        say(f"Next: {database.command('status')}")
    else:
        say(f"Next: {database.command('load', 'ratings.csv')}")
