"""Asks a fold's recommender for predictions and lists."""

from typing import Any

from icfsql.evaluation.bench import Bench
from icfsql.installed import Installed
from icfsql.methods import BY_USEFULNESS, sums_by_user
from icfsql.recommender import Recommender

MOST_RATED = "most_rated"
LIST_LENGTH = 10
# Rows of pair sums and evidence in one statement: about 250 MB.
BATCH_ROWS = 2_000_000
_USER_BASED = {"icf", "pearson"}


def score_fold(bench: Bench, fold: int) -> None:
    protocol = bench.protocol
    subtracts, predicts = protocol.split.subtracts, bench.data.model.has_ratings
    bench.start_fold(fold)
    ranks = protocol.ranks and _choose_wanted(bench)
    item_based = set(protocol.methods) - _USER_BASED
    passes = len(item_based) + bool(item_based & BY_USEFULNESS) if predicts else 0
    ranks_by_pairs = ranks and bool(item_based - {"default", "wso"})
    if subtracts:
        if predicts:
            _predict(bench, bench.build("SELECT * FROM assigned", reread=passes > 2))
        if ranks:
            # A list cannot be had by subtraction, so each ranked user gives up one rating, all at once.
            _rank(bench, bench.build(bench.sql("ranking.all_but_wanted"), reread=ranks_by_pairs))
        return
    installed = bench.build(bench.sql("splits.training", fold), reread=passes > 2 or ranks_by_pairs)
    if predicts:
        _predict(bench, installed)
    if ranks:
        _rank(bench, installed)


def _choose_wanted(bench: Bench) -> bool:
    protocol = bench.protocol
    users, one_each = protocol.most_ranked_users, protocol.split.subtracts
    bench.run("ranking.choose_wanted", protocol.threshold, users, one_each, protocol.seed)
    return bench.count("wanted") > 0


def _predict(bench: Bench, installed: Installed) -> None:
    protocol = bench.protocol
    held_out = protocol.split.subtracts
    bench.run("predictions.add_truths", bench.fold, held_out)
    if BY_USEFULNESS & set(protocol.methods):
        bench.run("predictions.start_errors")
        _in_batches(bench, "Weighing items", "item", "judged_ratings", "predictions.add_errors")
    for method in protocol.methods:
        axis = "user" if sums_by_user(method, installed.model) else "item"
        errors = "item_errors" if method in BY_USEFULNESS else None
        arguments = (method, protocol.support_for(method) or 1, held_out, errors)
        _in_batches(bench, f"Predicting with {method}", axis, "tested", "predictions.predict", *arguments)


def _in_batches(bench: Bench, step: str, axis: str, asked: str, macro: str, *arguments: Any) -> None:
    bench.run("predictions.plan_batches", axis, asked, BATCH_ROWS)
    batches = bench.engine.rows("SELECT DISTINCT batch FROM batches ORDER BY 1")
    for done, (batch,) in enumerate(batches):
        bench.report(step, done / len(batches))
        bench.run(macro, *arguments, axis, batch)


def _rank(bench: Bench, installed: Installed) -> None:
    recommender = Recommender(bench.engine, installed.model.schema)
    users = [user for (user,) in bench.engine.rows("SELECT DISTINCT user_id FROM wanted")]
    for method in bench.protocol.methods:

        def report(_: str, fraction: float | None, method: str = method) -> None:
            bench.report(f"Ranking with {method}", fraction)

        least = bench.protocol.support_for(method)
        recommender.recommend_all(
            users, LIST_LENGTH, method=method, min_support=least, table="lists", progress=report
        )
        bench.run("ranking.score", method, bench.fold, LIST_LENGTH)
    bench.run("ranking.most_rated", LIST_LENGTH)
    bench.run("ranking.score", MOST_RATED, bench.fold, LIST_LENGTH)
