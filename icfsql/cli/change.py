"""Commands that change a rating, a setting, or the type of ids."""

from collections.abc import Callable
from typing import Any, NamedTuple

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.options import format_option, id_type_options, parse_scale
from icfsql.cli.output import print_rows, say
from icfsql.cli.program import command
from icfsql.cli.progress import shown_progress
from icfsql.errors import InputError
from icfsql.model import CACHES, FOLDERS, PAIR_BYTES
from icfsql.recommender import Recommender
from icfsql.settings import BY_NAME


class _Choice(NamedTuple):
    """A part of the model that `settings` shows and sets like a setting."""

    parse: Callable[[str], object]
    form: str
    help: str


_CHOICES = {
    "scale": _Choice(parse_scale, "LOW,HIGH", "the lowest and the highest possible rating"),
    "cache": _Choice(str, "text", f"whose pair sums are stored: {', '.join(CACHES)}"),
    "cache_budget_mb": _Choice(float, "a number", "the disk that stored pairs may take"),
    "fold_after": _Choice(int, "a whole number", "the log is folded when this many changes wait"),
    "fold_by": _Choice(str, "text", f"who folds it: {' or '.join(FOLDERS)}"),
}


@command
@database_argument
@click.argument("user")
@click.argument("item")
@click.argument("rating", required=False)
def rate(database: Database, user: str, item: str, rating: Any) -> None:
    """Add or replace one rating.

    Leave RATING out if the recommender holds interactions.

    \b
    Example:
      icfsql rate shop.duckdb 42 7 4.5
    """
    with database.open() as recommender:
        # Reading the model also refuses a database without one, where `rate` would make one with text ids.
        if recommender.model.has_ratings and rating is None:
            raise click.UsageError(f"give a RATING from {recommender.model.scale}")
        recommender.rate(user, item, rating)
    say(f"User {user} rated item {item}{'' if rating is None else f' with {rating}'}.")


@command
@database_argument
@click.argument("user")
@click.argument("item")
def unrate(database: Database, user: str, item: str) -> None:
    """Delete one rating.

    \b
    Example:
      icfsql unrate shop.duckdb 42 7
    """
    with database.open() as recommender:
        deleted = recommender.unrate(user, item)
    say(f"Deleted the rating of item {item} by user {user}." if deleted else "There was no such rating.")


@command
@database_argument
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
@format_option
def settings(database: Database, assignments: tuple[str, ...], output_format: str) -> None:
    """Show the settings, or change some without a reload.

    \b
    Examples:
      icfsql settings shop.duckdb
      icfsql settings shop.duckdb neighbours=20 fold_after=100
    """
    changes = dict(map(_assignment, assignments))
    with database.open(read_only=not changes) as recommender:
        if changes:
            with shown_progress() as progress:
                recommender.configure(progress=progress, **changes)
        rows = [row for row in _described(recommender) if not changes or row[0] in changes]
    print_rows(("name", "value", "meaning"), rows, output_format)


def _assignment(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    name = name.replace("-", "_")
    if not equals:
        raise click.UsageError(f"expected NAME=VALUE, not {text!r}")
    if name in BY_NAME:
        return name, value
    if name not in _CHOICES:
        raise InputError(f"unknown setting {name!r}: choose from {', '.join([*_CHOICES, *BY_NAME])}")
    try:
        return name, _CHOICES[name].parse(value)
    except ValueError:
        raise InputError(f"{name} must be {_CHOICES[name].form}, not {value!r}") from None


def _described(recommender: Recommender) -> list[tuple[str, object, str]]:
    model, engine = recommender.model, recommender.engine.name
    chosen = {
        "scale": list(model.scale) if model.has_ratings else None,
        "cache": model.cache,
        "cache_budget_mb": model.budget_pairs(engine) * PAIR_BYTES[engine] / 1e6,
        "fold_after": model.folds_after(engine),
        "fold_by": "trigger" if model.folds_by_trigger(engine) else model.fold_by or "python",
    }
    rows: list[tuple[str, object, str]] = [(name, chosen[name], it.help) for name, it in _CHOICES.items()]
    for name, value in recommender.settings().items():
        setting = BY_NAME[name]
        rows.append((name, value, ": ".join(filter(None, (setting.help, ", ".join(setting.choices))))))
    return rows


@command
@database_argument
@id_type_options
def convert(database: Database, user_type: str | None, item_type: str | None) -> None:
    """Change the type of user or item ids, keeping the ratings.

    Any id can become text, and an integer a bigint.

    \b
    Example:
      icfsql convert shop.duckdb --item-type text
    """
    if user_type is None and item_type is None:
        raise click.UsageError("give --user-type or --item-type")
    with database.open() as recommender, shown_progress() as progress:
        recommender.configure(progress=progress, user_type=user_type, item_type=item_type)
        model = recommender.model
    say(f"User ids are {model.user_type}, and item ids are {model.item_type}.")
