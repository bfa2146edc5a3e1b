"""A recommender that lives inside DuckDB or PostgreSQL and is exact after every write."""

from icfsql.errors import ConflictError, DatabaseError, IcfError, InputError, ModelError
from icfsql.methods import METHODS
from icfsql.recommender import Recommender, connect
from icfsql.results import Rows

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
]
