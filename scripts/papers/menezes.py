"""Tables 2 to 4 of Menezes et al., "Weighted Slope One Predictors Revisited"."""

import multiprocessing
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmark.timing import peak_megabytes

from icfsql.evaluation import Result, evaluate
from papers.common import print_table


class Figures(NamedTuple):
    """As the paper prints them: all but the errors in percent."""

    mae: float
    rmse: float
    precision: float
    recall: float
    f1: float
    precision_at_user_mean: float
    recall_at_user_mean: float
    f1_at_user_mean: float

    @classmethod
    def of(cls, *folds: Result) -> "Figures":
        mae, rmse, *shares = (fmean(getattr(fold, name) for fold in folds) for name in cls._fields)
        return cls(mae, rmse, *(100 * share for share in shares))

    def cells(self) -> list[str]:
        return [f"{self.mae:.3f}", f"{self.rmse:.3f}", *(f"{share:.1f}" for share in self[2:])]


TABLE_2 = {
    "wso": Figures(0.743, 0.946, 83.8, 38.2, 52.5, 68.1, 67.4, 67.7),
    "liuso": Figures(0.740, 0.985, 83.2, 40.4, 54.4, 67.8, 69.5, 68.6),
    "eiuso": Figures(0.737, 0.957, 81.2, 47.1, 59.6, 66.5, 74.9, 70.4),
}
TABLE_3 = {
    "wso": Figures(0.741, 1.059, 81.2, 42.0, 55.4, 60.4, 53.8, 56.9),
    "idbso": Figures(1.954, 2.499, 59.8, 33.3, 42.7, 52.1, 37.6, 43.7),
    "prbso": Figures(0.747, 1.068, 81.2, 41.3, 54.8, 59.2, 52.5, 55.6),
    "liuso": Figures(0.734, 1.056, 80.7, 44.2, 57.1, 60.7, 58.3, 59.4),
    "eiuso": Figures(0.714, 1.058, 79.2, 50.2, 61.5, 61.2, 69.2, 64.9),
}
TABLE_4 = {
    "wso": Figures(1.667, 2.353, 86.9, 48.5, 62.2, 71.8, 49.2, 58.4),
    "idbso": Figures(1.636, 2.350, 90.6, 50.0, 64.4, 76.4, 53.0, 62.6),
    "prbso": Figures(1.731, 2.421, 85.3, 45.6, 59.4, 70.4, 47.7, 56.9),
    "liuso": Figures(1.663, 2.351, 87.2, 48.2, 62.1, 71.2, 49.8, 58.8),
    "eiuso": Figures(1.627, 2.335, 87.5, 51.3, 64.7, 72.7, 53.6, 61.7),
    "mso": Figures(1.593, 2.329, 91.4, 52.5, 66.7, 77.9, 56.3, 65.3),
}
_HEADER = ("Method", "MAE", "RMSE", "P", "R", "F1", "P at mean", "R at mean", "F1 at mean")


def movielens_figures(data: Path) -> dict[str, Figures]:
    home = data / "ml-100k"
    folds = [
        evaluate(
            home / f"u{k}.base", list(TABLE_2), test=home / f"u{k}.test", missing="zero", ranking_users=0
        )
        for k in range(1, 6)
    ]
    return {results[0].method: Figures.of(*results) for results in zip(*folds, strict=True)}


def movielens(data: Path) -> None:
    _compare("MovieLens 100K, u1 to u5: ours (Table 2)", movielens_figures(data), TABLE_2)


def filmtrust(data: Path) -> None:
    home = data / "filmtrust"
    results = evaluate(
        home / "ratings.txt",
        list(TABLE_4),
        trust=home / "trust.txt",
        mutual=True,
        leave_one_out=True,
        threshold=3,
        missing="zero",
        ranking_users=0,
    )
    ours = {result.method: Figures.of(result) for result in results}
    _compare("FilmTrust, leave-one-out", ours, {})
    print(f"\nCoverage: {results[0].coverage:.1%}")
    rows = (
        [
            r.method,
            _gain(ours, r.method),
            _gain(TABLE_3, r.method),
            f"{r.mae_difference:+.4f}",
            f"{r.mae_p_value:.1g}",
        ]
        for r in results[1:]
    )
    header = ("Method", "F1 gain, FilmTrust", "F1 gain, Flixster (Table 3)", "MAE change", "p")
    print_table("Gains over wso", header, rows)


def epinions(data: Path, methods: Sequence[str]) -> None:
    zero, covered = {}, {}

    def run(method: str) -> list[str]:
        # A process for each, so that the peak memory is that method's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results, seconds, megabytes = pool.submit(_leave_one_out, data / "epinions", method).result()
        zero[method], covered[method] = map(Figures.of, results)
        return [method, f"{results[0].coverage:.1%}", f"{seconds:.0f}", f"{megabytes / 1000:.1f}"]

    print_table("Epinions, leave-one-out", ("Method", "Coverage", "Seconds", "Peak GB"), map(run, methods))
    _compare("A missing prediction counts as 0: ours (Table 4)", zero, TABLE_4)
    _compare("Covered ratings only", covered, {})


def _leave_one_out(home: Path, method: str) -> tuple[list[Result], float, float]:
    start = time.perf_counter()
    results = evaluate(
        home / "ratings_data.txt",
        method,
        trust=home / "trust_data.txt",
        leave_one_out=True,
        missing=("zero", "skip"),
        ranking_users=0,
    )
    return list(results), time.perf_counter() - start, peak_megabytes()


def _gain(table: Mapping[str, Figures], method: str) -> str:
    return f"{table[method].f1 - table['wso'].f1:+.1f}" if method in table else ""


def _compare(heading: str, ours: Mapping[str, Figures], printed: Mapping[str, Figures]) -> None:
    def cells(method: str) -> list[str]:
        if method not in printed:
            return ours[method].cells()
        return [f"{a} ({b})" for a, b in zip(ours[method].cells(), printed[method].cells(), strict=True)]

    print_table(heading, _HEADER, ([method, *cells(method)] for method in ours))
