"""Moving Parquet files into the three tables that hold users' data."""

from collections.abc import Mapping
from pathlib import Path

from icfsql.engines import Engine
from icfsql.installed import Installed
from icfsql.model import Model
from icfsql.operations import building, install
from icfsql.progress import Progress


def columns(model: Model, table: str) -> dict[str, str]:
    user, item = model.user_type, model.item_type
    return {
        "ratings": {"user_id": user, "item_id": item, "rating": "double precision", "rated_at": "timestamp"},
        "trust": {"truster_id": user, "trustee_id": user},
        "items": {"item_id": item, "title": "text"},
    }[table]


def added_columns(installed: Installed, table: str) -> list[str]:
    """Those that the user has added to one of the three."""
    found = installed.engine.column_names(installed.model.schema, table)
    return [name for name in found if name not in columns(installed.model, table)]


def held_by(installed: Installed) -> list[str]:
    """Which of the three are ours, and not the application's."""
    return [made.name for made in installed.objects if made.kind == "USER TABLE"]


def write(installed: Installed, files: Mapping[str, Path], progress: Progress) -> None:
    """Fills tables that are new, in the order of their keys."""
    for table, parquet in files.items():
        progress(f"Writing {table}", None)
        with installed.engine.staged(parquet, columns(installed.model, table)) as rows:
            order = "2, 1" if table == "trust" else "1, 2"
            installed.engine.run(
                f"INSERT INTO {installed.schema}.{table} SELECT * FROM {rows} AS s ORDER BY {order}"
            )


def create_from(engine: Engine, model: Model, files: Mapping[str, Path], progress: Progress) -> Installed:
    def fill(installed: Installed) -> None:
        write(installed, files, progress)
        building.build(installed, progress, fresh=True)
        progress("Indexing", None)

    return install.create(engine, model, fill)


def merge(installed: Installed, table: str, parquet: Path) -> None:
    """Adds new rows and replaces changed ones. Rows that are the same are not touched."""
    engine = installed.engine
    with engine.staged(parquet, columns(installed.model, table)) as rows:
        engine.run(
            installed.templates.macro("model/merge.sql", table, rows, bool(added_columns(installed, table)))
        )
