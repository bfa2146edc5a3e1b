"""The papers' methods on the inputs that trip other recommenders, and against the reference."""

import random

import pytest
from parity import assert_answers_match, assert_same, assert_views_match, reference_for, rows

import icfsql


@pytest.mark.parametrize(("rating", "count", "scale"), [(4, 3, (1, 5)), (0.7, 5, (0, 1))])
def test_users_without_variance_have_no_similarity(client, holding, rating, count, scale):
    holding({user: dict.fromkeys(range(count), rating) for user in (1, 2)}, scale=scale)
    assert rows(client, "SELECT n, c, d, similarity FROM icf.user_pairs") == [(count, 0, 0, None)] * 2


def test_zero_and_negative_ratings_are_ratings(client, holding):
    recommender = holding({1: {1: 0, 2: 0}, 2: {1: -10, 2: -4, 3: -7.25}, 3: {1: 10, 3: 3}})
    assert recommender.model.scale == (-10, 10)
    assert rows(client, "SELECT n, mean FROM icf.user_stats WHERE user_id = 1") == [(2, 0)]
    reference = reference_for(recommender, client)
    for method in icfsql.METHODS:
        assert_answers_match(recommender, reference, method, 1, 3)
    assert recommender.predict(1, 3, method="wso") == (pytest.approx(-2.5), 3, "wso")


def test_similarity_centres_on_overall_means(client, holding):
    holding({"A": {"a": 1, "b": 2, "c": 5, "d": 4}, "B": {"a": 2, "b": 3, "e": 1}})
    found = rows(client, "SELECT similarity FROM icf.user_pairs WHERE user_a = 'A'")
    assert found == [(pytest.approx(-0.4472, abs=1e-4),)]


def test_slope_one_uses_only_items_with_a_co_rating(holding):
    recommender = holding({"u1": {"A": 1, "B": 2}, "u2": {"A": 2, "Z": 5}})
    assert recommender.predict("u2", "B", method="wso") == (3, 1, "wso")


def test_an_update_leaves_other_pairs_alone(client, holding):
    holding({"u1": {"A": 3, "B": 4}, "u2": {"A": 2, "C": 5}})
    client.execute("UPDATE icf.ratings SET rating = 5 WHERE user_id = 'u1' AND item_id = 'A'")
    deviations = "SELECT item_a, deviation FROM icf.item_pairs WHERE item_b = 'A' ORDER BY 1"
    assert rows(client, deviations) == [("B", -1), ("C", 3)]


def test_predictions_are_clipped(holding):
    recommender = holding({1: {1: 1, 2: 5}, 2: {1: 5}})
    assert recommender.predict(2, 2, method="wso").prediction == 5
    assert recommender.recommend(2, method="wso") == [(1, 2, 5, "wso")]


def test_the_unknown_get_a_named_fallback(client):
    recommender = icfsql.connect(client).init()
    for method in icfsql.METHODS:
        assert recommender.recommend(1, method=method) == []
        assert recommender.predict(1, 1, method=method) == (3, 0, "baseline")
    client.execute("INSERT INTO icf.ratings (user_id, item_id, rating) VALUES (1, 1, 5), (1, 2, 3)")
    for method in icfsql.METHODS:
        for user, item in ((9, 1), (1, 9), (9, 9), (None, None)):
            assert recommender.predict(user, item, method=method)[1:] == (0, "baseline")
        listed = [(row.item_id, row.source) for row in recommender.recommend(None, method=method)]
        assert listed == ([] if method == "icf" else [(1, "popular"), (2, "popular")])


def test_min_support_sends_thin_evidence_to_the_fallback(client, holding, crowd):
    recommender = holding(crowd)
    reference = reference_for(recommender, client)
    for method in ("pearson", "wso"):
        support = recommender.predict(1, 3, method=method).support
        assert recommender.predict(1, 3, method=method, min_support=support).source == method
        assert recommender.predict(1, 3, method=method, min_support=support + 1).source == "baseline"
        found = recommender.recommend(1, None, method=method, min_support=support + 1)
        assert_same(found, reference.recommend(1, method, None, min_support=support + 1))
        assert "popular" in {row.source for row in found}


