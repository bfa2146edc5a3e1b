"""Results as Markdown."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence

from benchmark.datasets import DATASETS
from benchmark.peers import PEERS
from benchmark.results import Record, complete, distinct, where
from benchmark.targets import TARGETS

ENGINES = {"duckdb": "DuckDB", "postgres": "PostgreSQL"}
_QUESTION_COLUMNS = ("SQL", "Python", "CLI", "SQL heavy", "SQL, pending", "SQL heavy, pending")


def number(value: float) -> str:
    """Three significant digits, or all of the whole ones."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value))) if value else 0}f}"


def duration(milliseconds: float) -> str:
    return f"{number(milliseconds / 1000)} s" if milliseconds >= 1000 else f"{number(milliseconds)} ms"


def table(heading: str, note: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)
    ]
    if len(lines) == 1:
        return ""
    return "\n".join([f"### {heading}", "", note, "", lines[0], "|" + "---|" * len(header), *lines[1:]])


def met(record: Record) -> bool | None:
    return None if record["target"] is None else record["ratio"] >= record["target"]


def ordered_targets(records: list[Record]) -> list[Record]:
    return [r for name in TARGETS for engine in ENGINES for r in where(records, name=name, engine=engine)]


def _cell(records: list[Record], show: Callable[[Record], str], **wanted: str) -> str:
    for record in where(records, **wanted):
        if "over_ms" in record:
            return f"over {number(record['over_ms'])}"
        return "failed" if "error" in record else show(record)
    return ""


def _spread(record: Record) -> str:
    if record["samples"] == 1:
        return f"{number(record['median'])} (1)"
    return f"{number(record['median'])} / {number(record['p99'])} ({record['samples']})"


def _targets(data: str, records: list[Record]) -> Iterator[str]:
    def row(r: Record) -> list[object]:
        if "error" in r:
            return [TARGETS[r["name"]].work, ENGINES[r["engine"]], "failed", *[""] * 6]
        times = [duration(r["ours_ms"]), r["peer"], duration(r["peer_ms"])]
        ratio = number(r["ratio"]) + "x" + " †" * r["earlier"]
        goal = ["none", ""] if met(r) is None else [f"{r['target']:.2g}x", "yes" if met(r) else "**no**"]
        return [r["work"], ENGINES[r["engine"]], *times, ratio, *goal, r["samples"]]

    yield table(
        f"Targets on {data}",
        "A ratio is their time over ours. Calls are medians over the same random users. A write is a"
        " committed SQL INSERT, and its rows are means, so that folds count."
        + " † One of the two times is from an earlier run."
        * any(r.get("earlier") for r in records),
        ["Work", "Engine", "Ours", "Compared with", "Theirs", "Ratio", "Target", "Met", "Samples"],
        map(row, ordered_targets(records)),
    )


def _peers(data: str, records: list[Record]) -> Iterator[str]:
    def row(r: Record) -> list[object]:
        times = map(duration, (r["fit_ms"], r["refit_and_top_ms"], statistics.median(r["top_ms"])))
        return [PEERS[r["name"]], *times, number(r["peak_mb"]), f"{r['fits']} / {len(r['top_ms'])}"]

    yield table(
        f"Peers on {data}",
        "Medians. A refit starts from a data frame in memory, and builds the library's own structure too.",
        ["Peer", "Fit", "Refit and top 10", "Top 10", "Peak MB", "Fits / lists timed"],
        (row(r) for r in records if "error" not in r),
    )


def _calls(data: str, records: list[Record]) -> Iterator[str]:
    for engine in distinct(records, "engine"):
        own = where(records, engine=engine)
        others = distinct([r for r in own if r.get("question") is False], "name")
        yield table(
            f"Calls on {data}, {ENGINES[engine]}",
            "Milliseconds: median / p99 (samples). With under 100 samples the p99 is the slowest. Heavy is"
            " the user and the item with most ratings. Pending is with 1,000 changes in the log.",
            ["Call", "Rows", *_QUESTION_COLUMNS],
            (
                [f"`{name}`", _cell(complete(own), lambda r: f"{r['rows']:,.0f}", name=name, column="SQL")]
                + [_cell(own, _spread, name=name, column=column) for column in _QUESTION_COLUMNS]
                for name in distinct(own, "name")
                if name not in others
            ),
        )
        yield table(
            f"Bulk calls, writes and upkeep on {data}, {ENGINES[engine]}",
            "Milliseconds: median / p99 (samples). A number in a name counts users, pairs or changes.",
            ["Call", *_QUESTION_COLUMNS[:3]],
            (
                [
                    f"`{name}`",
                    *(_cell(own, _spread, name=name, column=column) for column in _QUESTION_COLUMNS[:3]),
                ]
                for name in others
            ),
        )


