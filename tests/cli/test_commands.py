"""Commands give what the library gives, and change what they say."""

import csv
from pathlib import Path

import duckdb
import pytest

import icfsql

# For commands whose shell has nothing that depends on the engine.
one_engine = pytest.mark.parametrize("engine", ["duckdb"], scope="module")


def records(rows):
    return [pytest.approx(row._asdict()) for row in rows]


def test_questions_pass_every_option_on(cli, write, shop):
    with icfsql.connect(shop) as it:
        expected = {
            "recommend 42": it.recommend(42),
            "recommend 42 -n all --skip 2 --include-rated": it.recommend(
                42, None, skip=2, include_rated=True
            ),
            "recommend 42 --among 2,3 --among-file ids.csv --exclude 3": it.recommend(42, among=[2, 8, 9]),
            "recommend 42 --exclude-file ids.csv -n 20": it.recommend(42, 20, exclude=[8, 9]),
            "recommend 42 --among=": [],
            "recommend -5": it.recommend(-5),
            "recommend 3 --method wso --min-support 9": it.recommend(3, method="wso", min_support=9),
            "recommend-for 7,13 --ratings 1, -n 4": it.recommend_for([7, 13], [1, None], 4),
            "similar-items 7 -n 3 --exclude 8": it.similar_items(7, 3, exclude=[8]),
            "explain 42 2 -n 1": it.explain(42, 2, 1),
            "recommend-all --users 3 --users-file ids.csv -n 2": it.recommend_all([3, 8, 9], 2),
            "predict-all pairs.csv --method wso": it.predict_all([(42, 2), (3, 9)], method="wso"),
        }
        prediction, users = it.predict(3, 9, method="slope_one"), it.similar_users(42, 3, skip=1)
    write("ids.csv", "id\n8\n9\n")
    write("pairs.csv", "user_id,item_id\n42,2\n3,9\n")
    for line, rows in expected.items():
        verb, *words = line.split()
        assert bool(rows) != line.endswith("--among=")
        assert cli.json(verb, shop, *words, "--no-titles") == records(rows), line
    assert cli.json("predict", shop, 3, 9, "--method", "slope_one") == records([prediction])
    assert cli.json("similar-users", shop, 42, "-n", 3, "--skip", 1) == records(users)


@one_engine
def test_rate_unrate_and_sync(cli, shop):
    def offered():
        return [row["item_id"] for row in cli.json("recommend", shop, 42, "-n", "all")]

    assert 7 in offered()
    assert "not on the scale 1 to 5" in cli.error("rate", shop, 42, 7, -1)
    assert "RATING" in cli.error("rate", shop, 42, 7)
    cli("rate", shop, 42, 7, 4.5)
    assert 7 not in offered()
    assert cli.json("status", shop)["pending"] == 1
    assert cli("sync", shop).startswith("Folded 1 change")
    assert cli.json("status", shop)["pending"] == 0
    assert cli("unrate", shop, 42, 7).startswith("Deleted")
    assert cli("unrate", shop, 42, 7) == "There was no such rating.\n"
    assert 7 in offered()


def test_interactions_have_no_ratings(cli):
    cli("init", "new.duckdb", "--interactions", "--item-type", "text")
    cli("rate", "new.duckdb", 1, "a,b")
    assert [row["item_id"] for row in cli.json("recommend", "new.duckdb", 2, "--among", '"a,b",c')] == ["a,b"]
    assert "do not apply" in cli.error("predict", "new.duckdb", 1, "a,b")


@one_engine
def test_settings_change_together_or_not_at_all(cli, shop):
    def values():
        return {row["name"]: row["value"] for row in cli.json("settings", shop)}

    before = values()
    assert "neighbours" in cli.error("settings", shop, "cache=none", "neighbours=0")
    assert values() == before
    cli("settings", shop, "neighbours=7", "fold-after=50", "cache=none", "scale=0,5")
    assert {"neighbours": 7, "fold_after": 50, "cache": "none", "scale": [0, 5]}.items() <= values().items()
    assert not cli.json("status", shop)["item_pairs_cached"]


def test_verify_exits_1_until_a_rebuild(cli, shop):
    with icfsql.connect(shop) as recommender:
        recommender.engine.run("UPDATE icf._item_pairs SET sum_ab = sum_ab + 1 WHERE a = 1 AND b = 2")
    result = cli.run("verify", shop, "--sample", 0)
    assert result.exit_code == 1
    assert result.stderr.startswith("error: differences in item pairs")
    cli("rebuild", shop)
    assert not any(row["differences"] for row in cli.json("verify", shop, "--sample", 0))


