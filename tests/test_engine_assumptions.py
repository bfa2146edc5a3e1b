"""What the SQL assumes of each engine, shown with bare tables. A failure means the engine has changed."""

import duckdb
import psycopg
import pytest

TABLES = """
CREATE TABLE r (id INTEGER PRIMARY KEY, v INTEGER);
CREATE TABLE log (sign INTEGER, id INTEGER, v INTEGER);
INSERT INTO r VALUES (1, 10), (2, 20);
"""
LOG_NEW, LOG_OLD = "SELECT 1, id, v FROM n", "SELECT -1, id, v FROM o"
TRANSITIONS = {
    "INSERT": ("NEW TABLE AS n", LOG_NEW),
    "DELETE": ("OLD TABLE AS o", LOG_OLD),
    "UPDATE": ("OLD TABLE AS o NEW TABLE AS n", f"{LOG_NEW} UNION ALL {LOG_OLD}"),
}


def logged(connection):
    return sorted(connection.execute("SELECT * FROM log").fetchall())


class TestDuckDB:
    @pytest.fixture
    def db(self, tmp_path):
        with duckdb.connect(tmp_path / "bare.duckdb") as connection:
            connection.execute(TABLES)
            for event, (tables, rows) in TRANSITIONS.items():
                connection.execute(
                    f"CREATE TRIGGER on_{event} AFTER {event} ON r REFERENCING {tables} "
                    f"FOR EACH STATEMENT INSERT INTO log {rows}"
                )
            yield connection

    def test_triggers_fire_in_name_order_and_see_earlier_writes(self, db):
        db.execute("CREATE TABLE fired (name TEXT, earlier INTEGER)")
        for name in "bca":
            db.execute(
                f"CREATE TRIGGER {name} AFTER INSERT ON r FOR EACH STATEMENT "
                f"INSERT INTO fired SELECT '{name}', count(*) FROM fired"
            )
        db.execute("INSERT INTO r VALUES (3, 30)")
        assert sorted(db.execute("FROM fired").fetchall()) == [("a", 0), ("b", 1), ("c", 2)]

    @pytest.mark.parametrize(
        "upsert",
        [
            "INSERT INTO r VALUES (1, 11) ON CONFLICT DO UPDATE SET v = excluded.v",
            "INSERT OR REPLACE INTO r VALUES (1, 11)",
            "MERGE INTO r USING (SELECT 1 AS id) s ON r.id = s.id WHEN MATCHED THEN UPDATE SET v = 11",
        ],
    )
    def test_upserts_are_refused_rather_than_missed(self, db, upsert):
        with pytest.raises(duckdb.Error, match=r"(?i)trigger"):
            db.execute(upsert)
        assert db.execute("SELECT v FROM r WHERE id = 1").fetchall() == [(10,)]

    @pytest.mark.parametrize(
        ("write", "changes"),
        [
            ("INSERT INTO r VALUES (1, 11), (3, 30) ON CONFLICT DO NOTHING", [(1, 3, 30)]),
            ("UPDATE r SET id = 3 WHERE id = 1", [(-1, 1, 10), (1, 3, 10)]),
            (
                "BEGIN; DELETE FROM r WHERE id = 1; INSERT INTO r VALUES (1, 11); COMMIT",
                [(-1, 1, 10), (1, 1, 11)],
            ),
            ("TRUNCATE r", [(-1, 1, 10), (-1, 2, 20)]),
        ],
    )
    def test_writes_fire_with_the_rows_they_change(self, db, write, changes):
        db.execute(write)
        assert logged(db) == changes

    def test_copy_fires(self, db, tmp_path):
        (tmp_path / "rows.csv").write_text("3,30\n")
        db.execute(f"COPY r FROM '{tmp_path / 'rows.csv'}' (HEADER false)")
        assert logged(db) == [(1, 3, 30)]

    def test_error_in_a_trigger_undoes_the_statement(self, db):
        db.execute(
            "CREATE TRIGGER veto AFTER INSERT ON r REFERENCING NEW TABLE AS n FOR EACH STATEMENT "
            "INSERT INTO log SELECT error('refused ' || v), id, v FROM n WHERE v < 0"
        )
        with pytest.raises(duckdb.Error, match="refused -1"):
            db.execute("INSERT INTO r VALUES (3, 30), (4, -1)")
        assert db.execute("SELECT count(*) FROM r").fetchall() == [(2,)]
        assert logged(db) == []

    def test_changing_a_one_row_table_makes_the_second_writer_conflict(self, db):
        db.execute("CREATE TABLE guard AS SELECT 0 AS n")
        with db.cursor() as second:
            db.execute("BEGIN; UPDATE guard SET n = n + 1")
            with pytest.raises(duckdb.TransactionException, match="Conflict"):
                second.execute("UPDATE guard SET n = n + 1")

    def test_the_conflict_holds_for_a_snapshot_older_than_the_commit(self, db):
        db.execute("CREATE TABLE guard AS SELECT 0 AS n")
        with db.cursor() as second:
            second.execute("BEGIN; SELECT n FROM guard").fetchall()
            db.execute("UPDATE guard SET n = n + 1")
            with pytest.raises(duckdb.TransactionException, match="Conflict"):
                second.execute("UPDATE guard SET n = n + 1")

    def test_a_large_update_naming_old_and_new_is_logged_whole_or_fails_whole(self, db, tmp_path):
        # Past one row group of 122,880 rows, a trigger that names only NEW TABLE silently loses rows.
        size = 130_000
        db.execute(f"DELETE FROM r; INSERT INTO r SELECT range, 1 FROM range({size}); DELETE FROM log")
        try:
            db.execute("UPDATE r SET v = 2")
            expected = (2 * size, [(-1, size, size), (1, size, 2 * size)])
        except (duckdb.InternalException, duckdb.FatalException):
            expected = (size, [])
        db.close()
        with duckdb.connect(tmp_path / "bare.duckdb") as reopened:
            (total,) = reopened.execute("SELECT sum(v) FROM r").fetchone()
            log = reopened.execute("SELECT sign, count(*), sum(v) FROM log GROUP BY 1 ORDER BY 1").fetchall()
        assert (total, log) == expected


