"""The names of the methods. Their formulas are in sql/methods."""

from icfsql.errors import InputError

METHODS = ("default", "icf", "pearson", "slope_one", "wso", "idbso", "prbso", "liuso", "eiuso", "mso")


def function_name(verb: str, method: str) -> str:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    return verb if method == "default" else f"{verb}_{method}"
