"""What a PostgreSQL writer folds, and what it leaves for later."""

import random

import pytest
from parity import assert_answers_match, assert_views_match, reference_for, rows
from production.live import (
    BACKLOG,
    OWN,
    SYNC,
    assert_exact,
    both_tables,
    dawdle,
    differences,
    folds,
    insert,
    insert_many,
    install,
    pending,
    plain,
    unfolded,
    value,
)

import icfsql
from icfsql.methods import METHODS

UNPAIRED = "SELECT count(*) FROM icf._unpaired"
CACHES = "SELECT item_pairs_cached, user_pairs_cached, pairs_suspended FROM icf.status"


def step(client, row_limit=4):
    return value(client, f"SELECT icf._try_claim() AND icf._fold_step({row_limit})")


def write_three(client, user, table=OWN):
    for item in range(3):
        client.execute(insert(table, user, item))


@both_tables
def test_the_applications_lastval_is_its_own(postgres_url, table):
    install(postgres_url, table)
    with plain(postgres_url) as client:
        client.execute(f"ALTER TABLE {table} ADD id bigint GENERATED ALWAYS AS IDENTITY (START 7000)")
        for item in range(4):
            new = value(client, f"{insert(table, 100, item)} RETURNING id")
            assert value(client, "SELECT lastval()") == new


def test_every_answer_is_exact_while_a_change_is_half_paired(postgres_url):
    install(postgres_url, fold_by="sync")
    chance, half_paired = random.Random(0), 0
    with plain(postgres_url) as client:
        client.execute("INSERT INTO icf.trust VALUES (1, 2), (3, 2), (2, 4);" + SYNC)
        recommender = icfsql.connect(client)
        for turn in range(40):
            user, item = chance.randrange(3), chance.randrange(12)
            if not pending(client) or turn % 7 == 0:
                key = f"user_id = {user} AND item_id = {item}"
                client.execute(f"DELETE FROM icf.ratings WHERE {key}")
                if chance.random() < 0.7:
                    client.execute(insert(OWN, user, item, chance.randint(1, 5)))
            assert step(client, 6) or not pending(client)
            half_paired += bool(value(client, UNPAIRED))
            reference = reference_for(recommender, client)
            assert_views_match(client, reference)
            method = METHODS[turn % len(METHODS)]
            assert_answers_match(recommender, reference, method, user + turn % 2, item, include_rated=True)
            if turn % 8 == 0:
                assert recommender.verify(0).ok
    assert half_paired > 20


