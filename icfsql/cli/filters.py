"""The options that choose a page of a list, and lists of ids from the command line or from files."""

from typing import Any

import click

from icfsql.cli.options import Decorator, comma_list, gathered, read_options, together
from icfsql.cli.output import complain, counted


def _count(text: str) -> int | None:
    try:
        return None if text == "all" else int(text)
    except ValueError:
        raise ValueError(f"expected a whole number or all, not {text!r}") from None


count_option = click.option("-n", type=_count, default="10", metavar="N|all", help="How many.  [default: 10]")


def ids_options(name: str, help_text: str) -> Decorator:
    return together(
        click.option(f"--{name}", type=comma_list, multiple=True, metavar="ID,...", help=help_text),
        click.option(f"--{name}-file", metavar="FILE", help="The same from a file, or from - for stdin."),
    )


def page_options(*, rated: bool = True) -> Decorator:
    """Passes `page` and `reading`, both for `page_arguments`."""
    include = click.option("--include-rated", is_flag=True, help="Also offer items that are rated already.")
    return together(
        gathered(
            "page",
            ("n", "skip", "among", "among_file", "exclude", "exclude_file", "include_rated"),
            count_option,
            click.option("--skip", type=int, default=0, metavar="N", help="Start after the first N."),
            ids_options("among", "Choose only from these."),
            ids_options("exclude", "Leave these out."),
            *([include] if rated else []),
        ),
        read_options(rows=False, hidden=True),  # the reader names them when a file of ids needs one
    )


def page_arguments(
    page: dict[str, Any], reading: dict[str, Any], id_type: str, other_file: str | None = None
) -> dict[str, Any]:
    arguments = dict(page)
    if [page["among_file"], page["exclude_file"], other_file].count("-") > 1:
        raise click.UsageError("only one list of ids can come from standard input")
    for name in ("among", "exclude"):
        arguments[name] = given_ids(page[name], arguments.pop(f"{name}_file"), reading, id_type)
    return arguments


def given_ids(
    lists: tuple[list[str], ...], file: str | None, reading: dict[str, Any], id_type: str
) -> list[object] | None:
    """All the ids of `lists` and `file`, or None when neither was given."""
    ids: list[object] = [each for one_list in lists for each in one_list]
    if file is None:
        return ids if lists else None
    from icfsql.engines.scratch import scratch_duckdb
    from icfsql.loading import ReadOptions, stage_ids

    with stage_ids(file, ReadOptions(**reading), id_type) as staged, scratch_duckdb() as (scratch, _):
        if staged.skipped:
            complain("warning", f"skipped {counted(staged.skipped, 'bad row')} of {file}")
        return ids + [each for (each,) in scratch.read_parquet(str(staged.path)).fetchall()]
