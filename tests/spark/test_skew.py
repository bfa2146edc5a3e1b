"""No task gets most of a join, by the rows that Spark counts for each."""

from collections import Counter, defaultdict

import pytest

from icfsql import spark as on_spark
from icfsql.spark import workspace

PARTITIONS = 4
HEAVY = 500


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
        on_spark.build(
            spark, skewed, folder, cache="both", user_type="bigint", item_type="bigint", partitions=PARTITIONS
        )
    return folder, tasks


def test_a_build_spreads_a_blockbuster_and_a_heavy_user(built):
    assert max(largest_shares(built[1])) < 0.45


def test_without_blocks_one_task_would_do_it_all(spark, cluster, built, tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "BLOCKS_PER_PARTITION", 0)
    with cluster.tasks() as tasks:
        on_spark.recommend(spark, built[0], tmp_path / "top", method="slope_one", partitions=PARTITIONS)
    assert max(largest_shares(tasks)) > 0.95


@pytest.mark.parametrize("method", ["default", "liuso"])
def test_lists_spread_them(spark, cluster, built, tmp_path, method):
    with cluster.tasks() as tasks:
        result = on_spark.recommend(spark, built[0], tmp_path / "top", method=method, partitions=PARTITIONS)
    assert max(largest_shares(tasks)) < 0.45
    assert result.where("user_id > 0").count() == 10 * (HEAVY - 1)


def test_a_batch_that_makes_a_blockbuster_is_spread(spark, cluster, built):
    batch = spark.sql(f"SELECT id AS user_id, -1 AS item_id, 3 AS rating FROM range({HEAVY})")
    with cluster.tasks() as tasks:
        assert on_spark.apply(spark, built[0], batch, partitions=PARTITIONS).added == HEAVY
    assert max(largest_shares(tasks)) < 0.45
