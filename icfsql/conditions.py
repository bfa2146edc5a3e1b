"""Whether DuckDB would answer a `where` alike whenever it is asked. PostgreSQL judges this itself."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

from icfsql.errors import InputError

_NOT_OF_ONE_ROW = ("SUBQUERY", "WINDOW", "STAR", "PARAMETER", "POSITIONAL_REFERENCE")
_NULL_TESTS = ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL")
_IMMUTABLE = """
SELECT function_name FROM duckdb_functions() WHERE function_type IN ('scalar', 'macro')
GROUP BY 1 HAVING bool_and(stability IS NOT DISTINCT FROM 'CONSISTENT') OR function_name = 'nullif'
"""


def columns_read(where: str) -> dict[str, bool]:
    """The names that `where` takes for columns, and whether it does more than test each for NULL."""

    def refusal(cause: str) -> InputError:
        return InputError(f"where must be an immutable condition on the table's own columns: {cause}")

    with duckdb.connect() as parser:
        ((text,),) = parser.execute("SELECT json_serialize_sql(?)", [f"SELECT ({where})"]).fetchall()
        immutable = {name for (name,) in parser.execute(_IMMUTABLE).fetchall()}
    tree = json.loads(text)
    if tree["error"]:
        raise refusal(tree["error_message"].partition("\n")[0])
    columns: dict[str, bool] = {}
    for node, parent in _expressions(tree, {}):
        if node["class"] in _NOT_OF_ONE_ROW:
            raise refusal(f"it holds a {node['class'].lower().replace('_', ' ')}")
        if node["class"] == "FUNCTION" and node["function_name"].lower() not in immutable:
            raise refusal(f"{node['function_name']} is not an immutable function")
        if node["class"] == "COLUMN_REF":
            name = node["column_names"][0]
            columns[name] = columns.get(name, False) or parent.get("type") not in _NULL_TESTS
    return columns


def _expressions(tree: Any, parent: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    if isinstance(tree, dict):
        if "class" in tree:
            yield tree, parent
        for child in tree.values():
            yield from _expressions(child, tree)
    elif isinstance(tree, list):
        for child in tree:
            yield from _expressions(child, parent)
