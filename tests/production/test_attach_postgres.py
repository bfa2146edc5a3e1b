"""What only PostgreSQL has: partitions, migrations beside triggers, locks and richer types."""

import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from parity import rows
from production.attaching import COLUMNS, REVIEWS, assert_sound, attach, held, on_postgres, schemas
from production.live import SYNC, assert_exact, insert_many, plain, value, waiting_process

import icfsql

pytestmark = on_postgres


def test_partitions(client):
    client.execute("""
        CREATE TABLE reviews (year int, customer int, sku text, stars int, ok bool DEFAULT true)
            PARTITION BY LIST (year);
        CREATE TABLE y1 PARTITION OF reviews FOR VALUES IN (1);
        CREATE TABLE y2 (ok bool DEFAULT true, stars int, sku text, customer int, year int);
        ALTER TABLE reviews ATTACH PARTITION y2 FOR VALUES IN (2);
        INSERT INTO reviews VALUES (1, 1, 'a', 5), (2, 2, 'a', 3);
        CREATE TABLE follows (a int, b int) PARTITION BY LIST (a);
        CREATE TABLE others PARTITION OF follows DEFAULT""")
    recommender = attach(client, where="ok", trust_table="follows", truster="a", trustee="b")
    client.execute("CREATE TABLE y3 PARTITION OF reviews FOR VALUES IN (3)")
    client.execute("INSERT INTO y3 VALUES (3, 3, 'b', 2); INSERT INTO y2 VALUES (true, 4, 'c', 3, 2)")
    client.execute("UPDATE y2 SET stars = 1 WHERE customer = 2; UPDATE reviews SET year = 3 WHERE year = 1")
    client.execute("INSERT INTO others VALUES (1, 2)")
    assert (held(client), recommender.status()["trust"]) == ({"a": (2, 3), "b": (1, 2), "c": (1, 4)}, 1)
    client.execute("TRUNCATE y2, others")
    assert (held(client), recommender.status()["trust"]) == ({"a": (1, 5), "b": (1, 2)}, 0)
    assert_sound(recommender)

    client.execute("INSERT INTO reviews VALUES (1, 4, 'd', 4); ALTER TABLE reviews DETACH PARTITION y1")
    assert not recommender.verify(0)
    recommender.rebuild()
    client.execute("TRUNCATE y1, y3")  # one is detached, and rebuild has given the other its trigger
    assert held(client) == {}
    assert_sound(recommender)

    client.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TRUNCATE y2; COMMIT")
    assert "y2 has been truncated" in recommender.status()["incomplete"][0]
    client.execute("ALTER TABLE y3 DISABLE TRIGGER USER; INSERT INTO y3 VALUES (3, 3, 'b', 2)")
    assert recommender.status()["broken_triggers"]
    recommender.rebuild()
    assert held(client) == {"b": (1, 2)}
    client.execute("TRUNCATE reviews")
    assert_sound(recommender)
    recommender.uninstall()
    assert rows(client, "SELECT tgname FROM pg_trigger") == []


def test_a_migration_works_or_is_refused_and_writes_go_on(client):
    client.execute(REVIEWS)
    recommender = attach(client, where="status = 'ok'")
    for change in ("ALTER stars TYPE int", "ALTER status TYPE varchar(9)", "DROP sku"):
        with pytest.raises(psycopg.Error, match=r"cannot (alter type|drop column)"):
            client.execute(f"ALTER TABLE reviews {change}")
    for change in ("ALTER id TYPE bigint", "DROP body", "RENAME stars TO score", "RENAME status TO state"):
        client.execute(f"ALTER TABLE reviews {change}")
    client.execute("ALTER TABLE reviews ADD stars text; ALTER TABLE reviews RENAME TO opinions")
    client.execute("UPDATE opinions SET state = 'ok', score = 2 WHERE id = 5")
    assert held(client)["b"] == (2, 2.5)

    client.execute("DROP TRIGGER icfsql_ratings_update_icf ON opinions; UPDATE opinions SET score = 1")
    recommender.rebuild()
    recommender.configure(scale=(0, 10), fold_after=1)
    client.execute("UPDATE opinions SET score = 9 WHERE sku = 'b'")
    assert held(client) == {"a": (2, 1), "b": (2, 9), "c": (1, 1)}
    assert_sound(recommender)

    client.execute("ALTER TABLE opinions DROP state CASCADE")
    client.execute("INSERT INTO opinions VALUES (9, 9, 'z', 3); UPDATE opinions SET score = 2")
    client.execute("DELETE FROM opinions WHERE id = 1")
    assert recommender.status()["broken_triggers"]
    with pytest.raises(icfsql.DatabaseError, match="attach again"):
        recommender.rebuild()
    recommender.uninstall()
    assert ("icf" in schemas(client), rows(client, "SELECT tgname FROM pg_trigger")) == (False, [])


