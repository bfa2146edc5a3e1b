"""Commands that answer for many users or pairs at once."""

from typing import Any

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.filters import given_ids, ids_options, page_arguments, page_options
from icfsql.cli.options import gathered, method_options, read_options
from icfsql.cli.output import counted, say
from icfsql.cli.program import command
from icfsql.cli.progress import shown_progress
from icfsql.cli.titles import look_options, print_titled
from icfsql.recommender import Recommender

Values = dict[str, Any]

_destination_options = gathered(
    "destination",
    ("file", "table", "replace"),
    click.option("-o", "--output", "file", metavar="FILE", help="Write a .csv or .parquet file."),
    click.option("--table", metavar="[SCHEMA.]NAME", help="Write a new table in DB."),
    click.option("--replace", is_flag=True, help="Replace that table if it is there."),
)


def _report(recommender: Recommender, result: Any, destination: Values, look: Values) -> None:
    if isinstance(result, int):
        where = destination["file"] or f"the table {destination['table']}"
        say(f"Wrote {counted(result, 'row')} to {where}.")
    else:
        print_titled(recommender, result, **look)


@command
@database_argument
@ids_options("users", "Only for these users.")
@method_options
@page_options()
@_destination_options
@look_options
def recommend_all(
    database: Database,
    users: tuple[list[str], ...],
    users_file: str | None,
    page: Values,
    reading: Values,
    destination: Values,
    look: Values,
    **how: Any,
) -> None:
    """List the best items for every user, or for chosen ones.

    All lists come from one state of the ratings. A table or a file appears whole or not at all.

    \b
    Examples:
      icfsql recommend-all shop.duckdb -n 5 --output top5.parquet
      icfsql recommend-all shop.duckdb --table top_ten --replace
      icfsql recommend-all shop.duckdb --users 42,43 --format csv
    """
    with database.open(read_only=destination["table"] is None) as recommender:
        filters = page_arguments(page, reading, recommender.model.item_type, users_file)
        chosen = given_ids(users, users_file, reading, recommender.model.user_type)
        with shown_progress() as progress:
            result = recommender.recommend_all(chosen, **filters, **how, **destination, progress=progress)
        _report(recommender, result, destination, look)


@command
@database_argument
@click.argument("pairs", required=False, metavar="[FILE]")
@click.option("--pairs-table", metavar="[SCHEMA.]NAME", help="Read user_id and item_id from this table.")
@read_options(rows=False)
@method_options
@_destination_options
@look_options
def predict_all(
    database: Database, pairs: str | None, reading: Values, destination: Values, look: Values, **how: Any
) -> None:
    """Predict a rating for each user and item in a file or a table.

    \b
    Examples:
      icfsql predict-all shop.duckdb pairs.csv --output predictions.csv
      icfsql predict-all shop.duckdb --pairs-table icf.ratings --table fitted
    """
    from icfsql.loading import ReadOptions

    if (pairs is None) == (how["pairs_table"] is None):
        raise click.UsageError("give either FILE or --pairs-table")
    with database.open(read_only=destination["table"] is None) as recommender:
        with shown_progress() as progress:
            result = recommender.predict_all(
                pairs, options=ReadOptions(**reading), **how, **destination, progress=progress
            )
        _report(recommender, result, destination, look)
