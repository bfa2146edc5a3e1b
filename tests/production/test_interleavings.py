"""Two PostgreSQL connections, taking turns in a fixed order. A wait that should not happen is an error."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from production.live import (
    OWN,
    SYNC,
    assert_exact,
    both_tables,
    dawdle,
    differences,
    folds,
    held_up,
    insert,
    insert_many,
    install,
    pending,
    plain,
    unfolded,
    value,
    waiting_process,
)

import icfsql
from icfsql.errors import ConflictError

OLD_SNAPSHOTS = ["REPEATABLE READ", "SERIALIZABLE"]


@pytest.fixture
def connect(postgres_url):
    with ExitStack() as connections:

        def connect():
            connection = connections.enter_context(plain(postgres_url))
            connection.execute("SET lock_timeout = '10s'")
            return connection

        yield connect


def write_a_turn(client, table, user):
    """Enough writes for one of them to earn a fold."""
    for item in range(4):
        client.execute(insert(table, user, item, item + 1))


@both_tables
def test_open_writers_block_neither_each_other_nor_upkeep(postgres_url, connect, table):
    install(postgres_url, table)
    first, second, operator = connect(), connect(), connect()
    for client, user in ((first, 100), (second, 101)):
        client.execute("BEGIN")
        write_a_turn(client, table, user)
    for upkeep in (SYNC, "SELECT icf.rebuild()"):
        operator.execute(upkeep)
        for client in (first, second, operator):
            assert_exact(client, table)
    first.execute("COMMIT")
    second.execute("COMMIT")
    assert pending(operator) == 0
    assert_exact(operator, table)
    assert not differences(postgres_url)


@both_tables
@pytest.mark.parametrize("upkeep", ["sync", "rebuild"])
def test_writers_and_readers_pass_unfinished_upkeep(postgres_url, connect, table, upkeep):
    install(postgres_url, table)
    client = connect()
    unfolded(client, f"UPDATE {table} SET rating = 6 - rating WHERE user_id < 4")
    with icfsql.connect(postgres_url) as recommender:
        with held_up(postgres_url, getattr(recommender, upkeep)) as unfinished:
            write_a_turn(client, table, 100)
            client.execute(f"DELETE FROM {table} WHERE user_id = 1")
            assert_exact(client, table)
        unfinished.result()
    assert_exact(client, table)
    assert not differences(postgres_url)


@pytest.mark.parametrize("level", OLD_SNAPSHOTS)
def test_an_old_snapshot_stays_exact_and_may_write_but_not_sync(postgres_url, connect, level):
    install(postgres_url)
    old, other = connect(), connect()
    other.execute("DELETE FROM icf.ratings WHERE user_id > 8")
    old.execute(f"BEGIN ISOLATION LEVEL {level}")
    assert_exact(old)
    for upkeep in (SYNC, "SELECT icf.rebuild()"):
        other.execute("UPDATE icf.ratings SET rating = 1 + rating::int % 5 WHERE user_id = 1")
        other.execute(upkeep)
        assert_exact(old)
        with pytest.raises(psycopg.errors.SerializationFailure), old.transaction():
            old.execute(upkeep)
    write_a_turn(old, OWN, 100)
    assert_exact(old)
    old.execute("COMMIT")
    assert_exact(other)
    assert not differences(postgres_url)


@pytest.mark.parametrize("level", OLD_SNAPSHOTS)
@pytest.mark.parametrize("upkeep", [SYNC, "SELECT icf.rebuild()"], ids=["sync", "rebuild"])
def test_upkeep_in_an_old_snapshot_leaves_later_writes_in_the_log(postgres_url, connect, level, upkeep):
    install(postgres_url, fold_by="sync")
    old, other = connect(), connect()
    old.execute(f"BEGIN ISOLATION LEVEL {level}; {insert(OWN, 100, 1)}")
    other.execute("UPDATE icf.ratings SET rating = 2 WHERE user_id = 1 AND item_id = 0")
    old.execute(f"{upkeep}; COMMIT")
    assert pending(other) == 2
    assert not differences(postgres_url)


@both_tables
@pytest.mark.parametrize("fold_after", [1, 4])
def test_serializable_writers_do_not_conflict(postgres_url, connect, table, fold_after):
    install(postgres_url, table, fold_after=fold_after)
    clients = {100: connect(), 101: connect()}
    for client in clients.values():
        client.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")
    for item in range(8):
        for user, client in clients.items():
            client.execute(insert(table, user, item))
    assert value(connect(), "SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock'") == 0
    for client in clients.values():
        client.execute("COMMIT")
    assert not differences(postgres_url)


def test_a_long_transaction_folds_once_as_it_commits(postgres_url, connect):
    install(postgres_url)
    client = connect()
    before = folds(client)
    with client.transaction():
        with client.transaction(force_rollback=True):  # its turn is undone with it
            write_a_turn(client, OWN, 99)
        for user in range(100, 110):
            write_a_turn(client, OWN, user)
        assert (folds(client), pending(client)) == (before, 40)
    assert (folds(client), pending(client)) == (before + 1, 0)
    assert value(client, "SELECT count(*) FROM icf._turns") == 0


@both_tables
def test_writers_of_many_rows_keep_the_log_short(postgres_url, connect, table):
    install(postgres_url, table)
    client = connect()
    for write in range(24):
        client.execute(insert_many(table, 20, 1000 + 2 * write))
        assert pending(client) <= 4 * 20


def test_a_statement_timeout_does_not_count_the_fold(postgres_url, connect):
    install(postgres_url)
    client = connect()
    dawdle(client, "icf._by_item", 1.1)
    before = folds(client)
    client.execute("SET statement_timeout = '1s'")
    write_a_turn(client, OWN, 100)
    client.execute("RESET statement_timeout")
    assert folds(client) == before + 1


@pytest.mark.parametrize("fold_after", [1, 4])
def test_a_fold_that_fails_or_would_wait_does_not_fail_the_write(postgres_url, connect, fold_after):
    install(postgres_url, fold_after=fold_after)
    client, other, warnings = connect(), connect(), []
    client.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    with other.transaction():
        other.execute("LOCK icf._item_pairs")
        write_a_turn(client, OWN, 100)
    assert not warnings
    other.execute("ALTER TABLE icf._by_item ADD CHECK (user_id < 100)")
    write_a_turn(client, OWN, 101)
    assert "could not fold" in warnings[0]
    assert pending(client) == 8
    assert_exact(client)


@both_tables
def test_an_eager_upsert_of_many_rows_counts_each_once(postgres_url, connect, table):
    install(postgres_url, table, fold_after=1)
    client = connect()
    client.execute(insert_many(table, 300))
    name = table.rpartition(".")[2]
    client.execute(
        f"{insert_many(table, 900)} ON CONFLICT ON CONSTRAINT {name}_pkey DO UPDATE SET rating = 2"
    )
    assert pending(client) == 0
    assert not differences(postgres_url)


def test_a_lock_timeout_names_the_holder_and_not_the_queue(postgres_url, connect):
    install(postgres_url)
    holder, queued, impatient = connect(), connect(), connect()
    holder.execute(f"BEGIN; {SYNC}")
    assert value(holder, "SHOW lock_timeout") == "10s"
    impatient.execute("SET lock_timeout = '100ms'")
    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(queued.execute, SYNC)
        waiting_process(impatient)
        with pytest.raises(
            ConflictError, match=rf"waited 100ms .* server process {holder.info.backend_pid}$"
        ):
            icfsql.connect(impatient).sync()
        holder.execute("COMMIT")
        served.result()


@both_tables
def test_truncate_does_not_wait_for_a_reader_of_the_model(postgres_url, connect, table):
    install(postgres_url, table)
    reader, other = connect(), connect()
    reader.execute("BEGIN; SELECT * FROM icf.item_pairs; SELECT * FROM icf.recommend(1)")
    other.execute(f"TRUNCATE {table}")
    write_a_turn(reader, table, 100)
    reader.execute("COMMIT")
    assert value(other, "SELECT ratings FROM icf.status") == 4
    assert not differences(postgres_url)


@both_tables
def test_truncate_in_an_old_snapshot_does_not_deadlock_with_a_reader_who_writes(postgres_url, connect, table):
    install(postgres_url, table)
    reader, old = connect(), connect()
    reader.execute("BEGIN; SELECT * FROM icf.recommend(1)")
    with ThreadPoolExecutor(1) as pool:
        old.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK {table}")
        truncated = pool.submit(old.execute, f"TRUNCATE {table}; COMMIT")
        reader.execute(f"{insert(table, 100, 1)}; COMMIT")
        truncated.result()
    assert value(old, "SHOW lock_timeout") == "10s"
    with pytest.raises(psycopg.Error, match="incomplete"):
        reader.execute("SELECT * FROM icf.item_stats")
    old.execute(SYNC)
    assert value(reader, "SELECT ratings FROM icf.status") == 1
    assert not differences(postgres_url)


@both_tables
def test_truncate_waits_for_a_fold_and_then_empties_all(postgres_url, connect, table):
    install(postgres_url, table, fold_by="sync")
    folder, other, watcher = connect(), connect(), connect()
    folder.execute(f"{insert(table, 100, 1)}; COMMIT; BEGIN; {SYNC}")
    with ThreadPoolExecutor(1) as pool:
        truncated = pool.submit(other.execute, f"TRUNCATE {table}")
        waiting_process(watcher)
        folder.execute("SELECT icf.rebuild(); COMMIT")
        truncated.result()
    assert value(other, "SELECT count(*) FROM icf.user_stats") == 0
    assert not differences(postgres_url)


@both_tables
def test_truncate_in_an_old_snapshot_removes_what_it_cannot_see(postgres_url, connect, table):
    install(postgres_url, table)
    old, older, other = connect(), connect(), connect()
    for client in (old, older):
        client.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    write_a_turn(other, table, 100)
    other.execute(insert(table, 101, 1))
    old.execute(f"TRUNCATE {table}; COMMIT")
    with pytest.raises(psycopg.errors.SerializationFailure):
        older.execute(f"{insert(table, 102, 1)}; {SYNC}")
    older.execute("ROLLBACK")
    assert value(other, "SELECT count(*) FROM icf.user_stats") == 0
    assert not differences(postgres_url)


def test_a_write_and_uninstall_share_a_transaction(postgres_url, connect):
    install(postgres_url)
    client = connect()
    with client.transaction():
        write_a_turn(client, OWN, 100)
        icfsql.connect(client).uninstall(drop_data=True)
    assert value(client, "SELECT to_regnamespace('icf')") is None
