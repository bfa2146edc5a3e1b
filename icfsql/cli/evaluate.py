"""`icfsql evaluate`."""

import json
from typing import TYPE_CHECKING, Any

import click

from icfsql.cli import options
from icfsql.cli.database import schema_option
from icfsql.cli.output import print_rows, say
from icfsql.cli.program import command
from icfsql.cli.progress import shown_progress
from icfsql.methods import METHODS

if TYPE_CHECKING:
    from icfsql.evaluation import Result
    from icfsql.results import Rows

_RETRIEVAL = ("precision", "recall", "f1")
_RANKING = ("ndcg_at_10", "recall_at_10", "catalogue_coverage")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"a setting is NAME=VALUE, and not {text!r}")
    return name.strip(), value.strip()


def _users(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


@command
@click.argument("source", metavar="FILE|DB")
@click.option(
    "--method",
    "method_lists",
    multiple=True,
    type=options.comma_list,
    metavar="M[,M...]",
    help=f"Of {', '.join(METHODS)}, or all. May be repeated.",
)
@click.option("--test", metavar="FILE", help="Split: test on this file.")
@click.option("--folds", type=int, metavar="K", help="Split: K seeded folds. The default, with 5.")
@click.option(
    "--by-time", type=float, metavar="SHARE", help="Split: test on the latest ratings, such as 0.2."
)
@click.option("--every", type=int, metavar="N", help="Split: test on every Nth row, from the first.")
@click.option("--leave-one-out", is_flag=True, help="Split: predict each rating from all the others.")
@click.option("--sample", type=int, metavar="N", help="Leave out only N seeded ratings.")
@click.option("--seed", type=int, default=0, help="For folds and samples.  [default: 0]")
@click.option("--trust", metavar="FILE", help="Who trusts whom.")
@click.option("--mutual", is_flag=True, help="Read trust as friendships, which go both ways.")
@click.option(
    "--missing",
    type=click.Choice(["fallback", "skip", "zero"]),
    default="fallback",
    help="How a rating that a method cannot predict counts.  [default: fallback]",
)
@click.option("--threshold", type=float, metavar="R", help="The least relevant rating.  [default: 4 of 5]")
@click.option(
    "--min-support", type=int, default=1, metavar="N", help="The least evidence for a named method."
)
@click.option(
    "--ranking-users",
    type=_users,
    default="auto",
    metavar="N|all",
    help="Whose lists to measure in a fold.  [default: all, or 1000 with a named method]",
)
@click.option("--no-ranking", is_flag=True, help="Measure only the predictions, which is much faster.")
@click.option("--against", "--baseline", metavar="M", help="The method for t-tests.  [default: the first]")
@click.option("--set", "changes", multiple=True, type=_setting, metavar="NAME=VALUE", help="For this run.")
@click.option("--predictions", metavar="FILE", help="Write each prediction to a .csv or .parquet file.")
@click.option("--plot", "picture", metavar="FILE", help="Draw the comparison as .png, .svg or .pdf.")
@options.scale_option
@options.id_type_options
@options.read_options()
@schema_option
@options.format_option
def evaluate(
    source: str,
    method_lists: tuple[list[str], ...],
    no_ranking: bool,
    changes: tuple[tuple[str, str], ...],
    picture: str | None,
    reading: dict[str, Any],
    output_format: str,
    **choices: Any,
) -> None:
    """Measure methods on held-out ratings of a file or a database.

    A database is only read: its ratings are copied and split elsewhere.

    \b
    Example:
      icfsql evaluate ratings.csv --folds 3 --method default --method wso
    """
    from icfsql import evaluation
    from icfsql.evaluation.plotting import check_plot
    from icfsql.loading import ReadOptions

    if picture:
        check_plot(picture)
    if no_ranking:
        choices["ranking_users"] = 0
    named = [name for names in method_lists for name in names] or ["default"]
    methods = [method for name in named for method in (METHODS if name == "all" else [name])]
    with shown_progress() as progress:
        results = evaluation.evaluate(
            source,
            methods,
            settings=dict(changes),
            options=ReadOptions(**reading),
            progress=progress,
            **choices,
        )
    if output_format == "table":
        _print_tables(results)
    elif output_format == "json":
        print_rows(results.columns, results, "json")
    else:
        columns = (*results.columns[:-1], *results[0].protocol)
        print_rows(columns, [(*r[:-1], *map(_cell, r.protocol.values())) for r in results], "csv")
    if picture:
        evaluation.plot(results, picture)


def _cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, dict | list) else value


def _print_tables(results: "Rows[Result]") -> None:
    protocol = results[0].protocol
    say("{tested:,} of {ratings:,} {feedback} tested: {split}".format_map(protocol))
    if protocol["settings"]:
        say("Settings: " + ", ".join(f"{name}={value}" for name, value in protocol["settings"].items()))
    if protocol["feedback"] == "ratings":
        missing = {"fallback": "the baseline's", "skip": "nothing", "zero": "0"}[protocol["missing"]]
        heading = (
            f"Predictions (a missing one counts as {missing}; relevant is {protocol['threshold']:g} or more)"
        )
        _section(heading, results, ("mae", "rmse", "coverage", *_RETRIEVAL), "bias")
        at_mean = [f"{name}_at_user_mean" for name in _RETRIEVAL]
        _section("Predictions (relevant is the user's mean or more)", results, at_mean)
    if protocol["ranking"] != "skipped":
        _section(
            f"{protocol['ranked_lists']:,} lists ({protocol['ranking']})", results, _RANKING, "most_rated"
        )
    tests = [
        (r.method, metric, *(getattr(r, f"{metric}_{part}") for part in ("difference", "t", "p_value")))
        for metric in ("mae", "ndcg")
        for r in results
        if getattr(r, f"{metric}_difference") is not None
    ]
    if tests:
        say()
        say(f"Paired t-tests against {protocol['against']}")
        print_rows(("method", "metric", "difference", "t", "p_value"), tests, "table")


def _section(heading: str, results: "Rows[Result]", fields: Any, baseline: str | None = None) -> None:
    rows = [(result.method, *(getattr(result, name) for name in fields)) for result in results]
    if baseline:
        figures = (getattr(results[0], f"{baseline}_{name}", None) for name in fields)
        rows.append((f"({baseline.replace('_', ' ')})", *figures))
    say()
    say(heading)
    print_rows(("method", *(name.removesuffix("_at_user_mean") for name in fields)), rows, "table")
