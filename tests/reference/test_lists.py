"""Fallbacks, filters, ties and paging."""

import pytest
from pytest import approx

from icfsql.errors import InputError, ModelError
from icfsql.reference import METHODS, Reference

# For user 1, wso gives b 3 (support 2) and c 2 (support 1), and cannot predict d or e. The mean is 3.
RATINGS = {1: {"a": 2}, 2: {"a": 2, "b": 3, "c": 2}, 3: {"a": 3, "b": 4}, 4: {"d": 3, "e": 5}}


def items(page):
    return [row.item_id for row in page]


def test_popular_items_follow_all_personal_ones(model):
    assert model(RATINGS).recommend(1, "wso") == [
        (1, "b", 3, "wso"),
        (2, "c", 2, "wso"),
        (3, "e", 1.6, "popular"),
        (4, "d", 0.6, "popular"),
    ]


def test_too_little_support_falls_back(model):
    reference = model(RATINGS)
    assert reference.recommend(1, "wso", min_support=2)[-1] == (4, "c", 0.1, "popular")
    assert reference.predict(1, "b", "wso", min_support=2) == (3, 2, "wso")
    assert reference.predict(1, "b", "wso", min_support=3) == (approx(3 - 1 / 6 + 1 / 7), 0, "baseline")


@pytest.mark.parametrize("method", METHODS)
def test_unknown_ids_and_an_empty_model_get_the_baseline(model, method):
    assert model(RATINGS).predict(99, "e", method) == (approx(3 + 2 / 6), 0, "baseline")
    assert model(RATINGS, baseline_damping=0).predict(1, "new", method) == (2, 0, "baseline")
    assert model(RATINGS).predict(None, None, method, min_support=0) == (3, 0, "baseline")
    assert model({}).predict(1, "a", method) == (3, 0, "baseline")
    assert model({}).recommend(1, method) == []


def test_the_baseline_is_clipped(model):
    assert model(RATINGS, baseline_damping=0).predict(4, "e", "icf") == (5, 0, "baseline")


def test_an_empty_model_has_empty_views(model):
    empty = model({})
    assert empty.user_stats() == empty.user_pairs() == empty.item_pairs() == empty.user_weights() == {}


def test_many_good_ratings_are_more_popular_than_one_perfect_one(model):
    ratings = {user: {"Y": 4.6} for user in range(50)} | {50: {"X": 5}}
    mean = (50 * 0.9 + 1) / 51
    assert model(ratings).recommend(None, "wso") == [
        (1, "Y", approx(50 * (0.9 / mean - 0.4)), "popular"),
        (2, "X", approx(1 / mean - 0.4), "popular"),
    ]


def test_filters_come_before_the_limit(model):
    reference = model(RATINGS)
    assert reference.recommend(1, "wso", n=1, among=["d", "d", "a", "unknown"]) == [(1, "d", 0.6, "popular")]
    assert items(reference.recommend(1, "wso", n=2, exclude=["b", "e"])) == ["c", "d"]
    assert items(reference.recommend(1, "wso", among=["a"], include_rated=True)) == ["a"]
    assert reference.recommend(1, "wso", among=[]) == reference.recommend(1, "wso", n=0) == []


def test_pages_of_tied_items_are_disjoint_and_complete(model):
    reference = model({1: {99: 3}, 2: dict.fromkeys([99, *reversed(range(30))], 3)})
    pages = [row for skip in (0, 10, 20) for row in reference.recommend(1, "wso", skip=skip)]
    assert (
        pages == [(item + 1, item, 3, "wso") for item in range(30)] == reference.recommend(1, "wso", n=None)
    )


def test_scores_tie_after_clipping_and_text_ties_break_by_code_point(model):
    rated = {"日本": 5, "a": 5, "O'Brien": 4, "7": 3, "007": 2}
    reference = model({1: {"seed": 5}, 2: {"seed": 1, **rated}})
    assert items(reference.recommend(1, "wso")) == ["007", "7", "O'Brien", "a", "日本"]


def test_float_noise_does_not_break_a_tie(model):
    reference = model({1: {"a": 3.3, "b": 2.1}, 2: {"b": 3.2, "a": 2.0}, 3: {"c": 3.3}})
    assert items(reference.recommend(None, "wso")) == ["a", "b", "c"]


def test_interactions_count_once_and_have_no_rating_predictions():
    purchases = [(1, "a", None), (1, "a", None), (2, "a", 7), (2, "b", None)]
    reference = Reference(purchases, scale=None, settings={})
    assert reference.item_stats() == {"a": (2, 1), "b": (1, 1)}
    assert reference.recommend(None) == [(1, "a", 1.2, "popular"), (2, "b", 0.6, "popular")]
    with pytest.raises(ModelError, match="interactions"):
        reference.predict(1, "b", "wso")


def test_bad_arguments_are_named(model):
    with pytest.raises(InputError, match="unknown method 'svd'"):
        model(RATINGS).predict(1, "a", "svd")
    with pytest.raises(InputError, match="n is -1"):
        model(RATINGS).recommend(1, "wso", n=-1)
