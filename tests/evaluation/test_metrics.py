"""Each figure against a plain computation from the reference's answers."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import ttest_rel

from icfsql.evaluation import evaluate
from icfsql.evaluation.protocol import MISSING
from icfsql.reference import Reference
from icfsql.scale import FIVE_STARS


@pytest.fixture(scope="module")
def parts(ratings):
    return [row for place, row in enumerate(ratings) if place % 3], ratings[::3]


def retrieval(predicted, actual, threshold, suffix=""):
    retrieved, relevant = predicted >= threshold - 1e-10, actual >= threshold - 1e-10
    precision, recall = relevant[retrieved].mean(), retrieved[relevant].mean()
    figures = {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall)}
    return {name + suffix: value for name, value in figures.items()}


def list_figures(lists, wanted, training):
    gains = 1 / np.log2(np.arange(2, 12))
    hits = {
        user: [place for place, item in enumerate(lists[user]) if item in wanted[user]] for user in wanted
    }
    ndcg = [gains[hits[user]].sum() / gains[: len(wanted[user])].sum() for user in wanted]
    recall = np.mean([len(hits[user]) / len(wanted[user]) for user in wanted])
    reach = len({item for items in lists.values() for item in items}) / len({row[1] for row in training})
    return ndcg, (np.mean(ndcg), recall, reach)


def wanted_in(test, threshold):
    relevant = [(user, item) for user, item, rating in test if rating >= threshold]
    return {user: {item for other, item in relevant if other == user} for user, _ in relevant}


@pytest.fixture(scope="module")
def counted_in_every_way(ratings):
    return evaluate(ratings, ["wso", "pearson"], every=3, missing=MISSING, ranking_users=0)


@pytest.mark.parametrize("missing", MISSING)
def test_rating_metrics(counted_in_every_way, parts, missing):
    training, test = parts
    reference = Reference(training, scale=FIVE_STARS)
    wso, pearson = (result for result in counted_in_every_way if result.protocol["missing"] == missing)

    def counted(method, min_support=1):
        answers = [reference.predict(user, item, method, min_support) for user, item, _ in test]
        covered = np.array([answer.source != "baseline" for answer in answers])
        values = np.array([answer.prediction for answer in answers])
        return np.where(covered, values, {"fallback": values, "skip": np.nan, "zero": 0}[missing]), covered

    (predicted, covered), actual = counted("pearson"), np.array([row[2] for row in test])
    means = {user: mean for user, (_, mean) in reference.user_stats().items()}
    mean = np.array([means.get(row[0], np.mean([row[2] for row in training])) for row in test])
    bias = np.array([reference.predict(user, item, "wso", 10**9).prediction for user, item, _ in test])
    kept = ~np.isnan(predicted)
    errors, other_errors = np.abs(predicted - actual), np.abs(counted("wso")[0] - actual)
    test_result = ttest_rel(errors, other_errors, nan_policy="omit")
    expected = {
        "mae": errors[kept].mean(),
        "rmse": np.sqrt((errors[kept] ** 2).mean()),
        "bias_rmse": np.sqrt(((bias - actual)[kept] ** 2).mean()),
        "coverage": covered.mean(),
        **retrieval(predicted[kept], actual[kept], 4),
        **retrieval(predicted[kept], actual[kept], mean[kept], "_at_user_mean"),
        "mae_t": test_result.statistic,
        "mae_p_value": test_result.pvalue,
    }
    assert 0 < covered.mean() < 1
    assert {name: getattr(pearson, name) for name in expected} == pytest.approx(expected)
    assert (wso.mae_p_value, wso.ndcg_at_10, wso.protocol["ranking"]) == (None, None, "skipped")


def test_ranking_metrics(ratings, parts):
    training, test = parts
    reference, wanted = Reference(training, scale=FIVE_STARS), wanted_in(test, 3)
    results = evaluate(ratings, ["default", "icf"], every=3, threshold=3)
    ndcg = {}
    for result in results:
        lists = {user: [row[1] for row in reference.recommend(user, result.method)] for user in wanted}
        ndcg[result.method], expected = list_figures(lists, wanted, training)
        assert (result.ndcg_at_10, result.recall_at_10, result.catalogue_coverage) == pytest.approx(expected)
    counts, rated = Counter(row[1] for row in training), {row[:2] for row in training}
    ranked = sorted(counts, key=lambda item: (-counts[item], item))
    lists = {user: [item for item in ranked if (user, item) not in rated][:10] for user in wanted}
    icf = results[1]
    found = (icf.most_rated_ndcg_at_10, icf.most_rated_recall_at_10, icf.most_rated_catalogue_coverage)
    assert found == pytest.approx(list_figures(lists, wanted, training)[1])
    assert icf.ndcg_p_value == pytest.approx(ttest_rel(ndcg["icf"], ndcg["default"]).pvalue)
    assert icf.protocol["ranked_lists"] == len(wanted)


def test_interactions_have_only_ranking_metrics(ratings, parts):
    training, test = parts
    (result,) = evaluate([row[:2] for row in ratings], every=3)
    reference, wanted = Reference(training, scale=None), wanted_in(test, 0)
    lists = {user: [row[1] for row in reference.recommend(user)] for user in wanted}
    assert result.ndcg_at_10 == pytest.approx(list_figures(lists, wanted, training)[1][0])
    assert (result.mae, result.coverage, result.f1) == (None, None, None)


def test_leave_one_out_lists_hide_one_item_of_each_sampled_user():
    # Everyone has every item, so whichever is hidden is the only one left to offer.
    (result,) = evaluate([(u, i) for u in range(8) for i in range(4)], leave_one_out=True, ranking_users=3)
    assert (result.ndcg_at_10, result.protocol["ranked_lists"]) == (1, 3)


def test_methods_that_agree_have_no_p_value(ratings):
    with pytest.warns(RuntimeWarning, match="no trust"):
        idbso, wso = evaluate(ratings, "idbso", against="wso", every=3, ranking_users=0)
    assert (wso.method, idbso.mae_difference, idbso.mae_p_value) == ("wso", 0, None)
