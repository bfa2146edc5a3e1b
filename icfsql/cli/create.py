"""Commands that make a recommender."""

import dataclasses
from typing import Any

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.options import (
    choice_options,
    follow_options,
    id_type_options,
    interactions_option,
    read_options,
)
from icfsql.cli.output import counted, say
from icfsql.cli.program import command
from icfsql.cli.progress import shown_progress
from icfsql.cli.summary import say_field, say_loaded, say_model, say_next


@command
@database_argument
@choice_options(id_type_options, interactions_option)
def init(database: Database, choices: dict[str, Any]) -> None:
    """Create an empty recommender.

    Unless told otherwise, ids are bigint and ratings run from 1 to 5.

    \b
    Examples:
      icfsql init new.duckdb
      icfsql init new.duckdb --schema books --item-type text --scale 0,10
    """
    with database.open_or_create() as recommender:
        recommender.init(**choices)
        say_model(recommender, [], "Created")
        say_next(database, recommender)


@command
@database_argument
@click.argument("file", required=False)
@read_options()
@click.option("--items", metavar="FILE", help="Titles: an item and its title in each row.")
@click.option("--items-columns", metavar="ITEM,TITLE", help="Their columns.")
@click.option("--trust", metavar="FILE", help="Who trusts whom: two users in each row.")
@click.option("--trust-columns", metavar="FROM,TO[,TRUST]", help="Their columns.")
@click.option("--mutual", is_flag=True, help="Each row of --trust holds in both directions.")
@click.option("--replace", is_flag=True, help="Start over: with FILE, old trust and titles go too.")
@choice_options(id_type_options)
def load(
    database: Database,
    file: str | None,
    reading: dict[str, Any],
    items: str | None,
    items_columns: str | None,
    trust: str | None,
    trust_columns: str | None,
    mutual: bool,
    replace: bool,
    choices: dict[str, Any],
) -> None:
    """Merge a file of ratings in, creating the recommender if needed.

    FILE is delimited text, Parquet, JSON Lines or xlsx, or - for standard input. With only two columns
    it holds interactions, such as purchases. All of it is loaded, or nothing.

    --encoding and --skip-bad-rows apply to every file. --delimiter, --header and --sheet apply to FILE,
    or without one, to --items and --trust.

    \b
    Examples:
      icfsql load shop.duckdb ratings.csv --items titles.csv
      icfsql load shop.duckdb ratings.csv --columns user_id,item_id,rating
      icfsql load shop.duckdb --trust friends.csv --mutual
    """
    from icfsql.loading import ReadOptions

    if file is None and trust is None and items is None:
        raise click.UsageError("there is nothing to load: give FILE, --items or --trust")
    for option, value, needed, source in (
        ("--columns", reading["columns"], "FILE", file),
        ("--items-columns", items_columns, "--items", items),
        ("--trust-columns", trust_columns, "--trust", trust),
        ("--mutual", mutual, "--trust", trust),
    ):
        if value and source is None:
            raise click.UsageError(f"{option} goes with {needed}")
    if [file, trust, items].count("-") > 1:
        raise click.UsageError("only one file can come from standard input")
    options = ReadOptions(**reading)
    others = options if file is None else ReadOptions(None, options.encoding, options.skip_bad_rows)
    with database.open_or_create() as recommender:
        with shown_progress() as progress:
            loaded = recommender.load(
                file,
                trust=trust,
                items=items,
                options=options,
                trust_options=dataclasses.replace(others, columns=trust_columns),
                items_options=dataclasses.replace(others, columns=items_columns),
                mutual=mutual,
                replace=replace,
                progress=progress,
                **choices,
            )
        say_loaded(loaded, recommender, mutual)
        say_next(database, recommender)


@command
@database_argument
@click.argument("table")
@follow_options(required=True)
@choice_options(id_type_options)
def attach(database: Database, table: str, choices: dict[str, Any], **columns: Any) -> None:
    """Follow a table that your application already writes to.

    TABLE is NAME or SCHEMA.NAME. It gets triggers, and is otherwise left as it is.

    \b
    Examples:
      icfsql attach app.duckdb reviews --user customer_id --item sku --rating stars --where approved
      icfsql attach app.duckdb purchases --user customer_id --item sku --schema bought
    """
    with database.open() as recommender:
        with shown_progress() as progress:
            attached = recommender.attach(table, **columns, progress=progress, **choices)
        say(f"Attached to {table}.")
        if left_out := attached.status["left_out"]:
            say_field("left out", f"{counted(left_out, 'row')} whose rating is NaN or off the scale")
        say_model(recommender, attached.caches, "Created")
        say_next(database, recommender)