@both_tables
@pytest.mark.parametrize("ending", [SYNC, "SELECT icf.rebuild()", "TRUNCATE {}"])
def test_upkeep_finishes_or_drops_a_half_paired_change(postgres_url, table, ending):
    install(postgres_url, table, fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(f"UPDATE {table} SET rating = 1 + rating::int % 5 WHERE user_id = 1 AND item_id = 0")
        assert step(client)
        assert step(client)
        assert (pending(client), value(client, UNPAIRED)) == (0, 2)
        assert_exact(client, table)
        client.execute(ending.format(table))
        assert value(client, UNPAIRED) == 0
    assert not differences(postgres_url)


def test_verify_finds_a_lost_half_of_a_change(postgres_url):
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(insert(OWN, 1, 77))
        step(client)
        client.execute("DELETE FROM icf._unpaired")
    assert list(differences(postgres_url)) == ["item pairs"]


def test_a_turn_ends_by_the_clock_in_the_middle_of_a_heavy_change(postgres_url):
    install(postgres_url, cache="items")
    with plain(postgres_url) as client:
        client.execute(f"INSERT INTO icf.ratings SELECT 1, generate_series(100, 500), 4; {SYNC}")
        dawdle(client, "icf._item_pairs", 0.03)
        for item in (600, 601, 602):
            client.execute(insert(OWN, 1, item))
        assert (pending(client), value(client, UNPAIRED)) == (2, 1)
        client.execute("DROP TRIGGER dawdle ON icf._item_pairs")
        for user in range(100, 200):
            write_three(client, user)
            if not pending(client):
                break
        assert pending(client) == 0
    assert not differences(postgres_url)


@both_tables
def test_a_bulk_write_sets_the_pairs_aside_until_a_sync(postgres_url, table):
    install(postgres_url, table, cache="items")
    with plain(postgres_url) as client:
        recommender = icfsql.connect(client)
        client.execute(insert_many(table, BACKLOG // 10))
        assert rows(client, CACHES) == [(True, False, False)]
        client.execute(insert_many(table, BACKLOG + 1, 10_000))
        assert rows(client, CACHES) == [(False, False, True)]
        assert pending(client) < BACKLOG
        write_three(client, 100, table)
        assert recommender.verify(0).ok
        pairs = rows(client, "SELECT * FROM icf.item_pairs ORDER BY 1, 2")
        assert recommender.sync().rebuilt
        assert rows(client, CACHES) == [(True, False, False)]
        assert rows(client, "SELECT * FROM icf.item_pairs ORDER BY 1, 2") == pairs
        assert recommender.verify(0).ok


def test_small_writes_drain_a_backlog_that_was_left_to_them(postgres_url):
    install(postgres_url)
    with plain(postgres_url) as client:
        client.execute(insert(OWN, 1, 77))
        assert step(client)
        unfolded(client, insert_many(OWN, BACKLOG + 1))
        write_three(client, 100)
        assert (rows(client, CACHES), value(client, UNPAIRED)) == ([(False, False, True)], 0)
        assert pending(client) < BACKLOG
        client.execute(SYNC)
        assert rows(client, CACHES) == [(True, False, False)]
    assert not differences(postgres_url)


@pytest.mark.parametrize(
    "setting", ["default_transaction_isolation = 'repeatable read'", "session_replication_role = replica"]
)
def test_other_kinds_of_session_fold_too(postgres_server, postgres_url, setting):
    install(postgres_url)
    with plain(postgres_server.superuser_url(postgres_url)) as client:
        client.execute(f"SET {setting}")
        write_three(client, 100)
        assert pending(client) < 3


def test_a_snapshot_older_than_the_last_fold_skips_its_turn_in_silence(postgres_url):
    install(postgres_url)
    with plain(postgres_url) as old, plain(postgres_url) as other:
        notices = []
        old.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        other.execute(insert(OWN, 99, 0))
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        other.execute(SYNC)
        write_three(old, 100)
        old.execute("COMMIT")
        assert (notices, pending(other)) == ([], 3)
    assert not differences(postgres_url)


@both_tables
def test_immediate_constraints_give_a_transaction_one_turn(postgres_url, table):
    install(postgres_url, table)
    with plain(postgres_url) as client:
        before = folds(client)
        with client.transaction():
            client.execute("SET CONSTRAINTS ALL IMMEDIATE")
            client.execute(insert_many(table, 30))
            client.execute(f"UPDATE {table} SET rating = 1 + rating::int % 5")
        assert folds(client) == before + 1
    assert not differences(postgres_url)


@pytest.mark.parametrize("limit", ["statement_timeout", "transaction_timeout"])
def test_a_turn_leaves_room_for_a_timeout(postgres_url, limit):
    install(postgres_url, cache="items", fold_after=1000)
    with plain(postgres_url) as client:
        if not value(client, f"SELECT current_setting('{limit}', true)"):
            pytest.skip(f"this server has no {limit}")
        dawdle(client, "icf._item_pairs", 0.3)
        client.execute(f"SET {limit} = '3s'")
        many = "INSERT INTO icf.ratings SELECT 100, generate_series(1, 2000), 3"
        client.execute(f"DO $$BEGIN {many}; COMMIT; END$$")
        client.execute(f"RESET {limit}")
        assert 0 < pending(client) < 2000


@pytest.mark.parametrize("by_sql", [False, True], ids=["python", "sql"])
def test_a_sync_gives_up_a_forced_cache_that_a_backlog_took_past_its_budget(postgres_url, by_sql):
    install(postgres_url, cache="items", cache_budget_mb=0.1)
    with plain(postgres_url) as client:
        recommender = icfsql.connect(client)
        client.execute(
            f"INSERT INTO icf.ratings SELECT i / 30, 100 + i % 50, 3 FROM generate_series(0, {BACKLOG}) AS i"
        )
        if by_sql:
            client.execute(SYNC)
        else:
            assert recommender.sync().rebuilt
        assert rows(client, CACHES) == [(False, False, False)]
        assert recommender.verify(1).ok
        with pytest.raises(icfsql.InputError, match="raise --cache-budget"):
            recommender.rebuild()


def test_a_sync_from_a_trigger_deletes_pairs_that_are_set_aside(postgres_url):
    install(postgres_url)
    with plain(postgres_url) as client:
        client.execute(insert_many(OWN, BACKLOG + 1))
        client.execute(
            "CREATE TABLE erasures (); CREATE FUNCTION erase() RETURNS trigger LANGUAGE plpgsql"
            f" AS 'BEGIN {SYNC}; RETURN NULL; END';"
            "CREATE TRIGGER erase AFTER INSERT ON erasures EXECUTE FUNCTION erase()"
        )
        assert value(client, "SELECT count(*) FROM icf._user_pairs")
        client.execute("INSERT INTO erasures DEFAULT VALUES")
        assert value(client, "SELECT count(*) FROM icf._user_pairs") == 0
