"""What is refused, what is stored, and what verify and rebuild make of damage."""

import uuid

import duckdb
import psycopg
import pytest
from parity import assert_views_match, reference_for, rows

import icfsql

DRIVER_ERRORS = (duckdb.Error, psycopg.Error)
VIEWS = ("user_stats", "item_stats", "user_pairs", "item_pairs")


def everything(client):
    return [rows(client, f"SELECT * FROM icf.{view} ORDER BY 1, 2") for view in VIEWS]


def test_a_bad_rating_names_itself_and_the_scale(client, holding):
    holding({1: {1: 2, 2: 4}, 2: {1: 3}})
    before = everything(client)
    for bad, shown in (
        ("NULL", "NULL"),
        ("CAST('NaN' AS double precision)", "nan"),
        ("5.5", "5.5"),
        ("0", "0"),
    ):
        for statement in (
            f"INSERT INTO icf.ratings (user_id, item_id, rating) VALUES (3, 1, 4), (3, 2, {bad})",
            f"UPDATE icf.ratings SET rating = {bad} WHERE user_id = 1",
        ):
            with pytest.raises(DRIVER_ERRORS, match=f"(?i)rating {shown}(.0)? is not on the scale 1 to 5"):
                client.execute(statement)
    assert everything(client) == before
    assert rows(client, "SELECT count(*) FROM icf.ratings") == [(3,)]


def test_a_narrow_first_file_is_still_five_stars(holding):
    recommender = holding({1: {1: 2, 2: 4}})
    recommender.rate(2, 1, 1)
    recommender.rate(2, 2, 5)
    with pytest.raises(icfsql.InputError, match="rating 7 is not on the scale 1 to 5"):
        recommender.rate(2, 3, 7)
    recommender.configure(scale=(0, 10))
    recommender.rate(2, 3, 7)
    assert recommender.verify().ok
    with pytest.raises(icfsql.InputError, match="from 1 to 7, outside the scale 1 to 5"):
        recommender.configure(scale=(1, 5))


@pytest.mark.parametrize("folded_between", [False, True])
def test_a_rating_given_and_deleted_leaves_no_trace(client, holding, crowd, folded_between):
    recommender = holding(crowd)
    before = everything(client)
    recommender.rate(99, 1, 5)
    recommender.rate(99, 77, 2)
    if folded_between:
        recommender.sync()
    assert recommender.unrate(99, 1)
    assert recommender.unrate(99, 77)
    assert not recommender.unrate(99, 77)
    assert everything(client) == before
    recommender.sync()
    assert everything(client) == before
    assert rows(client, "SELECT count(*) FROM icf._item_pairs WHERE a = 77 OR b = 77") == [(0,)]


@pytest.mark.parametrize(
    "ids",
    [
        ["7", "007", "O'Brien", "日本", "a\\b", "B", "a"],
        [0, 2**63 - 1, -(2**63), 7],
        [uuid.UUID(int=number << 120) for number in (1, 127, 128, 255)],
    ],
    ids=["text", "bigint", "uuid"],
)
def test_ids_are_distinct_and_come_back_as_given(client, ids):
    recommender = icfsql.connect(client)
    for key in ids:
        recommender.rate(key, key, 4)
    assert [row.item_id for row in recommender.recommend(None)] == sorted(ids)
    assert [row.item_id for row in recommender.recommend(ids[0], among=ids[:2])] == [ids[1]]
    assert sorted(user for (user,) in rows(client, "SELECT user_id FROM icf.user_stats")) == sorted(ids)


def test_an_id_that_would_become_another_is_refused(holding):
    recommender = holding({7: {1: 4}})
    with pytest.raises(icfsql.InputError, match="'007' is not a valid user id"):
        recommender.recommend("007")
    recommender.configure(user_type="text", neighbours=3)
    recommender.rate("007", 2, 5)
    assert [row.item_id for row in recommender.recommend("7")] == [2]
    assert recommender.settings()["neighbours"] == 3


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("UPDATE icf._item_pairs SET sum_ab = sum_ab + 1 WHERE a = 2 AND b = 1", "item pairs"),
        ("DELETE FROM icf._user_pairs WHERE a = 3", "user pairs"),
        ("UPDATE icf._by_item SET value = value + 1 WHERE item_id = 4", "ratings by item"),
        ("UPDATE icf._user_sums SET total = total + 1 WHERE user_id = 5", "user sums"),
        ("UPDATE icf._state SET total = total + 1", "totals"),
        ("INSERT INTO icf._log VALUES (1, 99, 30000, 1)", "ratings"),
        ("INSERT INTO icf._pageranks VALUES (1, 2)", "pagerank"),
    ],
)
def test_verify_finds_damage_and_rebuild_mends_it(client, holding, crowd, damage, check):
    recommender = holding(crowd)
    client.execute(damage)
    assert check in [found.name for found in recommender.verify(sample=0).checks if found.differences]
    recommender.rebuild()
    assert recommender.verify(sample=0).ok


def test_verify_compares_answers_with_the_reference(client, holding, crowd):
    recommender = holding(crowd)
    assert recommender.verify().ok
    # The functions keep the scale that they were made with, and the reference is told of another.
    client.execute("UPDATE icf._model SET definition = replace(definition, '[1.0, 5.0]', '[0.0, 5.0]')")
    failed = [found.name for found in recommender.verify().checks if found.differences]
    assert failed[:2] == ["recommend", "predict"]


