"""Following an application's table: which rows count, and what is refused."""

import uuid
import warnings
from collections import Counter

import pytest
from parity import assert_views_match, rows
from production.attaching import COLUMNS, REVIEWS, assert_sound, attach, held, schemas

import icfsql
from icfsql.followed import Followed
from icfsql.operations.usual_scale import usual_scale
from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS


def test_every_write_succeeds_and_only_ratings_count(client):
    client.execute(REVIEWS)
    client.execute("INSERT INTO reviews VALUES (6, 3, 'c', 99, 'ok', ''), (7, 4, 'c', -1, 'ok', '')")
    where = "status = 'ok' AND CASE WHEN body = '' THEN true ELSE CAST(body AS integer) > 0 END"
    recommender = attach(client, where=where)
    assert recommender.model.scale == FIVE_STARS
    assert held(client) == {"a": (2, 4.5), "b": (1, 3), "c": (1, 2)}

    long_id = "".join(uuid.uuid5(uuid.NAMESPACE_OID, str(i)).hex for i in range(200))
    client.execute(f"""INSERT INTO reviews VALUES
        (10, NULL, 'a', 1, 'ok', ''), (11, 5, NULL, 1, 'ok', ''), (12, 5, 'a', NULL, 'ok', ''),
        (13, 5, 'a', 1, NULL, ''), (14, 5, 'a', 'NaN', 'ok', ''), (15, 5, 'a', 'Infinity', 'ok', ''),
        (16, 5, 'a', 1e300, 'ok', ''), (17, 5, '{long_id}', 3, 'ok', ''), (18, 5, 'a', 1, 'ok', 'raises'),
        (19, 1, 'a', 2, 'ok', '')""")
    assert held(client) == {"a": (2, 3.75), "b": (1, 3), "c": (1, 2)}  # the mean of 5 and 2 counts once
    assert recommender.status()["left_out"] == 7
    assert_sound(recommender)

    client.execute("UPDATE reviews SET body = '7' WHERE id < 10")
    assert recommender.status()["pending"] == 0
    client.execute(
        "UPDATE reviews SET status = CASE WHEN id = 5 THEN 'ok' ELSE 'spam' END WHERE id IN (4, 5)"
    )
    client.execute("UPDATE reviews SET stars = 4 WHERE id = 6; DELETE FROM reviews WHERE id IN (1, 17, 18)")
    present = [(1, "a", 2), (1, "b", 3), (2, "a", 4), (3, "b", 1), (3, "c", 4)]
    assert_views_match(client, Reference(present, scale=FIVE_STARS))
    assert_sound(recommender)

    recommender.configure(scale=(-1, 10))
    assert held(client)["c"] == (2, 1.5)
    with pytest.raises(icfsql.ModelError, match="write to that table"):
        recommender.rate(1, "a", 3)
    client.execute("TRUNCATE reviews")
    assert held(client) == {}
    assert_sound(recommender)


def test_a_condition_also_filters_interactions(client):
    client.execute(REVIEWS)
    recommender = attach(client, rating=None, where="status = 'ok'")
    client.execute("INSERT INTO reviews VALUES (6, 6, 'd', 1, 'new', ''), (7, 7, 'e', 1, 'new', '')")
    client.execute("UPDATE reviews SET status = 'ok' WHERE id = 7")
    client.execute("UPDATE reviews SET status = 'cancelled' WHERE id = 4")
    client.execute("DELETE FROM reviews WHERE id = 5")
    assert held(client) == {"a": (2, 1), "b": (1, 1), "e": (1, 1)}
    assert_sound(recommender)


def test_odd_names_two_recommenders_and_a_trust_table(client):
    table, column = '"My Shop"."re.views $body$ %s"', 'x"; drop table y'
    one, two, three = (uuid.UUID(int=i) for i in (1, 2, 3))
    client.execute(f"""
        CREATE TABLE y (a uuid, "B" uuid); CREATE SCHEMA "My Shop";
        CREATE TABLE {table} ("x""; drop table y" uuid, "O'Sku" smallint, r numeric(3, 1), "Kind" varchar(9));
        INSERT INTO {table} VALUES ('{one}', 7, 4.5, '100%'), ('{two}', 7, 0.5, 'b');
        INSERT INTO y VALUES ('{one}', '{two}'), ('{one}', '{two}'), ('{one}', '{one}'), (NULL, '{two}')""")
    name, ids = 'My Shop."re.views $body$ %s"', {"user": column, "item": "O'Sku"}
    rated = attach(client, name, **ids, rating="r", trust_table="y", truster="a", trustee="B")
    long_schema = "Bought's %s " + "x" * 50
    bought = attach(client, name, long_schema, **ids, rating=None, where="\"Kind\" LIKE '1%'")
    assert (rated.model.user_type, rated.model.item_type, rated.model.scale) == ("uuid", "integer", (0.5, 5))
    assert bought.model.feedback == "interactions"

    client.execute(f"INSERT INTO {table} VALUES ('{three}', 8, 3, '1'), ('{one}', 8, 2, '1')")
    client.execute(f"INSERT INTO y VALUES ('{three}', '{two}'), ('{two}', '{three}')")
    client.execute(f"UPDATE y SET a = '{one}' WHERE a = '{two}'")
    assert held(client) == {7: (2, 2.5), 8: (2, 2.5)}
    assert [row.item_id for row in bought.recommend(three)] == [7]
    indegrees = dict(rows(client, "SELECT user_id, indegree FROM icf.user_weights"))
    assert (indegrees, rated.status()["pagerank_behind"]) == ({one: 1, two: 3, three: 2}, True)
    assert_sound(rated)
    assert bought.uninstall() == []
    client.execute(f"DELETE FROM y WHERE a = '{one}'; DELETE FROM {table} WHERE r = 2")
    assert (rated.status()["trust"], held(client)[8]) == (1, (1, 3))
    client.execute("TRUNCATE y")
    assert rated.status()["trust"] == 0
    assert_sound(rated)


