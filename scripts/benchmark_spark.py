"""Times a build, a batch and everyone's top 10 on one and two Spark workers, and on DuckDB.

python scripts/benchmark_spark.py [--dataset ml-1m] [--workers 1 2]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from benchmark import datasets, machine
from spark_cluster import SparkCluster

import icfsql
from icfsql import spark as on_spark
from icfsql.loading import stage_ratings

CHANGES = 1000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(name: str, *times: float) -> None:
    print(f"| {name} | {' | '.join(f'{each:.1f}' for each in times)} |", flush=True)


def prepare(dataset: str, folder: Path) -> None:
    """Both engines read the same Parquet. The batch turns ratings upside down."""
    with stage_ratings(datasets.files(dataset, folder).ratings) as staged:
        ratings = duckdb.read_parquet(str(staged.path))
        ratings.write_parquet(str(folder / "ratings.parquet"))
        flipped = f"user_id, item_id, {sum(staged.scale)} - rating AS rating, rated_at"
        batch = ratings.order("hash(user_id, item_id)").limit(CHANGES).project(flipped)
        batch.write_parquet(str(folder / "changes.parquet"))


def on_duckdb(folder: Path) -> None:
    with icfsql.connect(folder / "model.duckdb") as duck:
        report(
            "DuckDB",
            seconds(lambda: duck.load(folder / "ratings.parquet", cache="items")),
            seconds(lambda: duck.load(folder / "changes.parquet")),
            seconds(lambda: duck.recommend_all(file=folder / "top.parquet")),
        )


def on_cluster(folder: Path, workers: int) -> str:
    model, top = folder / f"model-{workers}", folder / f"top-{workers}"
    with SparkCluster(workers, "4g") as cluster, cluster.session() as spark:
        with cluster.tasks() as building:
            built = seconds(lambda: on_spark.build(spark, folder / "ratings.parquet", model, cache="items"))
        files = list(model.glob("*/*item_pairs/*.parquet"))
        pairs = len(duckdb.read_parquet(list(map(str, files))))
        stored = sum(file.stat().st_size for file in files)
        applied = seconds(lambda: on_spark.apply(spark, model, folder / "changes.parquet"))
        with cluster.tasks() as listing:
            listed = seconds(lambda: on_spark.recommend(spark, model, top))
    report(f"Spark, {workers} worker{'s' * (workers > 1)}", built, applied, listed)
    lists = duckdb.read_parquet(f"{top}/*.parquet")
    ranked = "user_id, rank, item_id"
    expected = duckdb.read_parquet(str(folder / "top.parquet"))
    if lists.project(ranked).order(ranked).fetchall() != expected.project(ranked).order(ranked).fetchall():
        raise SystemExit("Spark's lists differ from DuckDB's")
    [(users,)] = lists.aggregate("count(DISTINCT user_id)").fetchall()
    return (
        f"With {workers}: {pairs:,} pairs."
        f" The build shuffled {shuffled(building) / pairs:.1f} bytes a pair and stored {stored / pairs:.1f}."
        f" The lists shuffled {shuffled(listing) / users / 1e3:.0f} kB a user."
    )


def shuffled(tasks: list[dict]) -> int:
    return sum(task["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    rated = [name for name, dataset in datasets.DATASETS.items() if getattr(dataset, "rated", True)]
    parser.add_argument("--dataset", default="ml-1m", choices=rated)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2], help="each has one core")
    arguments = parser.parse_args()
    for name, value in machine.describe().items():
        print(f"{name}: {value}")
    with tempfile.TemporaryDirectory(prefix="icfsql-") as name:
        folder = Path(name)
        try:
            prepare(arguments.dataset, folder)
        except datasets.Unavailable as error:
            raise SystemExit(str(error)) from None
        print(
            f"\n| Seconds | Build with item pairs | {CHANGES:,} changes | Top 10 for all |\n|---|---|---|---|"
        )
        on_duckdb(folder)
        notes = [on_cluster(folder, workers) for workers in arguments.workers]
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
