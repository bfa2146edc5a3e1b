"""Filters, paging and bulk, which all lists share."""

import csv

import duckdb
import psycopg
import pytest
from parity import assert_same, reference_for, rows

import icfsql

DRIVER_ERRORS = (duckdb.Error, psycopg.Error)


def items(found):
    return [row[1] for row in found]


def test_filters_come_before_the_limit(client, holding, crowd):
    recommender = holding({**crowd, 50: {99: 1}})
    everything = items(recommender.recommend(1, None))
    assert sorted(everything) == sorted({*range(1, 26), 99} - set(crowd[1]))
    assert items(recommender.recommend(1, 1, among=[everything[-2]])) == [everything[-2]]
    assert recommender.recommend(1, 3, among=[99, 1234])[0][1::2] == (99, "popular")
    assert items(recommender.recommend(1, 3, exclude=[*everything[:2], None])) == everything[2:5]
    assert recommender.recommend(1, among=[]) == []
    assert recommender.recommend(1, 0) == []
    assert set(items(recommender.recommend(1, None, include_rated=True))) == {*range(1, 26), 99}
    filters = {"among": range(5, 20), "exclude": [7, 8], "skip": 2, "n": 4}
    for method in icfsql.METHODS:
        expected = reference_for(recommender, client).recommend(1, method, **filters)
        assert_same(recommender.recommend(1, method=method, **filters), expected)


def test_among_takes_a_subquery_of_a_hundred_thousand_ids(client, holding, crowd):
    recommender = holding(crowd)
    # Named like tables of our own queries, which must not capture them.
    client.execute("CREATE TABLE own AS SELECT 2 * g AS item_id FROM generate_series(1, 100000) AS t (g)")
    client.execute("CREATE TABLE scores AS SELECT 4 AS n")
    call = "icf.recommend(1, among => ARRAY(SELECT item_id FROM own), exclude => ARRAY(SELECT n FROM scores))"
    expected = [item for item in items(recommender.recommend(1, None)) if item % 2 == 0 and item != 4]
    assert items(rows(client, f"SELECT * FROM {call}")) == expected[:10]
    assert items(recommender.recommend(1, among=range(2, 200_001, 2), exclude=[4])) == expected[:10]


@pytest.mark.parametrize("method", ["default", "wso"])
def test_pages_of_tied_items_are_disjoint_and_complete(holding, method):
    recommender = holding({1: {0: 5}, 2: dict.fromkeys(range(31), 5), 3: dict.fromkeys(range(31), 4)})
    for user in (1, None):
        pages = [recommender.recommend(user, skip=skip, method=method, exclude=[0]) for skip in (0, 10, 20)]
        assert [row[:2] for page in pages for row in page] == [(item, item) for item in range(1, 31)]


def test_an_item_without_ratings_is_in_no_output(client, holding, crowd):
    recommender = holding(crowd)
    client.execute("DELETE FROM icf.ratings WHERE item_id = 3")
    for _ in ("pending", "folded"):
        for method in icfsql.METHODS:
            assert 3 not in items(recommender.recommend(2, None, method=method, include_rated=True))
        assert 3 not in items(recommender.recommend(None, None, among=[3, 4]))
        assert 3 not in items(recommender.similar_items(4, None))
        assert recommender.similar_items(3) == recommender.explain(2, 3) == []
        recommender.sync()


@pytest.mark.parametrize("empty", [True, False])
def test_bad_arguments_get_the_same_error_on_both_engines(client, crowd, holding, empty):
    recommender = icfsql.connect(client).init() if empty else holding(crowd)
    for call, message in (
        ("recommend(1, n => -1)", "n must not be negative, but is -1"),
        ("recommend_icf(1, n => -1)", "n must not be negative, but is -1"),
        ("similar_items(1, skip => -2)", "skip must not be negative, but is -2"),
        ("recommend_for(ARRAY[1, 2], ARRAY[5])", "must be equally long, but hold 2 and 1"),
        ("recommend_for(ARRAY[1, 2], ARRAY[5, 9])", "is not on the scale 1 to 5"),
    ):
        with pytest.raises(DRIVER_ERRORS, match=message):
            rows(client, f"SELECT * FROM icf.{call}")
    with pytest.raises(icfsql.InputError, match="n must not be negative"):
        recommender.recommend(1, -1)
    with pytest.raises(icfsql.InputError, match="equally long"):
        recommender.recommend_for([1, 2], [5])
    with pytest.raises(icfsql.InputError, match="unknown method"):
        recommender.recommend(1, method="svd")


