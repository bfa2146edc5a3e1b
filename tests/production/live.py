"""A small recommender in use, on our own table or an application's, and ways to check it."""

import random
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import psycopg
import pytest
from parity import assert_same, rows

import icfsql
from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS

OWN, ATTACHED = "icf.ratings", "reviews"
both_tables = pytest.mark.parametrize("table", [OWN, ATTACHED], ids=["own", "attached"])
SYNC = "INSERT INTO icf.sync_requests DEFAULT VALUES"
USERS, ITEMS = 16, 10
BACKLOG = 20_000  # log rows, past which the pair caches are set aside


def plain(database):
    """An autocommit connection that knows nothing of icfsql."""
    if "://" in database:
        client = psycopg.connect(database, autocommit=True, prepare_threshold=None)
        client.execute("SET statement_timeout = '60s'; SET jit = off")  # compiling a pair view takes seconds
        return client
    return duckdb.connect(database)


def install(database, table=OWN, **choices):
    """Users 0 to 15 have each rated about half of items 0 to 9, and all is folded."""
    chance = random.Random(0)
    keys = [
        (user, item) for user in range(USERS) for item in range(ITEMS) if chance.random() < 0.5 or not item
    ]
    values = ", ".join(f"({user}, {item}, {chance.randint(1, 5)})" for user, item in keys)
    with plain(database) as client, icfsql.connect(client) as recommender:
        if table == OWN:
            recommender.init(**choices)
        else:
            client.execute(
                "CREATE TABLE reviews (user_id bigint, item_id bigint, rating double precision,"
                " edition integer DEFAULT 0, PRIMARY KEY (user_id, item_id, edition))"
            )
            columns = {"user": "user_id", "item": "item_id", "rating": "rating"}
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # DuckDB's limits
                recommender.attach(table, **columns, scale=tuple(FIVE_STARS), **choices)
        client.execute(f"INSERT INTO {table} (user_id, item_id, rating) VALUES {values}")
        recommender.sync()


def insert(table, user, item, rating=3):
    return f"INSERT INTO {table} (user_id, item_id, rating) VALUES ({user}, {item}, {rating})"


def insert_many(table, count, first_user=1000):
    """`count` ratings by new users, ten each."""
    return (
        f"INSERT INTO {table} (user_id, item_id, rating) SELECT {first_user} + (i - i % 10) / 10, i % 10,"
        f" 1 + i % 7 % 5 FROM generate_series(0, {count - 1}) AS t (i)"
    )


def unfolded(client, statement):
    """A write that takes no turn to fold, and so stays in the log."""
    level = " ISOLATION LEVEL SERIALIZABLE" * isinstance(client, psycopg.Connection)
    client.execute(f"BEGIN{level}; {statement}; COMMIT")


def dawdle(client, table, seconds):
    """Slows each insert into a table of ours, and with it every fold."""
    client.execute(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql"
        f" AS 'BEGIN PERFORM pg_sleep({seconds}); RETURN NULL; END';"
        f"CREATE TRIGGER dawdle AFTER INSERT ON {table} EXECUTE FUNCTION dawdle()"
    )


def value(client, sql):
    return client.execute(sql).fetchone()[0]


def pending(client):
    return value(client, "SELECT pending FROM icf.status")


def folds(client):
    return value(client, "SELECT folds FROM icf.status")


def assert_exact(client, table=OWN):
    """Views and predictions equal the reference's on the ratings that `client` sees."""
    ratings = rows(client, f"SELECT user_id, item_id, avg(rating) FROM {table} GROUP BY 1, 2")
    reference = Reference(ratings, scale=FIVE_STARS)
    for view, expected in (("user_pairs", reference.user_pairs()), ("item_pairs", reference.item_pairs())):
        due = [(*key, *values) for key, values in sorted(expected.items())]
        found = rows(client, f"SELECT * FROM icf.{view} ORDER BY 1, 2")
        assert_same([row[: len(due[0])] for row in found], due)
    for method in ("wso", "pearson"):
        assert_same(
            rows(client, f"SELECT * FROM icf.predict_{method}(1, 2)"), [reference.predict(1, 2, method)]
        )


def differences(database):
    with icfsql.connect(database) as recommender:
        return {check.name: check.differences for check in recommender.verify(0).checks if check.differences}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


def waiting_process(client):
    """The server process of this database that waits for a lock, once there is one."""
    query = (
        "SELECT max(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND backend_type = 'client backend' AND wait_event_type = 'Lock'"
    )
    return until(lambda: value(client, query))


@contextmanager
def held_up(url, work, lock="LOCK icf._user_sums IN SHARE MODE"):
    """Starts `work`, and keeps it waiting for `lock`: by default, halfway through a fold or a rebuild."""
    with ThreadPoolExecutor(1) as pool, plain(url) as blocker, plain(url) as watcher:
        blocker.execute(f"BEGIN; {lock}")
        future = pool.submit(work)
        future.pid = waiting_process(watcher)
        try:
            yield future
        finally:
            blocker.close()
