"""Every held-out prediction equals that of the reference, built without the held-out ratings."""

import pytest

from icfsql import METHODS
from icfsql.evaluation import evaluate, scoring
from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS


def key(row):
    return int(row["user_id"]), int(row["item_id"])


def assert_as_reference(rows, hidden_with, ratings, trust=(), settings=None, min_support=1):
    references = {}
    for row in rows:
        hidden = hidden_with(row)
        if hidden not in references:
            rest = [rating for rating in ratings if rating[:2] not in hidden]
            references[hidden] = Reference(rest, scale=FIVE_STARS, trust=trust, settings=settings)
        expected = references[hidden].predict(*key(row), row["method"], min_support)
        found = (float(row["prediction"]), int(row["support"]), row["source"])
        assert found == pytest.approx(tuple(expected), abs=1e-9), row


def alone(row):
    return frozenset([key(row)])


def test_leave_one_out_equals_a_rebuild_for_each_rating(ratings, trust, exported):
    file, read = exported
    evaluate(ratings, METHODS, leave_one_out=True, trust=trust, ranking_users=0, predictions=file)
    rows = read()
    assert len(rows) == len(METHODS) * len(ratings)
    assert {row["source"] for row in rows} == {*METHODS, "baseline"}
    assert_as_reference(rows, alone, ratings, trust)


def test_a_sample_in_batches_without_a_cache_and_with_other_settings(ratings, trust, exported, monkeypatch):
    file, read = exported
    monkeypatch.setattr(scoring, "BATCH_ROWS", 200)
    settings = {
        "mso_weight": "pagerank",
        "mso_usefulness": "linear",
        "pagerank_damping": 0.8,
        "neighbours": 2,
    }
    steps = []
    evaluate(
        ratings,
        ["pearson", "mso"],
        leave_one_out=True,
        sample=25,
        trust=trust,
        settings=settings,
        min_support=2,
        ranking_users=0,
        predictions=file,
        progress=lambda step, _: steps.append(step),
    )
    assert len(read()) == 50
    assert min(map(steps.count, ["Weighing items", "Predicting with mso", "Predicting with pearson"])) > 1
    assert_as_reference(read(), alone, ratings, trust, settings, min_support=2)


def test_folds_share_out_the_ratings_and_hide_them(ratings, trust, exported):
    file, read = exported
    methods = ["icf", "mso"]
    evaluate(ratings, methods, folds=3, trust=trust, ranking_users=0, predictions=file)
    rows = read()
    folds = {fold: frozenset(key(row) for row in rows if row["fold"] == fold) for fold in "123"}
    assert sorted(pair for fold in folds.values() for pair in fold) == sorted(r[:2] for r in ratings)
    assert max(map(len, folds.values())) - min(map(len, folds.values())) <= 1
    assert_as_reference(rows, lambda row: folds[row["fold"]], ratings, trust)
