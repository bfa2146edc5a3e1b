"""One loaded recommender, and the three ways in: a plain driver, the Python API, and the command line."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import duckdb
import psycopg

import icfsql
from benchmark.workload import Rating
from icfsql.installed import Installed
from icfsql.operations import building, install

# Every rating that the benchmark writes has this time, so that it can be taken back after any kind of stop.
MARK = datetime(2100, 1, 1)


class Cancelled(Exception):
    """A call was cut short. Its argument is the milliseconds it had run for."""


def connect(engine: str, address: str) -> Any:
    """Every statement commits, and none is prepared."""
    if engine == "postgres":
        return psycopg.connect(address, autocommit=True, prepare_threshold=None)
    return duckdb.connect(address).execute("SET enable_progress_bar = false")


@dataclass
class Session:
    driver: Any
    python: icfsql.Recommender
    schema: str
    _asked_at: float = 0

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        self._asked_at = time.perf_counter()
        return self.driver.execute(query).fetchall()

    def select(self, call: str) -> list[tuple[Any, ...]]:
        return self.rows(f"SELECT * FROM {self.schema}.{call}")

    def insert(self, ratings: Sequence[Rating]) -> None:
        values = ", ".join(f"({user}, {item}, {value}, '{MARK}')" for user, item, value in ratings)
        self.driver.execute(
            f"INSERT INTO {self.schema}.ratings (user_id, item_id, rating, rated_at) VALUES {values}"
        )

    def leave_pending(self, ratings: Sequence[Rating]) -> None:
        """Exactly these changes wait in the log afterwards."""
        self.python.sync()
        self.python.configure(fold_by="sync")
        self.insert(ratings)
        if (pending := self.python.status()["pending"]) != len(ratings):
            raise RuntimeError(f"{pending} changes are pending, not {len(ratings)}")

    def fold(self) -> None:
        """By a sync request, since `sync` may choose to rebuild."""
        self.driver.execute(f"INSERT INTO {self.schema}.sync_requests DEFAULT VALUES")

    def reset(self) -> None:
        """Back to the loaded ratings and default settings, with the SQL of this checkout."""
        engine = self.python.engine
        found = Installed.find(engine, self.schema)
        with engine.transaction():
            installed = install.redefine(found, replace(found.model, fold_by=None, given=()))
        self.driver.execute(f"DELETE FROM {self.schema}.ratings WHERE rated_at = '{MARK}'")
        if self.python.sync().changes:
            building.tidy(installed)

    @contextmanager
    def at_most(self, seconds: float) -> Iterator[None]:
        """Cancels the driver's statement, so that one bad plan cannot use up the run."""
        cancel = self.driver.cancel if isinstance(self.driver, psycopg.Connection) else self.driver.interrupt
        timer = threading.Timer(seconds, cancel)
        timer.start()
        try:
            yield
        except (duckdb.InterruptException, psycopg.errors.QueryCanceled):
            raise Cancelled((time.perf_counter() - self._asked_at) * 1000) from None
        finally:
            timer.cancel()


@dataclass
class Database:
    """`load` holds the figures of its load."""

    engine: str
    address: str
    schema: str
    load: dict[str, Any]

    @contextmanager
    def session(self) -> Iterator[Session]:
        with (
            closing(connect(self.engine, self.address)) as driver,
            icfsql.connect(self.address, self.schema) as python,
        ):
            yield Session(driver, python, self.schema)

    def command(self, verb: str, *arguments: object) -> str:
        """Runs the command line. A DuckDB file must have no session open."""
        words = [verb, self.address, *map(str, arguments), "--schema", self.schema]
        return output_of([sys.executable, "-m", "icfsql", *words])


def output_of(command: Sequence[object], **options: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise RuntimeError(f"exit {done.returncode}: {done.stderr.strip().rpartition(chr(10))[2]}")
    return done.stdout
