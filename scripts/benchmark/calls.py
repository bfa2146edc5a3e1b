"""Every public call: the questions with 0 and 1,000 changes pending, then bulk calls, writes and upkeep."""

import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from benchmark import datasets
from benchmark.cases import Case, cases, fill
from benchmark.results import Key, complete
from benchmark.run import Run
from benchmark.session import MARK, Session
from benchmark.timing import sample, summary
from benchmark.workload import PENDING, Rating, Subject

BULK_USERS, BULK_PAIRS = 200, 1000


class Calls:
    def __init__(self, run: Run, data: str, engine: str) -> None:
        self.run, self.data, self.engine, self.folder = run, data, engine, run.databases.folder
        self.database, self.work = run.open(data, engine)
        with self.database.session() as session:
            self.rated = session.python.model.has_ratings
        self.stuck: set[tuple[str, str]] = set()
        self.cases = {
            name: case
            for name, case in cases(self.work, engine, self.folder).items()
            if run.wants(name) and (self.rated or not case.needs_ratings)
        }

    def cell(
        self, name: str, column: str, call: Callable[[Any], Any], subjects: Sequence[Any], warm: bool = True
    ) -> None:
        if (
            self.run.wants(name.replace("unrate", "rate"))
            and column.split()[0].lower() in self.run.options.route
        ):
            with self.run.measuring(Key("calls", self.data, self.engine, name, column)) as record:
                budget = self.run.budget(0.6 if column == "CLI" else 0.3)
                record["question"] = name in self.cases
                record.update(summary(sample(call, subjects, budget, warm)))

    def once(self, name: str, column: str, call: Callable[[], Any]) -> None:
        self.cell(name, column, lambda _: call(), [None], warm=False)

    def in_sql(self, session: Session, name: str, state: str) -> None:
        if "sql" not in self.run.options.route:
            return
        case, budget = self.cases[name], self.run.budget(0.3)
        columns = {"SQL": self.work.typical}
        if fill(case.sql, self.work.heavy) != case.sql:
            columns["SQL heavy"] = [self.work.heavy] * len(self.work.typical)
        counts: list[int] = []

        def ask(subject: Subject) -> None:
            counts.append(len(session.select(fill(case.sql, subject))))

        for column, subjects in columns.items():
            if (name, column) in self.stuck:
                continue
            counts.clear()
            key = Key("calls", self.data, self.engine, name, column + state)
            with self.run.measuring(key) as record, session.at_most(budget.seconds + self.run.options.limit):
                record["question"] = True
                record.update(summary(sample(ask, subjects, budget)), rows=statistics.fmean(counts))
            if not complete([record]):
                self.stuck.add((name, column))

    def answerable(self) -> dict[str, Case]:
        """A call that failed or was cancelled in SQL is not tried where it cannot be cancelled."""
        return {name: case for name, case in self.cases.items() if (name, "SQL") not in self.stuck}

    def questions(self) -> None:
        with self.database.session() as session:
            for name, case in self.cases.items():
                self.in_sql(session, name, "")
                if case.python and name in self.answerable():
                    self.cell(name, "Python", partial(case.python, session.python), self.work.typical)
        for name, case in self.answerable().items():
            if case.cli:
                self.cell(name, "CLI", partial(self._command, case), self.work.typical, warm=False)

    def _command(self, case: Case, subject: Subject) -> None:
        self.database.command(*(fill(word, subject) for word in case.cli))

    def bulk(self) -> None:
        users = self.work.users[:: max(1, len(self.work.users) // BULK_USERS)][:BULK_USERS]
        listed, pairs, out = (self.folder / name for name in ("users.txt", "pairs.csv", "out.parquet"))
        listed.write_text("\n".join(map(str, users)))
        lines = (f"{user},{item}\n" for user, item, _ in self.work.pending[:BULK_PAIRS])
        pairs.write_text("user_id,item_id\n" + "".join(lines))
        lists, predictions = f"recommend_all_{BULK_USERS}", f"predict_all_{BULK_PAIRS}"
        with self.database.session() as session:
            self.once(lists, "Python", lambda: session.python.recommend_all(users, file=out))
            if self.rated:
                self.once(predictions, "Python", lambda: session.python.predict_all(pairs, file=out))
        command, into = self.database.command, ("--output", out)
        self.once(lists, "CLI", lambda: command("recommend-all", "--users-file", listed, *into))
        if self.rated:
            self.once(predictions, "CLI", lambda: command("predict-all", pairs, *into))

    def writes(self) -> None:
        """On default settings, so some of the writes fold. Each route writes ratings of its own."""
        by_sql, by_python, by_cli = (self.work.writes[start::3] for start in range(3))
        with self.database.session() as session:
            self.cell("rate", "SQL", lambda rating: session.insert([rating]), by_sql, warm=False)
            rate = partial(session.python.rate, rated_at=MARK)
            self._rate_and_unrate("Python", rate, session.python.unrate, by_python)
        command = self.database.command
        self._rate_and_unrate("CLI", partial(command, "rate"), partial(command, "unrate"), by_cli)

    def _rate_and_unrate(
        self, route: str, rate: Callable[..., Any], unrate: Callable[..., Any], ratings: list[Rating]
    ) -> None:
        written: list[Rating] = []

        def write(rating: Rating) -> None:
            written.append(rating)
            rate(*rating)

        try:
            self.cell("rate", route, write, ratings, warm=False)
            if written:
                self.cell("unrate", route, lambda rating: unrate(*rating[:2]), written, warm=False)
        finally:
            if written and route == "CLI":  # it cannot mark its ratings for `reset` to find
                with self.database.session() as session:
                    for user, item, _ in written:
                        session.python.unrate(user, item)

    def pending(self) -> None:
        fold = f"fold_{PENDING}"
        if not (self.run.wants(fold) or (self.cases and "sql" in self.run.options.route)):
            return
        with self.database.session() as session:
            session.leave_pending(self.work.pending)
            for name in self.answerable():
                self.in_sql(session, name, ", pending")
            self.once(fold, "SQL", session.fold)

    def checks(self) -> None:
        def verify() -> None:
            with self.database.session() as session:
                if not session.python.verify():
                    raise RuntimeError("verify found differences")

        def evaluate() -> None:
            from icfsql.evaluation import evaluate

            evaluate(datasets.files(self.data, self.folder).ratings, every=5)

        self.once("verify", "Python", verify)
        if self.engine == "duckdb":  # evaluation has a DuckDB of its own
            self.once("evaluate_one_split", "Python", evaluate)


def measure(run: Run, data: str, engine: str) -> None:
    calls = Calls(run, data, engine)
    calls.questions()
    calls.bulk()
    calls.writes()
    if not run.options.no_pending:
        calls.pending()
    calls.checks()