def test_a_newer_format_is_refused(client):
    icfsql.connect(client).init()
    client.execute("UPDATE icf._model SET format_version = 99")
    with pytest.raises(icfsql.ModelError, match="format version 99"):
        icfsql.connect(client)


def test_settings_are_checked_stored_and_used_at_once(client, holding, crowd):
    recommender = holding(crowd)
    assert recommender.predict(1, 3, method="pearson").support > 1
    client.execute("UPDATE icf.settings SET neighbours = 1")
    assert recommender.predict(1, 3, method="pearson").support == 1
    assert icfsql.connect(client).settings()["neighbours"] == 1
    with pytest.raises(DRIVER_ERRORS, match="neighbours"):
        client.execute("UPDATE icf.settings SET neighbours = 0")
    for change in ({"neighbours": 1.5}, {"mso_weight": "fame"}, {"max_mae": float("nan")}, {"colour": 1}):
        with pytest.raises(icfsql.InputError, match=next(iter(change))):
            recommender.configure(**change)


def test_a_blockbuster_does_not_bring_a_hundred_million_pairs(client):
    blockbuster = [(user, 1, 4) for user in range(10_000)] + [(1, 2, 5)]
    recommender = icfsql.connect(client)
    with pytest.raises(icfsql.InputError, match=r"99,990,000 pairs, about [\d,]+ MB"):
        recommender.load(blockbuster, cache="users")
    chosen = {choice.side: choice.cached for choice in recommender.load(blockbuster).caches}
    assert chosen == {"items": True, "users": False}
    assert recommender.recommend(5)[0].item_id == 2


def test_a_table_that_outgrows_its_budget_drops_the_cache_and_stays_exact(client, engine):
    recommender = icfsql.connect(client).init(cache_budget_mb={"duckdb": 0.005, "postgres": 0.028}[engine])
    cached = []
    for user in range(0, 20, 4):
        grid = ", ".join(f"({u}, {i}, {(u * i) % 5 + 1})" for u in range(user, user + 4) for i in range(4))
        client.execute(f"INSERT INTO icf.ratings (user_id, item_id, rating) VALUES {grid}")
        client.execute("INSERT INTO icf.sync_requests DEFAULT VALUES")
        assert_views_match(client, reference_for(recommender, client))
        cached += rows(client, "SELECT item_pairs_cached, user_pairs_cached FROM icf.status")
    assert cached == [(True, True)] * 3 + [(True, False)] * 2
    assert rows(client, "SELECT count(*) FROM icf._user_pairs") == [(0,)]


def test_a_schema_name_is_only_a_name(client, crowd):
    recommender = icfsql.connect(client, schema="a\"b'; $body$ %s \\ --")
    recommender.load([(user, item, rating) for user in crowd for item, rating in crowd[user].items()])
    recommender.rate(1, 99, 4)
    recommender.sync()
    assert recommender.verify(sample=1).ok
    assert recommender.uninstall(drop_data=True) == []


def test_a_file_named_like_the_schema_works(tmp_path):
    with icfsql.connect(tmp_path / "icf.duckdb") as recommender:
        recommender.rate(1, 2, 5)
    with icfsql.connect(tmp_path / "icf.duckdb", read_only=True) as recommender:
        assert recommender.recommend(2)[0].item_id == 2


def test_an_old_file_does_not_undo_a_live_rating(client):
    recommender, old = icfsql.connect(client), [(1, 1, 2, "2020-01-01"), (1, 2, 2, "2020-01-01")]
    recommender.load(old[:1])
    recommender.rate(1, 1, 5)
    client.execute("INSERT INTO icf.ratings (user_id, item_id, rating) VALUES (1, 2, 4)")
    recommender.load(old)
    assert rows(client, "SELECT rating FROM icf.ratings ORDER BY item_id") == [(5,), (4,)]


def test_columns_of_the_users_own_are_never_lost(client, holding):
    recommender = holding({1: {1: 2, 2: 3}})
    client.execute("ALTER TABLE icf.ratings ADD COLUMN review text")
    client.execute("UPDATE icf.ratings SET review = 'fine'")
    recommender.rate(1, 1, 5)
    recommender.load([(1, 2, 4)])
    with pytest.raises(icfsql.ModelError, match="your column review"):
        recommender.configure(user_type="text")
    assert rows(client, "SELECT rating, review FROM icf.ratings ORDER BY 1") == [(4, "fine"), (5, "fine")]
    assert recommender.verify(sample=0).ok


def test_the_settings_row_stays(client):
    icfsql.connect(client).init()
    for statement in ("DELETE FROM icf.settings", "TRUNCATE icf.settings"):
        with pytest.raises(DRIVER_ERRORS, match="cannot be deleted"):
            client.execute(statement)


def test_an_open_recommender_follows_another_clients_changes(client, holding):
    other = holding({1: {1: 4}, 2: {1: 4, 2: 5}})
    other.configure(icf_threshold=4.5)
    first, second = icfsql.connect(client), icfsql.connect(client)
    other.load([("a", 1, 80), ("b", 1, 80), ("b", 2, 95)], replace=True)
    assert first.predict_all([("a", 2)], method="wso")[0].prediction == 95
    second.rate("c", 1, 50)
    assert second.settings()["icf_threshold"] == pytest.approx(700 / 9)


def test_half_stars_in_a_small_file_allow_a_half_star(holding):
    assert holding({1: {1: 2, 2: 3.5, 3: 4}}).model.scale == (0.5, 5)
