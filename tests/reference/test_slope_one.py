"""The Slope One family against examples worked on paper."""

import numpy as np
import pytest
from pytest import approx

from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS, Scale

# dev(A, B) = (2 - 1) / 2, dev(A, C) = 3, dev(B, C) = (1 - 3) / 2.
RATINGS = {"u": {"A": 5, "B": 3, "C": 2}, "v": {"A": 3, "B": 4}, "w": {"B": 2, "C": 5}}
# dev(q, p) = 1, dev(r, p) = 0 and dev(r, q) = -1 miss "me" by 1, 2 and 1: MAEs of 1, 2/3 and 1.
# X lies 1 above p, 1 below q and 1 above r, and so is predicted as 2, 2 and 4.
USEFUL = {
    "me": {"p": 1, "q": 3, "r": 3},
    "s": {"p": 3, "q": 3, "r": 1},
    "t1": {"p": 1, "X": 2},
    "t2": {"q": 3, "X": 2},
    "t3": {"r": 1, "X": 2},
}


def test_menezes_figure_1(model):
    reference = model({"A": {"I": 1, "J": 1.5}, "B": {"I": 2}})
    assert reference.item_pairs() == {("J", "I"): (1, 0.5, None), ("I", "J"): (1, -0.5, None)}
    assert reference.item_pairs(["J"]) == {("J", "I"): (1, 0.5, None)}
    assert reference.predict("B", "J", "slope_one") == (2.5, 1, "slope_one")


def test_only_the_weighted_form_counts_co_raters(model):
    assert model(RATINGS).predict("w", "A", "wso") == (approx((2.5 * 2 + 8) / 3), 3, "wso")
    assert model(RATINGS, Scale(1, 10)).predict("w", "A", "slope_one") == ((2.5 + 8) / 2, 3, "slope_one")


def test_an_item_without_co_raters_adds_nothing(model):
    reference = model({1: {"A": 1, "B": 2}, 2: {"A": 2, "Z": 5}})
    assert reference.predict(2, "B", "wso") == (3, 1, "wso")
    assert reference.predict(2, "B", "slope_one") == (3, 1, "slope_one")


def test_an_item_is_no_evidence_for_itself(model):
    assert model(RATINGS).predict("v", "A", "wso") == (4.5, 2, "wso")


def test_predictions_are_clipped_and_zero_is_a_rating(model):
    assert model({1: {"A": 1, "B": 5}, 2: {"A": 5}}).predict(2, "B", "wso").prediction == 5
    assert model({1: {"A": 0, "B": -4}, 2: {"A": 0}}, Scale(-10, 10)).predict(2, "B", "wso") == (-4, 1, "wso")


def test_user_weights_of_menezes_figure_2(model):
    trust = [("A", "B"), ("A", "C"), ("B", "D"), ("C", "D"), ("A", "B"), ("A", "A"), ("D", "D")]
    middle = 0.85 + 0.15 * 0.85 / 2
    assert model({"rater": {"x": 1}}, trust=trust).user_weights() == {
        "A": approx((1, 0.85)),
        "B": approx((2, middle)),
        "C": approx((2, middle)),
        "D": approx((3, 0.85 + 0.15 * 2 * middle)),
        "rater": approx((1, 0.85)),
    }


def test_pagerank_reaches_the_steady_state_of_a_cycle(model):
    weights = model({}, trust=[(1, 2), (2, 1), (3, 1)], pagerank_damping=0.9).user_weights()
    first = (0.1 + 0.9 * 0.2) / (1 - 0.81)
    assert [weights[user][1] for user in (1, 2, 3)] == approx([first, 0.1 + 0.9 * first, 0.1], abs=1e-12)


@pytest.mark.parametrize(("method", "u", "v"), [("idbso", 1, 3), ("prbso", 0.85, 0.85 + 0.15 * 2 * 0.85)])
def test_trust_weights_the_deviation_but_not_the_frequency(model, method, u, v):
    reference = model(RATINGS, trust=[("outsider", "v"), ("w", "v")])
    deviation = (2 * u - 1 * v) / (u + v)
    assert reference.predict("w", "A", method) == (approx(((2 + deviation) * 2 + 8) / 3), 3, method)


def test_usefulness_divides_by_all_of_the_users_items(model):
    assert model(USEFUL).item_usefulness("me") == {
        "p": approx((1, 4, 30**4)),
        "q": approx((2 / 3, 13 / 3, 30 ** (13 / 3))),
        "r": approx((1, 4, 30**4)),
    }
    assert model(USEFUL).item_usefulness("stranger") == {}


@pytest.mark.parametrize(("method", "q"), [("wso", 1), ("liuso", 13 / 12), ("eiuso", 30 ** (1 / 3))])
def test_usefulness_weights_each_items_prediction(model, method, q):
    assert model(USEFUL).predict("me", "X", method) == (approx((2 + 2 * q + 4) / (2 + q)), 3, method)


def test_usefulness_counts_in_stars_on_any_scale(model):
    percent = {user: {item: 25 * (r - 1) for item, r in rated.items()} for user, rated in USEFUL.items()}
    assert model(percent, Scale(0, 100)).item_usefulness("me")["p"] == approx((25, 100, 30**4))


def test_linear_usefulness_stops_at_zero(model):
    assert model(USEFUL, max_mae=0.9).predict("me", "X", "liuso") == (approx(2), 3, "liuso")
    assert model(USEFUL, max_mae=0.5).predict("me", "X", "liuso").source == "baseline"


def test_mso_takes_usefulness_from_plain_deviations(model):
    # Trust in t4 moves dev(X, p) to (1 + 2 * 3) / 3; trust in s must not move the MAEs.
    reference = model(USEFUL | {"t4": {"p": 1, "X": 4}}, trust=[("me", "t4"), ("me", "s")])
    q = 30 ** (1 / 3)
    assert reference.predict("me", "X", "mso") == (approx((2 * (1 + 7 / 3) + 2 * q + 4) / (3 + q)), 4, "mso")


@pytest.mark.parametrize(
    ("weight", "usefulness", "same"),
    [("none", "none", "wso"), ("pagerank", "none", "prbso"), ("none", "linear", "liuso")],
)
def test_mso_takes_any_weight_with_any_usefulness(model, weight, usefulness, same):
    ratings = USEFUL | {"t4": {"p": 1, "X": 4}}
    reference = model(ratings, trust=[("me", "t4")], mso_weight=weight, mso_usefulness=usefulness)
    assert reference.predict("me", "X", "mso")[:2] == reference.predict("me", "X", same)[:2]


def test_wso_equals_a_dense_computation_on_movielens(data_dir):
    rows = np.loadtxt(data_dir / "ml-100k" / "u.data", dtype=int)[:, :3]
    matrix = np.full(rows[:, :2].max(axis=0) + 1, np.nan)
    matrix[rows[:, 0], rows[:, 1]] = rows[:, 2]
    reference = Reference(rows.tolist(), scale=FIVE_STARS, settings={})
    page = reference.recommend(196, "wso", n=5, skip=50)
    assert len(page) == 5
    for _, item, score, _ in page:
        # Equation 3 with dev·|S| written out is a plain mean over (co-rater, item) cells.
        assert score == approx(np.nanmean(matrix[:, [item]] - matrix + matrix[196]), abs=1e-9)
