"""What a recommender costs PostgreSQL's writers, against a bare table in the same run. Prints Markdown.

    python scripts/benchmark_writes.py ml-1m/ratings.dat [--parts rate latency sustained soak backlog]

Each part has its own copy of the loaded database, on a throw-away server with fsync on. Ids must be
integers. A write is an upsert of a random user's rating of a random item.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from throwaway_postgres import ThrowawayPostgres

import icfsql

UPSERT = (
    "INSERT INTO {table} VALUES ({user}, {item}, {rating})"
    " ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating"
)
CLIENTS = 8
OVERLOAD = 400  # writes a second: more than folds take, and too few for the worker to prefer a rebuild
READS = ("recommend({user})", "predict({user}, {item})", "similar_items({item})")
READ_TIMEOUT_SECONDS = 10


class Bench:
    def __init__(self, server: ThrowawayPostgres, file: str, seconds: int) -> None:
        self.server, self.seconds = server, seconds
        self.loaded = server.create_database("loaded")
        self.url = server.url_for("trial", role="loaded")
        with icfsql.connect(self.loaded) as recommender:
            recommender.load(file)
            self.status = recommender.status()
            recommender.engine.run(
                "CREATE TABLE bare (LIKE icf.ratings INCLUDING ALL); INSERT INTO bare TABLE icf.ratings"
            )
            recommender.engine.run("VACUUM ANALYZE")
            ((self.users, self.items),) = recommender.engine.rows(
                "SELECT max(user_id), max(item_id) FROM bare"
            )

    @contextmanager
    def trial(self) -> Iterator[psycopg.Connection[Any]]:
        with psycopg.connect(self.server.url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE trial TEMPLATE loaded OWNER loaded STRATEGY FILE_COPY")
        with psycopg.connect(self.url, autocommit=True) as client:
            yield client
        self.server.drop_database(self.url)

    @contextmanager
    def worker(self, client: psycopg.Connection[Any]) -> Iterator[None]:
        command = [sys.executable, "-m", "icfsql", "worker", self.url]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None and not value(client, "SELECT is_called FROM icf._worker_until"):
                    time.sleep(0.05)
                yield
                if process.poll() is not None:
                    sys.exit("the worker ended early")
            finally:
                process.terminate()

    def pgbench(self, table: str, seconds: int, rate: float | None = None) -> float:
        """Writes a second."""
        script = (
            f"\\set u random(1, {self.users})\n\\set i random(1, {self.items})\n\\set r random(1, 5)\n"
            + UPSERT.format(table=table, user=":u", item=":i", rating=":r")
        )
        options = [
            "-n",
            "-f",
            "-",
            "-c",
            str(CLIENTS),
            "-T",
            str(seconds),
            *(["-R", str(rate)] if rate else []),
        ]
        command = [str(self.server.bin / "pgbench"), *options, self.url]
        output = subprocess.run(command, input=script, text=True, stdout=subprocess.PIPE, check=True).stdout
        return float(re.findall(r"tps = ([\d.]+)", output)[0])

    def folded_per_second(self, client: psycopg.Connection[Any]) -> float:
        written = self.pgbench("icf.ratings", self.seconds, OVERLOAD)
        left = value(client, "SELECT count(DISTINCT (user_id, item_id)) FROM icf._log")
        return float(written - left / self.seconds)

    @cached_property
    def worker_capacity(self) -> float:
        with self.trial() as client, self.worker(client):
            return self.folded_per_second(client)


def value(client: psycopg.Connection[Any], sql: str) -> Any:
    return client.execute(sql).fetchall()[0][0]


def timed(client: psycopg.Connection[Any], sql: str) -> float:
    began = time.perf_counter()
    client.execute(sql)
    return 1000 * (time.perf_counter() - began)


def table(*rows: tuple[object, ...]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n", flush=True)


def rate(bench: Bench) -> None:
    with bench.trial() as client:
        before = bench.pgbench("bare", bench.seconds // 2)
        with bench.worker(client):
            ours = bench.pgbench("icf.ratings", bench.seconds)
        bare = (before + bench.pgbench("bare", bench.seconds // 2)) / 2
        left = value(client, "SELECT pending FROM icf.status")
    table(
        (f"pgbench, {CLIENTS} clients", "Writes a second", "Of bare", "Left in the log"),
        ("Bare table", f"{bare:,.0f}", "100%", ""),
        ("With a worker", f"{ours:,.0f}", f"{ours / bare:.0%}", f"{left:,}"),
    )


def latency(bench: Bench) -> None:
    chance = random.Random(0)
    times: dict[str, list[float]] = {"bare": [], "icf.ratings": []}
    with bench.trial() as client:
        began = time.monotonic()
        for write in range(20 * 3 * bench.seconds):
            row = {"user": chance.randint(1, bench.users), "item": chance.randint(1, bench.items)}
            for half, (name, taken) in enumerate(times.items()):
                time.sleep(max(0, began + (write + half / 2) / 20 - time.monotonic()))
                taken.append(timed(client, UPSERT.format(table=name, rating=chance.randint(1, 5), **row)))
    table(
        (f"20 writes a second, {len(times['bare'])} in all", "Median, ms", "p99, ms"),
        *(
            (label, f"{statistics.median(taken):.2f}", f"{statistics.quantiles(taken, n=100)[-1]:.1f}")
            for label, taken in zip(("Bare table", "Trigger folds"), times.values(), strict=True)
        ),
    )


def sustained(bench: Bench) -> None:
    with bench.trial() as client:
        by_triggers = bench.folded_per_second(client)
    table(
        (f"Offered {OVERLOAD} writes a second", "Folded a second"),
        ("Trigger folds", f"{by_triggers:,.0f}"),
        ("Worker", f"{bench.worker_capacity:,.0f}"),
    )


def soak(bench: Bench) -> None:
    names, pace = ("_log", "_state", "_by_user", "_item_pairs", "_user_pairs"), 0.7 * bench.worker_capacity
    rows = []
    with bench.trial() as client, bench.worker(client):
        for step in range(5):
            if step:
                bench.pgbench("icf.ratings", bench.seconds, pace)
            sizes = (value(client, f"SELECT pg_total_relation_size('icf.{name}')") for name in names)
            left = value(client, "SELECT pending FROM icf.status")
            pairs = f"{value(client, 'SELECT count(*) FROM icf._item_pairs'):,}"
            rows.append((f"{step * bench.seconds} s", left, pairs, *(f"{size / 1e6:,.2f}" for size in sizes)))
    header = (f"Worker, {pace:.0f} writes a second", "Pending", "Item pairs")
    table((*header, *(f"`{name}`, MB" for name in names)), *rows)


def backlog(bench: Bench) -> None:
    """As many ratings again, by new users. The model without a cache holds the same ratings, folded."""

    def median_ms(schema: str, call: str) -> str:
        asked = [call.format(user=bench.users * k // 4, item=bench.items * k // 4) for k in (1, 2, 3)]
        try:
            return (
                f"{statistics.median(timed(client, f'SELECT * FROM {schema}.{one}') for one in asked):,.0f}"
            )
        except psycopg.errors.QueryCanceled:
            return f"over {READ_TIMEOUT_SECONDS * 1000:,}"

    with bench.trial() as client:
        with icfsql.connect(bench.url, "uncached") as uncached:
            uncached.init(cache="none", fold_by="sync", scale=tuple(bench.status["scale"]))
            client.execute(
                f"INSERT INTO icf.ratings SELECT user_id + {bench.users}, item_id, rating FROM bare"
            )
            client.execute("INSERT INTO uncached.ratings TABLE icf.ratings")
            uncached.sync()
        left = value(client, "SELECT pending FROM icf.status")
        client.execute(f"SET statement_timeout = '{READ_TIMEOUT_SECONDS}s'")
        rows = [(f"`{c.partition('(')[0]}`", median_ms("icf", c), median_ms("uncached", c)) for c in READS]
    table(("Median of 3, ms", f"{left:,} changes pending", "No cache, none pending"), *rows)


PARTS = {part.__name__: part for part in (rate, latency, sustained, soak, backlog)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", help="ratings from 1 to 5, such as MovieLens 1M's ratings.dat")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seconds", type=int, default=10, help="the length of one pgbench run, 2 or more")
    arguments = parser.parse_args()
    with ThrowawayPostgres({"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "8GB"}) as server:
        bench = Bench(server, arguments.file, max(2, arguments.seconds))
        with psycopg.connect(server.url) as admin:
            version = value(admin, "SHOW server_version").split()[0]
        cached = [axis for axis in ("item", "user") if bench.status[f"{axis}_pairs_cached"]]
        print(
            f"PostgreSQL {version}, fsync on, 1 GB of shared buffers, {os.cpu_count()} cores."
            f" {bench.status['ratings']:,} ratings; cached pairs: {' and '.join(cached) or 'none'}.\n"
        )
        for name in arguments.parts:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
