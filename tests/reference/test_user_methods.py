"""Similarity, icf and pearson against examples worked on paper."""

from math import sqrt

import pytest
from pytest import approx

from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS, Scale

# Offsets from each mean on (a, b, c): me (-1, 0, 1), twin (-2, -1, 0), near (-1, 1, 1), foe (2, 0, -2).
TASTES = {
    "me": {"a": 2, "b": 3, "c": 4},
    "twin": {"a": 1, "b": 2, "c": 3, "x": 5, "y": 4},
    "near": {"a": 2, "b": 4, "c": 4, "x": 2},
    "foe": {"a": 5, "b": 3, "c": 1, "x": 1, "z": 5},
}
TWIN, NEAR = 2 / sqrt(2 * 5), 2 / sqrt(2 * 3)


def test_similarity_centres_on_overall_means(model):
    reference = model({"A": {"a": 1, "b": 2, "c": 5, "d": 4}, "B": {"a": 2, "b": 3, "e": 1}})
    assert reference.user_pairs() == {
        ("A", "B"): approx((2, 3, 5, -1, 5, 1, -1 / sqrt(5))),
        ("B", "A"): approx((2, 5, 3, -1, 1, 5, -1 / sqrt(5))),
    }
    assert list(reference.user_pairs(["B", "stranger"])) == [("B", "A")]
    assert reference.user_stats() == {"A": (4, 3), "B": (3, 2)}
    assert reference.item_stats()["b"] == (2, 2.5)


@pytest.mark.parametrize(("rating", "count"), [(4, 3), (0.7, 5), (0.1, 3), (0, 2)])
def test_constant_ratings_have_no_similarity(model, rating, count):
    same = dict.fromkeys(range(count), rating)
    n, *_, b, c, d, similarity = model({1: same, 2: same}, Scale(0, 5)).user_pairs()[1, 2]
    assert (n, b, c, d, similarity) == (count, 0, 0, 0, None)


def test_a_rating_at_the_mean_has_exactly_no_variance(model):
    reference = model({1: {"a": 0.1, "b": 0.2, "c": 0.3}, 2: {"b": 1, "d": 0}}, Scale(0, 1))
    assert reference.user_pairs()[1, 2][-1] is None


def test_a_repeated_key_counts_once_with_its_mean_at_the_scales_precision():
    reference = Reference([(1, "a", 1), (1, "a", 2), (1, "a", 2)], scale=FIVE_STARS, settings={})
    assert reference.user_stats() == {1: (1, 1.6667)}


def test_icf_averages_the_users_above_the_similarity_threshold(model):
    assert model(TASTES).predict("me", "x", "icf") == (2, 1, "icf")
    assert model(TASTES, icf_similarity=0.6).predict("me", "x", "icf") == (3.5, 2, "icf")
    assert model(TASTES, icf_similarity=NEAR).predict("me", "x", "icf").source == "baseline"


def test_icf_recommends_only_above_its_threshold_and_never_pads(model):
    assert model(TASTES, icf_similarity=0.6).recommend("me", "icf") == []
    assert model(TASTES, icf_similarity=0.6, icf_threshold=3.5).recommend("me", "icf") == [(1, "y", 4, "icf")]
    assert model(TASTES).recommend("stranger", "icf") == []


def test_icf_threshold_is_eight_on_the_papers_scale(model):
    ratings = {1: {"a": 1, "b": 10}, 2: {"a": 1, "b": 10, "eight": 8, "nine": 9}}
    assert model(ratings, Scale(1, 10)).recommend(1, "icf") == [(1, "nine", 9, "icf")]


def test_pearson_weights_offsets_by_positive_similarity(model):
    expected = 3 + (TWIN * 2 - NEAR * 1) / (TWIN + NEAR)
    assert model(TASTES).predict("me", "x", "pearson") == (approx(expected), 2, "pearson")
    assert model(TASTES).predict("me", "z", "pearson").source == "baseline"


def test_pearson_takes_the_nearest_raters_of_each_item(model):
    assert model(TASTES, neighbours=1).recommend("me", "pearson", n=2) == [
        (1, "y", 4, "pearson"),
        (2, "x", 2, "pearson"),
    ]


def test_equally_near_neighbours_are_chosen_by_id(model):
    ratings = {0: {"a": 2, "b": 4}, 9: {"a": 1, "b": 5, "x": 2, "y": 4}, 1: {"a": 2, "b": 4, "x": 4, "y": 2}}
    assert model(ratings, neighbours=1).predict(0, "x", "pearson") == (4, 1, "pearson")


def test_a_user_is_not_their_own_neighbour(model):
    assert model(TASTES).predict("me", "b", "icf") == (4, 1, "icf")
    assert model(TASTES).predict("me", "b", "pearson").support == 2
