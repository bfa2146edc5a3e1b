"""A tour on a synthetic shop: 42 made-up customers, each keen on camping, baking or stargazing."""

from pathlib import Path

import click

from icfsql.cli.database import Database, schema_option
from icfsql.cli.output import say
from icfsql.cli.program import command
from icfsql.cli.titles import print_titled
from icfsql.errors import ModelError
from icfsql.ids import Id
from icfsql.installed import Installed
from icfsql.quoting import identifier
from icfsql.recommender import Recommender, connect
from icfsql.results import Recommendation, Rows

SAMPLE = Path(__file__).parent / "sample"
_USER, _ITEM = 42, 7


@command
@click.argument("address", required=False, metavar="[DB]")
@schema_option
def demo(address: str | None, schema: str) -> None:
    """Load a sample, recommend, rate, and see the answer change.

    The sample is synthetic. It is held by DuckDB in memory, or kept in DB if one is given.

    \b
    Examples:
      icfsql demo
      icfsql demo sample.duckdb
    """
    database = None if address is None else Database(address, schema)
    with database.open_or_create() if database else connect(schema=schema) as recommender:
        if Installed.find(recommender.engine, schema):
            raise ModelError(f"there is already a recommender in schema {schema}: use another DB or --schema")
        _tour(recommender)
        if database:
            recommender.unrate(_USER, _ITEM)
    if database:
        say("The sample is kept without that rating, so that you can make it yourself.")
        say(f"Next: {database.command('similar-items', _ITEM)}")
    else:
        say("Next: icfsql load shop.duckdb YOUR_RATINGS.csv (or keep this sample: icfsql demo shop.duckdb)")


def _tour(recommender: Recommender) -> None:
    schema = "icf" if recommender.schema == "icf" else identifier(recommender.schema)
    recommender.load(SAMPLE / "ratings.csv", items=SAMPLE / "titles.csv")
    held = recommender.status()
    own = recommender.engine.rows(f"SELECT item_id FROM {schema}.ratings WHERE user_id = {_USER}")
    liked = ", ".join(recommender.titles(item for (item,) in own).values())
    say(f"A synthetic shop: {held['ratings']} ratings by {held['users']} users of {held['items']} items.")
    say(f"User {_USER} has rated only this: {liked}.")
    before = _ask(recommender, schema)

    title = recommender.titles([_ITEM])[_ITEM]
    say(f"Now they give five stars to item {_ITEM}, {title}. Any SQL client can write that:")
    insert = f"INSERT INTO {schema}.ratings (user_id, item_id, rating) VALUES ({_USER}, {_ITEM}, 5);"
    _show(insert)
    recommender.engine.run(insert)
    say("Nothing is retrained. The same query again:")
    after = _ask(recommender, schema)

    titles = recommender.titles(after)
    say(f"New in the list: {', '.join(titles[item] for item in after if item not in before)}.")


def _ask(recommender: Recommender, schema: str) -> list[Id]:
    query = f"SELECT * FROM {schema}.recommend({_USER}, n => 5);"
    _show(query)
    rows = Rows.of(Recommendation, recommender.engine.rows(query))
    print_titled(recommender, rows)
    say()
    return [row.item_id for row in rows]


def _show(statement: str) -> None:
    say()
    say(f"    {statement}")
    say()
