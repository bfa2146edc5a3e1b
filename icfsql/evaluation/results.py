"""One method's figures, summed up from what the folds left in the scratch database."""

import math
from typing import Any, NamedTuple

from icfsql.evaluation.bench import Bench
from icfsql.evaluation.scoring import MOST_RATED


class Result(NamedTuple):
    """Shares are fractions. What was not measured, or is undefined, is None."""

    method: str
    mae: float | None
    rmse: float | None
    coverage: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    precision_at_user_mean: float | None
    recall_at_user_mean: float | None
    f1_at_user_mean: float | None
    ndcg_at_10: float | None
    recall_at_10: float | None
    catalogue_coverage: float | None
    bias_mae: float | None
    bias_rmse: float | None
    most_rated_ndcg_at_10: float | None
    most_rated_recall_at_10: float | None
    most_rated_catalogue_coverage: float | None
    mae_difference: float | None
    mae_t: float | None
    mae_p_value: float | None
    ndcg_difference: float | None
    ndcg_t: float | None
    ndcg_p_value: float | None
    protocol: dict[str, Any]


def result(bench: Bench, method: str, missing: str) -> Result:
    protocol = bench.protocol
    figures: dict[str, Any] = dict.fromkeys(Result._fields)
    figures |= bench.record("accuracy.metrics", method, missing, protocol.threshold)
    figures |= bench.record("ranking.metrics", method, "")
    figures |= bench.record("ranking.metrics", MOST_RATED, f"{MOST_RATED}_")
    if method != protocol.against:
        errors = bench.sql("accuracy.differences", method, protocol.against, missing)
        figures |= _paired_t_test(bench, "mae", errors)
        figures |= _paired_t_test(bench, "ndcg", bench.sql("ranking.differences", method, protocol.against))
    figures.update(method=method, protocol=_described(bench, missing))
    return Result(**figures)


def _paired_t_test(bench: Bench, metric: str, differences: str) -> dict[str, float | None]:
    from scipy.special import stdtr

    ((count, mean, spread),) = bench.engine.rows(
        f"SELECT count(difference), avg(difference), stddev_samp(difference) FROM ({differences})"
    )
    t = mean / spread * math.sqrt(count) if spread else None
    p_value = None if t is None else 2 * float(stdtr(count - 1, -abs(t)))
    return {f"{metric}_difference": mean, f"{metric}_t": t, f"{metric}_p_value": p_value}


def _described(bench: Bench, missing: str) -> dict[str, Any]:
    protocol, model = bench.protocol, bench.data.model
    return {
        "split": str(protocol.split),
        "seed": protocol.seed,
        "feedback": model.feedback,
        "scale": list(model.scale) if model.has_ratings else None,
        "ratings": bench.count("assigned"),
        "tested": bench.count("assigned WHERE fold IS NOT NULL"),
        "missing": missing,
        "threshold": protocol.threshold,
        "min_support": protocol.min_support,
        "ranking": _ranking(bench),
        "ranked_lists": bench.count(f"list_scores WHERE method = '{MOST_RATED}'"),
        "against": protocol.against,
        "settings": dict(bench.data.settings),
    }


def _ranking(bench: Bench) -> str:
    protocol = bench.protocol
    if not protocol.ranks:
        return "skipped"
    users = "all users" if (most := protocol.most_ranked_users) is None else f"a sample of up to {most} users"
    if protocol.split.subtracts:
        return f"{users}, with one relevant item of each held out at once"
    return f"{users} with a relevant test item" + (", in each fold" if protocol.split.folds > 1 else "")
