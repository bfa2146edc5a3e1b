"""Names and values as SQL text. Everything that a user wrote reaches a statement through here."""

import math

from icfsql.errors import InputError


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} holds a NUL character, which SQL text cannot")
    return text


def identifier(name: str) -> str:
    return '"' + _without_nul(name).replace('"', '""') + '"'


def literal(value: object) -> str:
    """A constant for DuckDB, or for PostgreSQL where the text holds no backslash."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        # With an exponent, DuckDB reads a double and not a decimal.
        text = repr(value)
        if not math.isfinite(value):
            return f"CAST('{text}' AS double precision)"
        return text if "e" in text else f"{text}e0"
    return "'" + _without_nul(str(value)).replace("'", "''") + "'"


def postgres_literal(value: object) -> str:
    """A constant that means the same whatever `standard_conforming_strings` is."""
    text = literal(value)
    return "E" + text.replace("\\", "\\\\") if "\\" in text else text


def dollar_quoted(body: str) -> str:
    tag = "$body$"
    while tag in body:
        tag = tag[:-1] + "_$"
    return f"{tag}\n{body}{tag}"
