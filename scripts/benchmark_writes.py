"""What a recommender costs PostgreSQL's writers, against a bare table in the same run. Prints Markdown.

    python scripts/benchmark_writes.py ml-1m/ratings.dat [--tables own attached] [--parts rate latency ...]

Each trial has its own copy of the loaded database, on a throw-away server with fsync on. Ids must be
integers. A write is an upsert of a random user's rating of a random item.
"""

import argparse
import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import psycopg
from throwaway_postgres import ThrowawayPostgres

import icfsql

Client = psycopg.Connection[Any]

CLIENTS = 8
ROUNDS = 5
OVERLOAD = 400  # writes a second: more than folds take, and too few for the worker to prefer a rebuild
READS = ("recommend({user})", "predict({user}, {item})", "similar_items({item})")
READ_NAMES = [f"`{call.partition('(')[0]}`, ms" for call in READS]
VACUUMED = """
SELECT bool_and(autovacuum_count > 0) FROM pg_stat_user_tables
WHERE schemaname = 'icf' AND relname IN ('_log', '_by_user', '_by_item')"""
REVIEWS = """
CREATE TABLE reviews (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id uuid NOT NULL,
    sku text NOT NULL,
    stars smallint,
    body text,
    created_at timestamptz DEFAULT now(),
    UNIQUE (customer_id, sku)
)"""


@dataclass(frozen=True)
class Table:
    """`user_id` and `item_id` turn a number into an id."""

    name: str
    user: str
    item: str
    rating: str
    user_id: str = "{}"
    item_id: str = "{}"

    def ids(self, user: object, item: object) -> dict[str, str]:
        return {"user": self.user_id.format(user), "item": self.item_id.format(item)}

    def row(self, user: object, item: object, rating: object) -> str:
        return f"{', '.join(self.ids(user, item).values())}, {rating}"

    def target(self, name: str) -> str:
        return f"{name} ({self.user}, {self.item}, {self.rating})"

    def upsert(self, name: str, user: object, item: object, rating: object) -> str:
        return (
            f"INSERT INTO {self.target(name)} VALUES ({self.row(user, item, rating)})"
            f" ON CONFLICT ({self.user}, {self.item}) DO UPDATE SET {self.rating} = excluded.{self.rating}"
        )

    def attach(self, recommender: icfsql.Recommender, name: str, **choices: Any) -> None:
        recommender.attach(name, user=self.user, item=self.item, rating=self.rating, **choices)


TABLES = {
    "own": Table("icf.ratings", "user_id", "item_id", "rating"),
    "attached": Table("reviews", "customer_id", "sku", "stars", "md5(({})::text)::uuid", "'sku-' || {}"),
}


