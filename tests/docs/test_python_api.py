"""The promises of docs/python.md about the caller's connection and about frames."""

from contextlib import closing

import duckdb
import pandas
import polars
import psycopg
import pyarrow
import pytest
from psycopg.rows import dict_row

import icfsql

RATINGS = {"user_id": [1, 1, 2, 2, 3], "item_id": [10, 11, 10, 12, 10], "rating": [5.0, 4.0, 5.0, 5.0, 4.0]}


def count(connection):
    return connection.execute("SELECT count(*) FROM icf.ratings").fetchone()[0]


def test_the_callers_transaction_is_joined_and_left_open(engine, database, client):
    with closing(client.cursor() if engine == "duckdb" else psycopg.connect(database)) as own:

        def begin():
            if engine == "duckdb":  # psycopg begins by itself
                own.begin()

        begin()
        with icfsql.connect(own) as recommender:
            recommender.load(pyarrow.table(RATINGS))
        assert count(own) == 5
        assert not client.execute(
            "SELECT 1 FROM information_schema.tables WHERE table_schema = 'icf'"
        ).fetchall()
        own.commit()

        begin()
        recommender = icfsql.connect(own)
        recommender.rate(3, 11, 5)
        recommender.unrate(1, 10)
        recommender.load([(4, 10, 3)])
        recommender.configure(neighbours=3)
        recommender.sync()
        with pytest.raises(icfsql.InputError):
            recommender.rate(3, 12, 99)
        assert [row.item_id for row in recommender.recommend(3)] == [12]
        assert (count(own), count(client)) == (6, 5)
        own.rollback()
        assert count(own) == 5
        assert recommender.settings()["neighbours"] != 3
        assert {row.item_id for row in recommender.recommend(3)} == {11, 12}


def use(connection):
    with icfsql.connect(connection) as recommender:
        recommender.load(pyarrow.table(RATINGS))
        recommender.rate(3, 11, 5)
        recommender.rebuild()
        assert recommender.verify(sample=0)
        assert recommender.recommend_all([3])[0].item_id == recommender.recommend(3)[0].item_id == 12


def test_a_duckdb_connection_keeps_its_settings():
    with duckdb.connect(config={"threads": 1}) as own:
        own.execute("CREATE SCHEMA app; USE app")
        before = own.execute("SELECT name, value FROM duckdb_settings()").fetchall()
        use(own)
        assert own.execute("SELECT name, value FROM duckdb_settings()").fetchall() == before


def test_a_psycopg_connection_keeps_its_settings_and_factories(postgres_url):
    with psycopg.connect(postgres_url, row_factory=dict_row, cursor_factory=psycopg.ClientCursor) as own:
        own.execute("DO $$ BEGIN END $$")  # loading PL/pgSQL adds its settings to the list
        own.execute("SET search_path = ''; SET work_mem = '5MB'; SET lock_timeout = '7s'")
        before = own.execute("SELECT name, setting FROM pg_settings").fetchall()
        use(own)
        assert own.execute("SELECT name, setting FROM pg_settings").fetchall() == before
        assert (own.autocommit, own.row_factory, own.cursor_factory) == (
            False,
            dict_row,
            psycopg.ClientCursor,
        )
        assert own.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS


def test_frames_go_in_and_come_out_in_one_step():
    with icfsql.connect() as recommender:
        recommender.load(pandas.DataFrame(RATINGS))
        recommender.load(polars.DataFrame({"user": [4], "item": [11], "stars": [2]}))
        assert recommender.status()["ratings"] == 6
        rows, nothing = recommender.recommend(3), recommender.recommend(3, among=[])
    expected = [row._asdict() for row in rows]
    assert len(expected) == 2
    assert rows.to_pandas().to_dict("records") == expected
    assert rows.to_polars().to_dicts() == rows.to_arrow().to_pylist() == expected
    assert list(nothing.to_pandas().columns) == ["rank", "item_id", "score", "source"]
