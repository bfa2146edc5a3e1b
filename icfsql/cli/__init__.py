"""The command line: arguments and printing only. See docs/cli.md."""

import click

from icfsql.cli.program import Program

# Under each heading of the help: a command, and the module here that has a function of that name.
COMMANDS = {
    "Start": {"demo": "demo", "load": "create", "init": "create", "attach": "create"},
    "Ask": {
        "recommend": "ask",
        "recommend-for": "ask",
        "predict": "ask",
        "similar-items": "ask",
        "similar-users": "ask",
        "explain": "ask",
        "recommend-all": "bulk",
        "predict-all": "bulk",
    },
    "Change": {"rate": "change", "unrate": "change", "settings": "change", "convert": "change"},
    "Operate": {
        "status": "operate",
        "verify": "operate",
        "sync": "operate",
        "rebuild": "operate",
        "worker": "operate",
        "grant": "operate",
        "uninstall": "operate",
        "sql": "script",
    },
    "Measure": {
        "evaluate": "evaluate",
    },
    "Scale out": {"spark": "spark"},
}


@click.group("icfsql", cls=Program, sections=COMMANDS)
@click.version_option(package_name="icfsql", message="icfsql %(version)s")
def main() -> None:
    """A recommender that lives inside DuckDB or PostgreSQL and is exact after every write.

    DB is a DuckDB file or a postgresql:// URL. Each command has its own --help.

    \b
    Examples:
      icfsql demo
      icfsql load shop.duckdb ratings.csv
      icfsql recommend shop.duckdb 42
    """
