"""The worker, and how a backlog is cleared."""

import itertools
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from production.live import (
    BACKLOG,
    OWN,
    SYNC,
    assert_exact,
    both_tables,
    differences,
    folds,
    insert,
    insert_many,
    install,
    pending,
    plain,
    unfolded,
    until,
    value,
    waiting_process,
)

import icfsql
from icfsql import worker
from icfsql.bursts import Bursts
from icfsql.errors import DatabaseError, InputError, ModelError

RELIEVED = "SELECT last_value > extract(epoch FROM now()) FROM icf._worker_until"
ASLEEP = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle' AND query LIKE '%._work()'"


@contextmanager
def working(database, interval=0.02):
    stop, reports = threading.Event(), []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(worker.run, database, interval=interval, stop=stop, report=reports.append)
        try:
            yield reports
        finally:
            stop.set()
        running.result(60)


def write_eight(client, user):
    for item in range(8):
        client.execute(insert(OWN, user, item))


def test_it_folds_ranks_and_then_idles(postgres_url):
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client, working(postgres_url) as reports:
        client.execute(f"{insert(OWN, 100, 1)}; INSERT INTO icf.trust VALUES (1, 2)")
        until(lambda: value(client, "SELECT pending = 0 AND NOT pagerank_behind FROM icf.status"))
        before = folds(client)
        last_asked = "SELECT max(query_start) FROM pg_stat_activity WHERE application_name = 'icfsql'"
        rounds = set()
        until(lambda: rounds.add(value(client, last_asked)) or len(rounds) > 3)
        assert folds(client) == before
    assert reports == ["folded 1 change"]
    assert not differences(postgres_url)


@pytest.mark.parametrize("fold_after, left_to_the_worker", [(4, 8), (1, 0)])
def test_writers_fold_only_while_no_worker_lives(postgres_url, fold_after, left_to_the_worker):
    install(postgres_url, fold_after=fold_after)
    with plain(postgres_url) as client:
        with working(postgres_url, interval=3600):
            until(lambda: value(client, ASLEEP))
            write_eight(client, 100)
            assert pending(client) == left_to_the_worker
        write_eight(client, 101)
        assert pending(client) < 8


@both_tables
def test_a_bulk_write_does_not_leave_its_backlog_to_the_worker(postgres_url, table):
    install(postgres_url, table, cache="items")
    with plain(postgres_url) as client, working(postgres_url, interval=3600):
        until(lambda: value(client, ASLEEP))
        client.execute(insert_many(table, 100))
        assert pending(client) == 100
        client.execute(insert_many(table, 2 * BACKLOG, 10_000))
        assert pending(client) < BACKLOG


def test_writers_fold_again_after_a_worker_is_killed(postgres_url):
    install(postgres_url)
    program = (
        "import sys, threading; from icfsql import worker; worker.LEASE_SECONDS = 1;"
        "worker.run(sys.argv[1], stop=threading.Event(), report=print)"
    )
    with (
        plain(postgres_url) as client,
        subprocess.Popen([sys.executable, "-c", program, postgres_url]) as process,
    ):
        try:
            until(lambda: value(client, RELIEVED))
        finally:
            process.kill()
        until(lambda: not value(client, RELIEVED))
        write_eight(client, 100)
        assert pending(client) < 4


def test_it_reconnects(postgres_url):
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client, working(postgres_url) as reports:
        client.execute(insert(OWN, 100, 1))
        until(lambda: reports)
        client.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE application_name = 'icfsql' AND datname = current_database()"
        )
        until(lambda: "working again" in reports)
        client.execute(insert(OWN, 100, 2))
        until(lambda: pending(client) == 0)
    assert "trying again in 0.02 s" in reports[1]


def test_stop_cancels_a_fold_that_is_stuck(postgres_url):
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client, plain(postgres_url) as blocker:
        client.execute(insert(OWN, 100, 1))
        blocker.execute("BEGIN; LOCK icf._user_sums IN SHARE MODE")
        with working(postgres_url) as reports:
            waiting_process(client)
        assert (reports, pending(client), value(client, RELIEVED)) == ([], 1, False)


def test_it_folds_in_bounded_batches(postgres_url, monkeypatch):
    monkeypatch.setattr(worker, "BATCH", 30)
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(insert_many(OWN, 70))
        with working(postgres_url, interval=3600) as reports:
            until(lambda: len(reports) == 3)
    assert reports == ["folded 30 changes", "folded 30 changes", "folded 10 changes"]


