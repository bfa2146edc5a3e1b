"""Times icfsql beside Surprise, LensKit and implicit, on Linux, and prints Markdown tables.

parts (the first three run by default):
  targets  each speed target, as a ratio to a peer in the same run (on ml-1m)
  calls    every public call through SQL, Python and the command line (on ml-1m)
  scale    load, memory, disk, reads, writes and folds (on epinions, shop, dense and power-*)
  report   print every table from the results file, and measure nothing
  plot     draw the results file

examples:
  python scripts/benchmark targets --data ml-100k
  python scripts/benchmark calls --keep /tmp/kept --engine postgres --only 'recommend_wso,similar_*'
"""

import argparse
import signal
import sys
import tempfile
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path

from benchmark import calls, report, scale, targets
from benchmark.databases import Databases
from benchmark.datasets import DATASETS, GROWTH, REPOSITORY, Unavailable
from benchmark.results import Key, Results
from benchmark.run import Run

PARTS = {
    "targets": (targets.measure, ["ml-1m"]),
    "calls": (calls.measure, ["ml-1m"]),
    "scale": (scale.measure, ["epinions", "shop", "dense", *GROWTH]),
}
ROUTES = ("sql", "python", "cli")


def _names(known: Collection[str] = ()) -> Callable[[str], list[str]]:
    def split(text: str) -> list[str]:
        for name in text.split(","):
            if known and name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return text.split(",")

    return split


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python scripts/benchmark", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, out = parser.add_argument, Path(tempfile.gettempdir(), "icfsql-benchmark", "results.json")
    add("parts", nargs="*", metavar="PART", type=_names([*PARTS, "report", "plot"]))
    add("--data", type=_names(DATASETS), action="extend", help=f"any of {', '.join(DATASETS)}")
    add("--engine", type=_names(report.ENGINES), action="extend", help="duckdb, postgres, or by default both")
    add(
        "--only", type=_names(), action="extend", help="rows, named as in the progress lines; * is a wildcard"
    )
    add("--route", type=_names(ROUTES), default=ROUTES, help="for calls: any of sql, python, cli")
    add("--no-pending", action="store_true", help="leave out what needs 1,000 pending changes")
    add("--effort", type=float, default=1, help="multiplies every time budget (default 1)")
    add("--samples", type=int, default=200, help="the most samples of one call (default 200)")
    add("--limit", type=float, default=4, metavar="SECONDS", help="cancel a slower SQL call (default 4)")
    add("--out", type=Path, default=out, help=f"the results file, which is added to (default {out})")
    add("--image", type=Path, default=REPOSITORY / "docs" / "performance.png", help="where plot draws")
    add(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep generated data and loaded databases here, and reuse them",
    )
    add("--reload", action="store_true", help="load again even if a database is kept")
    add("--postgres", metavar="URL", help="use this server, in schemas named benchmark_*")
    add(
        "--peers-python",
        type=Path,
        metavar="PATH",
        help="has the peers installed (default: make .venv-peers)",
    )
    add("--reuse-peers", action="store_true", help="take the peers' times from the results file")
    add("--traceback", action="store_true", help="stop at the first failure")
    options = parser.parse_intermixed_args(arguments)
    if options.samples < 3 or options.effort <= 0:
        parser.error("--samples must be at least 3, and --effort above 0")
    options.parts = [part for parts in options.parts for part in parts] or list(PARTS)
    return options


def _measure(options: argparse.Namespace, results: Results) -> None:
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="icfsql-")))
        folder.mkdir(parents=True, exist_ok=True)
        databases = Databases(stack, folder.resolve(), bool(options.keep), options.reload, options.postgres)
        run = Run(options, databases, results)
        for part in filter(PARTS.__contains__, options.parts):
            measure, usual_data = PARTS[part]
            for data in options.data or usual_data:
                usual_engines = ["duckdb"] if data == "power-25m" else report.ENGINES
                for engine in options.engine or usual_engines:
                    if engine not in usual_engines and not options.data:
                        continue
                    whole = Key(part, data, engine, "all")
                    results.records.pop(whole, None)
                    try:
                        measure(run, data, engine)
                    except Exception as error:
                        with run.measuring(whole):  # saves the failure, and goes on to the next
                            raise error


def main() -> int:
    options = parse()
    results, status = Results(options.out), 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    if PARTS.keys() & options.parts:
        try:
            _measure(options, results)
        except KeyboardInterrupt:
            status = 130
        if not status and not results.of_this_run():
            sys.exit("nothing was measured: no row matches these options")
    everything = list(results.records.values())
    if shown := everything if "report" in options.parts else results.of_this_run():
        print(report.markdown(shown, results.runs))
    if "plot" in options.parts:
        from benchmark import plot

        try:
            data = "ml-100k" if "ml-100k" in (options.data or ()) else "ml-1m"
            plot.draw(everything, data, options.image)
        except Unavailable as error:
            sys.exit(str(error))
    return status or int(any("error" in record for record in results.of_this_run()))
