"""Results with the titles of their items."""

from typing import Any

import click

from icfsql.cli.options import format_option, gathered
from icfsql.cli.output import print_rows
from icfsql.quoting import identifier
from icfsql.recommender import Recommender
from icfsql.results import Rows

# Passes `look`, the keyword arguments of `print_titled`.
look_options = gathered(
    "look",
    ("output_format", "no_titles"),
    format_option,
    click.option("--no-titles", is_flag=True, help="Leave out the column of titles."),
)


def print_titled(
    recommender: Recommender, rows: Rows[Any], output_format: str = "table", no_titles: bool = False
) -> None:
    """A table has the title beside the id. CSV and JSON have it last, so that no other column moves."""
    # Asked of the table and not of these rows, so that every page of a list has the same columns.
    any_title = f"SELECT 1 FROM {identifier(recommender.schema)}.items WHERE title IS NOT NULL LIMIT 1"
    if no_titles or not recommender.engine.rows(any_title):
        print_rows(rows.columns, rows, output_format)
        return
    titles = recommender.titles({row.item_id for row in rows} - {None})
    place = rows.columns.index("item_id") + 1 if output_format == "table" else len(rows.columns)
    print_rows(
        (*rows.columns[:place], "title", *rows.columns[place:]),
        ((*row[:place], titles.get(row.item_id), *row[place:]) for row in rows),
        output_format,
    )
