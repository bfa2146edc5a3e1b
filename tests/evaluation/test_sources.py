"""Where the ratings come from, how they are split, and what is refused."""

from datetime import datetime

import pytest

import icfsql
from icfsql import InputError, ModelError
from icfsql.evaluation import evaluate


def asked(read):
    return {(row["user_id"], row["item_id"]) for row in read()}


def test_a_database_gives_what_its_file_would_and_is_not_changed(database, ratings, trust):
    scale, settings = (0, 10), {"usefulness_base": 3.0}
    asking = {"leave_one_out": True, "sample": 40, "ranking_users": 0}
    with icfsql.connect(database, "shop") as recommender:
        recommender.load(ratings[1:], trust=trust, scale=scale, fold_by="sync")
        recommender.configure(**settings)
        recommender.rate(*ratings[0])  # stays in the log
        before = recommender.status(), recommender.settings()
        (overridden,) = evaluate(recommender, "mso", settings={"usefulness_base": 9}, **asking)
    (found,) = evaluate(database, "mso", schema="shop", **asking)
    (expected,) = evaluate(ratings, "mso", trust=trust, scale=scale, settings=settings, **asking)
    assert found[:-1] == pytest.approx(expected[:-1])
    assert found.protocol == expected.protocol
    assert found.protocol["threshold"] == 7.5
    assert overridden.mae != pytest.approx(found.mae)
    with icfsql.connect(database, "shop") as recommender:
        assert (recommender.status(), recommender.settings()) == before


def test_the_seed_chooses_the_sample(ratings, exported):
    file, read = exported
    samples = []
    for seed in (0, 1):
        evaluate(ratings, "wso", leave_one_out=True, sample=9, seed=seed, ranking_users=0, predictions=file)
        samples.append(asked(read))
    assert len(samples[0]) == len(samples[1]) == 9
    assert samples[0] != samples[1]


def test_a_split_by_time_keeps_an_instant_whole(exported):
    file, read = exported
    days = [9, 1, 2, 3, 4, 5, 6, 6, 6, 8]
    with icfsql.connect() as recommender:
        recommender.load([(n % 3, n, 3 + n % 2, datetime(2020, 1, day)) for n, day in enumerate(days)])
        evaluate(recommender, "wso", by_time=0.3, ranking_users=0, predictions=file)
    assert asked(read) == {("0", "0"), ("0", "9")}


def test_a_test_file_is_never_trained_on_and_may_widen_the_ids(exported):
    file, read = exported
    training = [(1, "A", 1), (1, "B", 2), (2, "A", 2), (2, "B", 5)]
    with pytest.warns(RuntimeWarning, match="1 tested pairs"):
        (result,) = evaluate(training, "wso", test=[("2", "B", 5), ("=new", "A", 1)], predictions=file)
    assert [(row["user_id"], row["source"]) for row in read()] == [("2", "wso"), ("'=new", "baseline")]
    assert (float(read()[0]["prediction"]), result.coverage) == (3, 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 3, "leave_one_out": True}, "choose one split"),
        ({"folds": 1}, "folds must be a whole number from 2"),
        ({"folds": 9}, "4 ratings are too few for 9 folds"),
        ({"sample": 2}, "goes with leave-one-out"),
        ({"by_time": 20}, "between 0 and 1"),
        ({"by_time": 0.2}, "4 of 4 ratings have none"),
        ({"test": [(u, i, 3) for u in (1, 2) for i in (1, 2)]}, "none is left"),
        ({"methods": "svd"}, "unknown method 'svd'"),
        ({"missing": "guess"}, "missing must be one of"),
        ({"threshold": 8}, "not on the scale 1 to 5"),
        ({"ranking_users": -1}, "ranking_users"),
        ({"settings": {"cache": "none"}}, "unknown setting"),
        ({"predictions": "out.txt"}, r"\.csv or \.parquet"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate([(1, 1, 1), (1, 2, 5), (2, 1, 3), (2, 2, 4)], **arguments)


def test_named_methods_do_not_apply_to_interactions():
    with pytest.raises(ModelError, match="do not apply"):
        evaluate([(1, 1), (1, 2), (2, 1)], "wso", every=2)


def test_predictions_never_replace_an_input(tmp_path):
    file = tmp_path / "ratings.csv"
    file.write_text("1,1,5\n1,2,3\n")
    with pytest.raises(InputError, match="one of the inputs"):
        evaluate(file, every=2, predictions=file)
    assert file.read_text() == "1,1,5\n1,2,3\n"