@pytest.mark.parametrize(
    ("alias", "column"), [("t", "user_id"), ("r", "n"), ("own", "item_id"), ("s", "for_user")]
)
def test_calls_work_in_lateral_joins_whatever_the_names(client, holding, crowd, alias, column):
    holding(crowd)
    calls = ["recommend({}, n => {})", "predict({}, {})", "similar_items({}, n => {})", "explain({}, {})"]
    calls += ["recommend_for(ARRAY[{}, 9], n => {})", "similar_users({}, skip => {})"]
    if alias == "t":
        calls += [f"recommend_{method}({{}}, n => {{}})" for method in icfsql.METHODS[1:]]
        calls += [f"predict_{method}({{}}, {{}})" for method in icfsql.METHODS[1:]]
    outer = f"(VALUES (1, 2), (2, 3), (77, 4)) AS {alias} ({column}, score)"
    for call in calls:
        expected = [
            (first, *row)
            for first, second in ((1, 2), (2, 3), (77, 4))
            for row in rows(client, f"SELECT * FROM icf.{call.format(first, second)}")
        ]
        inner = call.format(column if alias != "r" else f"r.{column}", f"{alias}.score")
        found = rows(
            client, f"SELECT {alias}.{column}, x.* FROM {outer}, LATERAL icf.{inner} AS x ORDER BY 1, 2"
        )
        assert_same(found, expected)


def test_bulk_equals_single_calls(holding, crowd):
    recommender = holding(crowd)
    recommender.rate(2, 99, 5)
    filters = {"n": 4, "skip": 1, "among": range(3, 100), "exclude": [5]}
    pairs = [(1, 3), (1, 4), (2, 99), (3, 1234), (77, 3)]
    for method in icfsql.METHODS:
        expected = [
            (u, *row) for u in (1, 2, 77) for row in recommender.recommend(u, method=method, **filters)
        ]
        assert_same(recommender.recommend_all([77, 2, 1, 2], method=method, **filters), expected)
        expected = [(*pair, *recommender.predict(*pair, method=method)) for pair in pairs]
        assert_same(recommender.predict_all(pairs, method=method), expected)
    expected = [(user, *row) for user in crowd for row in recommender.recommend(user, 20)]
    assert_same(recommender.recommend_all(n=20), expected)


def test_bulk_goes_to_a_table_or_a_file_with_progress(client, holding, tmp_path):
    recommender = holding({"ann": {"=1+1": 5, "b": 4}, "bob": {"b": 5, "c": 4}})
    expected, steps = recommender.recommend_all(), []
    assert recommender.recommend_all(table="top", progress=lambda *step: steps.append(step)) == 2
    assert steps[-1] == ("Recommending", 1)
    assert rows(client, "SELECT * FROM top ORDER BY 1, 2") == expected
    with pytest.raises(icfsql.IcfError, match="already exists"):
        recommender.recommend_all(table="top")
    assert recommender.predict_all(pairs_table="top", table="guesses") == 2
    assert recommender.recommend_all(["ann"], table="top", replace=True) == 1
    assert recommender.recommend_all(file=tmp_path / "top.parquet") == 2
    assert duckdb.read_parquet(str(tmp_path / "top.parquet")).fetchall() == expected
    recommender.recommend_all(file=tmp_path / "top.csv")
    with (tmp_path / "top.csv").open() as file:
        assert [row["item_id"] for row in csv.DictReader(file)] == ["c", "'=1+1"]
    assert recommender.recommend_all([]) == []


def test_bulk_never_replaces_a_table_that_it_did_not_write(client, holding):
    recommender = holding({1: {1: 5}})
    with pytest.raises(icfsql.InputError, match="other columns"):
        recommender.recommend_all(table="icf.ratings", replace=True)
    assert rows(client, "SELECT count(*) FROM icf.ratings") == [(1,)]


def test_a_duckdb_sessions_default_order_changes_nothing(crowd):
    client = duckdb.connect()
    recommender = icfsql.connect(client)
    recommender.load([(user, item, rating) for user in crowd for item, rating in crowd[user].items()])
    recommender.configure(vote_budget=20, vote_budget_per_rating=0)
    before = recommender.recommend(1, None), recommender.similar_items(1), recommender.explain(1, 3)
    client.execute("SET default_order = 'desc'")
    assert (recommender.recommend(1, None), recommender.similar_items(1), recommender.explain(1, 3)) == before
