"""Commands that ask about one user or item. They only read, and import little, so that they start fast."""

from typing import Any

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.filters import count_option, page_arguments, page_options
from icfsql.cli.options import comma_list, format_option, method_options
from icfsql.cli.output import print_rows
from icfsql.cli.program import command
from icfsql.cli.titles import look_options, print_titled

Values = dict[str, Any]


@command
@database_argument
@click.argument("user")
@method_options
@page_options()
@look_options
def recommend(database: Database, user: str, page: Values, reading: Values, look: Values, **how: Any) -> None:
    """List the best items for a user.

    A user with few ratings, or none, gets well-liked items, and the column `source` says so.

    \b
    Examples:
      icfsql recommend shop.duckdb 42
      icfsql recommend shop.duckdb 42 -n 3 --among 7,8,9,10 --format json
    """
    with database.open(read_only=True) as recommender:
        filters = page_arguments(page, reading, recommender.model.item_type)
        print_titled(recommender, recommender.recommend(user, **filters, **how), **look)


@command
@database_argument
@click.argument("items", type=comma_list, metavar="ITEM,...")
@click.option("--ratings", type=comma_list, metavar="R,...", help="A rating for each item. Else it is loved.")
@page_options()
@look_options
def recommend_for(
    database: Database, items: list[str], ratings: Any, page: Values, reading: Values, look: Values
) -> None:
    """List items for a visitor or a basket, writing nothing.

    \b
    Examples:
      icfsql recommend-for shop.duckdb 7,8
      icfsql recommend-for shop.duckdb 7,8 --ratings 5,2
    """
    ratings = ratings and [rating or None for rating in ratings]
    with database.open(read_only=True) as recommender:
        filters = page_arguments(page, reading, recommender.model.item_type)
        print_titled(recommender, recommender.recommend_for(items, ratings, **filters), **look)


@command
@database_argument
@click.argument("user")
@click.argument("item")
@method_options
@format_option
def predict(database: Database, user: str, item: str, output_format: str, **how: Any) -> None:
    """Predict the rating that a user would give an item.

    \b
    Examples:
      icfsql predict shop.duckdb 42 7
      icfsql predict shop.duckdb 42 7 --method wso
    """
    with database.open(read_only=True) as recommender:
        prediction = recommender.predict(user, item, **how)
    print_rows(prediction._fields, [prediction], output_format)


@command
@database_argument
@click.argument("item")
@page_options(rated=False)
@look_options
def similar_items(database: Database, item: str, page: Values, reading: Values, look: Values) -> None:
    """List what people who liked an item also liked.

    \b
    Example:
      icfsql similar-items shop.duckdb 7 -n 5
    """
    with database.open(read_only=True) as recommender:
        filters = page_arguments(page, reading, recommender.model.item_type)
        print_titled(recommender, recommender.similar_items(item, **filters), **look)


@command
@database_argument
@click.argument("user")
@page_options(rated=False)
@format_option
def similar_users(database: Database, user: str, page: Values, reading: Values, output_format: str) -> None:
    """List the people who like what a user likes.

    \b
    Example:
      icfsql similar-users shop.duckdb 42 -n 5
    """
    with database.open(read_only=True) as recommender:
        rows = recommender.similar_users(user, **page_arguments(page, reading, recommender.model.user_type))
    print_rows(rows.columns, rows, output_format)


@command
@database_argument
@click.argument("user")
@click.argument("item")
@count_option
@look_options
def explain(database: Database, user: str, item: str, n: int | None, look: Values) -> None:
    """Show why an item is recommended to a user.

    \b
    Example:
      icfsql explain shop.duckdb 42 7
    """
    with database.open(read_only=True) as recommender:
        print_titled(recommender, recommender.explain(user, item, n), **look)
