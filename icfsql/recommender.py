"""The Python face of one recommender."""

import warnings
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self, Unpack

from icfsql.engines import Argument, Engine, open_engine
from icfsql.errors import InputError, ModelError
from icfsql.followed import ATTACH_NOTES
from icfsql.ids import type_for
from icfsql.installed import Installed
from icfsql.model import Choices, Model
from icfsql.progress import Progress, silent
from icfsql.queries import Queries, following_changes

if TYPE_CHECKING:
    from icfsql.evaluation import Result
    from icfsql.loading import ReadOptions, Source
    from icfsql.operations.attach import Attached
    from icfsql.operations.building import Synced
    from icfsql.operations.load import Loaded
    from icfsql.operations.verify import Verification
    from icfsql.results import Rows
    from icfsql.settings import Value


def connect(database: Any = None, schema: str = "icf", *, read_only: bool = False) -> "Recommender":
    """Opens a DuckDB file, a postgresql:// URL, an open duckdb or psycopg connection, or memory.

    An open connection stays the caller's: its transaction is joined and never committed.
    `read_only` lets several processes open one DuckDB file.
    """
    Model(schema)
    engine = open_engine(database, schema, read_only)
    try:
        return Recommender(engine, schema)
    except BaseException:
        engine.close()
        raise


