"""DuckDB's own hazards: old transactions, write skew, old files and the large UPDATE."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import duckdb
import pytest
from parity import rows
from production.attaching import REVIEWS, assert_sound, attach, held, on_duckdb
from production.live import both_tables, differences, insert, install, value

import icfsql

pytestmark = on_duckdb


def test_a_transaction_older_than_the_triggers_is_waited_for(client):
    client.execute(REVIEWS)
    waiting = Event()
    with client.cursor() as old, ThreadPoolExecutor(1) as pool:
        old.execute("BEGIN; INSERT INTO reviews VALUES (6, 6, 'open', 4, '', '')")
        attaching = pool.submit(attach, client, progress=lambda step, _: "Waiting" in step and waiting.set())
        assert waiting.wait(30)
        old.execute("INSERT INTO reviews VALUES (7, 7, 'open', 2, '', ''); COMMIT")
        recommender = attaching.result()
    assert held(client)["open"] == (2, 3)
    assert_sound(recommender)


def test_a_table_without_a_key_cannot_skew_and_a_migration_is_refused(client):
    client.execute(REVIEWS.replace("sku text", "sku text COLLATE NOCASE"))
    recommender = attach(client, where="status = 'ok'")
    client.execute("INSERT INTO reviews VALUES (6, 1, 'A', 1, 'ok', '')")
    for row in (5, 6):  # one was there before attach and does not count yet, and one came later
        with client.cursor() as first, client.cursor() as second:
            first.execute(f"BEGIN; UPDATE reviews SET stars = 2, status = 'ok' WHERE id = {row}")
            with pytest.raises(duckdb.TransactionException, match="Conflict"):
                second.execute(f"DELETE FROM reviews WHERE id = {row}")
            second.execute(f"UPDATE reviews SET stars = {row - 2} WHERE id = 4")
            first.execute("COMMIT")
    assert held(client) == {"A": (1, 2), "a": (2, 4.5), "b": (2, 2.5), "c": (1, 4)}
    assert_sound(recommender)
    recommender.rebuild()
    assert held(client)["A"] == (1, 2)
    for change in ("RENAME stars TO score", "ALTER stars TYPE text", "RENAME TO opinions"):
        with pytest.raises(duckdb.DependencyException):
            client.execute(f"ALTER TABLE reviews {change}")
    client.execute("ALTER TABLE reviews ADD extra int; UPDATE reviews SET stars = 1")
    with pytest.raises(duckdb.DependencyException):
        client.execute("CREATE OR REPLACE TABLE reviews AS FROM reviews")
    client.execute("CREATE TABLE copied AS FROM reviews WHERE sku = 'c'; DROP TABLE reviews CASCADE")
    client.execute("ALTER TABLE copied RENAME TO reviews")
    assert recommender.status()["broken_triggers"]
    recommender.rebuild()
    client.execute("UPDATE reviews SET stars = 3")
    assert held(client) == {"c": (1, 3)}
    client.execute("DROP TABLE reviews CASCADE")
    assert recommender.uninstall() == []


def test_an_old_file_an_open_transaction_and_a_time_zone_are_refused(client, tmp_path):
    client.execute(REVIEWS + "ALTER TABLE reviews ADD seen timestamptz")
    with pytest.raises(icfsql.InputError, match="time zone"):
        attach(client, where="seen > '2020-01-01'")
    client.execute("BEGIN")
    with pytest.raises(icfsql.ModelError, match="commit first"):
        attach(client, where="seen IS NULL")
    client.execute(f"ROLLBACK; ATTACH '{tmp_path / 'old.duckdb'}' (STORAGE_VERSION 'v1.2.0'); USE old")
    client.execute(REVIEWS)
    with pytest.raises(icfsql.InputError, match="format of DuckDB 1"):
        attach(client)


@pytest.mark.parametrize(
    "key", ["own", "", ", PRIMARY KEY (user_id, item_id)"], ids=["own", "keyless", "keyed"]
)
def test_an_update_of_a_million_ratings_works_or_fails_whole(database, key):
    table, size = "icf.ratings" if key == "own" else "reviews", 1_000_000
    with duckdb.connect(database) as client:
        if key == "own":
            icfsql.connect(client).init(cache="none")
        else:
            client.execute(f"CREATE TABLE reviews (user_id bigint, item_id bigint, rating double{key})")
            attach(client, user="user_id", item="item_id", rating="rating", cache="none")
        client.execute(
            f"INSERT INTO {table} (user_id, item_id, rating)"
            f" SELECT i // 1000, i % 1000, 1 FROM range({size}) t(i)"
        )
        try:
            client.execute(f"UPDATE {table} SET rating = 2")
            rating = 2
        except (duckdb.InternalException, duckdb.FatalException):
            rating = 1
    with duckdb.connect(database) as client:
        assert value(client, f"SELECT sum(rating) FROM {table}") == rating * size
        assert held(client) == dict.fromkeys(range(1000), (1000, rating))
    assert key or rating == 2


@both_tables
def test_a_recommender_in_an_attached_file_never_uses_the_current_one(database, tmp_path, table):
    files = [database, str(tmp_path / "other.duckdb")]
    for file in files:
        install(file, table)
    with duckdb.connect(files[0]) as client:
        client.execute(f"ATTACH '{files[1]}'")
        for call in ("recommend(1)", "predict(1, 2)"):
            with pytest.raises(duckdb.InvalidInputException, match="USE its database"):
                client.execute(f"FROM other.icf.{call}").fetchall()
        for write in (insert(f"other.{table}", 100, 1), "INSERT INTO other.icf.trust VALUES (1, 2)"):
            with pytest.raises(duckdb.TransactionException, match="single transaction"):
                client.execute(write)
        client.execute(f"USE other; {insert(table, 100, 1)}")
        assert client.execute("FROM icf.recommend(100)").fetchall()
    assert not any(map(differences, files))


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"], ids=["unkeyed", "keyed"])
def test_an_update_that_matches_a_row_twice_counts_it_once(client, key):
    client.execute(REVIEWS.replace("id integer", f"id integer {key}"))
    client.execute("INSERT INTO reviews VALUES (6, 1, 'a', 2, 'ok', ''), (7, 1, 'a', 1, 'ok', '')")
    recommender = attach(client, where="status = 'ok'")
    for change in ("stars = y", "customer = y", "status = 'ok'", "body = 'same'", "stars = 1, sku = 'z'"):
        for matches in ("(1, 4), (1, 3), (5, 2), (5, 2)", "(6, 2), (6, 5), (7, 3)"):
            client.execute(f"UPDATE reviews SET {change} FROM (VALUES {matches}) AS v (x, y) WHERE id = x")
            assert recommender.verify(0).ok, (change, matches)
        assert_sound(recommender)


def test_an_update_of_repeats_during_the_backfill_counts_once(client):
    def progress(step, _):
        if step == "Summing item pairs":
            client.cursor().execute("UPDATE reviews SET stars = 1 WHERE customer = 1")

    client.execute(REVIEWS.replace("(2, 1, 'b'", "(2, 1, 'a'"))
    assert_sound(attach(client, progress=progress))
    assert held(client)["a"] == (2, 2.5)


@pytest.mark.parametrize("collation", ["nocase", "noaccent"])
def test_a_default_collation_that_would_merge_ids_is_refused_but_not_a_write(client, collation):
    client.execute(REVIEWS)
    recommender = attach(client)
    client.execute(f"SET default_collation = '{collation}'")
    client.execute("INSERT INTO reviews VALUES (6, 1, 'A', 1, 'ok', ''), (7, 1, 'á', 1, 'ok', '')")
    for refused in (recommender.sync, recommender.rebuild, lambda: recommender.recommend(1)):
        with pytest.raises(icfsql.IcfError, match="default_collation"):
            refused()
    client.execute("RESET default_collation")
    assert held(client) == {"a": (2, 4.5), "b": (2, 2), "c": (1, 2), "A": (1, 1), "á": (1, 1)}
    assert_sound(recommender)


@pytest.mark.parametrize(
    "key, distinct",
    [
        ("PRIMARY KEY (SKU, Customer)", True),
        ("UNIQUE (customer, sku)", True),
        ("UNIQUE (customer, sku, id)", False),
        ("PRIMARY KEY (id)", False),
    ],
)
def test_reads_net_the_log_only_if_no_constraint_keeps_keys_apart(client, key, distinct):
    client.execute(REVIEWS.replace("body text", f"body text, {key}"))
    recommender = attach(client, where="status = 'ok'")
    client.execute(
        "UPDATE reviews SET stars = y FROM (VALUES (1, 2), (1, 2), (3, 1)) AS v (x, y) WHERE id = x"
    )
    client.execute("UPDATE reviews SET status = 'ok', stars = stars + 1; DELETE FROM reviews WHERE id = 4")
    if not distinct:
        client.execute("INSERT INTO reviews VALUES (6, 1, 'a', 3, 'ok', '')")
    assert held(client) == {"a": (2, 2.5), "b": (2, 3)}
    assert ("_by_user" in str(client.execute("EXPLAIN FROM icf.item_stats").fetchall())) != distinct
    assert recommender.verify().ok
    assert_sound(recommender)


def test_a_table_that_is_replaced_by_one_without_its_key_is_followed_as_such(client):
    client.execute(REVIEWS.replace("body text", "body text, PRIMARY KEY (customer, sku)"))
    recommender = attach(client)
    client.execute("CREATE TABLE copied AS FROM reviews; DROP TABLE reviews CASCADE")
    client.execute("ALTER TABLE copied RENAME TO reviews")
    recommender.rebuild()
    client.execute("INSERT INTO reviews VALUES (6, 2, 'c', 4, 'ok', '')")
    client.execute("UPDATE reviews SET stars = y FROM (VALUES (1, 2), (1, 2)) AS v (x, y) WHERE id = x")
    assert held(client) == {"a": (2, 3), "b": (2, 2), "c": (1, 3)}
    assert_sound(recommender)


def test_a_sync_leaves_no_hash_of_a_deleted_users_ids(client):
    client.execute(REVIEWS)
    recommender = attach(client, where="status = 'ok'")
    client.execute("DELETE FROM reviews WHERE customer IN (1, 3)")  # the rows of 3 never counted
    assert not recommender.sync().rebuilt
    left = "SELECT DISTINCT hash(customer, sku) FROM reviews ORDER BY 1"
    assert rows(client, "SELECT key FROM icf._guards ORDER BY 1") == rows(client, left)


def test_a_row_written_beside_a_fold_that_takes_the_old_guard_cannot_skew(client):
    client.execute(REVIEWS)
    recommender = attach(client)
    client.execute("DELETE FROM reviews WHERE id = 1")
    with client.cursor() as writer:
        writer.execute("BEGIN; INSERT INTO reviews VALUES (6, 1, 'a', NULL, 'ok', '')")
        recommender.sync()
        writer.execute("COMMIT; BEGIN; UPDATE reviews SET stars = 5 WHERE id = 6")
        with pytest.raises(duckdb.TransactionException, match="Conflict"):
            client.execute("DELETE FROM reviews WHERE id = 6")
        writer.execute("COMMIT")
    assert_sound(recommender)


def test_a_sync_leaves_few_guards_of_a_key_that_is_written_again_and_again(client):
    client.execute(REVIEWS)
    recommender = attach(client)
    for _ in range(6):
        client.execute("DELETE FROM reviews WHERE id = 1; INSERT INTO reviews VALUES (1, 1, 'a', 2, '', '')")
    assert not recommender.sync().rebuilt
    assert value(client, "SELECT count(*) FROM icf._guards") == 4 + 2
