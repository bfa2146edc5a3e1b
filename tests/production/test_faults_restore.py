"""Dumps, exports and missed writes: the model stays exact, or the damage is noticed and mended."""

import subprocess

import duckdb
import psycopg
import pytest
from production.live import (
    ATTACHED,
    OWN,
    SYNC,
    assert_exact,
    both_tables,
    differences,
    insert,
    insert_many,
    install,
    pending,
    plain,
    unfolded,
)

import icfsql
from icfsql.errors import ModelError


@pytest.fixture
def copy_database(postgres_server, postgres_url):
    """Restores into a new database, by one pg_dump for each list of options."""
    target = postgres_server.create_database()

    def copy(*dumps):
        for options in dumps:
            dump = [postgres_server.bin / "pg_dump", "--no-owner", *options, postgres_url]
            restore = [postgres_server.bin / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", target]
            subprocess.run(
                restore, input=subprocess.check_output(dump), check=True, stdout=subprocess.DEVNULL
            )
        return target

    yield copy
    postgres_server.drop_database(target)


def install_with_pending(database, table):
    install(database, table)
    with plain(database) as client:
        unfolded(client, f"UPDATE {table} SET rating = 6 - rating WHERE user_id < 4")
        assert pending(client)


def assert_follows_writes(database, table):
    with plain(database) as client:
        for item in range(4):
            client.execute(insert(table, 200, item))
        client.execute(f"DELETE FROM {table} WHERE user_id = 2")
        assert_exact(client, table)
        assert not icfsql.connect(client).sync().rebuilt
    assert not differences(database)


def assert_noticed_and_mended(database, table):
    with pytest.warns(RuntimeWarning, match="run rebuild"):
        recommender = icfsql.connect(database)
    with recommender:
        assert recommender.status()["broken_triggers"]
        assert not recommender.verify(0).ok
        with pytest.raises(ModelError, match="run rebuild"):
            recommender.recommend(1)
        recommender.rebuild()
        assert not recommender.status()["broken_triggers"]
    assert_follows_writes(database, table)


@both_tables
def test_dump_and_restore(postgres_url, copy_database, table):
    install_with_pending(postgres_url, table)
    assert_follows_writes(copy_database([]), table)


@both_tables
def test_a_data_only_restore_gives_no_answers_until_a_rebuild(postgres_url, copy_database, table):
    install_with_pending(postgres_url, table)
    restored = copy_database(["--schema-only"], ["--data-only"])
    with plain(restored) as client:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="run rebuild"):
            client.execute("SELECT * FROM icf.recommend(1)")
        with pytest.warns(RuntimeWarning, match="restored while its triggers were running"):
            assert "ratings" in differences(restored)
        with pytest.warns(RuntimeWarning, match="restored while its triggers were running"):
            icfsql.connect(client).rebuild()
    assert_follows_writes(restored, table)


@both_tables
def test_duckdb_export_and_import(tmp_path, table):
    original, imported = str(tmp_path / "original.duckdb"), str(tmp_path / "imported.duckdb")
    install_with_pending(original, table)
    with duckdb.connect(original) as client:
        client.execute(f"EXPORT DATABASE '{tmp_path / 'export'}'")
    with duckdb.connect(imported) as client:
        client.execute(f"IMPORT DATABASE '{tmp_path / 'export'}'")
        client.execute(insert(table, 100, 1))
    assert_noticed_and_mended(imported, table)


@pytest.mark.parametrize(
    "table, disabled", [(OWN, OWN), (ATTACHED, ATTACHED), (OWN, "icf.sync_requests"), (OWN, "icf._turns")]
)
def test_disabled_triggers(postgres_url, table, disabled):
    install(postgres_url, table)
    with plain(postgres_url) as client:
        client.execute(f"ALTER TABLE {disabled} DISABLE TRIGGER USER")
        client.execute(insert(table, 100, 1))
    assert_noticed_and_mended(postgres_url, table)


def test_a_dropped_trigger(database):
    install(database)
    with plain(database) as client:
        name = "icf_log_delete" if "://" in database else "icf_1_log_delete"
        client.execute(f"DROP TRIGGER {name} ON icf.ratings; DELETE FROM icf.ratings WHERE user_id = 5")
    assert_noticed_and_mended(database, OWN)


@both_tables
def test_sync_rebuilds_when_the_log_undoes_a_write_that_it_missed(postgres_url, table):
    install(postgres_url, table)
    with plain(postgres_url) as client:
        client.execute(
            f"ALTER TABLE {table} DISABLE TRIGGER USER; {insert(table, 100, 1)};"
            f"ALTER TABLE {table} ENABLE TRIGGER USER; DELETE FROM {table} WHERE user_id = 100"
        )
        client.execute(SYNC)
        assert pending(client) == 0
    assert not differences(postgres_url)


@both_tables
def test_a_publication_of_all_tables_refuses_a_new_recommender_and_no_write(
    postgres_server, postgres_url, table
):
    install(postgres_url, table)
    with plain(postgres_server.superuser_url(postgres_url)) as admin:
        admin.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    with (
        icfsql.connect(postgres_url, "second") as second,
        pytest.raises(icfsql.InputError, match="everything"),
    ):
        second.init()
    with icfsql.connect(postgres_url) as recommender:
        recommender.rebuild()
    assert_follows_writes(postgres_url, table)


def test_verify_finds_damage_in_each_table(database):
    install(database)
    with plain(database) as client:
        client.execute(
            "UPDATE icf._item_pairs SET sum_ab = sum_ab + 1 WHERE a = 1 AND b = 2;"
            "DELETE FROM icf._user_pairs WHERE a = 1 AND b = 2;"
            "INSERT INTO icf._by_item VALUES (999, 999, 10000);"
            "UPDATE icf._user_sums SET squares = 0 WHERE user_id = 1;"
            "UPDATE icf._state SET total = 0"
        )
    found = {"item pairs": 2, "user pairs": 1, "ratings by item": 1, "user sums": 2, "totals": 2}
    assert differences(database) == found


def test_a_restore_that_renumbers_the_columns_does_not_mistake_another_key(postgres_url, copy_database):
    with plain(postgres_url) as client:
        client.execute(
            "CREATE TABLE reviews (old int, user_id int, item_id int, id serial PRIMARY KEY, rating int,"
            " CONSTRAINT key UNIQUE (user_id, item_id)); ALTER TABLE reviews DROP old"
        )
        icfsql.connect(client).attach(ATTACHED, user="user_id", item="item_id", rating="rating")
        unfolded(client, insert_many(ATTACHED, 50, 0))
    with plain(copy_database([])) as client:
        assert_exact(client, ATTACHED)
        unfolded(client, f"ALTER TABLE reviews DROP CONSTRAINT key; {insert(ATTACHED, 1, 2, 5)}")
        assert_exact(client, ATTACHED)