class Recommender(Queries):
    def __init__(self, engine: Engine, schema: str) -> None:
        self.engine, self.schema = engine, schema
        self._installed: Installed | None = None
        self._look()
        if self._fault:
            warnings.warn(self._fault, RuntimeWarning, stacklevel=3)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.close()

    @property
    def model(self) -> Model:
        """What this recommender is: its id types, scale, cache and so on."""
        return self._found().model

    def init(self, **choices: Unpack[Choices]) -> Self:
        """Creates an empty recommender."""
        from icfsql.operations import adopt, install, reshape

        self._refuse_a_second()
        model = install.with_choices(Model(self.schema), choices)
        with self.engine.transaction():
            if adopted := adopt.adopt(self.engine, self.schema):
                reshape.reshape(adopted, install.with_choices(adopted.model, choices))
            else:
                install.create(self.engine, model)
        self._look()
        return self

    def attach(
        self,
        table: str,
        *,
        user: str,
        item: str,
        rating: str | None = None,
        where: str | None = None,
        trust_table: str | None = None,
        truster: str | None = None,
        trustee: str | None = None,
        progress: Progress = silent,
        **choices: Unpack[Choices],
    ) -> "Attached":
        """Creates a recommender that follows a table of yours. Without `rating`, a row is an interaction."""
        from icfsql.operations import attach

        self._refuse_a_second()
        ratings = attach.ratings_table(table, user, item, rating, where)
        trust = attach.trust_table(trust_table, truster, trustee)
        model = attach.planned(self.engine, attach.model_for(self.schema, ratings, trust, choices))
        for note in self.attach_notes():
            warnings.warn(note, stacklevel=2)
        try:
            return attach.attach(self.engine, model, progress)
        finally:
            self._installed = None

    def attach_notes(self) -> list[str]:
        """What changes for the application once one of its tables is attached."""
        return list(ATTACH_NOTES[self.engine.name])

    def grant_reader(self, role: str) -> None:
        """Lets a PostgreSQL role ask for recommendations and statistics, and nothing else."""
        self._change_reader("grant_reader", role)

    def revoke_reader(self, role: str) -> None:
        self._change_reader("revoke_reader", role)

    def load(
        self,
        ratings: "Source | None" = None,
        *,
        trust: "Source | None" = None,
        items: "Source | None" = None,
        columns: Sequence[str | int] | str | None = None,
        encoding: str = "utf-8",
        skip_bad_rows: bool = False,
        options: "ReadOptions | None" = None,
        trust_options: "ReadOptions | None" = None,
        items_options: "ReadOptions | None" = None,
        mutual: bool = False,
        replace: bool = False,
        progress: Progress = silent,
        **choices: Unpack[Choices],
    ) -> "Loaded":
        """Merges files, frames or rows in, all or nothing, and creates the recommender if there is none."""
        from icfsql.loading import ReadOptions
        from icfsql.operations import load

        if ratings is None and trust is None and items is None:
            raise InputError("there is nothing to load: give ratings, trust or items")
        if self._look():
            self._healthy()
        shared = ReadOptions(encoding=encoding, skip_bad_rows=skip_bad_rows)
        options = options or ReadOptions(columns, encoding, skip_bad_rows)
        sources = load.Sources(
            ratings, trust, items, options, trust_options or shared, items_options or shared, mutual
        )
        loaded = load.load(self.engine, self.schema, sources, choices, replace, progress)
        self._look()
        return loaded

    @following_changes
    def rate(
        self, user: object, item: object, rating: float | None = None, rated_at: datetime | None = None
    ) -> None:
        """Adds or replaces a rating. The first one creates a recommender, on five stars, if there is none."""
        from icfsql.operations import adopt, install, writes

        if not (self._installed or self._look()):
            feedback = "interactions" if rating is None else "ratings"
            model = Model(self.schema, type_for(user), type_for(item), feedback)
            with self.engine.transaction():
                installed = adopt.adopt(self.engine, self.schema) or install.create(self.engine, model)
                writes.rate(installed, user, item, rating, rated_at)
        else:
            writes.rate(self._healthy(), user, item, rating, rated_at)

    @following_changes
    def unrate(self, user: object, item: object) -> bool:
        """Deletes a rating, and says whether there was one."""
        from icfsql.operations import writes

        return writes.unrate(self._healthy(), user, item)

    def settings(self) -> "dict[str, Value]":
        from icfsql.operations import install

        return install.read_settings(self._found())

    def configure(self, *, progress: Progress = silent, **changes: Any) -> None:
        """Changes settings, or anything that `init` takes. The ratings stay, and nothing is reloaded."""
        from icfsql import settings
        from icfsql.operations import building, install, repair, reshape

        self._look()
        old = (
            self._found() if self._found().gaps() and not self._found().broken_triggers() else self._healthy()
        )
        choices = {name: changes.pop(name) for name in Choices.__annotations__ if name in changes}
        model, checked = install.with_choices(old.model, choices), settings.checked(changes)
        with self.engine.transaction():
            new = reshape.reshape(old, model, progress)
            install.write_settings(new, checked)
            incomplete = new.gaps()
            if not incomplete and ("pagerank_damping" in checked or "fold_after" in choices):
                building.sync(new, progress)
        if incomplete:
            self._installed = None
            repair.finish_reshaping(new, progress)
        self._look()

    def sync(self, *, progress: Progress = silent) -> "Synced":
        """Folds the log into the caches and refreshes PageRank. Nothing else needs it to be exact."""
        from icfsql.operations import building

        self._look()
        return building.sync(self._healthy(), progress)

    def rebuild(self, *, progress: Progress = silent) -> None:
        """Restores missing triggers, chooses the caches anew, and recomputes all from the ratings."""
        from icfsql.operations import repair

        self._look()
        try:
            repair.rebuild(self._found(), progress)
        finally:
            self._installed = None

    def verify(self, sample: int = 5, seed: int = 0, *, progress: Progress = silent) -> "Verification":
        """Compares what is stored with a recomputation, and `sample` answers with the reference."""
        from icfsql.operations import verify

        self._look()
        return verify.verify(self._found(), sample, seed, progress)

    def evaluate(self, methods: str | Sequence[str] = "default", **protocol: Any) -> "Rows[Result]":
        """Measures methods on a copy of these ratings. `icfsql.evaluation.evaluate` names the options."""
        from icfsql.evaluation import evaluate

        return evaluate(self, methods, **protocol)

    def status(self) -> dict[str, Any]:
        from icfsql.operations import status

        self._look()
        return status.status(self._found())

    def uninstall(self, *, drop_data: bool = False, drop_views: bool = False) -> list[str]:
        """Removes the recommender. Tables that hold ratings, trust or titles are kept, and are returned.

        It refuses while views of yours depend on the recommender, unless `drop_views` lets them go too.
        """
        from icfsql.operations import install

        self._look()
        kept = install.uninstall(self._found(), drop_data, drop_views)
        self._look()
        return kept

    def _refuse_a_second(self) -> None:
        if self._look():
            raise ModelError(f"there is already a recommender in schema {self.schema}")

    def _change_reader(self, function: str, role: str) -> None:
        if self.engine.name == "duckdb":
            raise InputError("DuckDB has no roles: whoever can open the file can read it")
        name = self.engine.constant(Argument(role, "text"))
        self.engine.run(f"SELECT {self._found().schema}.{function}({name})")

    def _look(self) -> Installed | None:
        """Reads the recommender's definition afresh."""
        self._installed = Installed.find(self.engine, self.schema)
        self._fault = self._installed.fault() if self._installed else None
        return self._installed

    def _found(self) -> Installed:
        if installed := self._installed or self._look():
            return installed
        raise ModelError(f"no recommender in schema {self.schema}: make one with load, init or attach")

    def _healthy(self) -> Installed:
        if self._fault:
            self._look()
        installed = self._found()
        if self._fault:
            raise ModelError(self._fault)
        return installed
