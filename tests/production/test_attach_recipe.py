"""The recipe for orders and order lines, run as docs/attach.md prints it."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import duckdb
import psycopg
import pytest
from parity import rows
from production.attaching import assert_sound, attach, documented, on_postgres
from production.live import plain, waiting_process

BUYERS = """
SELECT product_id, count(DISTINCT customer_id) FROM orders AS o JOIN order_lines ON order_id = o.id
WHERE status <> 'cancelled' AND customer_id IS NOT NULL GROUP BY 1 ORDER BY 1
"""
CANCEL, ADD_LINE = (
    "UPDATE orders SET status = 'cancelled' WHERE id = 1",
    "INSERT INTO order_lines VALUES (99, 1, 7)",
)


def assert_exact(client):
    assert rows(client, "SELECT item_id, n FROM icf.item_stats ORDER BY 1") == rows(client, BUYERS)


@pytest.fixture
def shop(client, engine):
    client.execute(documented("the shop"))
    client.execute(
        "INSERT INTO orders VALUES (1, 1, 'paid'), (2, 1, 'paid'), (3, NULL, 'paid'), (4, 2, 'paid')"
    )
    client.execute("INSERT INTO order_lines SELECT i, 1 + i % 4, i % 3 FROM generate_series(1, 9) AS t (i)")
    client.execute(documented("both engines") + documented(engine))
    return attach(client, "purchases", user="customer_id", item="product_id", rating=None)


def test_it_stays_exact_through_any_change(client, shop):
    chance = random.Random(1)
    changes = [
        "INSERT INTO orders VALUES ({new}, {small}, 'paid');"
        " INSERT INTO order_lines VALUES ({new}, {new}, 1)",
        "INSERT INTO order_lines VALUES ({new}, {order}, {small})",
        "UPDATE orders SET status = 'cancelled' WHERE id = {order}",
        "UPDATE orders SET status = 'paid' WHERE id <> {order}",
        "UPDATE orders SET customer_id = nullif({small}, 0) WHERE id = {order}",
        "UPDATE order_lines SET product_id = {small}, order_id = {order} WHERE id % 4 = {small}",
        "DELETE FROM order_lines WHERE order_id = {order} AND product_id = {small}",
    ]
    assert_exact(client)
    for new, change in enumerate([*changes * 3, "DELETE FROM orders WHERE id < 3"], start=10):
        client.execute(change.format(new=new, order=chance.randint(1, 4), small=chance.randrange(4)))
        assert_exact(client)
    assert_sound(shop)
    client.execute("TRUNCATE order_lines")
    assert shop.status()["ratings"] == 0


def test_a_line_added_while_its_order_is_cancelled(client, shop, database, engine):
    with plain(database) as first, plain(database) as second:
        first.execute(f"BEGIN; {CANCEL}")
        with pytest.raises(duckdb.TransactionException) if engine == "duckdb" else nullcontext():
            second.execute(ADD_LINE)
        assert_exact(client)
        first.execute("COMMIT")
    assert_exact(client)


@on_postgres
def test_commits_that_change_one_order_take_turns(client, shop, database):
    with plain(database) as first, plain(database) as second, ThreadPoolExecutor(1) as pool:
        first.execute(f"BEGIN; {CANCEL}; SET CONSTRAINTS ALL IMMEDIATE")  # halfway through its commit
        adding = pool.submit(second.execute, ADD_LINE)
        waiting_process(client)
        first.execute("COMMIT")
        adding.result()
        assert_exact(client)
        first.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM orders")
        second.execute("INSERT INTO order_lines VALUES (100, 2, 8)")
        with pytest.raises(psycopg.errors.SerializationFailure):
            first.execute("UPDATE orders SET status = 'cancelled' WHERE id = 2; COMMIT")
    assert_exact(client)


@on_postgres
def test_transactions_that_change_orders_in_any_sequence_never_deadlock(client, shop, database):
    def shopper(number):
        chance = random.Random(number)
        with plain(database) as connection:
            for line in range(1000 * number, 1000 * number + 90, 3):
                with connection.transaction():
                    for step, order in enumerate(chance.sample(range(1, 5), 3)):
                        connection.execute(f"INSERT INTO order_lines VALUES ({line + step}, {order}, {line})")
                    status = chance.choice(["paid", "cancelled"])
                    connection.execute(f"UPDATE orders SET status = '{status}' WHERE id = {order}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shopper, range(1, 5)))
    assert_exact(client)


@on_postgres
def test_an_order_that_the_shops_own_trigger_cancels(client, shop):
    client.execute(
        "ALTER TABLE orders ADD refunded boolean;"
        "CREATE FUNCTION cancel() RETURNS trigger LANGUAGE plpgsql"
        " AS $$ BEGIN NEW.status := 'cancelled'; RETURN NEW; END $$;"
        "CREATE TRIGGER cancel BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION cancel();"
        "UPDATE orders SET refunded = true WHERE id = 4"
    )
    assert_exact(client)


@pytest.fixture
def adder(client, shop, database):
    """An open transaction that has added a line to orders 1 and 2, under a deferred foreign key."""
    client.execute("ALTER TABLE order_lines ADD FOREIGN KEY (order_id) REFERENCES orders INITIALLY DEFERRED")
    with plain(database) as adder:
        adder.execute(f"BEGIN; {ADD_LINE}; INSERT INTO order_lines VALUES (100, 2, 8)")
        yield adder


@on_postgres
def test_a_commit_whose_foreign_key_waits_for_an_order_does_not_deadlock(client, adder, database):
    with plain(database) as other, ThreadPoolExecutor(1) as pool:
        other.execute("BEGIN; SELECT FROM orders WHERE id = 2 FOR UPDATE")
        other.execute("UPDATE orders SET status = 'sent' WHERE id = 2")
        committed = pool.submit(adder.execute, "COMMIT")
        waiting_process(client)
        other.execute("COMMIT")
        committed.result()
    assert_exact(client)


@on_postgres
def test_a_commit_that_a_truncate_waits_for_does_not_deadlock(client, adder, database):
    with plain(database) as other, ThreadPoolExecutor(1) as pool:
        truncated = pool.submit(other.execute, "TRUNCATE orders, order_lines")
        waiting_process(client)
        adder.execute("COMMIT")
        truncated.result()
    assert_exact(client)


@on_postgres
def test_its_tables_may_be_published(client, shop):
    client.execute("CREATE PUBLICATION shop FOR TABLE changed_orders, order_turns, purchases")
    client.execute(CANCEL)
    assert_exact(client)
