"""Finding an application's table in the database's catalog."""

from dataclasses import replace

from icfsql.engines import Engine
from icfsql.followed import Followed
from icfsql.model import Model
from icfsql.templates import Templates


def resolved(engine: Engine, model: Model, followed: Followed) -> tuple[Followed, list[str | None]]:
    """`followed` as the catalog has it, and the id type of each column.

    What is not found keeps its name, for the refusal to report.
    """
    templates, catalog = Templates(model, engine.name), f"{engine.name}/catalog.sql"
    folded = replace(
        followed, table=followed.table.lower(), schema=followed.schema and followed.schema.lower()
    )
    for spelling in (followed, folded):
        if tables := engine.rows(templates.macro(catalog, "find", spelling)):
            schema, table, *keys = tables[0]
            kinds = {
                name: kind for name, _, kind, _ in engine.rows(templates.macro(catalog, "columns", spelling))
            }
            any_case = {name.lower(): name for name in kinds}
            columns = tuple(c if c in kinds else any_case.get(c.lower(), c) for c in followed.columns)
            return Followed(table, columns, schema, followed.where, *keys), [kinds.get(c) for c in columns]
    return followed, []
