"""Keeps a recommender's log short from outside, so that writers need not."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from icfsql.bursts import Bursts
from icfsql.engines import Engine, open_engine
from icfsql.engines.duck import interrupt_all
from icfsql.errors import ConflictError, IcfError, InputError, ModelError
from icfsql.installed import Installed
from icfsql.model import Model
from icfsql.operations import building

BATCH = 500  # ratings folded in one transaction on PostgreSQL
LEASE_SECONDS = 15  # writers fold again this long after a worker's round was due
_VACUUM_AFTER = 2000  # log rows
_LONGEST_PAUSE = 30.0
_CHORE_REST = 10  # PageRank is computed whole, so it gets a tenth of the time at most


def run(
    database: str | os.PathLike[str],
    schema: str = "icf",
    *,
    interval: float = 1.0,
    stop: threading.Event,
    report: Callable[[str], None],
) -> None:
    """Looks for work every `interval` seconds until `stop` is set. `report` gets a line for each event.

    A failure in the first round is raised, since it is likely a wrong URL or schema. Later ones are
    reported, and the worker reconnects.
    """
    Model(schema)
    if not isinstance(database, str | os.PathLike):
        raise InputError("a worker makes its own connections: give it a postgresql:// URL or a DuckDB file")
    if not 0 < interval <= 86400:
        raise InputError(f"the interval must be above 0 and at most 86400 seconds, not {interval!r}")
    worker = _Worker(database, schema, interval, stop, report)
    failures, started = 0, False
    with worker.running():
        while not stop.is_set():
            try:
                pause = 0.0 if worker.round() else interval
                if failures:
                    report("working again")
                failures = 0
            except (IcfError, OSError) as error:
                if stop.is_set():
                    break
                if not (started or isinstance(error, ConflictError)):
                    raise
                worker.disconnect()
                pause = min(interval * 2 ** min(failures, 20), _LONGEST_PAUSE)
                failures += 1
                report(f"{error}; trying again in {pause:g} s")
            started = True
            stop.wait(pause)


class _Worker:
    def __init__(
        self,
        database: str | os.PathLike[str],
        schema: str,
        interval: float,
        stop: threading.Event,
        report: Callable[[str], None],
    ) -> None:
        self._database, self._schema, self._stop, self._report = database, schema, stop, report
        self._lease = LEASE_SECONDS + math.ceil(interval)
        self._engine: Engine | None = None
        self._installed: Installed | None = None
        self._renew_at = self._chores_at = 0.0
        self._unvacuumed = 0
        self._file_as_left: object = None
        self._bursts = Bursts()

    @contextmanager
    def running(self) -> Iterator[None]:
        """While this lasts, `stop` cancels whatever statement is running."""
        ended, thread = threading.Event(), threading.current_thread()

        def cancel_on_stop() -> None:
            while not ended.wait(0.25):
                if self._stop.is_set() and (engine := self._engine):
                    engine.interrupt()
                    interrupt_all(thread)  # PostgreSQL's pairs are summed by DuckDB

        canceller = threading.Thread(target=cancel_on_stop, daemon=True)
        canceller.start()
        try:
            yield
        except KeyboardInterrupt:  # which is also how a cancelled DuckDB statement ends
            if not self._stop.is_set():
                raise
        finally:
            ended.set()
            canceller.join()
            if self._installed and self._installed.engine.name == "postgres":
                with suppress(IcfError):  # the lease then runs out by itself
                    self._installed.engine.run(building.step(self._installed, "relieve_writers", 0))
            self.disconnect()

    def disconnect(self) -> None:
        engine, self._engine, self._installed, self._renew_at = self._engine, None, None, 0.0
        if engine:
            engine.close()

    def round(self) -> bool:
        """Does some work, and says whether more is waiting."""
        self._engine = self._engine or open_engine(self._database, self._schema)
        if self._engine.name == "postgres":
            return self._postgres_round(self._engine)
        self._duckdb_round(self._engine)
        return False

    def _duckdb_round(self, engine: Engine) -> None:
        """Only one process can have the file open, so it is opened briefly, and only if it has changed."""
        if self._file_state() == self._file_as_left:
            return
        before = self._file_state()
        installed = self._find(engine)
        if any(engine.rows(building.step(installed, "work"))[0]):
            self._sync(installed)
        self.disconnect()
        # The state from before: one taken now could include another process's write.
        self._file_as_left = before

    def _file_state(self) -> object:
        file = Path(self._database).expanduser()
        stats = (path.stat() for path in (file, Path(f"{file}.wal")) if path.exists())
        return [(stat.st_mtime_ns, stat.st_size) for stat in stats]

    def _postgres_round(self, engine: Engine) -> bool:
        if self._installed is None or time.monotonic() >= self._renew_at:
            engine.run(building.step(self._find(engine), "relieve_writers", self._lease))
            self._renew_at = time.monotonic() + LEASE_SECONDS / 3
        assert self._installed
        (work,) = engine.rows(building.step(self._installed, "work"))
        pending, backlog, incomplete, suspended, chores, rows_each, reads = work
        self._bursts.look(pending, rows_each, reads, now := time.monotonic())
        if self._bursts.should_wait(now, backlog) and not (incomplete or suspended):
            return False
        # Reads should not wait for a rebuild to end a backlog, and an overload would undo one.
        may_rebuild = incomplete or self._bursts.is_calm(now)
        folded = 0
        if pending and (backlog or not may_rebuild) and not incomplete:
            folded = self._catch_up(self._installed)
        if (pending or incomplete or suspended) and may_rebuild and not folded:
            folded = self._sync(self._find(engine), BATCH)
        self._bursts.note_folded(folded, caught_up=folded >= pending)
        if chores and (began := time.monotonic()) >= self._chores_at:
            with engine.transaction():
                engine.run(building.step(self._installed, "claim") + building.step(self._installed, "chores"))
            self._chores_at = began + _CHORE_REST * (time.monotonic() - began)
        self._unvacuumed += folded
        if self._unvacuumed >= _VACUUM_AFTER:
            engine.run(building.step(self._installed, "vacuum"))
            self._unvacuumed = 0
        return bool(0 < folded < pending)

    def _find(self, engine: Engine) -> Installed:
        """The recommender may be reconfigured at any time. An unchanged one keeps its loaded templates."""
        found = Installed.find(engine, self._schema)
        if found is None:
            raise ModelError(f"no recommender in schema {self._schema}: make one with load, init or attach")
        if broken := found.broken_triggers():
            raise ModelError(f"the trigger {broken[0]} is missing or disabled: run rebuild")
        if self._installed is None or self._installed.model != found.model:
            self._installed = found
        return self._installed

    def _catch_up(self, installed: Installed) -> int:
        with installed.engine.transaction():
            changes = int(installed.engine.value(building.step(installed, "catch_up", BATCH)))
        if changes:
            self._report(f"folded {_counted(changes)}")
        return changes

    def _sync(self, installed: Installed, at_most: int | None = None) -> int:
        def leave_on_stop(step: str, fraction: float | None) -> None:
            if self._stop.is_set():
                raise KeyboardInterrupt

        changes, rebuilt = building.sync(installed, leave_on_stop, at_most)
        if changes or rebuilt:
            self._report(f"{'rebuilt for' if rebuilt else 'folded'} {_counted(changes)}")
        return changes


def _counted(changes: int) -> str:
    return f"{changes:,} change{'s' * (changes != 1)}"