def test_a_burst_is_waited_out_for_a_minute_at_most():
    bursts = Bursts()

    def waits(second, pending):
        bursts.look(pending, 1000, 0, second)
        return bursts.should_wait(second, backlog=True)

    assert not waits(0, 1_000_000)  # a backlog from before is no burst
    bursts.note_folded(1_000_000, caught_up=True)
    assert not waits(1, 400)
    assert [waits(second, 600 * second) for second in (2, 2.5, 3, 60, 61)] == [True, True, True, True, False]
    bursts.note_folded(500, caught_up=False)
    assert not waits(65, 40_000)
    bursts.note_folded(40_000, caught_up=True)
    assert waits(70, 20_000)
    assert not waits(71, 20_100)
    assert not waits(171, 1_000_000)  # after a long interval, the burst is old already


def test_a_backlog_is_not_left_to_build_up_once_someone_reads():
    bursts = Bursts()

    def waits(second, reads):
        bursts.look(10_000 * second, 1000, reads, second)
        return [bursts.should_wait(second, backlog) for backlog in (False, True)]

    waits(0, reads=7)
    assert waits(1, reads=7) == [True, True]  # reads from before the burst do not count
    assert waits(2, reads=8) == waits(3, reads=8) == [True, False]


@both_tables
def test_the_worker_can_tell_reads_from_writes_and_folds(postgres_url, table):
    install(postgres_url, table)
    with plain(postgres_url) as client:

        def is_seen(statement):
            before = value(client, "SELECT reads FROM icf._work()")
            client.execute(f"{statement}; SELECT pg_stat_force_next_flush()")
            return value(client, "SELECT reads FROM icf._work()") > before

        until(lambda: value(client, "SELECT count(*) = 1 FROM pg_stat_activity WHERE usename = user"))
        for upkeep in (insert_many(table, 30), "SELECT icf._catch_up(5)", "SELECT icf._work()", SYNC):
            assert not is_seen(upkeep), upkeep
        unfolded(client, insert(table, 200, 1))
        for call in (
            "recommend(1)",
            "recommend(-1)",
            "predict(1, 2)",
            "similar_items(2)",
            "similar_users(1)",
        ):
            assert is_seen(f"SELECT * FROM icf.{call}"), call


def test_calm_is_ten_seconds_in_which_folds_would_have_kept_up():
    bursts = Bursts()

    def calm(second, pending):
        bursts.look(pending, 1000, 0, second)
        return bursts.is_calm(second)

    assert [calm(0, 50_000), calm(1, 50_100), calm(2, 50_201), calm(11, 50_500)] == [True, True, False, False]
    assert calm(12, 50_500)


