"""The Python face of one recommender."""

import warnings
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from icfsql.engines import Engine, open_engine
from icfsql.errors import InputError, ModelError
from icfsql.ids import type_for
from icfsql.installed import Installed
from icfsql.model import Model
from icfsql.progress import Progress, silent
from icfsql.queries import Queries

if TYPE_CHECKING:
    from icfsql.loading import ReadOptions, Source
    from icfsql.operations.building import Synced
    from icfsql.operations.load import Loaded
    from icfsql.operations.verify import Verification
    from icfsql.settings import Value


class Choices(TypedDict, total=False):
    """What a user may choose about a recommender. None is no choice."""

    user_type: str | None
    item_type: str | None
    feedback: str | None
    scale: tuple[float, float] | None
    cache: str | None
    cache_budget_mb: float | None
    fold_after: int | None
    fold_by: str | None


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
        from icfsql.operations import install

        if self._look():
            raise ModelError(f"there is already a recommender in schema {self.schema}")
        install.create(self.engine, install.with_choices(Model(self.schema), choices))
        self._look()
        return self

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

    def rate(
        self, user: object, item: object, rating: float | None = None, rated_at: datetime | None = None
    ) -> None:
        """Adds or replaces a rating. The first one creates a recommender, on five stars, if there is none."""
        from icfsql.operations import install, writes

        if not (self._installed or self._look()):
            feedback = "interactions" if rating is None else "ratings"
            model = Model(self.schema, type_for(user), type_for(item), feedback)
            with self.engine.transaction():
                writes.rate(install.create(self.engine, model), user, item, rating, rated_at)
        else:
            writes.rate(self._healthy(), user, item, rating, rated_at)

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
        from icfsql.operations import building, install, reshape

        self._look()
        old = self._healthy()
        choices = {name: changes.pop(name) for name in Choices.__annotations__ if name in changes}
        model, checked = install.with_choices(old.model, choices), settings.checked(changes)
        with self.engine.transaction():
            new = reshape.reshape(old, model, progress)
            install.write_settings(new, checked)
            if "pagerank_damping" in checked or "fold_after" in choices:
                building.sync(new, progress)
        self._look()

    def sync(self, *, progress: Progress = silent) -> "Synced":
        """Folds the log into the caches and refreshes PageRank. Nothing else needs it to be exact."""
        from icfsql.operations import building

        self._look()
        return building.sync(self._healthy(), progress)

    def rebuild(self, *, progress: Progress = silent) -> None:
        """Restores missing triggers, chooses the caches anew, and recomputes all from the ratings."""
        from icfsql.operations import building, install

        self._look()
        installed = self._found()
        with self.engine.transaction():
            if self._fault:
                installed = install.redefine(installed, installed.model)
            building.build(installed, progress)
        building.tidy(installed)
        self._look()

    def verify(self, sample: int = 5, seed: int = 0, *, progress: Progress = silent) -> "Verification":
        """Compares what is stored with a recomputation, and `sample` answers with the reference."""
        from icfsql.operations import verify

        self._look()
        return verify.verify(self._found(), sample, seed, progress)

    def status(self) -> dict[str, Any]:
        from icfsql.operations import status

        self._look()
        return status.status(self._found())

    def uninstall(self, *, drop_data: bool = False) -> list[str]:
        """Removes the recommender. Tables that hold ratings, trust or titles are kept, and are returned."""
        from icfsql.operations import install

        self._look()
        kept = install.uninstall(self._found(), drop_data)
        self._look()
        return kept

    def _look(self) -> Installed | None:
        """Reads the recommender's definition afresh."""
        self._installed = Installed.find(self.engine, self.schema)
        broken = self._installed.broken_triggers() if self._installed else []
        self._fault = broken and (
            f"{len(broken)} of the recommender's triggers are missing or disabled ({broken[0]} is one),"
            " so it may have missed writes: run rebuild"
        )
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