def test_domains_numerics_and_ids_that_are_equal_but_not_the_same(client):
    client.execute("""
        CREATE DOMAIN small AS smallint; CREATE DOMAIN smaller AS small;
        CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE reviews (customer smaller, sku varchar(9) COLLATE any_case, stars numeric)""")
    recommender = attach(client, "Reviews", user="Customer")
    client.execute("""INSERT INTO reviews VALUES
        (1, 'a', 4), (2, 'A', 2), (1, 'b', 'NaN'), (1, 'c', 1e400),
        (1, 'd', 1e-400), (1, 'e', '-Infinity')""")
    assert (held(client), recommender.status()["left_out"]) == ({"a": (1, 4), "A": (1, 2)}, 4)
    assert_sound(recommender)
    client.execute("UPDATE reviews SET sku = 'A' WHERE sku = 'a'")
    assert held(client) == {"A": (2, 3)}
    assert_sound(recommender)


def test_eager_caches_are_current_after_any_statement_and_a_failing_fold_fails_no_write(client):
    client.execute(REVIEWS + "CREATE UNIQUE INDEX ON reviews (id)")
    recommender = attach(client, fold_after=1)
    many = "SELECT i, i / 10, 's' || i % 7, 1 + i % 5 FROM generate_series(3, 400) AS i"
    for statement in (
        f"INSERT INTO reviews {many} ON CONFLICT (id) DO UPDATE SET stars = excluded.stars",
        "WITH d AS (DELETE FROM reviews WHERE id > 50 RETURNING *)"
        " INSERT INTO reviews SELECT -id, 1, sku, 2 FROM d",
    ):
        client.execute(statement)
        assert recommender.status()["pending"] == 0
    client.execute("ALTER TABLE icf._by_item ADD CONSTRAINT broken CHECK (false) NOT VALID")
    client.execute("INSERT INTO reviews VALUES (0, 1, 'new', 3)")
    assert (held(client)["new"], recommender.status()["pending"]) == ((1, 3), 1)
    client.execute("ALTER TABLE icf._by_item DROP CONSTRAINT broken")
    assert_sound(recommender)


def test_attach_waits_for_an_open_write_and_holds_up_no_other(client, database):
    client.execute(REVIEWS + "SET statement_timeout = '10s'")
    backfilling = []

    def progress(step, _):
        if step == "Summing item pairs":  # the backfill is halfway
            backfilling.append(client.execute("INSERT INTO reviews VALUES (8, 8, 'during', 1)"))

    with plain(database) as slow, plain(database) as owner, ThreadPoolExecutor(1) as pool:
        slow.execute("BEGIN; INSERT INTO reviews VALUES (6, 6, 'open', 4)")
        attaching = pool.submit(attach, owner, progress=progress)
        waiting_process(client)
        client.execute("INSERT INTO reviews VALUES (7, 7, 'meanwhile', 2)")
        time.sleep(0.2)
        assert not attaching.done()
        slow.execute("COMMIT")
        assert_sound(attaching.result())
    assert len(backfilling) == 1
    assert {"open": (1, 4), "meanwhile": (1, 2), "during": (1, 1)}.items() <= held(client).items()


