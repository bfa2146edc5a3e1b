"""Commands that make a recommender."""

from typing import Any

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.options import choice_options, id_type_options, interactions_option, read_options
from icfsql.cli.program import command
from icfsql.cli.progress import shown_progress
from icfsql.cli.summary import say_loaded, say_model, say_next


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
    others = reading if file is None else {name: reading[name] for name in ("encoding", "skip_bad_rows")}
    with database.open_or_create() as recommender:
        with shown_progress() as progress:
            loaded = recommender.load(
                file,
                trust=trust,
                items=items,
                options=ReadOptions(**reading),
                trust_options=ReadOptions(**others | {"columns": trust_columns}),
                items_options=ReadOptions(**others | {"columns": items_columns}),
                mutual=mutual,
                replace=replace,
                progress=progress,
                **choices,
            )
        say_loaded(loaded, recommender, mutual)
        say_next(database, recommender)
