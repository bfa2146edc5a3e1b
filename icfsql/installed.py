"""A recommender as found in a database."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from icfsql.engines import Engine
from icfsql.errors import ModelError
from icfsql.inventory import Inventory
from icfsql.model import FORMAT_VERSION, Model
from icfsql.quoting import identifier

if TYPE_CHECKING:
    from icfsql.templates import Templates


@dataclass
class Installed:
    engine: Engine
    model: Model
    objects: Inventory

    @classmethod
    def find(cls, engine: Engine, schema: str) -> "Installed | None":
        if not engine.has_table(schema, "_model"):
            return None
        table = f"{identifier(schema)}._model"
        # The version is read alone: a later format may keep the rest in other columns.
        version = engine.value(f"SELECT max(format_version) FROM {table}")
        if version is None:
            raise ModelError(f"the recommender in schema {schema} has lost the row of its table _model")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"the recommender in schema {schema} has format version {version}, and this icfsql reads"
                f" up to {FORMAT_VERSION}: install a newer icfsql"
            )
        definition, objects = engine.rows(f"SELECT definition, objects FROM {table}")[0]
        return cls(engine, Model.from_json(schema, definition), Inventory.from_json(objects))

    @cached_property
    def schema(self) -> str:
        return identifier(self.model.schema)

    @cached_property
    def templates(self) -> "Templates":
        from icfsql.templates import Templates  # Jinja is slow to import, and reads need none of it

        return Templates(self.model, self.engine.name)

    def broken_triggers(self) -> list[str]:
        triggers = [made for made in self.objects if made.kind == "TRIGGER"]
        return self.engine.broken_triggers(self.model.schema, triggers)

    def gaps(self) -> list[str]:
        """Why the model lacks ratings that only a rebuild can give it."""
        return [reason for (reason,) in self.engine.rows(f"SELECT DISTINCT reason FROM {self.schema}._gaps")]

    def fault(self) -> str | None:
        """Why its answers cannot be trusted."""
        if broken := self.broken_triggers():
            return (
                f"{len(broken)} of the recommender's triggers are missing or disabled ({broken[0]} is one),"
                " so it may have missed writes: run rebuild"
            )
        if gaps := self.gaps():
            return f"the recommender is incomplete, because {gaps[0]}: run rebuild"
        return None

    def id_type(self, axis: str) -> str:
        return self.model.user_type if axis == "user" else self.model.item_type

    def key_type(self, axis: str) -> str:
        """The type in which the private tables and the functions hold an id."""
        return "bigint" if self.id_type(axis) == "integer" else self.id_type(axis)