def test_bulk_answers_go_to_files_and_tables(cli, shop):
    assert cli("recommend-all", shop, "-n", 2, "-o", "top.csv") == "Wrote 84 rows to top.csv.\n"
    assert len(list(csv.DictReader(Path("top.csv").read_text().splitlines()))) == 84
    cli("recommend-all", shop, "-n", 1, "--table", "best")
    assert "best" in cli.error("recommend-all", shop, "--table", "best")
    cli("recommend-all", shop, "-n", 3, "--table", "best", "--replace")
    cli("predict-all", shop, "--pairs-table", "best", "-o", "guesses.parquet")
    assert duckdb.sql("SELECT count(prediction) FROM 'guesses.parquet'").fetchall() == [(126,)]


@pytest.mark.parametrize("drop", [[], ["--drop-data"]])
@one_engine
def test_uninstall_keeps_data_unless_told(cli, shop, drop):
    assert ("icf.ratings" in cli("uninstall", shop, *drop)) != bool(drop)
    assert "no recommender" in cli.error("status", shop)
    with icfsql.connect(shop) as recommender:
        assert recommender.engine.has_table("icf", "ratings") != bool(drop)


def test_the_demo_shows_a_rating_change_the_list(cli):
    shown = cli("demo")
    before, after = shown.split("INSERT INTO icf.ratings")
    assert "synthetic" in before
    assert "Bread flour" not in before
    assert "Bread flour" in after.partition("New in the list")[2]
    assert list(Path().iterdir()) == []


@one_engine
def test_the_demo_never_writes_into_a_recommender(cli, shop):
    assert "already a recommender" in cli.error("demo", shop)


REVIEWS = """
CREATE TABLE reviews (customer integer, sku text, stars smallint, approved boolean);
INSERT INTO reviews VALUES (1, 'a', 5, true), (2, 'a', 5, true), (2, 'b', 5, true), (2, 'c', 5, false);
"""
FOLLOW = ["reviews", "--user", "customer", "--item", "sku", "--rating", "stars", "--where", "approved"]


def execute(database, script):
    with icfsql.connect(database) as plain:
        plain.engine.run(script)


def test_attach_follows_a_table(cli, engine, database):
    execute(database, REVIEWS + "INSERT INTO reviews VALUES (3, 'a', 99, true)")
    result = cli.run("attach", database, *FOLLOW, "--scale", "1,5")
    assert "3 ratings by 2 users of 2 items" in result.stdout
    assert "1 row whose rating" in result.stdout
    assert result.stderr.startswith("warning: DuckDB refuses upserts") == (engine == "duckdb")
    assert all(line.startswith("warning: ") for line in result.stderr.splitlines())
    execute(database, "UPDATE reviews SET approved = true")
    assert [row["item_id"] for row in cli.json("recommend", database, 1)] == ["b", "c"]


@pytest.mark.filterwarnings("ignore:.*run rebuild")
def test_printed_scripts_attach_backfill_and_uninstall(cli, engine, database):
    script = ["sql", "--engine", engine, "--item-type", "text"]
    execute(database, REVIEWS)
    execute(database, cli(*script, "attach", *FOLLOW))
    assert "icfsql rebuild" in cli.run("status", database).stderr
    execute(database, cli(*script, "backfill"))
    assert [row["item_id"] for row in cli.json("recommend", database, 1)] == ["b"]
    execute(database, cli(*script, "uninstall", "reviews"))
    assert "no recommender" in cli.error("status", database)


def test_a_granted_role_can_ask(cli, load_sample, postgres_server, postgres_url):
    load_sample(postgres_url)
    role = postgres_server.create_database().rpartition("/")[2]
    as_reader = postgres_server.url_for(postgres_url.rpartition("/")[2], role)
    assert "permission denied" in cli.error("recommend", as_reader, 42)
    cli("grant", postgres_url, role)
    for verb, *words in (["recommend", 42], ["recommend-all", "-n", 1], ["status"], ["settings"]):
        assert cli(verb, as_reader, *words) == cli(verb, postgres_url, *words)
    cli("grant", postgres_url, role, "--revoke")
    assert "permission denied" in cli.error("recommend", as_reader, 42)
