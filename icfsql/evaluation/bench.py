"""A scratch database that holds the split ratings, and one real recommender at a time."""

from dataclasses import replace
from typing import Any

from icfsql.engines.duck import DuckEngine
from icfsql.errors import InputError
from icfsql.evaluation.data import Data
from icfsql.evaluation.protocol import Protocol
from icfsql.installed import Installed
from icfsql.operations import building, install
from icfsql.progress import Progress
from icfsql.templates import Templates

TRUSTING = {"idbso", "prbso", "mso"}
_SMALL_RATINGS = 200_000


class Bench:
    def __init__(self, engine: DuckEngine, data: Data, protocol: Protocol, progress: Progress) -> None:
        self.engine, self.data, self.protocol, self._progress = engine, data, protocol, progress
        self._templates = Templates(data.model, "duckdb")  # until a recommender is built
        self._installed: Installed | None = None
        self.fold = 1

    def sql(self, macro: str, *arguments: Any) -> str:
        """`macro` is `file.name`, in sql/evaluation."""
        file, name = macro.split(".")
        templates = self._installed.templates if self._installed else self._templates
        return templates.macro(f"evaluation/{file}.sql", name, *arguments)

    def run(self, macro: str, *arguments: Any) -> None:
        self.engine.run(self.sql(macro, *arguments))

    def record(self, macro: str, *arguments: Any) -> dict[str, Any]:
        record: dict[str, Any] = self.engine.value(f"SELECT r FROM ({self.sql(macro, *arguments)}) AS r")
        return record

    def count(self, table: str) -> int:
        return int(self.engine.value(f"SELECT count(*) FROM {table}"))

    def report(self, step: str, fraction: float | None = None) -> None:
        folds = self.protocol.split.folds
        self._progress(f"Fold {self.fold} of {folds}: {step}" if folds > 1 else step, fraction)

    def assign_folds(self) -> None:
        split, seed, count = self.protocol.split, self.protocol.seed, self.count("given_ratings")
        if count < max(split.folds, 1):
            raise InputError(f"{count} ratings are too few for {split}")
        if split.kind == "by_time" and (untimed := self.count("given_ratings WHERE rated_at IS NULL")):
            raise InputError(f"a split by time needs times, and {untimed:,} of {count:,} ratings have none")
        arguments = {"test": (), "every": (split.size,), "by_time": (split.size,)}
        self.run(f"splits.{split.kind}_split", *arguments.get(split.kind, (split.size, seed)))
        if not self.count("assigned WHERE fold = 1"):
            raise InputError(f"{split} is empty: too many ratings share the last time")
        if not (split.subtracts or self.count("assigned WHERE fold IS DISTINCT FROM 1")):
            raise InputError("every rating is in the test set, and none is left to learn from")

    def start_fold(self, fold: int) -> None:
        self.fold = fold
        self.engine.run(f"CREATE OR REPLACE TABLE tested AS {self.sql('splits.test', fold)}")

    def build(self, training: str, reread: bool) -> Installed:
        """A recommender of the query `training`. Pairs are cached only if they will be `reread`, and fit."""
        self.report("Building the model")
        with_trust = "trust" in self.data.files and bool(TRUSTING & set(self.protocol.methods))
        fits = reread and self.engine.value(self.sql("data.item_pairs_fit", training))
        # A batch of users sums its own user pairs, and no other batch needs them: a cache would gain nothing.
        model = replace(self.data.model, cache="items" if fits else "none")

        def fill(installed: Installed) -> None:
            install.write_settings(installed, self.data.settings)
            if with_trust:
                self.run("data.fill_trust")
            building.build(installed, fresh=True, stand_in=f"({training})")

        # A small model is refilled faster than it is installed. A large one must give its memory back.
        if (last := self._installed) and last.model == model and not fits and self._is_small:
            with self.engine.transaction():
                building.build(last, stand_in=f"({training})")
            return last
        if last:
            install.uninstall(last, drop_data=True)
        self._installed = install.create(self.engine, model, fill)
        return self._installed

    @property
    def _is_small(self) -> bool:
        return self.count("assigned") <= _SMALL_RATINGS