@pytest.mark.parametrize("scale", [(1, 5), (0, 100), (0, 0.1)])
def test_every_method_equals_the_reference_on_any_scale(client, holding, crowd, scale):
    low, high = scale
    chance = random.Random(3)
    trust = [(chance.randint(1, 35), chance.randint(1, 35)) for _ in range(90)]
    table = {u: {i: low + (r - 1) * (high - low) / 4 for i, r in items.items()} for u, items in crowd.items()}
    recommender = holding(table, scale=scale, trust=trust)
    reference = reference_for(recommender, client)
    for method in icfsql.METHODS:
        for user, item in ((2, 5), (17, 11)):
            assert_answers_match(recommender, reference, method, user, item)
    weights = rows(client, "SELECT user_id, indegree, pagerank FROM icf.user_weights")
    assert_same(sorted(weights), [(user, *pair) for user, pair in sorted(reference.user_weights().items())])
    useful = rows(client, "SELECT item_id, mae, linear, exponential FROM icf.item_usefulness(2)")
    assert useful == [
        pytest.approx((item, *found)) for item, found in sorted(reference.item_usefulness(2).items())
    ]
    assert all(linear > 0 and exponential < 1e8 for _, _, linear, exponential in useful)


def test_mso_takes_any_weight_with_any_usefulness(client, holding, crowd):
    recommender = holding(crowd, trust=[(user, user % 4 + 1) for user in crowd])
    answers = set()
    for weight in ("none", "indegree", "pagerank"):
        for usefulness in ("none", "linear", "exponential"):
            client.execute(
                f"UPDATE icf.settings SET mso_weight = '{weight}', mso_usefulness = '{usefulness}'"
            )
            assert_answers_match(recommender, reference_for(recommender, client), "mso", 9, 4)
            answers.add(recommender.predict(9, 4, method="mso").prediction)
    assert len(answers) == 9


def test_trust_shows_at_once_in_idbso_and_after_a_sync_in_prbso(client, holding, crowd):
    recommender = holding(crowd)
    plain = recommender.predict(9, 4, method="wso").prediction
    client.execute("INSERT INTO icf.trust SELECT user_id, user_id % 7 + 1 FROM icf.user_stats")
    reference = reference_for(recommender, client)
    assert_answers_match(recommender, reference, "idbso", 9, 4)
    assert recommender.predict(9, 4, method="idbso").prediction != pytest.approx(plain)
    assert recommender.status()["pagerank_behind"]
    recommender.sync()
    assert not recommender.status()["pagerank_behind"]
    assert_answers_match(recommender, reference, "prbso", 9, 4)
    client.execute("UPDATE icf.settings SET pagerank_damping = 0.85")
    assert recommender.status()["pagerank_behind"]
    client.execute("INSERT INTO icf.sync_requests DEFAULT VALUES")
    assert_answers_match(recommender, reference_for(recommender, client), "prbso", 9, 4)


def test_movielens_equals_the_reference_after_a_plain_insert(client, data_dir):
    recommender = icfsql.connect(client)
    recommender.load(data_dir / "ml-100k" / "u.data", cache="users")
    before = recommender.recommend(196)
    client.execute("INSERT INTO icf.ratings (user_id, item_id, rating) VALUES (196, 50, 5)")
    after = rows(client, "SELECT * FROM icf.recommend(196, n => 10)")
    assert after != before
    reference = reference_for(recommender, client)
    assert_same(after, reference.recommend(196))
    for method in ("default", "icf", "pearson", "slope_one", "wso"):
        assert_answers_match(recommender, reference, method, 196, 100)


def test_views_match_after_copy(client, engine, holding, crowd, tmp_path):
    recommender = holding(crowd)
    text = "".join(f"{user},{item},{(user * item) % 5 + 1}\n" for user in (40, 41) for item in range(1, 9))
    if engine == "duckdb":
        (tmp_path / "more.csv").write_text(text)
        client.execute(f"COPY icf.ratings (user_id, item_id, rating) FROM '{tmp_path / 'more.csv'}'")
    else:
        with client.cursor().copy(
            "COPY icf.ratings (user_id, item_id, rating) FROM STDIN (FORMAT csv)"
        ) as copy:
            copy.write(text)
    assert rows(client, "SELECT n FROM icf.user_stats WHERE user_id = 41") == [(8,)]
    assert_views_match(client, reference_for(recommender, client))


def test_many_neighbours_take_no_memory_where_there_are_few():
    with icfsql.connect() as recommender:
        own = [(1, item, 1 + item) for item in range(5)]
        recommender.load([*own, *((2, item, 1 + item % 5) for item in range(600))], cache="none")
        recommender.configure(neighbours=100_000)
        recommender.engine.run("SET memory_limit = '200MB'")
        assert recommender.recommend(1, n=1, method="pearson")[0].source == "pearson"
