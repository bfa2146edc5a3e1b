"""One real cluster for all of these tests: a master and two workers on loopback."""

import csv
import glob
import json
import random
from pathlib import Path

import pytest
from spark_cluster import SparkCluster

import icfsql
from icfsql import spark as on_spark


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def cluster():
    with SparkCluster(workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def spark(cluster):
    with cluster.session() as session:
        yield session


@pytest.fixture(scope="session")
def write_csv(tmp_path_factory):
    def write(header, rows):
        path = tmp_path_factory.mktemp("input") / "rows.csv"
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    return write


@pytest.fixture(scope="session")
def small(spark, write_csv, tmp_path_factory):
    """A model with awkward ids, repeats and trust, and DuckDB's of the same files. Both are shared."""
    chance = random.Random(8)
    users = [
        "007",
        "7",
        "+7",
        "o'hara",
        'a "b", c',
        "back\\slash",
        "NULL",
        "é",
        "Z",
        *map(str, range(10, 30)),
    ]
    times = ["", "1706695200", "1706695201000", "2024-01-31T12:00:00+02:00", "2023-05-01", "20240131"]
    rows = [
        (chance.choice(users), chance.randrange(25), chance.randint(1, 10) / 2, chance.choice(times))
        for _ in range(330)
    ]
    ratings = write_csv(["userId", "movieId", "rating", "timestamp"], rows)
    edges = [(chance.choice(users), chance.choice(users), chance.choice([1, 1, 1, -1])) for _ in range(70)]
    trust = write_csv(["truster", "trustee", "trust"], edges)
    folder = tmp_path_factory.mktemp("small") / "a model [1]"
    built = on_spark.build(spark, ratings, folder, trust=trust, partitions=2)
    with icfsql.connect() as duck:
        loaded = duck.load(ratings, trust=trust)
        assert (built.model, built.repeats) == (loaded.model, loaded.ratings.repeats)
        yield folder, duck


@pytest.fixture(scope="session")
def assert_same_model():
    """Compares the current files of a model's folder with the tables of a DuckDB recommender."""

    def check(folder, duck, tables=("ratings", "_user_sums", "_item_sums", "_user_pairs", "_item_pairs")):
        manifest = json.loads(max(Path(folder).glob("version-*/model.json")).read_text())
        for table in tables:
            home = glob.escape(str(folder / "icfsql-data" / manifest["tables"][table.lstrip("_")]))
            theirs, ours = f"FROM icf.{table}", f"FROM read_parquet('{home}/*.parquet')"
            assert duck.engine.value(f"SELECT count(*) {theirs}") > 0
            assert (
                duck.engine.rows(
                    f"({ours} EXCEPT ALL {theirs}) UNION ALL ({theirs} EXCEPT ALL {ours}) LIMIT 3"
                )
                == []
            )

    return check


@pytest.fixture(scope="session")
def assert_same_lists():
    def check(result, expected):
        found, expected = sorted(map(tuple, result.collect())), sorted(map(tuple, expected))
        assert result.columns == ["user_id", "rank", "item_id", "score", "source"]
        assert {row[4] for row in expected} - {"popular"}
        assert [(*row[:3], row[4]) for row in found] == [(*row[:3], row[4]) for row in expected]
        assert [row[3] for row in found] == pytest.approx([row[3] for row in expected], abs=1e-9, rel=0)

    return check
