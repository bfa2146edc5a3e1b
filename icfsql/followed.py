"""An application's own table that a recommender follows."""

import re
from dataclasses import dataclass

from icfsql.errors import InputError
from icfsql.quoting import identifier

ATTACH_NOTES = {
    "postgres": [],
    "spark": [],
    "duckdb": [
        "DuckDB refuses upserts (ON CONFLICT DO UPDATE, INSERT OR REPLACE, MERGE INTO) on an attached table:"
        " DELETE and INSERT in one transaction instead",
        "DuckDB has a bug in large UPDATEs: on an attached table with a key, one that takes a transaction"
        " past 122,880 rows can fail whole, and the file must then be reopened",
        "DuckDB refuses any ALTER TABLE on an attached table except adding a column that may be NULL:"
        " uninstall first",
        "DuckDB runs triggers in the current database: after ATTACH, a client must USE this one to write",
    ],
}

_PART = r'"(?:[^"]|"")+"(?=\.|$)|(?!"(?:[^"]|"")+"(?:\.|$))[^.]+'
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


@dataclass(frozen=True)
class Followed:
    """`columns` are user, item and perhaps rating, or truster and trustee.

    `keyed`: it has a primary key. `distinct`: a key keeps any two rows from sharing the first two `columns`.
    Names and keys are those at the time of attaching. On PostgreSQL they may have changed since.
    """

    table: str
    columns: tuple[str, ...]
    schema: str | None = None
    where: str | None = None
    keyed: bool = False
    distinct: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        for name in (self.table, *self.columns):
            if not (isinstance(name, str) and name):
                raise InputError(f"expected the name of a table or column, not {name!r}")
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise InputError(f"each role needs a column of its own, but these are {', '.join(self.columns)}")
        if self.where is not None:
            _refuse_all_but_one_expression(self.where)

    def __str__(self) -> str:
        return ".".join(filter(None, (self.schema, self.table)))

    @property
    def sql_name(self) -> str:
        return ".".join(identifier(part) for part in (self.schema, self.table) if part)

    @classmethod
    def named(cls, name: str, columns: tuple[str, ...], where: str | None = None) -> "Followed":
        """`name` is `table` or `schema.table`. A part needs double quotes only if it holds a dot."""
        parts = re.fullmatch(rf"(?:({_PART})\.)?({_PART})", name) if isinstance(name, str) else None
        if not parts:
            raise InputError(f"expected a table as NAME or SCHEMA.NAME, not {name!r}")
        return cls(_unquoted(parts[2]), columns, parts[1] and _unquoted(parts[1]), where)


def _unquoted(part: str) -> str:
    return part[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")+"', part) else part


def _refuse_all_but_one_expression(where: str) -> None:
    """What passes cannot leave the parentheses that it is put in. The database checks the rest."""
    bare = _QUOTED.sub("_", where)
    flat = bare
    while (flatter := re.sub(r"\([^()]*\)", "_", flat)) != flat:
        flat = flatter
    # Engines and settings disagree on whether a backslash escapes a quote.
    if (
        not bare.strip()
        or re.search(r"""[;$'"\0]|--|/\*""", bare)
        or re.search("[()]", flat)
        or "\\'" in where
    ):
        raise InputError(
            f"where must be one expression, without comments, semicolons or dollar quotes, not {where!r}"
        )
