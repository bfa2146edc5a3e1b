"""Options that several commands share."""

import csv
import functools
from collections.abc import Callable
from typing import Any

import click

from icfsql.cli.output import FORMATS
from icfsql.methods import METHODS
from icfsql.model import CACHES, FOLDERS, ID_TYPES

Function = Callable[..., None]
Decorator = Callable[[Function], Function]

_READING = ("columns", "encoding", "skip_bad_rows", "delimiter", "header", "sheet", "time_format")


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, outer: outer(inner), decorators[::-1], function)


def gathered(name: str, names: tuple[str, ...], *decorators: Decorator) -> Decorator:
    """Options whose values reach the command as one dict, `name`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def joined(**given: Any) -> None:
            values = {key: given.pop(key) for key in names if key in given}
            function(**given, **{name: values})

        return together(*decorators)(joined)

    return decorate


def parse_scale(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"a scale is two numbers, such as 1,5, and not {text!r}") from None
    return low, high


def comma_list(text: str) -> list[str]:
    """Read as a CSV row, so that an id with a comma can be quoted."""
    try:
        return next(csv.reader([text], skipinitialspace=True))
    except csv.Error:
        raise ValueError("expected values with commas between them, on one line") from None


def read_options(*, rows: bool = True, hidden: bool = False) -> Decorator:
    """Passes `reading`, the arguments of a `ReadOptions`. `rows` adds what only files of ratings need."""
    option = functools.partial(click.option, hidden=hidden)
    shared: list[Decorator] = [
        option(
            "--columns",
            metavar="U,I[,R[,TIME]]" if rows else "U,I",
            help="The columns, by name or 1-based position.",
        ),
        option("--encoding", default="utf-8", metavar="NAME", help="The text encoding.  [default: utf-8]"),
        option("--delimiter", metavar="TEXT", help="What stands between fields, if it is unusual."),
        option("--header/--no-header", default=None, help="Whether the first row names the columns."),
        option("--sheet", metavar="NAME", help="The sheet of an xlsx workbook."),
        option("--skip-bad-rows", is_flag=True, help="Leave bad rows out and report them, and do not stop."),
    ]
    time = option("--time-format", metavar="FORMAT", help="The form of times, such as %d/%m/%Y.")
    return gathered("reading", _READING, *shared, *([time] if rows else []))


format_option = click.option(
    "--format", "output_format", type=click.Choice(FORMATS), default="table", help="[default: table]"
)
scale_option = click.option(
    "--scale", type=parse_scale, metavar="LOW,HIGH", help="The lowest and the highest possible rating."
)
method_options = together(
    click.option(
        "--method",
        type=click.Choice(METHODS),
        default="default",
        metavar="METHOD",
        help=f"One of {', '.join(METHODS)}.",
    ),
    click.option("--min-support", type=int, metavar="N", help="The least evidence for a named method."),
)
id_type_options = together(
    click.option("--user-type", type=click.Choice(ID_TYPES), help="The type of user ids."),
    click.option("--item-type", type=click.Choice(ID_TYPES), help="The type of item ids."),
)
interactions_option = click.option(
    "--interactions",
    "feedback",
    flag_value="interactions",
    default=None,
    help="Hold purchases, likes or plays, which have no rating.",
)


def choice_options(*more: Decorator) -> Decorator:
    """Passes `choices`: what `Recommender.init` takes."""
    return gathered(
        "choices",
        ("scale", "cache", "cache_budget_mb", "fold_after", "fold_by", "user_type", "item_type", "feedback"),
        scale_option,
        *more,
        click.option("--cache", type=click.Choice(CACHES), help="Whose pair sums to store.  [default: auto]"),
        click.option("--cache-budget", "cache_budget_mb", type=float, metavar="MB", help="Disk for them."),
        click.option("--fold-after", type=int, metavar="N", help="Fold the log when N changes wait."),
        click.option("--fold-by", type=click.Choice(FOLDERS), help="Who folds the log."),
    )


def follow_options(*, required: bool) -> Decorator:
    return together(
        click.option("--user", required=required, metavar="COLUMN", help="The column of user ids."),
        click.option("--item", required=required, metavar="COLUMN", help="The column of item ids."),
        click.option("--rating", metavar="COLUMN", help="Without it, each row is an interaction."),
        click.option("--where", metavar="SQL", help="Count only rows that meet this condition."),
        click.option("--trust-table", metavar="TABLE", help="Also follow a table of who trusts whom."),
        click.option("--truster", metavar="COLUMN", help="Its column of those who trust."),
        click.option("--trustee", metavar="COLUMN", help="Its column of those who are trusted."),
    )


drop_options = together(
    click.option("--drop-data", is_flag=True, help="Also drop the recommender's ratings, trust and titles."),
    click.option("--drop-views", is_flag=True, help="Also drop your views that read the recommender."),
)
