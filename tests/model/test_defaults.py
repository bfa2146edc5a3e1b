"""The unsuffixed calls: what a product team would expect of them, and their parity with the reference."""

import pytest
from parity import assert_answers_match, assert_same, reference_for, rows

import icfsql


def listed(found):
    return [(row.item_id, row.source) for row in found]


def test_fifty_good_ratings_beat_one_perfect_one(holding):
    fans = {user: {"Y": 5 if user < 30 else 4, "Z": 4} for user in range(50)}
    recommender = holding({**fans, 50: {"X": 5, "Z": 4}, 51: {"Z": 4}})
    assert listed(recommender.recommend(51)) == [("Y", "default"), ("X", "default")]
    assert listed(recommender.recommend(None, exclude=["Z"])) == [("Y", "popular"), ("X", "popular")]


def test_opposite_tastes_get_different_lists(holding):
    def taste(first, last):
        return {item: first if item % 2 else last for item in range(1, 11)}

    groups = {user: taste(5, 1) if user < 10 else taste(1, 5) for user in range(20)}
    recommender = holding({**groups, 20: {1: 5, 2: 1, 3: 5, 4: 1}, 21: {1: 1, 2: 5, 3: 1, 4: 5}})
    assert [row.item_id for row in recommender.recommend(20, 3)] == [5, 7, 9]
    assert [row.item_id for row in recommender.recommend(21, 3)] == [6, 8, 10]
    assert recommender.predict(20, 5).prediction > 4 > 2 > recommender.predict(21, 5).prediction


def test_only_new_items_are_offered_and_nothing_is_similar_to_itself(buying):
    recommender = buying({"A": [1, 2, 3, 4], "B": [3, 4, 5, 6]})
    assert listed(recommender.recommend("A")) == [(5, "default"), (6, "default")]
    assert [row.item_id for row in recommender.similar_items(3)] == [4, 1, 2, 5, 6]
    assert [row[1::2] for row in recommender.similar_users("A")] == [("B", 2)]


def test_a_visitor_gets_a_personal_list_and_leaves_nothing(client, holding, crowd):
    recommender = holding(crowd)
    before = recommender.status()
    found = recommender.recommend_for([1, 2, 3, 4, 5], [5] * 5, 3)
    assert {row.source for row in found} == {"default"}
    assert found == recommender.recommend_for([1, 2, 3, 4, 5], n=3) != recommender.recommend_for([6, 7], n=3)
    assert_same(
        rows(
            client,
            "SELECT * FROM icf.recommend_for(ARRAY[1, 2, 2, 3, 999, NULL], ARRAY[1, 2, 5, NULL, 4, 4])",
        ),
        reference_for(recommender, client).recommend_for({1: 1, 2: 3.5, 3: None}),
    )
    assert recommender.recommend_for({1: 1, 2: 5}) == recommender.recommend_for([1, 2], [1, 5])
    assert recommender.recommend_for([]) == recommender.recommend(None)
    assert recommender.status() == before


def test_a_one_item_basket_finds_what_was_bought_with_it(buying):
    alone = {user: ["hit"] for user in range(100)}
    together = {user: ["hit", "X"] for user in range(100, 120)}
    others = {user: ["other"] for user in range(200, 260)}
    recommender = buying({**alone, **together, **others})
    assert listed(recommender.recommend_for(["hit"])) == [("X", "default"), ("other", "popular")]
    assert [row.reason for row in recommender.explain(0, "X")] == [
        "20 people like you chose it",
        "because you chose hit",
    ]


def test_a_basket_of_a_blockbuster_finds_it_too(buying):
    recommender = buying({user: ["hit"] if user < 3000 else ["hit", "X"] for user in range(3020)})
    assert listed(recommender.recommend_for(["hit"])) == [("X", "default")]


@pytest.mark.parametrize("value", [1, 5])
def test_equal_ratings_rank_by_co_occurrence(holding, value):
    baskets = {1: [1], 2: [1, 3], 3: [1, 3], 4: [1, 2], 5: [2], 6: [2], 7: [2, 4]}
    recommender = holding({user: dict.fromkeys(items, value) for user, items in baskets.items()})
    assert listed(recommender.recommend(1)) == [(3, "default"), (2, "default"), (4, "popular")]


def test_predictions_say_that_they_do_not_apply_to_purchases(client, buying):
    recommender = buying({1: [1, 2], 2: [1]})
    client.execute("INSERT INTO icf.ratings (user_id, item_id) VALUES (3, 2)")
    client.execute("INSERT INTO icf.ratings (user_id, item_id, rating) VALUES (4, 2, NULL)")
    assert listed(recommender.recommend(3)) == [(1, "default")]
    for call in ("predict(1, 2)", "predict_wso(1, 2)", "recommend_pearson(1)"):
        with pytest.raises(Exception, match="rating predictions do not apply"):
            rows(client, f"SELECT * FROM icf.{call}")
    with pytest.raises(icfsql.ModelError, match="do not apply"):
        recommender.predict(1, 2)


@pytest.mark.parametrize("feedback", ["ratings", "interactions"])
def test_small_budgets_and_pending_changes_match_the_reference(client, holding, buying, crowd, feedback):
    recommender = (holding if feedback == "ratings" else buying)(crowd)
    recommender.configure(vote_budget=30, vote_budget_per_rating=3, fold_by="sync")
    client.execute("DELETE FROM icf.ratings WHERE (user_id + item_id) % 7 = 0")
    client.execute(
        "INSERT INTO icf.ratings (user_id, item_id, rating) VALUES (1, 40, 1), (2, 40, 1), (3, 41, 1)"
    )
    reference = reference_for(recommender, client)
    for key in range(1, 7):
        assert_same(recommender.recommend(key, None), reference.recommend(key, n=None))
        assert_same(recommender.similar_items(key, None), reference.similar("item", key, None))
        assert_same(recommender.similar_users(key, None), reference.similar("user", key, None))
        if feedback == "ratings":
            assert_answers_match(recommender, reference, "default", key, key + 36)


def test_explain_gives_the_real_evidence(client, holding):
    fans = {1: {"a": 5, "b": 5, "new": 5}, 2: {"a": 5, "c": 1, "new": 4}, 3: {"z": 4}, 4: {"z": 5}}
    recommender = holding({**fans, 9: {"a": 5, "b": 4, "c": 1}}, items=[("a", "Alien")])
    users, *items = recommender.explain(9, "new")
    assert users == (1, "users", None, 4.5, 2, 1, "2 people like you rated it 4.5")
    assert [(row.reason, row.support) for row in items] == [
        ("because you liked Alien", 2),
        ("because you liked b", 1),
        ("because you rated c 1.0", 1),
    ]
    assert sum(row.share for row in items) == pytest.approx(1)
    assert recommender.explain(9, "new", 2) == [users, items[0]]
    assert recommender.explain(9, "z") == [(1, "popular", None, 4.5, 2, 1, "2 people rated it 4.5")]


def test_movielens_neighbours_are_the_ones_people_expect(data_dir):
    recommender = icfsql.connect()
    recommender.load(data_dir / "ml-100k" / "u.data", cache="none")
    empire, jedi, raiders, aladdin = 172, 181, 174, 95
    assert {empire, jedi, raiders} <= {row.item_id for row in recommender.similar_items(50, 4)}
    assert aladdin in {row.item_id for row in recommender.similar_items(1)}
