"""Killed clients, a killed server, Ctrl-C and a full disk: commits stay, and nothing is half done."""

import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from production.live import (
    OWN,
    assert_exact,
    differences,
    held_up,
    insert,
    insert_many,
    install,
    pending,
    plain,
    unfolded,
    until,
    value,
    waiting_process,
)
from throwaway_postgres import ThrowawayPostgres, hand_over

import icfsql
from icfsql.errors import DatabaseError

NEW_RATINGS = [(500 + user, item, 1 + (user + item) % 5) for user in range(30) for item in range(10)]
OPERATIONS = {"load": f"load({NEW_RATINGS})", "fold": "sync()", "rebuild": "rebuild()"}
# Dies with all the work done and none of it committed.
DIE_BEFORE_COMMIT = """
import os
from icfsql.engines.duck import DuckEngine
run = DuckEngine.run
DuckEngine.run = lambda self, script: os.kill(os.getpid(), 9) if script == "COMMIT" else run(self, script)
"""


def leave_some_pending(database):
    install(database, fold_by="sync")
    with plain(database) as client:
        client.execute("UPDATE icf.ratings SET rating = 6 - rating WHERE user_id < 4")
        return state(client)


def state(client):
    ratings = client.execute("SELECT * FROM icf.ratings ORDER BY 1, 2").fetchall()
    return ratings, client.execute("SELECT * FROM icf.status").fetchall()


def assert_untouched(database, before):
    with plain(database) as client:
        assert state(client) == before
        assert icfsql.connect(client).verify(0).ok
        assert icfsql.connect(client).sync().changes > 0


@contextmanager
def python(program, database, **options):
    command = [
        sys.executable,
        "-c",
        f"import sys, icfsql\nr = icfsql.connect(sys.argv[1])\n{program}",
        database,
    ]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_postgres_client_is_killed(postgres_url, operation):
    before = leave_some_pending(postgres_url)
    with plain(postgres_url) as blocker, plain(postgres_url) as client:
        blocker.execute("BEGIN; LOCK icf._user_sums IN SHARE MODE")
        with python(f"r.{OPERATIONS[operation]}", postgres_url):
            waiting_process(client)
    assert_untouched(postgres_url, before)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_duckdb_process_is_killed(tmp_path, operation):
    file = str(tmp_path / "shop.duckdb")
    before = leave_some_pending(file)
    with python(f"{DIE_BEFORE_COMMIT}r.{OPERATIONS[operation]}", file) as process:
        assert process.wait() == -signal.SIGKILL
    assert_untouched(file, before)


def test_a_duckdb_process_killed_at_any_moment_loses_no_confirmed_rating(tmp_path):
    file = str(tmp_path / "shop.duckdb")
    install(file, fold_after=3)
    program = "for item in range(10**6): r.rate(100, item, 4); print(item, flush=True)"
    with python(program, file, stdout=subprocess.PIPE) as process:
        confirmed = [int(process.stdout.readline()) for _ in range(8)]
        process.kill()
        confirmed += map(int, process.stdout)
    with plain(file) as client:
        assert value(client, "SELECT count(*) FROM icf.ratings WHERE user_id = 100") - len(confirmed) in (
            0,
            1,
        )
    assert not differences(file)


def test_ctrl_c_cancels_the_statement_on_the_server(postgres_url):
    before = leave_some_pending(postgres_url)
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: r.rebuild()\nexcept KeyboardInterrupt: print(r.status()['pending'])"
    )
    with plain(postgres_url) as blocker, plain(postgres_url) as client:
        blocker.execute("BEGIN; LOCK icf._user_sums IN SHARE MODE")
        with python(program, postgres_url, stdout=subprocess.PIPE) as process:
            waiting_process(client)
            process.send_signal(signal.SIGINT)
            assert int(process.communicate(timeout=60)[0]) == pending(client)
    assert_untouched(postgres_url, before)


def kill_nine(server):
    with plain(server.url) as admin:
        children = [pid for (pid,) in admin.execute("SELECT pid FROM pg_stat_activity")]
        for pid in (server.process.pid, *children):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    server.process.wait()

    def restarted():
        with suppress(RuntimeError):  # refused until the last of the old processes has gone
            server.start()
            return True

    until(restarted)