class TestPostgres:
    @pytest.fixture
    def db(self, postgres_url):
        with psycopg.connect(postgres_url, autocommit=True) as connection:
            connection.execute(TABLES)
            for event, (tables, rows) in TRANSITIONS.items():
                self.add_trigger(connection, f"on_{event}", f"{event} ON r REFERENCING {tables}", rows)
            yield connection

    @staticmethod
    def add_trigger(connection, name, event, rows):
        connection.execute(
            f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN INSERT INTO log {rows}; RETURN NULL; END $$;"
            f"CREATE TRIGGER {name} AFTER {event} FOR EACH STATEMENT EXECUTE FUNCTION {name}()"
        )

    def test_an_upsert_fires_two_triggers_that_each_see_the_final_table(self, db):
        self.add_trigger(db, "look", "INSERT OR UPDATE ON r", "SELECT 0, count(*), sum(v) FROM r")
        db.execute("INSERT INTO r VALUES (1, 11), (3, 30) ON CONFLICT (id) DO UPDATE SET v = excluded.v")
        assert logged(db) == [(-1, 1, 10), (0, 3, 61), (0, 3, 61), (1, 1, 11), (1, 3, 30)]

    def test_truncate_needs_its_own_trigger(self, db):
        self.add_trigger(db, "on_truncate", "TRUNCATE ON r", "SELECT 0, count(*), 0 FROM r")
        db.execute("TRUNCATE r")
        assert logged(db) == [(0, 0, 0)]

    def test_copy_fires(self, db):
        with db.cursor().copy("COPY r FROM STDIN") as copy:
            copy.write_row((3, 30))
        assert logged(db) == [(1, 3, 30)]

    def test_a_stale_repeatable_read_snapshot_fails_on_a_changed_row(self, db, postgres_url):
        with psycopg.connect(postgres_url, autocommit=True) as stale:
            stale.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM r")
            db.execute("UPDATE r SET v = v + 1 WHERE id = 1")
            stale.execute("SELECT pg_advisory_xact_lock(1)")
            assert logged(stale) == []
            with pytest.raises(psycopg.errors.SerializationFailure):
                stale.execute("UPDATE r SET v = v + 1 WHERE id = 1")