REFUSED = [
    ({"table": "nothing"}, "there is no table nothing"),
    ({"table": "seen"}, "seen is a view"),
    ({"user": "nobody"}, "has no column nobody"),
    ({"user": "stars", "rating": None}, "an id must be"),
    ({"rating": "body"}, "a rating must be a number"),
    ({"item": "customer"}, "a column of its own"),
    ({"item_type": "bigint"}, "set it to text"),
    ({"rating": None, "feedback": "ratings"}, "no rating column"),
    ({"trust_table": "reviews"}, "give all of"),
    ({"trust_table": "reviews", "truster": "id", "trustee": "sku"}, "column sku .* id type is set to bigint"),
    ({"where": "now() > '2020-01-01'"}, "immutable"),
    ({"where": "current_date > '2020-01-01'"}, "immutable"),
    ({"where": "id IN (SELECT 1)"}, "subquery"),
    ({"where": "missing = 1"}, "missing"),
    ({"where": "body"}, "where must be"),
    ({"where": "true); DROP TABLE reviews; SELECT (1"}, "one expression"),
    ({"where": "true) OR (true"}, "one expression"),
    ({"cache": "both", "cache_budget_mb": 0}, "budget"),
]


@pytest.mark.filterwarnings("ignore:DuckDB")
def test_what_cannot_be_followed_is_refused_and_nothing_changes(client):
    client.execute(REVIEWS + "CREATE VIEW seen AS SELECT * FROM reviews")
    recommender = icfsql.connect(client)
    for arguments, message in REFUSED:
        with pytest.raises(icfsql.InputError, match=message):
            recommender.attach(**{"table": "reviews", **COLUMNS, **arguments})
        assert "icf" not in schemas(client), arguments


@pytest.mark.parametrize("engine", ["duckdb"], indirect=True)
def test_duckdb_limits_are_told_before_anything_changes(client):
    client.execute(REVIEWS)
    recommender = icfsql.connect(client)
    with warnings.catch_warnings(), pytest.raises(UserWarning, match="refuses upserts"):
        warnings.simplefilter("error")
        recommender.attach("reviews", **COLUMNS)
    assert "icf" not in schemas(client)
    assert any("large UPDATE" in note for note in recommender.attach_notes())


@pytest.mark.parametrize(
    ("name", "parts"),
    [("a", (None, "a")), ("A b.c", ("A b", "c")), ('"a.b"', (None, "a.b")), ('s."x""y"', ("s", 'x"y'))],
)
def test_table_names(name, parts):
    followed = Followed.named(name, ("u", "i"))
    assert (followed.schema, followed.table) == parts


STARS = [1, 2, 3, 3, 4, 4, 4, 5, 5, 5]


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([], (1, 5)),
        ([7], (1, 10)),
        ([5, 4, 3, 99], (1, 5)),
        ([*STARS, 99, 99, -1], (1, 5)),
        ([*STARS * 100, 6, 0, 10], (1, 5)),
        ([*STARS * 5, 0.5], (0.5, 5)),
        ([*STARS * 5, 0], (0, 5)),
        ([*STARS * 3, 6, 8, 10], (1, 10)),
        ([*STARS * 3, 8, 9, 10], (1, 10)),
        ([1] * 20 + [-1], (-1, 1)),
        ([*range(0, 101, 10), 9999], (0, 100)),
        ([x / 2 for x in range(-20, 21)] + [99] * 9, (-10, 10)),
    ],
)
def test_strays_do_not_stretch_the_scale(ratings, scale):
    assert usual_scale([(value, value, n) for value, n in sorted(Counter(ratings).items())]) == scale
