"""No task gets most of a join, by the rows that Spark counts for each."""

import shutil
from collections import Counter, defaultdict

import pytest

import icfsql
from icfsql import spark as on_spark
from icfsql.spark import workspace

PARTITIONS = 4
HEAVY = 500
OPTIONS = {"user_type": "bigint", "item_type": "bigint", "scale": (1, 5), "partitions": PARTITIONS}


@pytest.fixture(scope="module")
def skewed(spark):
    """Everyone has rated item 0, and user 0 has rated every item."""
    return spark.sql(
        f"SELECT id AS user_id, 0 AS item_id, 1 + id % 5 AS rating FROM range({HEAVY})"
        f" UNION ALL SELECT 0, id, 1 + id % 5 FROM range(1, {HEAVY})"
    )


def largest_shares(tasks):
    """For each step that yields rows by the hundred thousand, the largest share that one task yielded."""
    steps = defaultdict(Counter)
    for task in tasks:
        for metric in task["Task Info"]["Accumulables"]:
            if metric["Name"] == "number of output rows":
                steps[metric["ID"]][task["Task Info"]["Task ID"]] += int(metric["Update"])
    shares = [max(rows.values()) / rows.total() for rows in steps.values() if rows.total() > HEAVY**2 / 3]
    assert shares
    return shares


@pytest.fixture(scope="module")
def built(spark, cluster, skewed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("skewed")
    with cluster.tasks() as tasks:
        on_spark.build(spark, skewed, folder, cache="both", **OPTIONS)
    return folder, tasks


def test_a_build_spreads_a_blockbuster_and_a_heavy_user(built):
    assert max(largest_shares(built[1])) < 0.45


def test_without_blocks_one_task_would_do_it_all(spark, cluster, skewed, tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "BLOCKS_PER_PARTITION", 0)
    with cluster.tasks() as tasks:
        on_spark.build(spark, skewed, tmp_path, cache="users", **OPTIONS)
    assert max(largest_shares(tasks)) > 0.95


@pytest.fixture(scope="module")
def duck(skewed):
    with icfsql.connect() as recommender:
        recommender.load(map(tuple, skewed.collect()), cache="both")
        yield recommender


@pytest.mark.parametrize("method", ["default", "liuso"])
def test_lists_spread_them(spark, cluster, built, duck, tmp_path, assert_same_lists, method):
    with cluster.tasks() as tasks:
        result = on_spark.recommend(spark, built[0], tmp_path / "top", method=method, partitions=PARTITIONS)
    assert max(largest_shares(tasks)) < 0.45
    assert_same_lists(result, duck.recommend_all(method=method))


def test_a_batch_that_makes_a_blockbuster_is_spread(spark, cluster, built, duck, tmp_path, assert_same_model):
    folder = shutil.copytree(built[0], tmp_path / "model")
    batch = spark.sql(f"SELECT id AS user_id, -1 AS item_id, 3 AS rating FROM range({HEAVY})")
    with cluster.tasks() as tasks:
        on_spark.apply(spark, folder, batch, partitions=PARTITIONS)
    assert max(largest_shares(tasks)) < 0.45
    with icfsql.connect() as changed:
        before = duck.engine.rows("SELECT user_id, item_id, rating FROM icf.ratings")
        changed.load([*before, *map(tuple, batch.collect())], cache="both")
        assert_same_model(folder, changed)
