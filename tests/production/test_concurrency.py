"""Sixteen PostgreSQL writers at once, beside readers, folds, a worker and rebuilds."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
from production.live import (
    ATTACHED,
    ITEMS,
    SYNC,
    USERS,
    assert_exact,
    both_tables,
    differences,
    install,
    pending,
    plain,
    value,
)

import icfsql
import icfsql.worker

LEVELS = ["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
QUICK_TRANSACTIONS, MOST_TRANSACTIONS = 15, 150  # by each writer, who slows down after the first
SHARED_USER = USERS
_READ_LOCKS_ON_OURS = """
    SELECT count(*) FROM pg_locks AS l JOIN pg_class AS c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND l.mode = 'SIReadLock' AND c.relname LIKE '\\_%'
"""
# In one statement, so in one snapshot even under READ COMMITTED.
_WRONG_PAIRS = """
    WITH r AS (SELECT user_id, item_id, avg(rating) AS rating FROM {table} GROUP BY 1, 2)
    SELECT count(*)
    FROM (
        SELECT a.item_id AS item_a, b.item_id AS item_b, count(*) AS frequency,
               avg(a.rating - b.rating) AS deviation
        FROM r AS a JOIN r AS b ON a.user_id = b.user_id AND a.item_id <> b.item_id GROUP BY 1, 2
    ) AS due
    FULL JOIN icf.item_pairs AS found USING (item_a, item_b)
    WHERE (due.frequency = found.frequency AND abs(due.deviation - found.deviation) < 1e-9) IS NOT TRUE
"""


def statement(chance, table, user):
    item, rating = chance.randrange(ITEMS), chance.randint(1, 5)
    repeats = table == ATTACHED
    into = f"INSERT INTO {table} (user_id, item_id, rating{', edition' * repeats})"
    edition = f", {chance.randrange(2)}" * repeats
    conflict = f"ON CONFLICT ON CONSTRAINT {table.rpartition('.')[2]}_pkey"
    upsert = f"{conflict} DO UPDATE SET rating = excluded.rating"
    three = f"generate_series({item}, {item + 2}) AS s (item)"
    return chance.choice(
        [
            f"{into} VALUES ({user}, {item}, {rating}{edition}) {conflict} DO NOTHING",
            f"{into} VALUES ({user}, {item}, {rating}{edition}) {upsert}",
            f"{into} SELECT {user}, item, {rating}{edition} FROM {three} {upsert}",
            f"UPDATE {table} SET rating = {rating} WHERE user_id = {user} AND item_id <= {item}",
            f"DELETE FROM {table} WHERE user_id = {user} AND item_id = {item}",
            f"MERGE INTO {table} AS t USING {three} ON t.user_id = {user} AND t.item_id = s.item"
            f" WHEN MATCHED AND t.rating < 3 THEN DELETE WHEN MATCHED THEN UPDATE SET rating = {rating}"
            f" WHEN NOT MATCHED THEN INSERT (user_id, item_id, rating) VALUES ({user}, s.item, {rating})",
            f"WITH gone AS (DELETE FROM {table} WHERE user_id = {user} AND item_id = {item} RETURNING 1)"
            f" {into} VALUES ({user}, {item + 1}, {rating}{edition}) {upsert}",
        ]
        * 3
        + [f"DELETE FROM customers WHERE id = {user}; INSERT INTO customers VALUES ({user})"]
    )


def write(url, table, user, enough):
    """Each writer has a user to itself, so a deadlock or a lost update could only be the recommender's."""
    chance, level, done = random.Random(user), LEVELS[user % 4], 0
    with plain(url) as client:
        while done < QUICK_TRANSACTIONS or not (enough.wait(0.1) or done > MOST_TRANSACTIONS):
            done += 1
            try:
                with client.transaction(force_rollback=chance.random() < 0.15):
                    client.execute(f"SET TRANSACTION ISOLATION LEVEL {level}")
                    for _ in range(chance.choice([1, 1, 4])):
                        client.execute(statement(chance, table, user))
                    if level == "READ COMMITTED":  # last, so that it is the only row that anyone waits for
                        shared = f"user_id = {SHARED_USER} AND item_id = {chance.randrange(3)}"
                        client.execute(f"UPDATE {table} SET rating = {chance.randint(1, 5)} WHERE {shared}")
                    if level == "SERIALIZABLE":
                        assert value(client, _READ_LOCKS_ON_OURS) == 0
            except psycopg.errors.SerializationFailure:
                # They share their own table's pages. To conflict takes a read lock, and none is ours.
                if level != "SERIALIZABLE":
                    raise


def read(url, table):
    with plain(url) as client:
        for level in LEVELS[2:] * 2:
            assert value(client, _WRONG_PAIRS.format(table=table)) == 0
            try:
                with client.transaction():
                    client.execute(f"SET TRANSACTION ISOLATION LEVEL {level}, READ ONLY")
                    assert_exact(client, table)
            except psycopg.errors.SerializationFailure:
                if level != "SERIALIZABLE":
                    raise


def keep_up(url):
    with icfsql.connect(url) as recommender, plain(url) as client:
        for _ in range(2):
            recommender.sync()
            recommender.rebuild()
            client.execute(SYNC)
            assert recommender.verify(0).ok
            client.execute("SELECT icf.rebuild()")
    stop, reports = threading.Event(), []
    threading.Timer(1, stop.set).start()
    icfsql.worker.run(url, interval=0.01, stop=stop, report=reports.append)
    assert not [line for line in reports if "trying again" in line]


@both_tables
def test_sixteen_writers_beside_readers_and_upkeep(postgres_url, table):
    install(postgres_url, table)
    with plain(postgres_url) as client:
        client.execute(
            "CREATE TABLE customers (id bigint PRIMARY KEY);"
            f"INSERT INTO customers SELECT generate_series(0, {SHARED_USER});"
            f"ALTER TABLE {table} ADD FOREIGN KEY (user_id) REFERENCES customers ON DELETE CASCADE;"
            f"INSERT INTO {table} (user_id, item_id, rating) SELECT {SHARED_USER}, generate_series(0, 2), 3"
        )
        enough = threading.Event()
        with ThreadPoolExecutor(USERS + 3) as pool:
            writers = [pool.submit(write, postgres_url, table, user, enough) for user in range(USERS)]
            others = [pool.submit(read, postgres_url, table) for _ in range(2)]
            others.append(pool.submit(keep_up, postgres_url))
            try:
                for other in others:
                    other.result()
            finally:
                enough.set()
            for writer in writers:
                writer.result()
        assert not differences(postgres_url)
        client.execute(SYNC)
        assert pending(client) == 0
        assert_exact(client, table)
