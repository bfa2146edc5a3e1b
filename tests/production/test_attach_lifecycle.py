"""An attach that is cut short, and an uninstall."""

import pytest
from parity import rows
from production.attaching import REVIEWS, assert_sound, attach, held, schemas

import icfsql

TRIGGERS = {"postgres": "SELECT tgname FROM pg_trigger", "duckdb": "FROM duckdb_triggers()"}


def test_until_the_backfill_is_done_it_says_so_and_gives_no_answer(client):
    def interrupt(step, _):
        if step == "Summing item pairs":
            raise SystemExit

    client.execute(REVIEWS)
    with pytest.raises(SystemExit):
        attach(client, progress=interrupt)
    client.execute("DELETE FROM reviews WHERE id < 3; UPDATE reviews SET stars = 5 WHERE id = 5")
    with pytest.warns(RuntimeWarning, match="incomplete"):
        recommender = icfsql.connect(client)
    with pytest.raises(icfsql.ModelError, match=r"incomplete.*run rebuild"):
        recommender.recommend(1)
    for source in ("recommend(1)", "user_stats", "item_stats", "user_pairs", "item_pairs", "user_weights"):
        with pytest.raises(Exception, match="incomplete"):
            rows(client, f"SELECT * FROM icf.{source}")
    assert recommender.status()["incomplete"]
    assert not recommender.verify(0)
    recommender.rebuild()
    assert held(client) == {"a": (1, 4), "b": (1, 5), "c": (1, 2)}
    assert len(recommender.recommend(1)) == 3


def test_uninstall_leaves_their_table_and_spares_their_views(client, engine):
    client.execute(REVIEWS)
    before = rows(client, "SELECT * FROM reviews ORDER BY id")
    recommender = attach(client, where="status = 'ok'")
    client.execute("CREATE VIEW best AS SELECT * FROM icf.item_stats; CREATE VIEW plain AS SELECT 1 AS items")
    with pytest.raises(icfsql.DatabaseError, match=r"nothing was removed.*best"):
        recommender.uninstall()
    assert len(rows(client, "SELECT * FROM best")) == 3
    assert recommender.status()["broken_triggers"] == []

    assert recommender.uninstall(drop_views=True) == []
    assert ("icf" in schemas(client), rows(client, TRIGGERS[engine])) == (False, [])
    assert rows(client, "SELECT * FROM reviews ORDER BY id") == before
    assert rows(client, "SELECT * FROM plain") == [(1,)]
    client.execute("ALTER TABLE reviews ALTER stars TYPE integer; DROP TABLE reviews")


def test_kept_ratings_are_taken_over_and_a_strangers_table_is_not(client):
    recommender = icfsql.connect(client).init(user_type="text", scale=(0, 10))
    recommender.rate("ann", 1, 9)
    assert recommender.uninstall() == ["icf.ratings"]
    client.execute("INSERT INTO icf.ratings VALUES ('bob', 1, 7, NULL)")
    assert recommender.load([("cy", 2, 1)]).model.scale == (0, 10)
    assert held(client) == {1: (2, 8), 2: (1, 1)}
    assert_sound(recommender)
    assert recommender.uninstall(drop_data=True) == []

    client.execute(
        "CREATE SCHEMA icf; CREATE TABLE icf.ratings (user_id bigint, item_id bigint, rating real)"
    )
    with pytest.raises(icfsql.ModelError, match="already has a table ratings"):
        recommender.init()
