"""The printed scripts, run by psql or by a bare DuckDB connection."""

import subprocess

import duckdb
import pytest
from parity import rows
from production.attaching import COLUMNS, REVIEWS, assert_sound, held, on_postgres, schemas

import icfsql
from icfsql import scripts


@pytest.fixture
def run(engine, client, database, request):
    """Runs a script, and returns its error message if it has one. psql is not told to stop at one."""

    def by_psql(script):
        psql = request.getfixturevalue("postgres_server").bin / "psql"
        done = subprocess.run(
            [psql, "-Xq", database], input=script, text=True, capture_output=True, check=True
        )
        return "".join(line for line in done.stderr.splitlines() if line.startswith(("ERROR", "WARNING")))

    def by_duckdb(script):
        with client.cursor() as shell:
            try:
                shell.execute(script)
            except duckdb.Error as error:
                return str(error)
        return ""

    return by_psql if engine == "postgres" else by_duckdb


def test_attach_backfill_and_uninstall(client, engine, run):
    client.execute(REVIEWS + "CREATE TABLE follows AS SELECT 1 AS a, 2 AS b")
    followed = {**COLUMNS, "where": "status = 'ok'", "trust_table": "follows", "truster": "a", "trustee": "b"}
    assert "set it to text" in run(scripts.attach_script(engine, "reviews", **followed))
    assert "icf" not in schemas(client)

    assert run(scripts.attach_script(engine, "reviews", **followed, item_type="text")) == ""
    client.execute("UPDATE reviews SET stars = 1 WHERE id = 1")
    assert rows(client, "SELECT incomplete FROM icf.status") == [(True,)]
    assert run(scripts.backfill_script(engine)) == ""
    assert held(client) == {"a": (2, 2.5), "b": (1, 3), "c": (1, 2)}
    recommender = icfsql.connect(client)
    assert (recommender.status()["trust"], recommender.status()["item_pairs_cached"]) == (1, True)
    assert_sound(recommender)

    uninstall = scripts.uninstall_script(engine, drop_data=True, table="reviews", trust_table="follows")
    client.execute("CREATE VIEW top AS SELECT * FROM icf.recommend(1)")
    assert "nothing was removed" in run(uninstall)
    client.execute("DROP VIEW top")
    assert run(uninstall) == ""
    assert "icf" not in schemas(client)
    client.execute("DELETE FROM reviews; DELETE FROM follows")


def test_install_and_an_uninstall_that_keeps_the_ratings(client, engine, run):
    assert run(scripts.install_script(engine, "Rec s", scale=(0, 10), cache="items")) == ""
    client.execute('INSERT INTO "Rec s".ratings VALUES (1, 1, 9, NULL)')
    assert held(client, '"Rec s"') == {1: (1, 9)}
    assert run(scripts.uninstall_script(engine, "Rec s")) == ""
    assert icfsql.connect(client, "Rec s").init().predict(1, 1).prediction == 9


@on_postgres
def test_a_migration_that_rolls_back_leaves_nothing(client):
    client.execute(REVIEWS)
    with client.transaction(force_rollback=True):
        client.execute(scripts.attach_script("postgres", "reviews", **COLUMNS, item_type="text"))
        assert rows(client, "SHOW lock_timeout") == [("0",)]
    assert ("icf" in schemas(client), rows(client, "SELECT tgname FROM pg_trigger")) == (False, [])


def test_an_unknown_engine_is_refused():
    with pytest.raises(icfsql.InputError, match="postgres, duckdb"):
        scripts.install_script("mysql")
