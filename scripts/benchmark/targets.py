"""The speed targets: our time beside a peer's, on default settings. A ratio is their time over ours."""

import statistics
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from benchmark.peers import PEERS
from benchmark.results import Key, Record
from benchmark.run import Run
from benchmark.timing import paired_medians, sample, sample_in_turns, timed
from benchmark.workload import Rating, Subject

_SURPRISE = ("surprise-slope_one", "surprise-pearson")


def compared(ours_ms: float, peer_ms: float, peer: str, samples: int, earlier: bool = False) -> Record:
    """`earlier`: one of the two times comes from an earlier run."""
    return {"ours_ms": ours_ms, "peer_ms": peer_ms, "peer": peer, "samples": samples, "earlier": earlier}


class Comparisons:
    def __init__(self, run: Run, data: str, engine: str) -> None:
        self.run, self.data, self.budget = run, data, run.budget(2, 15)
        self.database, self.work = run.open(data, engine)
        self._times: dict[str, list[float]] = {}

    def peer(self, name: str) -> Record:
        batch = (
            name == "lenskit-user" and self.run.wants("recommend_all") and self.database.engine == "duckdb"
        )
        return self.run.peer(self.data, name, batch)

    def call(self, call: str, peer: str) -> Record:
        theirs = self.peer(peer)
        if call not in self._times:
            with self.database.session() as session:

                def ask(subject: Subject) -> None:
                    if not session.select(call.format(**subject._asdict())):
                        raise RuntimeError(f"{call} gave no rows for user {subject.user}")

                self._times[call] = sample(ask, self.work.typical, self.budget)
        ours_ms, peer_ms, samples = paired_medians(self._times[call], theirs["top_ms"])
        return compared(ours_ms, peer_ms, f"{PEERS[peer]} top 10", samples, theirs["earlier"])

    def load(self) -> Record:
        fits, load = [self.peer(name) for name in _SURPRISE], self.database.load
        earlier = any(figures.get("earlier") for figures in (load, *fits))
        theirs = sum(fit["fit_ms"] for fit in fits)
        return compared(load["load_seconds"] * 1000, theirs, "Surprise's two fits", 1, earlier)

    def everyone(self) -> Record:
        theirs = self.peer("lenskit-user")
        with self.database.session() as session:
            ours_ms, rows = timed(session.python.recommend_all)
        if len({row[0] for row in rows}) != len(self.work.users):
            raise RuntimeError("recommend_all left users out")
        return compared(ours_ms, theirs["batch_ms"], "LensKit user k-NN batch", 1, theirs["earlier"])

    def python(self) -> Record:
        with self.database.session() as session:
            routes = [
                lambda subject: session.python.recommend(subject.user),
                lambda subject: session.select(f"recommend({subject.user})"),
            ]
            sample_in_turns(routes, self.work.typical[-10:], self.budget)  # warms both connections
            ours_ms, sql_ms, samples = paired_medians(
                *sample_in_turns(routes, self.work.typical, self.budget)
            )
        return compared(ours_ms, sql_ms, "the same call in SQL", samples)

    def process(self) -> Record:
        times = sample(
            lambda subject: self.database.command("recommend", subject.user),
            self.work.typical,
            self.run.budget(2, 5),
        )
        return compared(statistics.median(times), 500, "a limit of 0.5 s", len(times))

    def fresh(self, peers: tuple[str, ...]) -> Record:
        refits = {name: self.peer(name) for name in peers}
        fastest = min(refits, key=lambda name: refits[name]["refit_and_top_ms"])
        theirs, times = refits[fastest], self._write_then_recommend
        # The mean, since some writes pay for the fold of several, and a median would hide that.
        ours_ms, peer = statistics.fmean(times), f"{PEERS[fastest]} refit and top 10"
        return compared(ours_ms, theirs["refit_and_top_ms"], peer, len(times), theirs["earlier"])

    @cached_property
    def _write_then_recommend(self) -> list[float]:
        with self.database.session() as session:

            def write_and_ask(rating: Rating) -> None:
                session.insert([rating])
                session.select(f"recommend({rating[0]})")

            write_and_ask(self.work.pending[0])
            return sample(write_and_ask, self.work.writes, self.budget, warm=False)


class Target(NamedTuple):
    """`ratios` has the engines that the row is measured on. None is a comparison without a target."""

    work: str
    ratios: dict[str, float | None]
    measure: Callable[[Comparisons], Record]


def _both(duckdb: float | None, postgres: float | None) -> dict[str, float | None]:
    return {"duckdb": duckdb, "postgres": postgres}


def _call(function: str, peer: str, arguments: str = "{user}") -> Callable[[Comparisons], Record]:
    return lambda comparisons: comparisons.call(f"{function}({arguments})", peer)


# Measured in this order: the rows that write come last.
TARGETS = {
    "load": Target("File to ready", _both(2, 1), Comparisons.load),
    "recommend": Target("`recommend`", _both(2, 2), _call("recommend", "lenskit-user")),
    "recommend_vs_item": Target("`recommend`", _both(2, 2), _call("recommend", "lenskit-item")),
    "recommend_vs_static": Target("`recommend`", _both(None, None), _call("recommend", "implicit-cosine")),
    "recommend_wso": Target("`recommend_wso`", _both(10, 2), _call("recommend_wso", "surprise-slope_one")),
    "recommend_pearson": Target(
        "`recommend_pearson`", _both(10, 4), _call("recommend_pearson", "surprise-pearson")
    ),
    "predict": Target("`predict`", _both(None, 10), _call("predict", "lenskit-user", "{user}, {item}")),
    "recommend_all": Target("Top 10 for every user", {"duckdb": 2}, Comparisons.everyone),
    "python": Target("`recommend` from Python", _both(1 / 1.1, 1 / 1.1), Comparisons.python),
    "cli": Target("`icfsql recommend` as a process", _both(1, 1), Comparisons.process),
    "write": Target("One write, then top 10", _both(10, 10), lambda c: c.fresh(tuple(PEERS))),
    "write_vs_surprise": Target("One write, then top 10", _both(30, 30), lambda c: c.fresh(_SURPRISE)),
}


def measure(run: Run, data: str, engine: str) -> None:
    chosen = {name: row for name, row in TARGETS.items() if run.wants(name) and engine in row.ratios}
    if not chosen:
        return
    comparisons = Comparisons(run, data, engine)
    for name, row in chosen.items():
        with run.measuring(Key("targets", data, engine, name)) as record:
            record.update(row.measure(comparisons), work=row.work, target=row.ratios[engine])
            record["ratio"] = record["peer_ms"] / record["ours_ms"]
