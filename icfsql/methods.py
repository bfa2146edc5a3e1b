"""The names of the methods. Their formulas are in sql/methods."""

from icfsql.errors import InputError
from icfsql.model import Model

METHODS = ("default", "icf", "pearson", "slope_one", "wso", "idbso", "prbso", "liuso", "eiuso", "mso")
# These sum over pairs of items, but do most of that once for each user.
BY_USEFULNESS = frozenset({"liuso", "eiuso", "mso"})


def function_name(verb: str, method: str) -> str:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    return verb if method == "default" else f"{verb}_{method}"


def sums_by_user(method: str, model: Model) -> bool:
    """Whether its predictions sum over pairs of users. Batches cut by user then sum no pair twice."""
    return method in ("icf", "pearson") or (method == "wso" and not model.may_cache("item"))
