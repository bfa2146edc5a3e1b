"""The database objects that belong to a recommender, in the order of their creation."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class DatabaseObject:
    """`kind` and `sql_name` complete a DROP statement. A USER TABLE holds data that only we may have.

    On PostgreSQL a trigger on a followed table has no `table`, which may have been renamed since.
    """

    kind: str
    name: str
    sql_name: str
    public: bool = False
    table: str | None = None


@dataclass
class Inventory:
    objects: list[DatabaseObject] = field(default_factory=list)

    def __iter__(self) -> Iterator[DatabaseObject]:
        return iter(self.objects)

    def add(self, made: DatabaseObject) -> None:
        if made not in self.objects:
            self.objects.append(made)

    def to_json(self) -> str:
        return json.dumps([asdict(made) for made in self.objects])

    @classmethod
    def from_json(cls, text: str) -> "Inventory":
        return cls([DatabaseObject(**made) for made in json.loads(text)])
