"""A recommender that lives inside DuckDB or PostgreSQL and is exact after every write."""

from typing import TYPE_CHECKING, Any

from icfsql.errors import ConflictError, DatabaseError, IcfError, InputError, ModelError
from icfsql.methods import METHODS
from icfsql.recommender import Recommender, connect
from icfsql.results import Rows

if TYPE_CHECKING:
    from icfsql.evaluation import evaluate

__all__ = [
    "METHODS",
    "ConflictError",
    "DatabaseError",
    "IcfError",
    "InputError",
    "ModelError",
    "Recommender",
    "Rows",
    "connect",
    "evaluate",
]


def __getattr__(name: str) -> Any:
    if name != "evaluate":
        raise AttributeError(f"module 'icfsql' has no attribute {name!r}")
    from icfsql.evaluation import evaluate  # slow to import, and few programs need it

    return evaluate