def _memory(load: Record) -> float:
    return load["client_mb"] + (load["server_mb"] or 0)


# The data set, the engines, the record, what is limited, how to read it, and its limit.
_LIMITS = (
    *((data, ENGINES, "load", "Peak memory, MB", _memory, 4000) for data in ("epinions", "shop", "dense")),
    ("shop", ["postgres"], "recommend", "`recommend`, ms", lambda r: r["median"], 10),
    ("shop", ["postgres"], "basket", "Basket, ms", lambda r: r["median"], 10),
    ("power-25m", ["duckdb"], "load", "Load, s", lambda r: r["load_seconds"], 120),
    ("power-25m", ["duckdb"], "load", "Peak memory, MB", _memory, 8000),
    (
        "power-25m",
        ["duckdb"],
        "lenskit",
        "`recommend` time / LensKit's",
        lambda r: 1 / r["ratio"],
        0.5,
    ),
)


def _scale(records: list[Record]) -> Iterator[str]:
    loads = [
        r for data in DATASETS for e in ENGINES for r in where(records, data=data, engine=e, name="load")
    ]

    def size(r: Record) -> list[object]:
        counts = (f"{r[name]:,}" for name in ("ratings", "users", "items"))
        memory = " + ".join(number(r[name]) for name in ("client_mb", "server_mb") if r[name])
        seconds = number(r["load_seconds"]) + " (earlier run)" * r.get("earlier", False)
        caches = " and ".join(r["caches"]) or "none"
        return [r["data"], ENGINES[r["engine"]], *counts, seconds, memory, number(r["disk_mb"]), caches]

    def costs(load: Record) -> list[object]:
        own = where(records, data=load["data"], engine=load["engine"])
        return [
            load["data"],
            ENGINES[load["engine"]],
            *(_cell(own, _spread, name=name) for name in ("recommend", "basket", "predict")),
            _cell(own, lambda r: f"{number(r['mean'])} ({r['samples']})", name="write"),
            _cell(own, lambda r: number(r["median"]), name="fold"),
            _cell(own, lambda r: f"{number(r['median'])} ({number(r['ratio'])}x)", name="lenskit"),
        ]

    yield table(
        "Loading",
        "Memory is the peak resident size of a process that loads the file and asks for ten lists. On"
        " PostgreSQL the second figure is its server process, with the shared buffers it touched and without"
        " parallel workers. Disk leaves out the write-ahead log.",
        ["Data", "Engine", "Ratings", "Users", "Items", "Load, s", "Memory, MB", "Disk, MB", "Pairs cached"],
        map(size, loads),
    )
    yield table(
        "Serving",
        "Milliseconds: median / p99 (samples). A write is the mean of committed INSERTs on default settings."
        " A basket has three items.",
        [
            "Data",
            "Engine",
            "`recommend`",
            "Basket",
            "`predict`",
            "Write",
            "Fold of 1,000",
            "LensKit user k-NN",
        ],
        map(costs, loads),
    )
    yield table(
        "Limits",
        "Each figure should stay under its limit.",
        ["Data", "Engine", "Figure", "Measured", "Limit", "Met"],
        (
            [
                data,
                ENGINES[engine],
                label,
                number(read(r)),
                f"{most:,}",
                "yes" if read(r) <= most else "**no**",
            ]
            for data, engines, name, label, read, most in _LIMITS
            for engine in engines
            for r in where(complete(records), data=data, engine=engine, name=name)
        ),
    )


def markdown(records: list[Record], runs: dict[str, dict[str, str]]) -> str:
    facts: dict[str, dict[str, None]] = {}
    for run in distinct(records, "run"):
        for name, value in runs[run].items():
            facts.setdefault(name, {})[value] = None
    blocks = ["\n".join(f"- {name}: {'; '.join(values)}" for name, values in facts.items())]
    for part, tables in (("targets", _targets), ("peers", _peers), ("calls", _calls)):
        for data in distinct(where(records, part=part), "data"):
            blocks += tables(data, where(records, part=part, data=data))
    blocks += _scale(where(records, part="scale"))
    header = ("part", "data", "engine", "name", "column", "error")
    failures = ([r[field] for field in header] for r in records if "error" in r)
    blocks.append(table("Failures", "These were not measured.", [name.title() for name in header], failures))
    return "\n\n".join(filter(None, blocks))
