"""A shop's reviews, and ways to check a recommender that follows them."""

import re
import warnings
from pathlib import Path

import pytest
from parity import rows

import icfsql

COLUMNS = {"user": "customer", "item": "sku", "rating": "stars"}
REVIEWS = """
CREATE TABLE reviews (id integer, customer bigint, sku text, stars double precision, status text, body text);
INSERT INTO reviews VALUES
    (1, 1, 'a', 5, 'ok', ''), (2, 1, 'b', 3, 'ok', ''), (3, 2, 'a', 4, 'ok', ''),
    (4, 2, 'c', 2, 'ok', ''), (5, 3, 'b', 1, 'new', '');
"""
on_postgres = pytest.mark.parametrize("engine", ["postgres"], indirect=True)
on_duckdb = pytest.mark.parametrize("engine", ["duckdb"], indirect=True)


def attach(client, table="reviews", schema="icf", **arguments):
    recommender = icfsql.connect(client, schema)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "DuckDB", UserWarning)
        recommender.attach(table, **{**COLUMNS, **arguments})
    return recommender


def held(client, schema="icf"):
    """Each item's count and mean, as the recommender has them."""
    return {item: (n, mean) for item, n, mean in rows(client, f"SELECT * FROM {schema}.item_stats")}


def assert_sound(recommender):
    """Against the followed table, with the changes still in the log and again once they are folded."""
    for _ in range(2):
        assert [check for check in recommender.verify(0).checks if check.differences] == []
        recommender.sync()


def schemas(client):
    return {name for (name,) in rows(client, "SELECT schema_name FROM information_schema.schemata")}


def documented(title):
    """The SQL block of docs/attach.md that opens with the comment `title`."""
    page = (Path(__file__).parents[2] / "docs" / "attach.md").read_text()
    return re.search(rf"```sql\n-- {title}\n(.*?)```", page, re.DOTALL)[1]
