"""What must not be left behind: a deleted user in any table, or a password in any message."""

import traceback

import pytest
from parity import rows
from production.live import both_tables, insert, install, plain, value

import icfsql
from icfsql.errors import IcfError

LEAVER = 987654321


def tables_that_mention(client, number):
    tables = (
        "SELECT table_name FROM information_schema.tables"
        " WHERE table_schema = 'icf' AND table_type = 'BASE TABLE' AND table_catalog = current_database()"
    )
    return {
        name
        for (name,) in rows(client, tables)
        if value(client, f"SELECT count(*) FROM icf.{name} AS t WHERE CAST(t AS text) LIKE '%{number}%'")
    }


@both_tables
def test_a_deleted_user_leaves_no_trace_after_sync(database, table):
    install(database, table, fold_by="sync")
    with plain(database) as client:
        recommender = icfsql.connect(client)
        client.execute(f"{insert(table, LEAVER, 0)}; INSERT INTO icf.trust VALUES (1, {LEAVER})")
        recommender.sync()
        client.execute(insert(table, LEAVER, 1))
        assert tables_that_mention(client, LEAVER) >= {"_log", "_by_item", "_user_pairs", "_pageranks"}
        client.execute(f"DELETE FROM {table} WHERE user_id = {LEAVER}; DELETE FROM icf.trust")
        assert not recommender.sync().rebuilt
        assert not tables_that_mention(client, LEAVER)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://nobody:hunter2@{address}/postgres",
        "postgresql://nobody@{address}/postgres?password=hunter2",
        "postgresql://nobody:hunter2@{address}/postgres?sslmode=wrong",
        "postgresql://nobody:hunter2@{address}/postgres?unknown=1",
        "postgresql://nobody:hunter2%zz@{address}/postgres",
        "postgresql://nobody:a@hunter2@{address}/postgres",
        "postgresql://nobody:hunter2/a@{address}/postgres",
        "postgresql://nobody:a?b@hunter2%zz@{address}/postgres",
        "postgresql://nobody:hunter2@[{address}/postgres",
        "postgresql+psycopg://nobody:hunter2@{address}/postgres",
        "postgresql:/nobody:hunter2@{address}/postgres",
        " postgresql://nobody:hunter2@{address}/postgres",
        "jdbc:postgresql://{address}/postgres?password=hunter2",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_no_error_shows_a_password(postgres_server, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(IcfError) as refusal:
        icfsql.connect(url.format(address=f"127.0.0.1:{postgres_server.port}")).init()
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value)) + repr(refusal.value)
    assert not list(tmp_path.iterdir())


def test_no_repr_or_status_shows_the_password(postgres_server, postgres_url):
    with icfsql.connect(postgres_url) as recommender:
        shown = [recommender.init(), vars(recommender), vars(recommender.engine), recommender.status()]
        assert postgres_server.password not in repr(shown)
