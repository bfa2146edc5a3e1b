"""The data sets by name. Real ones are read from ICFSQL_DATA, and the others are generated."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from benchmark.generating import Shape, write_csv

REPOSITORY = Path(__file__).resolve().parents[2]


class Unavailable(Exception):
    """Something that a measurement needs is not there. The message says what to do."""


class Real(NamedTuple):
    ratings: str
    separator: str
    columns: tuple[int, ...] = (0, 1, 2)
    trust: str | None = None


class Files(NamedTuple):
    """`reading` tells pandas how to read `ratings`, for the peers."""

    ratings: str
    trust: str | None
    reading: dict[str, Any]


DATASETS: dict[str, Real | Shape] = {
    "ml-100k": Real("ml-100k/u.data", "\t"),
    "ml-1m": Real("ml-1m/ratings.dat", ":", (0, 2, 4)),
    "epinions": Real("epinions/ratings_data.txt", " ", trust="epinions/trust_data.txt"),
    "shop": Shape(1_000_000, 300_000, 20_000, spread=1.0, rated=False),
    "dense": Shape(1_800_000, 25_000, 100, head=150, spread=0.5),
    "power-100k": Shape(100_000, 1_000, 1_700),
    "power-1m": Shape(1_000_000, 6_000, 3_700),
    "power-10m": Shape(10_000_000, 70_000, 10_000),
    "power-25m": Shape(25_000_000, 160_000, 60_000),
}
GROWTH = tuple(name for name in DATASETS if name.startswith("power-"))


def files(name: str, folder: Path) -> Files:
    dataset = DATASETS[name]
    if isinstance(dataset, Shape):
        path = folder / f"{name}.csv"
        if not path.exists():
            write_csv(dataset, path)
        return Files(str(path), None, {"header": 0})
    home = Path(os.environ.get("ICFSQL_DATA") or REPOSITORY.parent / "shared" / "data").resolve()
    if not (home / dataset.ratings).exists():
        raise Unavailable(f"{home / dataset.ratings} is missing: set ICFSQL_DATA to the folder of data sets")
    reading = {"sep": dataset.separator, "usecols": dataset.columns, "header": None}
    return Files(str(home / dataset.ratings), dataset.trust and str(home / dataset.trust), reading)
