"""What a recommender is. It is stored in the database, and its SQL is rendered from it."""

import hashlib
import json
import numbers
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from icfsql.errors import InputError
from icfsql.followed import Followed
from icfsql.scale import FIVE_STARS, Scale

FORMAT_VERSION = 1
AXES = ("user", "item")
ID_TYPES = ("integer", "bigint", "text", "uuid")
FEEDBACKS = ("ratings", "interactions")
CACHES = ("auto", "both", "users", "items", "none")
FOLDERS = ("trigger", "python", "sync")
DATA_FIELDS = ("user_type", "item_type", "scale", "feedback")
DATA_MARK = "icfsql data: "

# Disk per cached pair, index included, as measured on MovieLens 1M and rounded up.
PAIR_BYTES = {"duckdb": 25, "postgres": 140, "spark": 25}
_AUTO_PAIRS = 20_000_000
_FORCED_PAIRS = 80_000_000
# A PostgreSQL fold costs by the change, and a DuckDB fold mostly by the call.
_FOLD_AFTER = {"duckdb": 1000, "postgres": 3}
_MAX_NAME_BYTES = 63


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


@dataclass(frozen=True)
class Model:
    """`None` stands for the engine's default. `given` names the fields that the user chose."""

    schema: str = "icf"
    user_type: str = "bigint"
    item_type: str = "bigint"
    feedback: str = "ratings"
    scale: Scale = FIVE_STARS
    cache: str = "auto"
    cache_budget_mb: float | None = None
    fold_after: int | None = None
    fold_by: str | None = None
    attached: Followed | None = None
    attached_trust: Followed | None = None
    given: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < len(self.schema.encode()) <= _MAX_NAME_BYTES:
            raise InputError(f"a schema name holds 1 to {_MAX_NAME_BYTES} bytes, not {self.schema!r}")
        for name, choices in (
            ("user_type", ID_TYPES),
            ("item_type", ID_TYPES),
            ("feedback", FEEDBACKS),
            ("cache", CACHES),
            ("fold_by", (*FOLDERS, None)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}")
        if self.fold_after is not None and not (type(self.fold_after) is int and 1 <= self.fold_after <= 1e6):
            raise InputError(f"fold_after must be a whole number from 1 to 1000000, not {self.fold_after!r}")
        budget = self.cache_budget_mb
        if budget is not None and not (isinstance(budget, int | float) and 0 <= budget <= 1e9):
            raise InputError(f"cache_budget_mb must be a number from 0 to 1000000000, not {budget!r}")
        ends = self.scale if isinstance(self.scale, tuple | list) else ()
        if len(ends) != 2 or not all(isinstance(end, numbers.Real) for end in ends):
            raise InputError(f"scale must be two numbers, such as (1, 5), not {self.scale!r}")
        object.__setattr__(self, "scale", Scale.checked(*self.scale))

    @property
    def has_ratings(self) -> bool:
        return self.feedback == "ratings"

    @property
    def unit(self) -> int:
        return self.scale.unit if self.has_ratings else 1

    @property
    def keys_repeat(self) -> bool:
        """Whether the table was made to let several rows hold one user's rating of one item."""
        return self.attached is not None and not self.attached.distinct

    def may_cache(self, axis: str) -> bool:
        return self.cache in ("auto", "both", f"{axis}s")

    def budget_pairs(self, engine: str) -> int:
        if self.cache_budget_mb is None:
            return _AUTO_PAIRS if self.cache == "auto" else _FORCED_PAIRS
        return int(self.cache_budget_mb * 1e6 / PAIR_BYTES[engine])

    def folds_after(self, engine: str) -> int:
        return self.fold_after or _FOLD_AFTER[engine]

    def folds_by_trigger(self, engine: str) -> bool:
        # On DuckDB such triggers slow every write, even one that does not fold, so they must be asked for.
        if self.fold_by is None:
            return engine == "postgres" or self.fold_after == 1
        return self.fold_by == "trigger"

    def trigger_name(self, purpose: str) -> str:
        """For a table of the application's, which several recommenders may follow."""
        name = f"icfsql_{purpose}_{self.schema}"
        if len(name.encode()) > _MAX_NAME_BYTES:
            return f"icfsql_{purpose}_{hashlib.sha256(self.schema.encode()).hexdigest()[:16]}"
        return name

    def data_comment(self) -> str:
        """Marks the tables that can outlive an uninstall, with what it takes to read them again."""
        return DATA_MARK + json.dumps({name: getattr(self, name) for name in DATA_FIELDS})

    def to_json(self) -> str:
        # The schema is where the model is found, and is not part of it.
        return json.dumps({name: value for name, value in asdict(self).items() if name != "schema"})

    @classmethod
    def from_json(cls, schema: str, text: str) -> "Model":
        fields: dict[str, Any] = json.loads(text)
        for name in ("attached", "attached_trust"):
            fields[name] = fields[name] and Followed(**fields[name])
        return cls(schema=schema, **{**fields, "given": tuple(fields["given"])})
