"""Threads and interleaved transactions on DuckDB, each with a cursor of its own."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import pytest
from production.live import (
    ITEMS,
    OWN,
    SYNC,
    assert_exact,
    both_tables,
    insert,
    install,
    pending,
    plain,
    value,
)

import icfsql
from icfsql.errors import ConflictError

CONFLICT = (duckdb.TransactionException, duckdb.ConstraintException)


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "shop.duckdb")


def run_together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        for future in [pool.submit(*job) for job in jobs]:
            future.result()


def assert_sound(client, table):
    assert_exact(client, table)
    assert icfsql.connect(client).verify(0).ok


@both_tables
def test_writers_of_different_keys_never_conflict(file, table):
    install(file, table)

    def write(cursor, user):
        chance = random.Random(user)
        for _ in range(12):
            item, rating = chance.randrange(ITEMS), chance.randint(1, 5)
            cursor.execute(f"BEGIN; DELETE FROM {table} WHERE user_id = {user} AND item_id = {item}")
            cursor.execute(insert(table, user, item, rating))
            cursor.execute(
                f"UPDATE {table} SET rating = {rating} WHERE user_id = {user} AND item_id < {item}"
            )
            cursor.execute(chance.choice(["COMMIT", "COMMIT", "ROLLBACK"]))

    def read(cursor):
        for _ in range(2):
            cursor.execute("BEGIN")
            assert_exact(cursor, table)
            cursor.execute("COMMIT")

    def keep_up(cursor, verb):
        for _ in range(3):
            with suppress(ConflictError):
                getattr(icfsql.connect(cursor), verb)()

    with plain(file) as client:
        run_together(
            *[(write, client.cursor(), user) for user in range(16)],
            (read, client.cursor()),
            *[(keep_up, client.cursor(), verb) for verb in ("sync", "sync", "rebuild")],
        )
        assert_sound(client, table)


def test_rate_retries_its_own_conflicts(file):
    install(file, fold_after=20)

    def rate(cursor, rating):
        recommender = icfsql.connect(cursor)
        for turn in range(10):
            recommender.rate(100, turn % 2, rating)
            recommender.unrate(100, 2)
            recommender.rate(100, 2, rating)

    with plain(file) as client:
        run_together(*[(rate, client.cursor(), rating) for rating in range(1, 5)])
        assert value(client, "SELECT count(*) FROM icf.ratings WHERE user_id = 100") == 3
        assert_sound(client, OWN)


@both_tables
def test_two_writers_of_one_row_conflict_or_stay_exact(file, table):
    install(file, table)
    writes = [
        "UPDATE {table} SET rating = 1 + CAST(rating AS integer) % 5 WHERE user_id = {user} AND item_id = 0",
        "UPDATE {table} SET item_id = 50 WHERE user_id = {user} AND item_id = 0",
        "DELETE FROM {table} WHERE user_id = {user} AND item_id = 0",
    ]
    with plain(file) as client:
        for user, pair in enumerate(itertools.product(writes, repeat=2)):
            first, second = client.cursor(), client.cursor()
            second.execute(f"BEGIN; SELECT count(*) FROM {table}")
            first.execute("BEGIN; " + pair[0].format(table=table, user=user))
            if user % 2:
                first.execute("COMMIT")
            with suppress(*CONFLICT):
                second.execute(pair[1].format(table=table, user=user) + "; COMMIT")
            if not user % 2:
                with suppress(*CONFLICT):
                    first.execute("COMMIT")
            first.close()
            second.close()
        assert_sound(client, table)


def test_the_second_of_two_folds_fails_whole(file):
    install(file)
    with plain(file) as first, first.cursor() as second:
        first.execute(insert(OWN, 100, 1))
        second.execute("BEGIN; SELECT count(*) FROM icf.ratings")
        first.execute(SYNC)
        with pytest.raises(duckdb.TransactionException):
            second.execute(SYNC)
        second.execute("ROLLBACK")
        assert_sound(first, OWN)


@pytest.mark.parametrize("upkeep", ["sync", "rebuild"])
def test_a_write_that_spans_upkeep_is_counted_once(file, upkeep):
    install(file)
    with plain(file) as client, client.cursor() as writer:
        client.execute(insert(OWN, 100, 1))
        writer.execute("BEGIN; UPDATE icf.ratings SET rating = 5 WHERE user_id = 100")
        getattr(icfsql.connect(client), upkeep)()
        assert_exact(writer)
        writer.execute("COMMIT")
        assert pending(client) == 2
        assert_sound(client, OWN)
