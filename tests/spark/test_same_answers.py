"""Spark's sums and lists are DuckDB's."""

import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from spark_cluster import wait_until

import icfsql
from icfsql import spark as on_spark

# PageRank takes few steps, and the other two make `pearson` and `icf` choose among few users.
SETTINGS = {"pagerank_damping": 0.3, "pagerank_tolerance": 1, "neighbours": 3, "icf_similarity": 0.3}


@pytest.fixture(scope="module")
def lists(spark, small, tmp_path_factory):
    """Several calls at once in one session, which they must not disturb for each other."""
    folder, home = small[0], tmp_path_factory.mktemp("lists")
    options = {"n": 7, "settings": SETTINGS, "partitions": 2}
    with ThreadPoolExecutor(3) as pool:
        return {
            method: pool.submit(on_spark.recommend, spark, folder, home / method, method=method, **options)
            for method in icfsql.METHODS
        }


@pytest.mark.parametrize("method", icfsql.METHODS)
def test_every_method(small, lists, assert_same_lists, method):
    duck = small[1]
    duck.configure(**SETTINGS)
    assert_same_lists(lists[method].result(), duck.recommend_all(n=7, method=method))


def test_ids_times_and_repeats_are_read_as_the_loader_reads_them(small, assert_same_model):
    folder, duck = small
    assert_same_model(folder, duck)
    assert duck.engine.value("SELECT count(*) FROM icf.user_stats WHERE user_id IN ('007', '7', '+7')") == 3


def test_a_model_moves_into_a_database_and_triggers_carry_on(small, database):
    folder, duck = small
    with icfsql.connect(database, "moved") as moved:
        on_spark.import_model(folder, moved)
        for table in ("ratings", "trust", "_user_pairs", "_item_pairs"):
            rows = moved.engine.rows(f"SELECT * FROM moved.{table}")
            assert set(rows) == set(duck.engine.rows(f"FROM icf.{table}"))
        assert rows == sorted(rows)
        assert moved.verify(sample=1)
        moved.engine.run("INSERT INTO moved.ratings (user_id, item_id, rating) VALUES ('007', 99, 5)")
        moved.engine.run("DELETE FROM moved.ratings WHERE user_id = '7'")
        moved.sync()
        assert moved.engine.value("SELECT count(*) FROM moved._item_pairs WHERE a = 99") > 0
        assert moved.verify(sample=1)
        with pytest.raises(icfsql.ModelError, match="already holds a recommender"):
            on_spark.import_model(folder, moved)


def test_an_import_that_lacks_a_file_is_refused_whole(small, tmp_path):
    folder = shutil.copytree(small[0], tmp_path / "copy")
    max(folder.glob("*/*item_pairs/*.parquet"), key=lambda file: file.stat().st_size).unlink()
    with icfsql.connect() as duck:
        with pytest.raises(icfsql.ModelError, match=r"item pairs .* are all its files there"):
            on_spark.import_model(folder, duck)
        assert not duck.engine.rows("FROM duckdb_tables()")


def test_movielens_before_and_after_a_batch_and_a_killed_executor(
    spark, cluster, data_dir, tmp_path, write_csv, assert_same_model, assert_same_lists
):
    ratings, folder, duck = data_dir / "ml-100k" / "u.data", tmp_path / "model", icfsql.connect()
    duck.load(ratings)
    running = spark.sparkContext.statusTracker()

    def is_stalled():
        before = set(running.getActiveStageIds())
        time.sleep(4)
        return before & set(running.getActiveStageIds())

    def kill_once_it_holds_a_task():
        try:
            wait_until(is_stalled, "a stage to wait for the frozen executor")
        finally:
            cluster.signal_an_executor(signal.SIGKILL)

    def freeze_before_the_pairs(step, _):
        """A running executor could finish its tasks between two looks, and then lose nothing."""
        if step == "Summing item pairs" and killer.ident is None:
            cluster.signal_an_executor(signal.SIGSTOP)
            killer.start()

    killer = threading.Thread(target=kill_once_it_holds_a_task)
    with cluster.tasks() as tasks:
        built = on_spark.build(spark, ratings, folder, partitions=4, progress=freeze_before_the_pairs)
    killer.join()
    endings = {task["Task End Reason"]["Reason"] for task in tasks}
    assert endings & {"ExecutorLostFailure", "Resubmitted", "FetchFailed"}
    assert (built.ratings, built.cached) == (100_000, ("item", "user"))
    assert_same_model(folder, duck)
    usual, thrifty = duck.settings(), {"vote_budget": 1000, "vote_budget_per_rating": 5}
    duck.configure(**thrifty)
    before = on_spark.recommend(spark, folder, tmp_path / "before", settings=thrifty, partitions=2)
    assert_same_lists(before, duck.recommend_all())
    duck.configure(**usual)

    chance = random.Random(8)
    keys = duck.engine.rows("SELECT user_id, item_id FROM icf.ratings ORDER BY ALL")
    batch = {key: chance.choice([None, 1, 5]) for key in chance.sample(keys, 1000)}
    batch |= {(chance.randint(1, 960), chance.randint(1, 1700)): 4 for _ in range(500)}
    batch |= {key: None for key in keys if key[0] == 1 or key[1] == 1000}
    changes = write_csv(
        ["user_id", "item_id", "rating", "time"], [(*k, r, "2020-01-01") for k, r in batch.items()]
    )
    applied = on_spark.apply(spark, folder, changes, partitions=2)
    duck.engine.run(
        f"CREATE TABLE batch AS FROM '{changes}';"
        " DELETE FROM icf.ratings WHERE (user_id, item_id) IN (SELECT (user_id, item_id) FROM batch);"
        " INSERT INTO icf.ratings FROM batch WHERE rating IS NOT NULL"
    )
    duck.rebuild()
    assert (applied.added, applied.deleted) == (len(batch.keys() - keys), list(batch.values()).count(None))
    assert_same_model(folder, duck)
    assert_same_lists(
        on_spark.recommend(spark, folder, tmp_path / "after", partitions=2), duck.recommend_all()
    )
