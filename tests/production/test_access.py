"""Who may do what on PostgreSQL. The owner of the test database is no superuser."""

from contextlib import ExitStack

import psycopg
import pytest
from parity import rows
from production.attaching import REVIEWS, assert_sound, attach, documented, held, on_postgres
from production.live import plain

import icfsql

pytestmark = on_postgres
ROLES = ("web", "rater", "scheduler", "app")
OPEN_TO = """
SELECT relname::text FROM pg_class WHERE relnamespace = 'icf'::regnamespace AND relkind IN ('r', 'v', 'S')
  AND has_table_privilege('{0}', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
UNION ALL
SELECT proname FROM pg_proc WHERE pronamespace = 'icf'::regnamespace
  AND has_function_privilege('{0}', oid, 'EXECUTE')
"""


@pytest.fixture
def roles(client, postgres_server):
    """A connection for each role. The owner's defaults would give `app` everything."""
    with ExitStack() as connections:
        admin = connections.enter_context(plain(postgres_server.url))
        for role in set(ROLES) - {name for (name,) in rows(admin, "SELECT rolname FROM pg_roles")}:
            admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{postgres_server.password}'")
        for kind in ("TABLES", "FUNCTIONS", "SEQUENCES", "SCHEMAS"):
            client.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO app")
        urls = {role: postgres_server.url_for(client.info.dbname, role) for role in ROLES}
        yield {role: connections.enter_context(plain(url)) for role, url in urls.items()}


def open_to(client, role):
    return {name for (name,) in rows(client, OPEN_TO.format(role))}


def assert_denied(connection, *statements):
    for statement in statements:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(statement)


def test_the_application_writes_with_no_right_of_ours_and_a_reader_only_reads(client, roles):
    client.execute(REVIEWS + "CREATE TABLE follows (a bigint, b bigint)")
    client.execute("CREATE UNIQUE INDEX ON reviews (customer, sku)")  # so that reads consult the catalog
    client.execute(
        "ALTER TABLE reviews ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON reviews USING (customer = 9)"
    )
    owner = attach(
        client, where="status = 'ok'", trust_table="follows", truster="a", trustee="b", fold_after=2
    )
    assert open_to(client, "app") == open_to(client, "web") == set()
    client.execute("REVOKE ALL ON SCHEMA icf FROM app")
    roles["app"].execute("INSERT INTO reviews VALUES (6, 9, 'z', 1, 'ok'), (7, 9, 'a', 1, 'ok')")
    roles["app"].execute("UPDATE reviews SET stars = 3; DELETE FROM reviews WHERE id = 7")
    roles["app"].execute("INSERT INTO follows VALUES (9, 1)")
    assert held(client)["z"] == (1, 3)
    assert_denied(roles["web"], "SELECT * FROM icf.recommend(1)")

    owner.grant_reader("web")
    roles["web"].execute("SET default_transaction_read_only = on")
    reader = icfsql.connect(roles["web"])
    for ask in (
        lambda r: r.recommend(1),
        lambda r: r.recommend_all(),
        lambda r: r.predict(1, "c", method="idbso"),
        lambda r: r.titles(["a"]),
        lambda r: r.settings(),
        lambda r: r.status(),
    ):
        assert ask(reader) == ask(owner)
    for view in ("user_pairs", "item_pairs", "user_stats", "user_weights"):
        assert rows(roles["web"], f"SELECT * FROM icf.{view}")
    roles["web"].execute("SET default_transaction_read_only = off")
    private = {name for name in open_to(client, "web") if name.startswith("_")}
    assert private == {"_model", "_gaps", "_census", "_fail", "_keys_repeat"}
    assert_denied(
        roles["web"],
        "SELECT icf.rebuild()",
        "SELECT icf.grant_reader('app')",
        "UPDATE icf.settings SET neighbours = 1",
        "INSERT INTO icf.sync_requests DEFAULT VALUES",
    )
    owner.revoke_reader("web")
    assert open_to(client, "web") == set()
    with pytest.raises(icfsql.InputError, match="there is no role public"):
        owner.grant_reader("public")
    definers = rows(client, "SELECT proconfig FROM pg_proc WHERE prosecdef")
    assert {"search_path=pg_catalog, pg_temp" in options for (options,) in definers} == {True}


def test_the_documented_grants_suffice_and_outlive_a_change_of_type(client, roles):
    owner = icfsql.connect(client).init(fold_by="sync")
    client.execute(documented("grants"))
    granted = {role: open_to(client, role) for role in ROLES}
    assert (granted["rater"], granted["scheduler"], granted["app"]) == ({"ratings"}, {"sync_requests"}, set())
    roles["rater"].execute("INSERT INTO icf.ratings VALUES (1, 1, 4)")
    roles["scheduler"].execute("INSERT INTO icf.sync_requests DEFAULT VALUES")
    assert owner.status()["pending"] == 0
    assert_denied(roles["web"], "SELECT * FROM icf.ratings")
    for change in ({"scale": (0, 10)}, {"item_type": "text"}):
        owner.configure(**change)
        assert {role: open_to(client, role) for role in ROLES} == granted
    assert [row.item_id for row in icfsql.connect(roles["web"]).recommend(2)] == ["1"]


def test_a_schema_made_by_an_administrator_is_enough_but_the_table_must_be_ones_own(client, roles):
    client.execute(REVIEWS + "CREATE SCHEMA icf; GRANT CREATE ON SCHEMA public TO app")
    with pytest.raises(icfsql.InputError, match="only the owner of"):
        attach(roles["app"])
    roles["app"].execute("CREATE TABLE mine AS SELECT * FROM reviews")
    recommender = attach(roles["app"], "mine")
    assert recommender.status()["ratings"] == 5
    assert recommender.uninstall() == []
    assert rows(client, "SELECT count(*) FROM pg_namespace WHERE nspname = 'icf'") == [(1,)]


def test_the_owner_can_add_partitions_after_an_administrator_has_attached(
    client, roles, postgres_server, database
):
    client.execute("GRANT CREATE ON SCHEMA public TO app")
    roles["app"].execute("CREATE TABLE reviews (customer int, sku text, stars int) PARTITION BY LIST (stars)")
    with plain(postgres_server.superuser_url(database)) as admin:
        attach(admin)
        roles["app"].execute("CREATE TABLE others PARTITION OF reviews DEFAULT")
        roles["app"].execute("INSERT INTO others VALUES (1, 'a', 4)")
        assert held(admin) == {"a": (1, 4)}


def test_a_recommender_that_changes_owner_with_its_table_works_on(client, roles, postgres_server):
    client.execute(REVIEWS)
    attach(client)
    with plain(postgres_server.url_for(client.info.dbname, "postgres")) as admin:
        admin.execute("ALTER TABLE reviews OWNER TO app")
        roles["app"].execute("UPDATE reviews SET stars = 1")
        admin.execute(f"REASSIGN OWNED BY {client.info.user} TO app")
    recommender = icfsql.connect(roles["app"])
    assert_sound(recommender)
    recommender.rebuild()
    assert recommender.uninstall() == []
