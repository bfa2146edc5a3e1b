"""What the parts of one run share."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from benchmark import datasets, machine, peers, workload
from benchmark.databases import Databases
from benchmark.results import Key, Record, Results
from benchmark.session import Cancelled, Database
from benchmark.timing import Budget


class Run:
    def __init__(self, options: Namespace, databases: Databases, results: Results) -> None:
        self.options, self.databases, self.results = options, databases, results
        self._started = time.monotonic()
        self._workloads: dict[str, workload.Workload] = {}
        results.describe(machine.describe())

    def wants(self, name: str) -> bool:
        return not self.options.only or any(fnmatchcase(name, pattern) for pattern in self.options.only)

    def budget(self, seconds: float, least: int = 1) -> Budget:
        effort = self.options.effort
        return Budget(seconds * effort, max(1, round(least * min(effort, 1))))

    def open(self, data: str, engine: str) -> tuple[Database, workload.Workload]:
        if engine == "postgres":
            self.results.describe(machine.describe_postgres(self.databases.postgres_url))
        database = self.databases.get(data, engine)
        if data not in self._workloads:
            with database.session() as session:
                rated = session.python.model.has_ratings
                self._workloads[data] = workload.choose(
                    session.rows, session.schema, self.options.samples, rated
                )
        return database, self._workloads[data]

    @contextmanager
    def measuring(self, key: Key) -> Iterator[Record]:
        """Saves what the block puts in the record. A failure is saved too, and the run goes on."""
        record: Record = {}
        try:
            yield record
        except Cancelled as cancelled:
            record["over_ms"] = cancelled.args[0]
        except Exception as error:
            if self.options.traceback:
                raise
            record["error"] = str(error).partition("\n")[0][:200] or type(error).__name__
        self.results.put(key, record)
        figures = ("error", "over_ms", "median", "ours_ms", "peer_ms", "fit_ms", "load_seconds")
        shown = [
            f"{name} {round(v, 2) if isinstance(v, float) else v}"
            for name in figures
            if (v := record.get(name))
        ]
        print(
            f"{time.monotonic() - self._started:5.0f} s",
            *filter(None, key),
            *shown,
            sep="  ",
            file=sys.stderr,
        )

    def peer(self, data: str, name: str, batch: bool = False) -> dict[str, Any]:
        """A peer's figures for the same users as ours. They are measured once in a run."""
        key = Key("peers", data, "", name)
        users = [subject.user for subject in self._workloads[data].typical]
        saved = self.results.records.get(key, {})
        recent = saved.get("run") == self.results.run or (self.options.reuse_peers and "error" not in saved)
        if not (saved and recent) or (batch and not saved.keys() & {"batch_ms", "error"}):
            with self.measuring(key) as record:
                python = self.options.peers_python or peers.own_environment()
                files = datasets.files(data, self.databases.folder)
                record.update(peers.measure(python, name, files, users, self.budget(2, 15), batch))
        found = self.results.records[key]
        if "error" in found:
            raise RuntimeError(f"{peers.PEERS[name]}: {found['error']}")
        self.results.describe({peers.PEERS[name].split()[0]: found["version"]})
        return {**found, "earlier": found["run"] != self.results.run}
