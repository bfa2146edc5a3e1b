"""Loaded databases, shared by the parts of a run, and by later runs if their folder is kept."""

import hashlib
import json
import sys
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from throwaway_postgres import ThrowawayPostgres

from benchmark import datasets
from benchmark.datasets import REPOSITORY, Unavailable
from benchmark.session import Database, connect, output_of

SERVER_SETTINGS = {"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "4GB"}
# A change to one of these makes a kept database stale. Functions, views and triggers are renewed in place.
_LAYOUT = ("sql/*/tables.sql", "sql/*/indexes.sql", "sql/model/budget.sql", "icfsql/settings.py")


def _layout() -> str:
    paths = sorted(path for pattern in _LAYOUT for path in REPOSITORY.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


class Databases:
    def __init__(self, stack: ExitStack, folder: Path, keep: bool, reload: bool, url: str | None) -> None:
        self.folder, self._stack, self._keep, self._reload, self._url = folder, stack, keep, reload, url
        self._server: ThrowawayPostgres | None = None
        self._opened: dict[tuple[str, str], Database] = {}

    @cached_property
    def postgres_url(self) -> str:
        if self._url:
            return self._url
        home, password = self.folder / "postgres", self.folder / "postgres.password"
        self._server = ThrowawayPostgres(SERVER_SETTINGS, data_directory=home if self._keep else None)
        if existed := (home / "PG_VERSION").exists():
            self._server.password = password.read_text()
        else:
            password.touch(0o600)
            password.write_text(self._server.password)
        server = self._stack.enter_context(self._server)
        return server.url_for("benchmark", "benchmark") if existed else server.create_database("benchmark")

    def get(self, data: str, engine: str) -> Database:
        """The data set as loaded: on default settings, with nothing pending."""
        database = self._opened.get((data, engine)) or self._open(data, engine)
        self._opened[data, engine] = database
        with database.session() as session:
            session.reset()
        if engine == "postgres" and self._server:
            with closing(connect(engine, self._server.url)) as admin:
                admin.execute("CHECKPOINT")  # or it would be written while calls are timed
        return database

    def _open(self, data: str, engine: str) -> Database:
        address = self.postgres_url if engine == "postgres" else str(self.folder / f"{data}.duckdb")
        database = Database(engine, address, "benchmark_" + data.replace("-", "_"), {})
        # The note says that the database is ours to drop, and once it is loaded, holds the figures.
        where = (
            hashlib.sha256(self._url.encode()).hexdigest()[:8] if engine == "postgres" and self._url else ""
        )
        layout = _layout()
        note = self.folder / f"{data}.{engine}{where}.json"
        if note.exists():
            kept = json.loads(note.read_text())
            if kept.get("layout") == layout and not self._reload:
                database.load = {**kept, "earlier": True}
                return database
            _drop(database)
        elif engine == "postgres" and _has_schema(database):
            raise Unavailable(f"the server already has a schema {database.schema}: drop it first")
        note.write_text("{}")
        if engine == "postgres" and self._url and not self._keep:
            self._stack.callback(_drop, database)
        database.load = self._load(data, database)
        note.write_text(json.dumps({**database.load, "layout": layout}))
        return database

    def _load(self, data: str, database: Database) -> dict[str, object]:
        files = datasets.files(data, self.folder)
        print(f"loading {data} on {database.engine}", file=sys.stderr)
        job = {"address": database.address, "schema": database.schema, "ratings": files.ratings}
        job |= {"trust": files.trust, "own_server": database.engine == "postgres" and not self._url}
        command = [sys.executable, "-m", "benchmark.loader"]
        figures = json.loads(output_of(command, input=json.dumps(job), cwd=REPOSITORY / "scripts"))
        if database.engine == "duckdb":
            return {**figures, "disk_mb": Path(database.address).stat().st_size / 1e6}
        with closing(connect("postgres", database.address)) as driver:
            driver.execute(f"VACUUM ANALYZE {database.schema}.ratings")  # ahead of autovacuum
            (size,) = driver.execute(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
                " WHERE relkind = 'r' AND relnamespace = CAST(%s AS regnamespace)",
                [database.schema],
            ).fetchone()
        return {**figures, "disk_mb": float(size) / 1e6}


def _has_schema(database: Database) -> bool:
    with closing(connect("postgres", database.address)) as driver:
        return driver.execute("SELECT to_regnamespace(%s) IS NOT NULL", [database.schema]).fetchone()[0]


def _drop(database: Database) -> None:
    if database.engine == "duckdb":
        for suffix in ("", ".wal"):
            Path(database.address + suffix).unlink(missing_ok=True)
    else:
        with closing(connect("postgres", database.address)) as driver:
            driver.execute(f"DROP SCHEMA IF EXISTS {database.schema} CASCADE")
