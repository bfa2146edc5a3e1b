"""What the measuring scripts share: their arguments, Markdown tables, and calls of the peer libraries."""

import argparse
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def parser(description: str) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("ICFSQL_DATA") or REPOSITORY.parent / "shared" / "data",
        help="the folder of data sets (default: $ICFSQL_DATA)",
    )
    arguments.add_argument(
        "--peers-python",
        type=Path,
        help="a Python with scikit-surprise and implicit (default: the benchmark's, installed if need be)",
    )
    return arguments


def print_table(heading: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row appears as soon as it has been measured."""
    print(f"\n### {heading}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def ask_peer(python: Path | None, job: str, *arguments: object) -> str:
    """What a function of peer_jobs.py prints."""
    if python is None:
        from benchmark.peers import own_environment

        python = own_environment()
    command = [python, Path(__file__).with_name("peer_jobs.py"), job, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
