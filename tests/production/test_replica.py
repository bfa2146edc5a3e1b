"""Every read works where nothing can be written, and where no connection state lasts."""

import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from parity import rows
from production.live import (
    ATTACHED,
    OWN,
    assert_exact,
    differences,
    insert,
    insert_many,
    install,
    pending,
    plain,
    unfolded,
    until,
    value,
)
from throwaway_postgres import ThrowawayPostgres, free_port, hand_over, unprivileged

import icfsql
import icfsql.worker
from icfsql.errors import DatabaseError
from icfsql.methods import METHODS


def read_everything(recommender):
    answers = [
        recommender.recommend_for([1, 2]),
        recommender.similar_items(1),
        recommender.similar_users(1),
        recommender.explain(1, recommender.recommend(1)[0].item_id),
        recommender.recommend_all([1, 2]),
        recommender.predict_all([(1, 2), (3, 4), (99, 1)]),
    ]
    for method in METHODS:
        answers += [recommender.recommend(1, method=method), [recommender.predict(1, 2, method=method)]]
    assert recommender.status()["ratings"]
    assert recommender.verify(1).ok
    return [tuple(row) for answer in answers for row in answer]


def assert_reads_as_on(url, recommender):
    with icfsql.connect(url) as primary:
        assert read_everything(recommender) == [pytest.approx(row) for row in read_everything(primary)]


def test_a_read_only_transaction(postgres_url):
    install(postgres_url, fold_by="sync")
    with plain(postgres_url) as client:
        client.execute(insert(OWN, 1, 20))
        client.execute("BEGIN READ ONLY")
        assert_exact(client)
        assert_reads_as_on(postgres_url, icfsql.connect(client))


@contextmanager
def standby_of(primary):
    with tempfile.TemporaryDirectory(prefix="icfsql-standby-") as folder:
        hand_over(Path(folder))
        data = Path(folder, "data")
        backup = [
            primary.bin / "pg_basebackup",
            "-d",
            primary.url,
            "-D",
            data,
            "-R",
            "-N",
            "--checkpoint=fast",
        ]
        subprocess.run(backup, check=True, cwd=folder, **unprivileged())
        standby = ThrowawayPostgres({"fsync": "off"}, data_directory=data)
        standby.password = primary.password
        with standby:
            yield standby


def test_a_streaming_hot_standby(postgres_server, postgres_url):
    install(postgres_url, ATTACHED)
    with standby_of(postgres_server) as standby, plain(postgres_url) as writer:
        url = postgres_url.replace(f":{postgres_server.port}/", f":{standby.port}/")
        writer.execute("SET synchronous_commit = on")
        for item in range(6):
            writer.execute(insert(ATTACHED, 100, item))
        unfolded(writer, "DELETE FROM reviews WHERE user_id = 2")
        with plain(url) as reader:
            assert value(reader, "SELECT pg_is_in_recovery()")
            until(lambda: not rows(reader, "SELECT FROM reviews WHERE user_id = 2"))
            assert pending(reader)
            assert_exact(reader, ATTACHED)
            recommender = icfsql.connect(reader)
            assert_reads_as_on(postgres_url, recommender)
            with pytest.raises(DatabaseError, match="read-only"):
                recommender.sync()


def test_a_logical_subscriber_follows_and_folds():
    options = {"fsync": "off", "wal_level": "logical"}
    with ThrowawayPostgres(options) as server:
        source, url = server.superuser_url(server.create_database()), server.create_database()
        install(url, ATTACHED)
        with plain(source) as publisher, plain(server.superuser_url(url)) as subscriber:
            publisher.execute("CREATE TABLE reviews (user_id bigint, item_id bigint, rating float8)")
            publisher.execute("CREATE PUBLICATION shop FOR TABLE reviews")
            publisher.execute("SELECT pg_create_logical_replication_slot('shop', 'pgoutput')")
            subscriber.execute(
                f"CREATE SUBSCRIPTION shop CONNECTION '{source}' PUBLICATION shop"
                " WITH (create_slot = false, copy_data = false)"
            )
            publisher.execute(insert_many(ATTACHED, 9))
            until(lambda: value(subscriber, "SELECT count(*) = 9 FROM reviews WHERE user_id = 1000"))
            assert pending(subscriber) < 9
            assert_exact(subscriber, ATTACHED)


@pytest.fixture
def pooled_url(postgres_server, postgres_url):
    """Each transaction gets another server connection, from which all state has been wiped."""
    program = (
        os.environ.get("ICFSQL_PGBOUNCER") or shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    )
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no pgbouncer: install it, or set ICFSQL_PGBOUNCER"
        )
    port, name = free_port(), postgres_url.rpartition("/")[2]
    url = postgres_url.replace(f":{postgres_server.port}/", f":{port}/")

    def answers():
        assert pooler.poll() is None
        with suppress(psycopg.OperationalError), plain(url):
            return True

    with tempfile.TemporaryDirectory(prefix="icfsql-pooler-") as folder:
        hand_over(Path(folder))
        Path(folder, "users").write_text(f'"{name}" "{postgres_server.password}"\n')
        Path(folder, "pooler.ini").write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={postgres_server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "server_round_robin = 1\nserver_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )
        with subprocess.Popen([program, "--quiet", "pooler.ini"], cwd=folder, **unprivileged()) as pooler:
            try:
                until(answers)
                yield url
            finally:
                pooler.kill()


def test_everything_through_a_transaction_pooler(pooled_url, postgres_url):
    with plain(pooled_url) as client, icfsql.connect(pooled_url) as recommender:
        client.execute("SET work_mem = '77MB'")
        assert value(client, "SHOW work_mem") != "77MB"
        install(pooled_url)
        recommender.load([(100, 1, 4), (100, 2, 5)])
        recommender.rebuild()
        for item in range(10):  # past the count at which a driver would prepare a statement
            recommender.rate(101, item, 2)
        assert_reads_as_on(postgres_url, recommender)
        unfolded(client, insert(OWN, 102, 1))
        stop = threading.Event()
        icfsql.worker.run(pooled_url, stop=stop, report=lambda line: stop.set())
        assert pending(client) == 0
    assert not differences(pooled_url)
