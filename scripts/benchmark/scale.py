"""How loading, reading, writing and folding grow with the size and shape of the data."""

from functools import partial

from benchmark.cases import fill
from benchmark.datasets import GROWTH
from benchmark.results import Key
from benchmark.run import Run
from benchmark.session import Session
from benchmark.timing import paired_medians, sample, summary, timed
from benchmark.workload import Subject

READS = {
    "recommend": "recommend({user})",
    "basket": "recommend_for(ARRAY[{basket}])",
    "predict": "predict({user}, {item})",
}


def _ask(session: Session, call: str, subject: Subject) -> None:
    if not session.select(fill(call, subject)):
        raise RuntimeError(f"{fill(call, subject)} gave no rows")


def measure(run: Run, data: str, engine: str) -> None:
    database, work = run.open(data, engine)
    key, budget = partial(Key, "scale", data, engine), run.budget(1, 8)
    with run.measuring(key("load")) as record:
        record.update(database.load)
    times: dict[str, list[float]] = {}
    with database.session() as session:
        for name, call in READS.items():
            if run.wants(name) and (name != "predict" or session.python.model.has_ratings):
                with (
                    run.measuring(key(name)) as record,
                    session.at_most(budget.seconds + 8 * run.options.limit),
                ):
                    times[name] = sample(partial(_ask, session, call), work.typical, budget)
                    record.update(summary(times[name]))
        if run.wants("write"):
            with run.measuring(key("write")) as record:
                record.update(
                    summary(sample(lambda new: session.insert([new]), work.writes, budget, warm=False))
                )
        if run.wants("fold") and not run.options.no_pending:
            with run.measuring(key("fold")) as record:
                session.leave_pending(work.pending)
                record.update(summary([timed(session.fold)[0]]))
    if data in GROWTH and "recommend" in times and run.wants("lenskit"):
        with run.measuring(key("lenskit")) as record:
            ours_ms, peer_ms, samples = paired_medians(
                times["recommend"], run.peer(data, "lenskit-user")["top_ms"]
            )
            record.update(median=peer_ms, samples=samples, ratio=peer_ms / ours_ms)
