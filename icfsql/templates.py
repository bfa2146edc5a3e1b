"""Renders the SQL in sql/ for one recommender on one engine."""

import functools
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from icfsql import quoting
from icfsql.followed import ATTACH_NOTES
from icfsql.inventory import DatabaseObject, Inventory
from icfsql.methods import METHODS
from icfsql.model import AXES, FORMAT_VERSION, Model
from icfsql.settings import SETTINGS

_PACKAGE = Path(__file__).parent
# sql/ lies inside the package in a wheel, and beside it in a checkout.
SQL_FOLDERS = (_PACKAGE / "sql", _PACKAGE.parent / "sql")


@functools.cache
def _environment(dialect: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SQL_FOLDERS),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        identifier=quoting.identifier,
        literal=quoting.postgres_literal if dialect == "postgres" else quoting.literal,
        dollar_quoted=quoting.dollar_quoted,
    )
    return environment


def _columns_read(where: str) -> dict[str, bool]:
    from icfsql.conditions import columns_read  # imports DuckDB, which PostgreSQL does not need

    return columns_read(where)


@dataclass(frozen=True)
class Installation:
    """The install script in its parts. A bulk load fills the tables before it adds indexes and triggers."""

    projection: str
    tables: str
    indexes: str
    routines: str
    triggers: str
    live_triggers: str  # the same, for a table that others are writing to
    register: str
    objects: Inventory


class Templates:
    def __init__(self, model: Model, dialect: str, adopted: Sequence[str] = ()) -> None:
        """`adopted` names those of the USER TABLEs that are there already."""
        self._environment = _environment(dialect)
        self._model, self._dialect = model, dialect
        self._schema = quoting.identifier(model.schema)
        self._objects = Inventory()
        self._modules: dict[str, Any] = {}
        self._context: dict[str, Any] = {
            "model": model,
            "schema": self._schema,
            "axes": AXES,
            "other": {"user": "item", "item": "user"},
            "methods": METHODS,
            "settings": SETTINGS,
            "format_version": FORMAT_VERSION,
            "installation": secrets.token_hex(8),
            "objects": self._objects,
            "adopted": adopted,
            "attach_notes": ATTACH_NOTES[dialect],
            "columns_read": _columns_read,
            "followed_trigger": self._followed_trigger,
            "made": self._made,
            "made_trigger": self._made_trigger,
        }
        self._context["engine"] = self._module(f"{dialect}/dialect.sql")

    def render(self, template: str, **context: Any) -> str:
        return self._environment.get_template(template).render(**self._context, **context)

    def macro(self, template: str, name: str, *arguments: Any, **named: Any) -> str:
        return str(getattr(self._module(template), name)(*arguments, **named))

    def names(self, template: str, variable: str) -> list[str]:
        """A list that a template sets."""
        return list(getattr(self._module(template), variable))

    def installation(self) -> Installation:
        dialect = self._dialect
        projection = self.render(f"{dialect}/projection.sql") if self._model.attached else ""
        parts = ("tables", f"{dialect}/indexes", "routines", f"{dialect}/triggers", "register")
        tables, indexes, routines, triggers, register = (self.render(f"{part}.sql") for part in parts)
        live = (
            self.macro("postgres/locking.sql", "patiently", triggers) if dialect == "postgres" else triggers
        )
        return Installation(projection, tables, indexes, routines, triggers, live, register, self._objects)

    def drop(self, objects: Sequence[DatabaseObject]) -> str:
        dialect = f"{self._dialect}/dialect.sql"
        return "".join(self.macro(dialect, "drop", made) + "\n" for made in reversed(objects))

    def _module(self, template: str) -> Any:
        if template not in self._modules:
            self._modules[template] = self._environment.get_template(template).make_module(self._context)
        return self._modules[template]

    def _made(self, kind: str, name: str, signature: list[str] | None = None, public: bool = False) -> str:
        """Notes an object for uninstall and for grants, and gives its name."""
        qualified = f"{self._schema}.{name}"
        sql_name = qualified if signature is None else f"{qualified}({', '.join(signature)})"
        self._objects.add(DatabaseObject(kind, name, sql_name, public))
        return qualified

    def _followed_trigger(self, purpose: str) -> str:
        name = self._model.trigger_name(purpose)
        self._objects.add(DatabaseObject("TRIGGER", name, quoting.identifier(name)))
        return name

    def _made_trigger(self, name: str, table: str) -> str:
        quoted = quoting.identifier(name)
        self._objects.add(DatabaseObject("TRIGGER", name, f"{quoted} ON {table}", table=table))
        return quoted
