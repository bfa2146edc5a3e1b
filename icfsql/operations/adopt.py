"""Taking over the tables that an uninstall has kept."""

from icfsql.engines import Engine
from icfsql.installed import Installed
from icfsql.model import Model
from icfsql.operations import building, install
from icfsql.progress import Progress, silent

_DATA_TABLES = ("ratings", "trust", "items")


def kept_model(engine: Engine, schema: str) -> Model | None:
    if not any(engine.has_table(schema, table) for table in _DATA_TABLES):
        return None  # without opening, and so creating, a DuckDB file
    standing = install.standing_tables(engine, schema)
    fields = next(filter(None, map(standing.get, _DATA_TABLES)), None)
    return Model(schema, **fields) if fields else None


def adopt(engine: Engine, schema: str, progress: Progress = silent) -> Installed | None:
    """Within a transaction: a recommender around the kept tables, if there are any."""
    if not (model := kept_model(engine, schema)):
        return None
    installed = install.create(engine, model)
    building.build(installed, progress)
    return installed
