"""Commands that check, maintain and remove a recommender."""

import threading
import time

import click

from icfsql.cli.database import Database, database_argument
from icfsql.cli.options import drop_options, format_option
from icfsql.cli.output import complain, counted, print_record, print_rows, say
from icfsql.cli.program import command
from icfsql.cli.progress import shown_progress
from icfsql.cli.signals import on_stop
from icfsql.errors import ModelError


@command
@database_argument
@format_option
def status(database: Database, output_format: str) -> None:
    """Show what a recommender holds, and whether it needs attention.

    \b
    Example:
      icfsql status shop.duckdb --format json
    """
    with database.open(read_only=True) as recommender:
        found = recommender.status()
    print_record(found, output_format)
    if found["broken_triggers"] or found["incomplete"]:
        complain("warning", f"the recommender may have missed writes: run {database.command('rebuild')}")
    elif found["pairs_suspended"]:
        complain("warning", f"a backlog has set the pair caches aside: run {database.command('sync')}")


@command
@database_argument
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=5,
    metavar="N",
    help="Answers per method to compare with the NumPy reference.  [default: 5]",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Chooses that sample.  [default: 0]")
@format_option
def verify(database: Database, sample: int, seed: int, output_format: str) -> None:
    """Compare what is stored with a recomputation; exit 1 on any difference.

    \b
    Example:
      icfsql verify shop.duckdb
    """
    with database.open(read_only=True) as recommender, shown_progress() as progress:
        verification = recommender.verify(sample, seed, progress=progress)
    print_rows(("check", "differences"), verification.checks, output_format)
    if failed := [check.name for check in verification.checks if check.differences]:
        raise ModelError(f"differences in {', '.join(failed)}: run {database.command('rebuild')}")
    if output_format == "table":
        say("No differences.")


@command
@database_argument
def sync(database: Database) -> None:
    """Fold the change log into the caches now, and refresh PageRank.

    \b
    Example:
      icfsql sync shop.duckdb
    """
    with database.open() as recommender, shown_progress() as progress:
        synced = recommender.sync(progress=progress)
    say(f"Folded {counted(synced.changes, 'change')}{', by a rebuild' if synced.rebuilt else ''}.")


@command
@database_argument
def rebuild(database: Database) -> None:
    """Recompute everything from the ratings, and restore missing triggers.

    \b
    Example:
      icfsql rebuild shop.duckdb
    """
    with database.open() as recommender:
        with shown_progress() as progress:
            recommender.rebuild(progress=progress)
        say(f"Rebuilt from {counted(recommender.status()['ratings'], 'rating')}.")


@command
@database_argument
@click.option("--interval", type=float, default=1.0, metavar="SECONDS", help="Between looks.  [default: 1]")
def worker(database: Database, interval: float) -> None:
    """Keep folding the change log, so that writers need not.

    It reconnects after a fault, and stops cleanly at Ctrl-C or SIGTERM.

    \b
    Example:
      icfsql worker postgresql://localhost/shop
    """
    from icfsql.worker import run

    def report(event: str) -> None:
        say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {event}")

    database.must_exist()
    stop = threading.Event()
    # From a thread, since a handler may run while this one holds the event's lock.
    with on_stop(lambda *_: threading.Thread(target=stop.set).start()):
        report(f"watching schema {database.schema}")
        run(database.address, database.schema, interval=interval, stop=stop, report=report)
    report("stopped")


@command
@database_argument
@click.argument("role")
@click.option("--revoke", is_flag=True, help="Take that right away again.")
def grant(database: Database, role: str, revoke: bool) -> None:
    """Let a PostgreSQL role ask for recommendations.

    \b
    Example:
      icfsql grant postgresql://localhost/shop web_app
    """
    with database.open() as recommender:
        (recommender.revoke_reader if revoke else recommender.grant_reader)(role)
    when = "no longer" if revoke else "now"
    say(f"The role {role} may {when} read the recommender in schema {database.schema}.")


@command
@database_argument
@drop_options
def uninstall(database: Database, drop_data: bool, drop_views: bool) -> None:
    """Remove the recommender, keeping the data.

    A table that was attached is left as it was, even with --drop-data.

    \b
    Example:
      icfsql uninstall shop.duckdb
    """
    with database.open() as recommender:
        kept = recommender.uninstall(drop_data=drop_data, drop_views=drop_views)
    say(f"Removed the recommender in schema {database.schema}.")
    if kept:
        say(f"Kept these, since they hold data: {', '.join(kept)}. DROP TABLE removes them.")
