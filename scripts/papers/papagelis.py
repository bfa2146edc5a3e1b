"""Table 4 of Papagelis et al., "Incremental Collaborative Filtering for Highly-Scalable Recommendation
Algorithms": classic CF on a sample of the users against ICF on all of them.

Both are `recommend_icf`. Classic CF has no cache, so it sums every similarity when asked.
"""

import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from throwaway_postgres import ThrowawayPostgres

import icfsql
from papers.common import print_table

# By matrix size and sampled users: the paper's seconds, and its accuracy in percent. None is ICF.
TABLE_4 = {
    100: {10: (0.17, 22), 30: (0.55, 49.5), 50: (0.765, 67.5), 99: (1.38, 100), None: (0.045, 100)},
    1000: {
        10: (0.86, 1),
        30: (2.26, 11.7),
        50: (3.53, 15.3),
        100: (6.81, 26.7),
        300: (20, 53.8),
        500: (33, 66.8),
        999: (66, 100),
        None: (0.46, 100),
    },
}
_DENSITY, _REQUESTS, _SEED = 0.08, 100, 0
_ENGINES = ("DuckDB", "PostgreSQL")

Rating = tuple[int, int, int]


class Answer(NamedTuple):
    user: int
    items: frozenset[object]
    milliseconds: float


class Point(NamedTuple):
    size: int
    sample: int | None
    milliseconds: list[float]  # the median on each engine
    accuracy: float  # the paper's: how many items are recommended, against the whole data's
    overlap: float  # how many of the whole data's items are among them


def table_4(picture: Path) -> None:
    with ThrowawayPostgres({}) as server:
        databases = (None, server.create_database())
        points = [point for size in TABLE_4 for point in _measure(size, databases)]
    header = ("Matrix", "Users", *(f"{name}, ms" for name in _ENGINES), "Accuracy", "Same items")
    print_table("Papagelis, Table 4", (*header, "Paper, ms", "Paper's accuracy"), map(_row, points))
    _plot(points, picture)


def _matrix(size: int) -> list[Rating]:
    random = np.random.default_rng(_SEED)
    cells = random.choice(size * size, round(_DENSITY * size * size), replace=False)
    return [(int(cell // size), int(cell % size), int(random.integers(1, 11))) for cell in cells]


def _requests(size: int, sample: int) -> Iterator[tuple[set[int], list[int]]]:
    """Groups of `sample + 1` users and those of them who ask: each sees a random `sample` of the others."""
    random, left = np.random.default_rng(_SEED), _REQUESTS
    while left:
        group = random.permutation(size)[: sample + 1].tolist()
        yield set(group), group[:left]
        left -= len(group[:left])


def _ask(database: str | None, ratings: list[Rating], cache: str, users: Sequence[int]) -> list[Answer]:
    with icfsql.connect(database) as recommender:
        recommender.load(ratings, scale=(1, 10), cache=cache)
        for _ in range(10):  # PostgreSQL settles on a plan after five calls
            recommender.recommend(users[0], None, method="icf")
        answers = []
        for user in users:
            start = time.perf_counter()
            rows = recommender.recommend(user, None, method="icf")
            milliseconds = 1000 * (time.perf_counter() - start)
            answers.append(Answer(user, frozenset(row.item_id for row in rows), milliseconds))
        recommender.uninstall(drop_data=True)
    return answers


def _measure(size: int, databases: Sequence[str | None]) -> Iterator[Point]:
    ratings = _matrix(size)
    with icfsql.connect() as everyone:
        everyone.load(ratings, scale=(1, 10))
        whole: dict[int, set[object]] = {user: set() for user in range(size)}
        for row in everyone.recommend_all(n=None, method="icf"):
            whole[row.user_id].add(row.item_id)
    for sample in TABLE_4[size]:
        runs: list[list[Answer]] = [[] for _ in databases]
        for group, users in _requests(size, sample or size - 1):
            seen = [rating for rating in ratings if rating[0] in group]
            for run, database in zip(runs, databases, strict=True):
                run += _ask(database, seen, "none" if sample else "users", users)
        answers, *others = runs
        if any([a.items for a in run] != [a.items for a in answers] for run in others):
            raise SystemExit("the engines recommend different items")
        wanted = sum(len(whole[answer.user]) for answer in answers)
        yield Point(
            size,
            sample,
            [statistics.median(answer.milliseconds for answer in run) for run in runs],
            sum(len(answer.items) for answer in answers) / wanted,
            sum(len(answer.items & whole[answer.user]) for answer in answers) / wanted,
        )


def _row(point: Point) -> list[str]:
    seconds, accuracy = TABLE_4[point.size][point.sample]
    return [
        f"{point.size} x {point.size}",
        f"classic, {point.sample}" if point.sample else "ICF, all",
        *(f"{milliseconds:.1f}" for milliseconds in point.milliseconds),
        f"{point.accuracy:.1%}",
        f"{point.overlap:.1%}",
        f"{1000 * seconds:,.0f}",
        f"{accuracy}%",
    ]


def _plot(points: list[Point], picture: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 7), layout="constrained")
    for size, (times, shares) in zip(TABLE_4, figure.subplots(2, 2), strict=True):
        *classic, incremental = (point for point in points if point.size == size)
        samples = [point.sample for point in classic]
        for place, name in enumerate(_ENGINES):
            times.plot(
                samples, [p.milliseconds[place] for p in classic], f"C{place}o-", label=f"{name}, classic"
            )
            times.axhline(incremental.milliseconds[place], color=f"C{place}", ls="--", label=f"{name}, ICF")
        shares.plot(samples, [100 * p.accuracy for p in classic], "C2o-", label="classic: accuracy")
        shares.plot(samples, [100 * p.overlap for p in classic], "C3o-", label="classic: the same items")
        shares.plot(samples, [TABLE_4[size][k][1] for k in samples], "x:", color="grey", label="the paper's")
        shares.axhline(100 * incremental.accuracy, color="black", ls="--", label="ICF")
        for axes, title, unit in ((times, "response time", "ms, median"), (shares, "accuracy", "%")):
            axes.set(title=f"{size} x {size}: {title}", xlabel="sampled users", ylabel=unit)
            axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
            axes.legend(fontsize="small")
    figure.savefig(picture, dpi=90)
