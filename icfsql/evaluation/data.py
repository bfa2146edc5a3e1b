"""The ratings to measure on, copied out of files or a recommender into Parquet files."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from icfsql.engines import Engine, duck
from icfsql.errors import InputError
from icfsql.installed import Installed
from icfsql.loading import Expected, ReadOptions, Source, Staged, stage_ratings, stage_trust
from icfsql.model import Model
from icfsql.operations import install, tables
from icfsql.recommender import Recommender, connect
from icfsql.scale import Scale
from icfsql.settings import Value
from icfsql.templates import Templates

_SQL = "evaluation/data.sql"


@dataclass(frozen=True)
class Inputs:
    source: Any
    test: Source | None
    trust: Source | None
    mutual: bool
    options: ReadOptions
    choices: dict[str, Any]  # the scale and id types that the user gave
    schema: str

    def paths(self) -> list[Path]:
        named = (self.source, self.test, self.trust)
        return [Path(source) for source in named if isinstance(source, str | os.PathLike)]


@dataclass
class Data:
    model: Model
    files: dict[str, Path] = field(default_factory=dict)  # of "ratings", "test" and "trust"
    settings: dict[str, Value] = field(default_factory=dict)
    skipped: int = 0


def copy_in(inputs: Inputs, scratch: Engine, folder: Path) -> Data:
    """Makes the tables `given_ratings`, and `given_test` and `given_trust` where there are such."""
    with ExitStack() as stack:
        recommender = _recommender(inputs, stack)
        data = _copy_out(recommender._healthy(), folder) if recommender else Data(Model())
        staged = _stage(inputs, data.model if recommender else None, stack)
        data.files |= {name: found.path for name, found in staged.items()}
        data.skipped = sum(found.skipped for found in staged.values())
        data.model = _model_for(data, staged, inputs, scratch)
        templates = Templates(data.model, "duckdb")
        for name, file in data.files.items():
            macro = ("read_trust",) if name == "trust" else ("read_ratings", f"given_{name}")
            scratch.run(templates.macro(_SQL, *macro, str(file)))
    return data


def _recommender(inputs: Inputs, stack: ExitStack) -> Recommender | None:
    source = inputs.source
    if not (isinstance(source, Recommender) or _is_database(source)):
        return None
    if inputs.choices:
        raise InputError(f"a recommender brings its own {next(iter(inputs.choices))}: leave that option out")
    if isinstance(source, Recommender):
        return source
    return stack.enter_context(connect(source, inputs.schema, read_only=True))


def _is_database(source: Any) -> bool:
    if isinstance(source, str) and "://" in source:
        return True
    if not isinstance(source, str | os.PathLike):
        return type(source).__name__ in ("DuckDBPyConnection", "Connection")
    return (file := Path(source).expanduser()).is_file() and duck.is_database(file)


def _copy_out(installed: Installed, folder: Path) -> Data:
    engine, old = installed.engine, installed.model
    model = Model("icf", installed.key_type("user"), installed.key_type("item"), old.feedback, old.scale)
    data = Data(model, {table: folder / f"{table}.parquet" for table in ("ratings", "trust")})
    queries = {
        "ratings": installed.templates.macro(_SQL, "present_ratings", "ratings" in tables.held_by(installed)),
        "trust": installed.templates.macro(_SQL, "present_trust"),
    }
    with engine.transaction(snapshot=True):
        data.settings = install.chosen_settings(installed)
        for table, query in queries.items():
            engine.export(query, tables.columns(model, table), data.files[table])
    return data


def _stage(inputs: Inputs, fixed: Model | None, stack: ExitStack) -> dict[str, Staged]:
    """With a `fixed` model the ratings are a recommender's, and the files must suit it."""
    staged, options = {}, inputs.options
    if fixed:
        expected = Expected(fixed.user_type, fixed.item_type, fixed.scale, fixed.feedback)
    else:
        expected = Expected(**inputs.choices)
        staged["ratings"] = stack.enter_context(stage_ratings(inputs.source, options, expected))
        expected = replace(expected, feedback=staged["ratings"].feedback)
    if inputs.test is not None:
        staged["test"] = stack.enter_context(stage_ratings(inputs.test, options, expected))
    if inputs.trust is not None:
        plain = ReadOptions(encoding=options.encoding, skip_bad_rows=options.skip_bad_rows)
        reader = stage_trust(inputs.trust, plain, expected.user_type, inputs.mutual)
        staged["trust"] = stack.enter_context(reader)
    return staged


def _model_for(data: Data, staged: dict[str, Staged], inputs: Inputs, scratch: Engine) -> Model:
    if "ratings" not in staged:
        return data.model
    found: dict[str, Any] = {"feedback": staged["ratings"].feedback}
    for name in ("user_type", "item_type"):
        types = {getattr(file, name) for file in staged.values()} - {None}
        found[name] = types.pop() if len(types) == 1 else "text"
    if found["feedback"] == "ratings":
        # The scale is that of both files together, as it would be had they been one.
        files = [str(data.files[name]) for name in ("ratings", "test") if name in data.files]
        (extent,) = scratch.rows(Templates(data.model, "duckdb").macro(_SQL, "extent", files))
        found["scale"] = inputs.choices.get("scale") or Scale.inferred(*extent)
    return Model(**found)
