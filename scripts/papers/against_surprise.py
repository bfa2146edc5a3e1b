"""Surprise's Slope One as an outside check of the pair sums, and as a pace for five folds."""

import statistics
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

import icfsql
from icfsql.evaluation import evaluate
from papers.common import ask_peer, print_table

_TOLERANCE, _ROUNDS = 1e-9, 3


def same_pairs(data: Path, peers: Path | None) -> None:
    ratings = data / "ml-100k" / "u.data"
    with tempfile.TemporaryDirectory() as folder:
        ask_peer(peers, "surprise_pairs", ratings, file := Path(folder, "pairs.npz"))
        theirs = dict(np.load(file))
    with duckdb.connect() as connection:
        icfsql.connect(connection).load(ratings, cache="items")
        ours = connection.sql("SELECT item_a, item_b, frequency, deviation FROM icf.item_pairs").fetchnumpy()
    places = np.zeros(theirs["ids"].max() + 1, int)
    places[theirs["ids"]] = np.arange(len(theirs["ids"]))
    pair = places[ours["item_a"]], places[ours["item_b"]]
    frequency = np.zeros_like(theirs["frequency"])
    frequency[pair] = ours["frequency"]
    np.fill_diagonal(theirs["frequency"], 0)  # Surprise also pairs an item with itself
    unequal = int((frequency != theirs["frequency"]).sum())
    gap = np.abs(theirs["deviation"][pair] - ours["deviation"]).max()
    header = ("Ordered pairs", "Frequencies that differ", "Largest difference of a deviation")
    print_table("Item pairs against Surprise", header, [[f"{len(pair[0]):,}", unequal, f"{gap:.1e}"]])
    if unequal or not gap <= _TOLERANCE:
        raise SystemExit("the item pairs differ from Surprise's")


def race(data: Path, peers: Path | None) -> None:
    """From the file to the metrics, without the imports, in turns."""
    ratings, ours, theirs = data / "ml-100k" / "u.data", [], []
    for _ in range(_ROUNDS):
        start = time.perf_counter()
        evaluate(ratings, "wso", folds=5, ranking_users=0)
        ours.append(time.perf_counter() - start)
        theirs.append(float(ask_peer(peers, "surprise_five_folds", ratings)))
    a, b = statistics.median(ours), statistics.median(theirs)
    print_table(
        f"Five folds of MovieLens 100K, median of {_ROUNDS}",
        ("icfsql wso, s", "Surprise Slope One, s", "Ratio"),
        [[f"{a:.1f}", f"{b:.1f}", f"{a / b:.2f}"]],
    )
