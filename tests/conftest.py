"""Real databases for every test: a fresh DuckDB file, or a fresh database on a throw-away PostgreSQL."""

import os
import signal
from pathlib import Path

import duckdb
import psycopg
import pytest
from hypothesis import HealthCheck, settings
from throwaway_postgres import ThrowawayPostgres

REPOSITORY = Path(__file__).resolve().parents[1]

# A shell starts background jobs with Ctrl-C ignored, and tests send it to themselves and to children.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark before `-m` selects. Tests on both engines get the marker from the `engine` parameter."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "postgres_server" in item.fixturenames or parameters.get("engine") == "postgres":
            item.add_marker(pytest.mark.postgres)


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("ICFSQL_DATA") or REPOSITORY.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"no real data sets in {folder}: set ICFSQL_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def postgres_server():
    with ThrowawayPostgres(
        {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}
    ) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """A fresh database and its owner, who is no superuser, as on a hosted service."""
    url = postgres_server.create_database()
    yield url
    postgres_server.drop_database(url)


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def engine(request):
    return request.param


@pytest.fixture
def database(engine, request, tmp_path):
    if engine == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "recommender.duckdb")


@pytest.fixture
def client(engine, database):
    """A plain autocommit connection that knows nothing of icfsql."""
    connection = (
        psycopg.connect(database, autocommit=True) if engine == "postgres" else duckdb.connect(database)
    )
    yield connection
    connection.close()
