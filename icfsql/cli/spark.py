"""Commands that run on Spark, and the one that brings their model into a database."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.options import gathered, id_type_options, scale_option, together
from icfsql.cli.output import counted, say
from icfsql.cli.progress import shown_progress
from icfsql.cli.summary import say_field, say_model, say_next
from icfsql.errors import DatabaseError, IcfError
from icfsql.methods import METHODS
from icfsql.model import CACHES

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ValueError(f"expected NAME=VALUE, and not {text!r}")
    return name, value


cluster_options = together(
    gathered(
        "cluster",
        ("master", "conf"),
        click.option("--master", default="local[*]", metavar="URL", help="The cluster.  [default: local[*]]"),
        click.option(
            "--conf", type=assignment, multiple=True, metavar="NAME=VALUE", help="A Spark property."
        ),
    ),
    click.option("--partitions", type=int, metavar="N", help="Tasks in each step.  [default: by size]"),
)
reading_options = together(
    click.option("--columns", metavar="U,I[,R[,TIME]]", help="The columns, by name or 1-based position."),
    click.option("--delimiter", metavar="TEXT", help="What stands between fields, if it is unusual."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--skip-bad-rows", is_flag=True, help="Leave bad rows out and count them, and do not stop."),
)
trust_options = together(
    click.option("--trust", metavar="PATH", help="Who trusts whom: two users in each row."),
    click.option("--trust-columns", metavar="FROM,TO[,TRUST]", help="Their columns."),
)


@contextmanager
def _session(master: str, conf: tuple[tuple[str, str], ...]) -> Iterator["SparkSession"]:
    if importlib.util.find_spec("pyspark") is None:
        raise IcfError("this command needs PySpark and Java 17 or later: pip install 'icfsql[spark]'")
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    from icfsql.spark.workspace import translated

    if running := SparkSession.getActiveSession():  # of a program that calls this one
        yield running
        return
    properties = {"spark.master": master, "spark.app.name": "icfsql", "spark.log.level": "OFF"}
    properties["spark.ui.showConsoleProgress"] = "false"
    if master.startswith("local"):  # no other machine needs to reach this one
        properties |= {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
    with translated():
        try:
            session = SparkSession.builder.config(map={**properties, **dict(conf)}).getOrCreate()
        except PySparkRuntimeError as error:
            raise DatabaseError(
                "Spark did not start: check --master, and that Java 17 is installed"
            ) from error
    with session:
        yield session


def _say_rest(skipped: int, cached: tuple[str, ...]) -> None:
    if skipped:
        say_field("skipped", counted(skipped, "bad row"))
    say_field("cache", f"{' and '.join(cached) or 'no'} pairs are stored")


@click.group()
def spark() -> None:
    """Build a model and recommend on a Spark cluster.

    OUT is the model's folder, on any file system that all of the cluster can reach.

    \b
    Examples:
      icfsql spark build ratings.parquet model --master spark://head:7077
      icfsql spark apply model changes.csv
      icfsql spark recommend model top10
      icfsql spark import model shop.duckdb
    """


@spark.command()
@click.argument("ratings")
@click.argument("out")
@reading_options
@trust_options
@scale_option
@id_type_options
@click.option("--cache", type=click.Choice(CACHES), help="Whose pair sums to store.  [default: auto]")
@click.option("--cache-budget", "cache_budget_mb", type=float, metavar="MB", help="Disk for them.")
@click.option("--replace", is_flag=True, help="Replace the model that is in OUT.")
@cluster_options
def build(ratings: str, out: str, cluster: dict[str, Any], **options: Any) -> None:
    """Write the model of RATINGS to OUT.

    RATINGS is Parquet or delimited text: a file, a folder or a glob.
    """
    from icfsql.spark import build

    with _session(**cluster) as session, shown_progress() as progress:
        built = build(session, ratings, out, progress=progress, **options)
    model = built.model
    held = counted(built.ratings, "rating" if model.has_ratings else "interaction")
    say(f"Built {out} from {held} by {counted(built.users, 'user')} of {counted(built.items, 'item')}.")
    say_field("ids", f"users are {model.user_type}, items are {model.item_type}")
    if model.has_ratings:
        say_field("scale", str(model.scale))
    if built.repeats:
        say_field("repeats", f"{built.repeats:,}: the latest of each user and item was kept")
    _say_rest(built.skipped, built.cached)


@spark.command()
@click.argument("out")
@click.argument("changes")
@reading_options
@cluster_options
def apply(out: str, changes: str, cluster: dict[str, Any], **options: Any) -> None:
    """Fold CHANGES into the model in OUT.

    A row adds or replaces a rating, or deletes it if its rating is NULL or empty. For interactions, add a
    column named rating that holds 1, or nothing to delete.
    """
    from icfsql.spark import apply

    with _session(**cluster) as session, shown_progress() as progress:
        done = apply(session, out, changes, progress=progress, **options)
    say(f"Added {done.added:,}, changed {done.changed:,} and deleted {done.deleted:,}.")
    say_field("version", str(done.version))
    _say_rest(done.skipped, done.cached)


@spark.command()
@click.argument("out")
@click.argument("result")
@click.option("-n", type=int, default=10, help="Items for each user.  [default: 10]")
@click.option("--method", type=click.Choice(METHODS), default="default", help="[default: default]")
@trust_options
@click.option("--set", "settings", type=assignment, multiple=True, metavar="NAME=VALUE", help="A setting.")
@click.option("--replace", is_flag=True, help="Replace an earlier RESULT.")
@cluster_options
def recommend(out: str, result: str, settings: Any, cluster: dict[str, Any], **options: Any) -> None:
    """Write every user's list to the folder RESULT, as Parquet."""
    from icfsql.spark import recommend

    with _session(**cluster) as session, shown_progress() as progress:
        rows = recommend(session, out, result, settings=dict(settings), progress=progress, **options).count()
    say(f"Wrote {counted(rows, 'row')} to {result}.")


@spark.command("import")
@click.argument("out")
@database_argument
def import_(out: str, database: Database) -> None:
    """Create a recommender in DB from the model in the local folder OUT. It needs no Spark."""
    from icfsql.spark import import_model

    with database.open_or_create() as recommender:
        with shown_progress() as progress:
            import_model(out, recommender, progress=progress)
        say_model(recommender, [], "Created")
        say_next(database, recommender)