def test_it_shortens_a_long_log_first_and_brings_the_pairs_back_in_a_calm(postgres_url, monkeypatch):
    calm = threading.Event()
    monkeypatch.setattr(Bursts, "is_calm", lambda self, now: calm.is_set())
    install(postgres_url, cache="items", fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(insert_many(OWN, BACKLOG + 1))
        with working(postgres_url) as reports:
            until(lambda: reports)
            client.execute(insert(OWN, 100, 1))
            until(lambda: len(reports) == 2)
            assert value(client, "SELECT pairs_suspended AND pending = 0 FROM icf.status")
            calm.set()
            until(lambda: len(reports) == 3)
        assert value(client, "SELECT item_pairs_cached AND NOT pairs_suspended FROM icf.status")
    assert reports == [
        "folded 20,001 changes",
        "folded 1 change",
        "rebuilt for 0 changes",
    ]
    assert not differences(postgres_url)


def test_it_starts_no_rebuild_while_writes_outrun_folds(postgres_url, monkeypatch):
    monkeypatch.setattr(Bursts, "is_calm", lambda self, now: False)
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(insert_many(OWN, 600))
        with working(postgres_url) as reports:
            until(lambda: len(reports) == 2)
    assert reports == ["folded 500 changes", "folded 100 changes"]


def test_it_finishes_a_half_paired_change(postgres_url):
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(f"{insert(OWN, 1, 77)}; SELECT icf._fold_step(4)")
        assert value(client, "SELECT count(*) FROM icf._unpaired")
        with working(postgres_url):
            until(lambda: not value(client, "SELECT count(*) FROM icf._unpaired"))
    assert not differences(postgres_url)


def test_it_stands_aside_while_a_burst_lasts(postgres_url, monkeypatch):
    monkeypatch.setattr("icfsql.bursts._BURST", 0)
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client, working(postgres_url):
        user = itertools.count(100)

        def piles_up():
            client.execute(insert(OWN, next(user), 1))
            return pending(client) > 60

        until(piles_up)
        until(lambda: pending(client) == 0)


@both_tables
def test_a_plan_made_for_an_empty_log_reads_only_the_changes_that_it_needs(postgres_url, table):
    install(postgres_url, table, fold_by="sync")
    pages = """
        SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
        WHERE relnamespace = 'icf'::regnamespace AND relname IN ('_log', '_log_by_user', '_log_by_item')"""
    calls = ("recommend(1, n => 1)", "recommend_pearson(1, n => 1)", "explain(1, 2)", "similar_items(2)")
    with plain(postgres_url) as client:
        client.execute("VACUUM ANALYZE icf._log")
        for call in calls:
            client.execute(f"SELECT * FROM icf.{call}")
        client.execute(f"INSERT INTO {table} SELECT i, i, 3 FROM generate_series(1000, 21000) AS i")
        for call in calls:
            with client.transaction():
                before = value(client, pages)
                assert client.execute(f"SELECT * FROM icf.{call}").fetchall()
                assert value(client, pages) - before < 300, call  # the log has 127, and an index 79


def test_it_rebuilds_an_incomplete_model(postgres_url):
    with plain(postgres_url) as client:
        client.execute(
            "CREATE TABLE reviews (user_id bigint, item_id bigint, rating real) PARTITION BY HASH (user_id);"
            "CREATE TABLE even PARTITION OF reviews FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
            "CREATE TABLE odd PARTITION OF reviews FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
            + insert_many("reviews", 80)
        )
        icfsql.connect(client).attach("reviews", user="user_id", item="item_id", rating="rating")
        unfolded(client, "TRUNCATE odd")
        assert value(client, "SELECT incomplete FROM icf.status")
        with working(postgres_url) as reports:
            until(lambda: reports)
        assert_exact(client, "reviews")


def test_a_soak_leaves_the_tables_no_larger(postgres_url, monkeypatch):
    monkeypatch.setattr(worker, "_VACUUM_AFTER", 100)
    install(postgres_url, fold_by="sync")
    size = "SELECT " + " + ".join(
        f"pg_total_relation_size('icf.{t}')" for t in ("_log", "_state", "_item_pairs")
    )
    sizes = []
    with plain(postgres_url) as client, working(postgres_url, interval=0.001):
        for _ in range(60):
            client.execute("UPDATE icf.ratings SET rating = 1 + rating::int % 5 WHERE item_id < 4")
            until(lambda: pending(client) == 0)
            sizes.append(value(client, size))
    assert sizes[-1] <= 1.25 * sizes[14]


def test_a_first_round_that_fails_is_raised(database, engine, postgres_server):
    def run(database, **options):
        worker.run(database, stop=threading.Event(), report=print, **options)

    with pytest.raises(ModelError, match="no recommender"):
        run(database)
    with pytest.raises(InputError, match="interval"):
        run(database, interval=0)
    with pytest.raises(DatabaseError, match="cannot connect"):
        run(postgres_server.url_for("missing"))


def test_another_process_can_use_a_duckdb_file_between_rounds(tmp_path):
    file = str(tmp_path / "shop.duckdb")
    install(file)
    program = "import sys, icfsql\nwith icfsql.connect(sys.argv[1]) as r: r.rate(100, sys.argv[2], 4)"
    with working(file) as reports:
        for item in (1, 2):
            subprocess.run([sys.executable, "-c", program, file, str(item)], check=True)
            until(lambda item=item: reports.count("folded 1 change") == item)
    assert not differences(file)


def test_a_backlog_is_exact_and_cleared_by_the_cheaper_way(database):
    install(database, fold_by="sync")
    with plain(database) as client:
        recommender = icfsql.connect(client)
        client.execute(insert_many(OWN, 600))
        assert_exact(client)
        assert recommender.sync() == (600, True)
        client.execute(insert_many(OWN, 110, 2000))
        assert recommender.sync() == (110, False)
        assert recommender.verify(0).ok


def test_a_fold_of_several_slices_is_exact(postgres_url):
    install(postgres_url, fold_after=1)
    with plain(postgres_url) as client:
        client.execute(insert_many(OWN, 300))
        # One lone change first, so that a slice ends between a rating's old and new value.
        unfolded(client, "DELETE FROM icf.ratings WHERE user_id = 0 AND item_id = 0")
        client.execute("UPDATE icf.ratings SET rating = 1 + rating::int % 5 WHERE user_id > 0")
        assert pending(client) == 0
    assert not differences(postgres_url)


def test_a_cache_that_outgrows_its_budget_goes(database, engine):
    install(database, cache_budget_mb={"postgres": 0.056, "duckdb": 0.01}[engine], fold_after=1)
    with plain(database) as client:
        assert value(client, "SELECT user_pairs_cached FROM icf.status")
        client.execute(insert_many(OWN, 80))
        client.execute("DELETE FROM icf.ratings WHERE user_id = 3")
        assert not value(client, "SELECT user_pairs_cached FROM icf.status")
        assert_exact(client)
        assert icfsql.connect(client).verify().ok
        client.execute(SYNC)
        assert value(client, "SELECT count(*) FROM icf._user_pairs") == 0
