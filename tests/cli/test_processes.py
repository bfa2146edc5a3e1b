"""What only a real process shows: imports, pipes, locks, terminals and signals."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

ICFSQL = [sys.executable, "-m", "icfsql"]
HEAVY = {"jinja2", "numpy", "scipy", "pandas", "icfsql.loading", "icfsql.reference", "rich.console"}


def run(*words, **named):
    return subprocess.run(list(map(str, words)), text=True, timeout=60, stderr=subprocess.PIPE, **named)


def imported(*words):
    result = run(sys.executable, "-X", "importtime", *words, stdout=subprocess.DEVNULL, check=True)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_importing_the_package_imports_no_library():
    modules = imported("-c", "import icfsql")
    assert "icfsql.recommender" in modules
    assert not modules & {*HEAVY, "duckdb", "psycopg", "click"}


def test_a_read_imports_only_its_own_driver(engine, shop):
    modules = imported("-m", "icfsql", "recommend", shop, 42)
    assert modules & {*HEAVY, "duckdb", "psycopg"} == {"duckdb" if engine == "duckdb" else "psycopg"}


def test_readers_share_a_file_and_a_writer_is_told_of_the_lock(sample_file):
    with duckdb.connect(sample_file, read_only=True):
        reader = run(*ICFSQL, "recommend", sample_file, 42, stdout=subprocess.PIPE)
        writer = run(*ICFSQL, "rate", sample_file, 42, 7, 5)
    assert (reader.returncode, reader.stderr) == (0, "")
    assert "\x1b" not in reader.stdout
    assert writer.returncode == 1
    assert writer.stderr.count("\n") == 1
    assert f"locked by another process (PID {os.getpid()})" in writer.stderr


def test_a_closed_pipe_is_quiet(sample_file):
    read_end, write_end = os.pipe()
    os.close(read_end)
    result = run(*ICFSQL, "recommend", sample_file, 42, "--format", "csv", stdout=write_end)
    os.close(write_end)
    assert result.stderr == ""


@pytest.fixture(scope="module")
def slow_file(tmp_path_factory):
    """Small, yet its user pairs take many seconds to sum."""
    file = tmp_path_factory.mktemp("slow") / "slow.csv"
    rows = (f"{user},{item},{(user + item) % 5 + 1}\n" for user in range(4000) for item in range(8))
    file.write_text("".join(rows))
    return file


def interrupt_while_summing(how, *words):
    """On a terminal, the progress display tells when the transaction has done half of its work."""
    screen, terminal = pty.openpty()
    Path("scratch").mkdir()
    environment = {**os.environ, "TERM": "xterm", "TMPDIR": str(Path("scratch").resolve())}
    with subprocess.Popen([*ICFSQL, *map(str, words)], stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        while b"Summing user pairs" not in shown:
            shown += os.read(screen, 4096)
        time.sleep(0.2)  # into the statement
        process.send_signal(how)
        while b"been undone" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert list(Path("scratch").iterdir()) == []


def test_ctrl_c_keeps_the_old_recommender(cli, shop, slow_file):
    before = cli.json("status", shop), cli.json("recommend", shop, 42)
    interrupt_while_summing(signal.SIGINT, "load", shop, slow_file, "--replace", "--cache", "users")
    assert (cli.json("status", shop), cli.json("recommend", shop, 42)) == before
    cli("verify", shop, "--sample", 0)


def test_a_terminated_first_load_leaves_nothing(cli, engine, database, slow_file):
    interrupt_while_summing(signal.SIGTERM, "load", database, slow_file, "--cache", "users")
    assert ("no file" if engine == "duckdb" else "no recommender") in cli.error("status", database)


def test_the_worker_folds_until_a_signal_stops_it(cli, engine, shop):
    cli("rate", shop, 42, 7, 5)
    with subprocess.Popen([*ICFSQL, "worker", shop], stdout=subprocess.PIPE, text=True) as worker:
        try:
            assert "watching" in worker.stdout.readline()
            assert "1 change" in worker.stdout.readline()
        finally:
            worker.send_signal(signal.SIGINT if engine == "duckdb" else signal.SIGTERM)
        assert worker.stdout.read().endswith("stopped\n")
    assert worker.returncode == 0
    assert cli.json("status", shop)["pending"] == 0
