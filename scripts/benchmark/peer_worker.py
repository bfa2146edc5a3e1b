"""Times one peer, in the peers' interpreter. It reads a job as JSON, and writes JSON to the job's `out`.

A refit starts from the ratings in memory: `prepare` builds the library's own structure, and `fit` trains.
"""

import heapq
import json
import os
import statistics
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmark.timing import Budget, peak_megabytes, sample, timed

MOST_FITS = 5


class Surprise:
    package = "scikit-surprise"

    def __init__(self, kind: str) -> None:
        import surprise

        self.library = surprise
        pearson = surprise.KNNWithMeans(k=40, sim_options={"name": "pearson"}, verbose=False)
        self.model = pearson if kind == "pearson" else surprise.SlopeOne()

    def prepare(self, frame: pd.DataFrame) -> None:
        reader = self.library.Reader(rating_scale=(1, 5))
        self.data = self.library.Dataset.load_from_df(frame, reader).build_full_trainset()

    def fit(self) -> None:
        self.model.fit(self.data)

    def top(self, user: int) -> Any:
        """Surprise has no call for lists. Its FAQ predicts every unrated item and sorts."""
        rated = {item for item, _ in self.data.ur[self.data.to_inner_uid(user)]}
        unrated = (self.data.to_raw_iid(item) for item in self.data.all_items() if item not in rated)
        return heapq.nlargest(10, (self.model.predict(user, item) for item in unrated), key=lambda p: p.est)


class LensKit:
    package = "lenskit"

    def __init__(self, kind: str) -> None:
        from lenskit import batch, data, knn, recommend, topn_pipeline

        self.scorer = knn.UserKNNScorer if kind == "user" else knn.ItemKNNScorer
        self.dataset, self.pipeline = data.from_interactions_df, topn_pipeline
        self.recommend, self.batch = recommend, batch.recommend

    def prepare(self, frame: pd.DataFrame) -> None:
        self.data = self.dataset(frame)

    def fit(self) -> None:
        self.model = self.pipeline(self.scorer(), n=10)
        self.model.train(self.data)

    def top(self, user: int) -> Any:
        return self.recommend(self.model, user, n=10)

    def everyone(self, processes: int) -> Any:
        return self.batch(self.model, self.data.users.ids().tolist(), n=10, n_jobs=processes)


class Implicit:
    package = "implicit"

    def __init__(self, kind: str) -> None:
        from implicit.nearest_neighbours import CosineRecommender
        from scipy.sparse import csr_matrix

        self.model, self.matrix = CosineRecommender(), csr_matrix

    def prepare(self, frame: pd.DataFrame) -> None:
        self.data = self.matrix((frame.rating.to_numpy(np.float64), (frame.user_id, frame.item_id)))

    def fit(self) -> None:
        self.model.fit(self.data, show_progress=False)

    def top(self, user: int) -> Any:
        return self.model.recommend(user, self.data[user], N=10)[0]


def measure(job: dict[str, Any]) -> dict[str, Any]:
    library, _, kind = job["peer"].partition("-")
    peer = {"surprise": Surprise, "lenskit": LensKit, "implicit": Implicit}[library](kind)
    frame = pd.read_csv(job["ratings"], **job["reading"]).set_axis(["user_id", "item_id", "rating"], axis=1)
    frame["rating"] = frame.rating.astype(np.float32)
    budget, users = Budget(*job["budget"]), job["users"]
    refits: list[tuple[float, float, float]] = []
    while len(refits) < MOST_FITS and sum(map(sum, refits)) <= 1000 * budget.seconds:
        prepare, fit = timed(peer.prepare, frame)[0], timed(peer.fit)[0]
        first, listed = timed(peer.top, users[len(refits) % len(users)])
        if not len(listed):
            raise RuntimeError(f"{job['peer']} gave an empty list")
        refits.append((prepare, fit, first))
    warm = refits[1:] or refits
    found = {
        "version": version(peer.package),
        "fit_ms": statistics.median(fit for _, fit, _ in warm),
        "refit_and_top_ms": statistics.median(map(sum, warm)),
        "fits": len(warm),
        "top_ms": sample(peer.top, users, budget),
        "peak_mb": peak_megabytes(),
    }
    if job["batch"]:
        found["batch_ms"], lists = timed(peer.everyone, os.cpu_count())
        if len(lists) != frame.user_id.nunique():
            raise RuntimeError(f"{job['peer']} left users out of its batch")
        # On small data, starting workers costs more than they save.
        if len(lists) * statistics.fmean(found["top_ms"]) < found["batch_ms"]:
            found["batch_ms"] = min(found["batch_ms"], timed(peer.everyone, 1)[0])
    return found


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    Path(asked["out"]).write_text(json.dumps(measure(asked)))