class Bench:
    """The database has the ratings in `table`, in its twin `bare`, and by their numbers in `numbered`."""

    def __init__(self, server: ThrowawayPostgres, kind: str, file: str, seconds: int) -> None:
        self.server, self.table, self.seconds = server, TABLES[kind], seconds
        self.loaded = server.create_database(kind)
        self.kind, self.url = kind, server.url_for("trial", role=kind)
        with icfsql.connect(self.loaded) as recommender:
            run = recommender.engine.run
            recommender.load(file, cache="auto" if kind == "own" else "none")
            run("CREATE TABLE numbered (LIKE icf.ratings INCLUDING ALL)")
            run("INSERT INTO numbered TABLE icf.ratings")
            if kind == "attached":
                recommender.uninstall(drop_data=True)
                run(f"{REVIEWS}; {self.fill('reviews')}")
            run(f"CREATE TABLE bare (LIKE {self.table.name} INCLUDING ALL)")
            run(self.fill("bare"))
            if kind == "attached":
                self.table.attach(recommender, "reviews")
            run("VACUUM ANALYZE")
            self.status = recommender.status()
            self.sizes = dict(recommender.engine.rows("SELECT user_id, count(*) FROM numbered GROUP BY 1"))
            self.users = max(self.sizes)
            self.items = recommender.engine.value("SELECT max(item_id) FROM numbered")

    def fill(self, name: str) -> str:
        row = self.table.row("user_id", "item_id", "rating")
        return f"INSERT INTO {self.table.target(name)} SELECT {row} FROM numbered"

    @contextmanager
    def trial(self) -> Iterator[Client]:
        with psycopg.connect(self.server.url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE trial TEMPLATE {self.kind} OWNER {self.kind} STRATEGY FILE_COPY")
        with psycopg.connect(self.url, autocommit=True) as client:
            yield client
        self.server.drop_database(self.url)

    @contextmanager
    def worker(self, client: Client) -> Iterator[None]:
        command = [sys.executable, "-m", "icfsql", "worker", self.url]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None and not value(client, "SELECT is_called FROM icf._worker_until"):
                    time.sleep(0.05)
                time.sleep(0.5)  # its first look, which can tell no burst from a backlog
                yield
                if process.poll() is not None:
                    sys.exit("the worker ended early")
            finally:
                process.terminate()

    def questions(self, call: str, schema: str = "icf") -> list[str]:
        """`call` for seven users and items."""
        ids = (self.table.ids(self.users * k // 8, self.items * k // 8) for k in range(1, 8))
        return [f"SELECT * FROM {schema}.{call.format(**each)}" for each in ids]

    @contextmanager
    def reader(self, schema: str = "icf") -> Iterator[dict[str, list[float]]]:
        """Makes the `READS` in turn, half a second apart, and collects their times."""
        times: dict[str, list[float]] = {call: [] for call in READS}
        asked = {call: itertools.cycle(self.questions(call, schema)) for call in READS}
        done = threading.Event()

        def read() -> None:
            with psycopg.connect(self.url, autocommit=True) as client:
                for call in itertools.takewhile(lambda _: not done.wait(0.5), itertools.cycle(READS)):
                    times[call].append(timed(client, next(asked[call])))

        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read)
            try:
                yield times
            finally:
                done.set()
            reading.result()

    def uncached(self) -> str:
        """The schema of a second model, of the same ratings, that has no pairs and no log."""
        with icfsql.connect(self.url, "uncached") as recommender:
            recommender.engine.run("CREATE TABLE still AS TABLE bare")
            self.table.attach(recommender, "still", cache="none")
        return "uncached"

    def pgbench(
        self, name: str, seconds: int, rate: float = 0, statement: str = "", clients: int = CLIENTS
    ) -> float:
        """Writes a second."""
        script = f"\\set u random(1, {self.users})\n\\set i random(1, {self.items})\n\\set r random(1, 5)\n"
        script += statement or self.table.upsert(name, ":u", ":i", ":r")
        options = f"-n -f - -c {clients} -T {seconds}" + (f" -R {rate}" if rate else "")
        command = [str(self.server.bin / "pgbench"), *options.split(), self.url]
        output = subprocess.run(command, input=script, text=True, stdout=subprocess.PIPE, check=True).stdout
        return float(re.findall(r"tps = ([\d.]+)", output)[0])

    def folded_per_second(self, client: Client) -> float:
        written = self.pgbench(self.table.name, self.seconds, OVERLOAD)
        left = value(client, "SELECT count(DISTINCT (user_id, item_id)) FROM icf._log")
        return float(written - left / self.seconds)

    @cached_property
    def worker_capacity(self) -> float:
        with self.trial() as client, self.worker(client):
            return self.folded_per_second(client)


def value(client: Client, sql: str) -> Any:
    return client.execute(sql).fetchall()[0][0]


def pending(client: Client) -> str:
    ((count, suspended),) = client.execute("SELECT pending, pairs_suspended FROM icf.status").fetchall()
    return f"{count:,}{', pairs set aside' * suspended}"


def timed(client: Client, sql: str) -> float:
    began = time.perf_counter()
    client.execute(sql)
    return 1000 * (time.perf_counter() - began)


def until(client: Client, condition: str) -> float:
    """The seconds waited."""
    began = time.perf_counter()
    while not value(client, condition):
        time.sleep(1)
    return time.perf_counter() - began


def show(*rows: tuple[object, ...]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n", flush=True)


def _full_speed(bench: Bench, seconds: int, rounds: int, clients: int = CLIENTS) -> None:
    """The bare table runs before and after, since the machine's speed drifts."""
    bare, ours = [], []
    for _ in range(rounds):
        with bench.trial() as client:
            before = bench.pgbench("bare", seconds // 2, clients=clients)
            with bench.worker(client):
                ours.append(bench.pgbench(bench.table.name, seconds, clients=clients))
            bare.append((before + bench.pgbench("bare", seconds // 2, clients=clients)) / 2)
            left = pending(client)
    rates = (f"{statistics.mean(each):,.0f}" for each in (bare, ours))
    shares = " ".join(f"{one / other:.0%}" for one, other in zip(ours, bare, strict=True))
    show(
        (
            f"Clients: {clients}",
            "Bare, a second",
            "With a worker",
            "Of bare",
            "By round",
            "Left in the log",
        ),
        (f"{seconds} s", *rates, f"{sum(ours) / sum(bare):.0%}", shares, left),
    )


def rate(bench: Bench) -> None:
    _full_speed(bench, bench.seconds // 2, ROUNDS, clients=1)
    _full_speed(bench, bench.seconds, ROUNDS)


def floor(bench: Bench) -> None:
    """What any trigger costs. Short runs on fresh copies take turns, so that the machine's drift hits all."""
    table = bench.table
    row = f"NEW.{table.user}, NEW.{table.item}, NEW.{table.rating}, 1"
    bodies = {
        "empty_trigger": "",
        "insert_only": f"INSERT INTO public.unindexed VALUES ({row});",
        "indexed_insert_only": f"INSERT INTO public.indexed VALUES ({row});",
    }
    names = ["no_trigger", *bodies, "attached"]
    with bench.trial() as client:
        client.execute(
            "CREATE TABLE unindexed (LIKE icf._log); CREATE TABLE indexed (LIKE icf._log);"
            "CREATE INDEX ON indexed (user_id, item_id); CREATE INDEX ON indexed (item_id, user_id)"
        )
        for name in names:
            client.execute(f"CREATE TABLE {name} (LIKE bare INCLUDING ALL); {bench.fill(name)}")
        for name, body in bodies.items():
            client.execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER"
                f" SET search_path = pg_catalog, pg_temp AS 'BEGIN {body} RETURN NULL; END';"
                f"CREATE TRIGGER t AFTER INSERT OR UPDATE ON {name} FOR EACH ROW EXECUTE FUNCTION {name}()"
            )
        table.attach(icfsql.connect(client, "tried"), "attached", cache="none")
        client.execute("SELECT setval('tried._worker_until', 4000000000)")  # as if a worker stood by
        client.execute("VACUUM ANALYZE")
        with psycopg.connect(bench.server.url) as admin:
            admin.execute("CHECKPOINT")
        rounds = [[bench.pgbench(name, 2) for name in names] for _ in range(bench.seconds)]
    sums = [sum(rates) for rates in zip(*rounds, strict=True)]
    show((f"Clients: {CLIENTS}", *names), ("Rate", *(f"{each / sums[0]:.0%}" for each in sums)))


def overload(bench: Bench) -> None:
    """Longer than the worker waits for a burst to end."""
    _full_speed(bench, 120, 1)


def reading(bench: Bench) -> None:
    """Reads beside writers at full speed. The bare table's writers have reads of an uncached model."""
    with bench.trial() as client:
        with bench.reader(bench.uncached()) as usual:
            bare = bench.pgbench("bare", 3 * bench.seconds)
        with bench.worker(client), bench.reader() as slowed:
            ours = bench.pgbench(bench.table.name, 3 * bench.seconds)
    show(
        (f"{3 * bench.seconds} s", "Writes a second", *(f"{name}, median (longest)" for name in READ_NAMES)),
        *(
            (
                label,
                f"{rate:,.0f}",
                *(f"{statistics.median(ms):,.0f} ({max(ms):,.0f})" for ms in times.values()),
            )
            for label, rate, times in (("Bare, uncached", bare, usual), ("With a worker", ours, slowed))
        ),
    )


def latency(bench: Bench) -> None:
    rows = []
    for label, weights in (("any user", None), ("users by their ratings", list(bench.sizes.values()))):
        chance = random.Random(0)
        times: dict[str, list[float]] = {"bare": [], bench.table.name: []}
        with bench.trial() as client:
            began = time.monotonic()
            for write, user in enumerate(
                chance.choices(list(bench.sizes), weights, k=20 * 3 * bench.seconds)
            ):
                row = user, chance.randint(1, bench.items), chance.randint(1, 5)
                for half, (name, taken) in enumerate(times.items()):
                    time.sleep(max(0, began + (write + half / 2) / 20 - time.monotonic()))
                    taken.append(timed(client, bench.table.upsert(name, *row)))
            for name, taken in times.items():
                figures = statistics.median(taken), statistics.quantiles(taken, n=100)[-1], max(taken)
                left = pending(client) if name != "bare" else ""
                rows.append((f"`{name}`, {label}", *(f"{ms:.2f}" for ms in figures), left))
    show(
        (f"20 writes a second for {3 * bench.seconds} s", "Median, ms", "p99", "Longest", "Left in the log"),
        *rows,
    )


def sustained(bench: Bench) -> None:
    with bench.trial() as client:
        by_triggers = bench.folded_per_second(client)
    show(
        (f"Offered {OVERLOAD} writes a second", "Folded a second"),
        ("Trigger folds", f"{by_triggers:,.0f}"),
        ("Worker", f"{bench.worker_capacity:,.0f}"),
    )


def soak(bench: Bench) -> None:
    """Ratings change and none is added, so whatever grows is bloat."""
    table, pace = bench.table, 0.7 * bench.worker_capacity
    change = (
        f"UPDATE {table.name} SET {table.rating} = :r WHERE ({table.user}, {table.item}) ="
        f" (SELECT {', '.join(table.ids('user_id', 'item_id').values())} FROM numbered"
        " WHERE (user_id, item_id) >= (:u, :i) ORDER BY user_id, item_id LIMIT 1)"
    )
    names, rows = ("_log", "_state", "_by_user", "_item_pairs", "_user_pairs"), []
    with bench.trial() as client, bench.worker(client):
        for step in range(9):
            if step:
                bench.pgbench(table.name, 3 * bench.seconds, pace, change)
            sizes = (value(client, f"SELECT pg_total_relation_size('icf.{name}')") for name in names)
            rows.append(
                (f"{3 * step * bench.seconds} s", pending(client), *(f"{n / 1e6:,.2f}" for n in sizes))
            )
    show((f"Worker, {pace:.0f} updates a second", "Pending", *(f"`{name}`, MB" for name in names)), *rows)


def backlog(bench: Bench) -> None:
    """As many ratings again, by new users, in one COPY."""
    table = bench.table
    rows = []

    def copy(client: Client, name: str, level: str = "READ COMMITTED") -> str:
        more = f"SELECT {table.row(f'user_id + {bench.users}', 'item_id', 'rating')} FROM numbered"
        with client.cursor().copy(f"COPY ({more}) TO STDOUT") as source:
            text = b"".join(source)
        began = time.perf_counter()
        client.execute(f"BEGIN ISOLATION LEVEL {level}")
        with client.cursor().copy(f"COPY {table.target(name)} FROM STDIN") as target:
            target.write(text)
        client.execute("COMMIT")
        return f"{time.perf_counter() - began:.0f}"

    def reads(client: Client, schema: str = "icf") -> Iterator[str]:
        for call in READS:
            yield f"{statistics.median(timed(client, one) for one in bench.questions(call, schema)):,.0f}"

    with bench.trial() as client:
        seconds = copy(client, "bare")
        rows.append(("Bare table; then a model with no cache", seconds, 0, *reads(client, bench.uncached())))
        rows.append(("Trigger folds", copy(client, table.name), pending(client), *reads(client)))
        until(client, VACUUMED)
        rows.append(("The same, after autovacuum", "", pending(client), *reads(client)))
    with bench.trial() as client, bench.worker(client):
        rows.append(("With a worker", copy(client, table.name), pending(client), *reads(client)))
    with bench.trial() as client:
        seconds = copy(client, table.name, "SERIALIZABLE")
        rows.append(("Nothing folds", seconds, pending(client), *reads(client)))
        with bench.worker(client):
            short = until(client, "SELECT NOT backlog FROM icf._work()")
            whole = until(client, "SELECT NOT suspended FROM icf._work()")
    show(("After the COPY", "COPY, s", "Pending", *READ_NAMES), *rows)
    print(f"A worker then shortens the log in {short:.0f} s, and has the pairs back {whole:.0f} s later.\n")


PARTS = {part.__name__: part for part in (rate, floor, overload, reading, latency, sustained, backlog, soak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", help="ratings from 1 to 5, such as MovieLens 1M's ratings.dat")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seconds", type=int, default=20, help="the length of one pgbench run, 4 or more")
    arguments = parser.parse_args()
    with ThrowawayPostgres({"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "8GB"}) as server:
        with psycopg.connect(server.url) as admin:
            version = value(admin, "SHOW server_version").split()[0]
        print(f"PostgreSQL {version}, fsync on, 1 GB of shared buffers, {os.cpu_count()} cores.\n")
        for kind in arguments.tables:
            bench = Bench(server, kind, arguments.file, max(4, arguments.seconds))
            cached = " and ".join(axis for axis in ("item", "user") if bench.status[f"{axis}_pairs_cached"])
            print(f"## {kind}: {bench.status['ratings']:,} ratings; cached pairs: {cached or 'none'}\n")
            for name in arguments.parts:
                PARTS[name](bench)
            server.drop_database(bench.loaded)


if __name__ == "__main__":
    main()
