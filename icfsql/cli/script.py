"""`icfsql sql`."""

from typing import Any

import click

from icfsql.cli.database import schema_option
from icfsql.cli.options import (
    choice_options,
    drop_options,
    follow_options,
    id_type_options,
    interactions_option,
)
from icfsql.cli.output import use_utf8
from icfsql.cli.program import command

# What each script takes besides the choices. Any other option would be silently ignored.
_TAKES = {
    "install": (),
    "attach": ("table", "user", "item", "rating", "where", "trust_table", "truster", "trustee"),
    "backfill": (),
    "uninstall": ("table", "trust_table", "drop_data", "drop_views"),
}


@command
@click.argument("script", type=click.Choice(tuple(_TAKES)), default="install")
@click.argument("table", required=False)
@click.option("--engine", type=click.Choice(("postgres", "duckdb")), required=True)
@schema_option
@follow_options(required=False)
@choice_options(id_type_options, interactions_option)
@drop_options
def sql(script: str, engine: str, schema: str, choices: dict[str, Any], **others: Any) -> None:
    """Print a script for psql, the DuckDB shell or a migration tool.

    No database is asked, so give the id types and the scale unless they are bigint and 1 to 5.
    After an attach script has committed, run the backfill script.

    \b
    Examples:
      icfsql sql --engine postgres > install.sql
      icfsql sql --engine postgres attach purchases --user customer_id --item sku --item-type text
      icfsql sql --engine postgres backfill --interactions --item-type text
      icfsql sql --engine postgres uninstall
    """
    from icfsql import scripts

    given = {name: value for name, value in others.items() if value not in (None, False)}
    if extra := [name for name in given if name not in _TAKES[script]]:
        shown = "TABLE" if extra[0] == "table" else f"--{extra[0].replace('_', '-')}"
        raise click.UsageError(f"the {script} script takes no {shown}")
    if script == "attach" and not {"table", "user", "item"} <= set(given):
        raise click.UsageError("the attach script needs TABLE, --user and --item")
    use_utf8()
    print(getattr(scripts, f"{script}_script")(engine, schema=schema, **given, **choices), end="")