@pytest.mark.postgres
def test_the_server_is_killed_during_a_load_a_fold_and_a_rebuild():
    # Without fsync, commits still outlive the processes: the operating system has them.
    with ThrowawayPostgres({"fsync": "off"}) as server, ExitStack() as stack:
        operations = [lambda r: r.load(NEW_RATINGS), lambda r: r.sync(), lambda r: r.rebuild()]
        urls = [server.create_database() for _ in operations]
        states = [leave_some_pending(url) for url in urls]
        unfinished = [
            stack.enter_context(held_up(url, lambda url=url, do=do: do(icfsql.connect(url))))
            for url, do in zip(urls, operations, strict=True)
        ]
        busy, confirmed = server.create_database(), []
        install(busy)

        def write():
            with suppress(psycopg.OperationalError), plain(busy) as client:
                for user in range(100, 10**6):
                    client.execute(insert(OWN, user, user % 10))
                    confirmed.append(user)

        stack.enter_context(ThreadPoolExecutor(1)).submit(write)
        until(lambda: len(confirmed) > 20)
        kill_nine(server)
        for url, before, future in zip(urls, states, unfinished, strict=True):
            assert isinstance(future.exception(), DatabaseError)
            assert_untouched(url, before)
        with plain(busy) as client:
            assert value(client, "SELECT count(*) FROM icf.ratings WHERE user_id >= 100") - len(
                confirmed
            ) in (0, 1)
        assert not differences(busy)


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory(prefix="icfsql-disk-") as folder:
        if sys.platform != "linux" or subprocess.call(
            ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
        ):
            pytest.skip("a full disk needs the right to mount a small tmpfs")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk):
    ballast = disk / "ballast"
    with pytest.raises(OSError, match="No space"):
        ballast.write_bytes(bytes(32 << 20))
    yield
    ballast.unlink()


def test_a_full_disk_under_duckdb(small_disk):
    file = str(small_disk / "shop.duckdb")
    before = leave_some_pending(file)
    with full(small_disk):
        for operation in (lambda r: r.load(NEW_RATINGS), lambda r: r.rebuild(), lambda r: r.rate(1, 1, 1)):
            with (
                pytest.raises(DatabaseError, match="No space") as refusal,
                icfsql.connect(file) as recommender,
            ):
                operation(recommender)
            assert type(refusal.value) is DatabaseError  # and no conflict, which invites another try
    assert_untouched(file, before)


def test_a_duckdb_file_that_may_not_grow(tmp_path):
    """As good as a full disk, where none can be mounted."""
    file = str(tmp_path / "shop.duckdb")
    before = leave_some_pending(file)
    program = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); r.rebuild()"
    with python(program, file, stderr=subprocess.PIPE, text=True) as process:
        last_line = process.communicate()[1].splitlines()[-1]
    assert last_line.startswith("icfsql.errors.DatabaseError") and "too large" in last_line
    assert_untouched(file, before)


def test_a_full_disk_under_postgres(small_disk, postgres_server):
    url, home = postgres_server.create_database(), small_disk / "tables"
    name = url.rpartition("/")[2]
    home.mkdir()
    hand_over(home)
    with plain(postgres_server.url) as admin:
        admin.execute(f"CREATE TABLESPACE {name} OWNER {name} LOCATION '{home}'")
        try:
            admin.execute(f"ALTER DATABASE {name} SET default_tablespace = {name}")
            install(url)
            with plain(url) as client, icfsql.connect(url) as recommender:
                unfolded(client, insert_many(OWN, 90))
                before = state(client)
                with full(small_disk):
                    for operation in (lambda: recommender.load(NEW_RATINGS), recommender.rebuild):
                        with pytest.raises(DatabaseError, match="No space"):
                            operation()
                    assert_exact(client)
            assert_untouched(url, before)
        finally:
            postgres_server.drop_database(url)
            admin.execute(f"DROP TABLESPACE {name}")