def test_rows_that_the_backfill_could_not_see_stop_it(client):
    client.execute(REVIEWS + "ALTER TABLE reviews ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    with pytest.raises(icfsql.InputError, match="row-level security"):
        attach(client)
    client.execute(
        "ALTER TABLE reviews NO FORCE ROW LEVEL SECURITY; CREATE TABLE child () INHERITS (reviews)"
    )
    with pytest.raises(icfsql.InputError, match="inheritance"):
        attach(client)
    client.execute("DROP TABLE child")
    client.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    with pytest.raises(icfsql.InputError, match="READ COMMITTED"):
        icfsql.connect(client).attach("reviews", **COLUMNS)
    client.execute("ROLLBACK")
    recommender = attach(client)
    client.execute("ALTER TABLE reviews FORCE ROW LEVEL SECURITY")
    with pytest.raises(icfsql.DatabaseError, match="row-level security"):
        recommender.rebuild()
    assert value(client, "SELECT ratings FROM icf.status") == 5


def test_a_change_of_scale_waits_for_a_write_on_the_old_one(client, database):
    client.execute(REVIEWS)
    attach(client)
    with plain(database) as slow, icfsql.connect(database) as owner, ThreadPoolExecutor(1) as pool:
        slow.execute("BEGIN; INSERT INTO reviews VALUES (6, 6, 'old', 4), (7, 7, 'old', 80)")
        changing = pool.submit(owner.configure, scale=(0, 100))
        waiting_process(client)
        slow.execute("COMMIT")
        changing.result()
    assert held(client)["old"] == (2, 42)


def test_a_condition_may_call_a_function_only_if_that_finds_its_own_names(client):
    client.execute(f"""{REVIEWS}
        CREATE DOMAIN state AS text;
        CREATE FUNCTION good(s text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
        AS 'BEGIN RETURN s::state = ''ok''; END'""")
    with pytest.raises(icfsql.InputError, match="ALTER FUNCTION good SET search_path"):
        attach(client, where="good(status)")
    client.execute("ALTER FUNCTION good SET search_path FROM CURRENT")
    assert attach(client, where="good(status)").status()["ratings"] == 4


def with_trust(client):
    client.execute(REVIEWS + "CREATE TABLE follows (a int, b int); INSERT INTO follows VALUES (1, 2), (1, 2)")
    return attach(client, trust_table="follows", truster="a", trustee="b")


def test_truncating_the_trust_table_during_a_sync_leaves_no_edge(client, database):
    recommender = with_trust(client)
    client.execute("DELETE FROM follows WHERE ctid = (SELECT min(ctid) FROM follows)")
    with plain(database) as syncing, plain(database) as other, ThreadPoolExecutor(1) as pool:
        syncing.execute(f"BEGIN; {SYNC}")
        truncated = pool.submit(other.execute, "TRUNCATE follows")
        waiting_process(client)
        syncing.execute("COMMIT")
        truncated.result()
    assert value(client, "SELECT max(indegree) FROM icf.user_weights") == 1
    recommender.sync()
    assert recommender.verify(0).ok


@pytest.mark.parametrize("tables", [("follows", "reviews"), ("reviews", "follows")], ids="-".join)
def test_a_sync_between_two_truncates_does_not_deadlock(client, database, tables):
    recommender = with_trust(client)
    with plain(database) as syncing, plain(database) as other, ThreadPoolExecutor(1) as pool:
        other.execute(f"BEGIN; TRUNCATE {tables[0]}")
        synced = pool.submit(syncing.execute, SYNC)
        waiting_process(client)
        other.execute(f"TRUNCATE {tables[1]}; COMMIT")
        synced.result()
    assert recommender.verify(0).ok


def test_a_later_inheritance_child_is_reported_and_fails_no_write(client, database):
    client.execute(REVIEWS)
    recommender = attach(client)
    client.execute("CREATE TABLE old_reviews () INHERITS (reviews)")
    for refused in (recommender.status, recommender.verify, recommender.rebuild):
        with pytest.raises(icfsql.IcfError, match="reviews has inheritance children"):
            refused()
    with plain(database) as reader:
        reader.execute("BEGIN; SELECT * FROM icf.item_stats")
        client.execute("TRUNCATE reviews; DROP TABLE old_reviews")
    assert recommender.status()["incomplete"]
    recommender.rebuild()
    assert_sound(recommender)


def test_verify_reports_a_dropped_table_by_its_triggers(client):
    client.execute(REVIEWS)
    recommender = attach(client)
    client.execute("DROP TABLE reviews CASCADE")
    assert [check.name for check in recommender.verify().checks if check.differences] == ["triggers"]


@pytest.mark.parametrize(
    "key, netted",
    [
        ("ALTER TABLE reviews ADD PRIMARY KEY (item_id, user_id)", False),
        ("CREATE UNIQUE INDEX ON reviews (user_id, item_id) INCLUDE (rating)", False),
        ("CREATE UNIQUE INDEX ON reviews (user_id, item_id, rating)", True),
        ("CREATE UNIQUE INDEX ON reviews (user_id, item_id, (rating + 1))", True),
        ("CREATE UNIQUE INDEX ON reviews (user_id, item_id) WHERE rating > 1", True),
        ("CREATE INDEX ON reviews (user_id, item_id)", True),
        ("ALTER TABLE reviews ADD UNIQUE (user_id, item_id) DEFERRABLE", True),
    ],
)
def test_reads_net_the_log_unless_an_index_keeps_keys_apart(client, key, netted):
    client.execute(f"CREATE TABLE reviews (rating int, user_id int, item_id int); {key}")
    attach(client, user="user_id", item="item_id", rating="rating", fold_by="sync")
    client.execute(insert_many("reviews", 50))
    probes = "SELECT pg_stat_get_xact_numscans('icf._by_user_pkey'::regclass)"
    with client.transaction():
        before = value(client, probes)
        assert len(rows(client, "SELECT * FROM icf.similar_items(1, n => 20)")) == 9
        assert (value(client, probes) - before >= 50) == netted


def test_reads_stay_exact_while_a_key_goes_and_comes_back(client, database):
    client.execute("CREATE TABLE reviews (rating int, user_id int, item_id int, UNIQUE (user_id, item_id))")
    client.execute(insert_many("reviews", 50, 0))
    recommender = attach(client, user="user_id", item="item_id", rating="rating", fold_by="sync")
    add_key, drop_key = "CREATE UNIQUE INDEX key ON reviews (user_id, item_id)", "DROP INDEX key"
    repeat, unrepeat = (
        "INSERT INTO reviews VALUES (4, 1, 2)",
        "DELETE FROM reviews WHERE (rating, user_id, item_id) = (4, 1, 2)",
    )
    steps = [
        "ALTER TABLE reviews DROP CONSTRAINT reviews_user_id_item_id_key",
        repeat,
        SYNC,
        unrepeat,
        add_key,
    ]
    for step in (*steps, SYNC, "UPDATE reviews SET rating = 2 WHERE user_id = 1", drop_key, repeat):
        client.execute(step)
        assert_exact(client, "reviews")
    with plain(database) as old:
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        client.execute(f"{unrepeat}; {add_key}")
        assert_exact(old, "reviews")
    assert_sound(recommender)
