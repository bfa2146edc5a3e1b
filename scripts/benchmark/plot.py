"""The picture for the performance page: ratios against their targets, and growth with size."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from benchmark.datasets import DATASETS, GROWTH, Unavailable
from benchmark.report import ENGINES, met, number, ordered_targets
from benchmark.results import Record, complete, distinct, where

_COLOURS = {"duckdb": "#e69f00", "postgres": "#0072b2"}
_PANELS = {
    "load": ("Load, s", "load_seconds"),
    "recommend": ("recommend, median ms", "median"),
    "write": ("One write, mean ms", "mean"),
    "fold": ("Fold of 1,000, ms", "median"),
}


def _ratios(axes: Axes, records: list[Record]) -> None:
    names = distinct(records, "name")
    for record in records:
        place = names.index(record["name"]) + (-0.2 if record["engine"] == "duckdb" else 0.2)
        ratio, missed = record["ratio"], met(record) is False
        axes.barh(place, ratio - 1, 0.36, left=1, color=_COLOURS[record["engine"]])
        if record["target"]:
            axes.plot([record["target"]] * 2, [place - 0.2, place + 0.2], color="black", linewidth=2)
        label, end = f"{number(ratio)}x" + " (missed)" * missed, max(ratio, record["target"] or 1, 1)
        axes.text(end * 1.1, place, label, va="center", size=8, color="#b00020" if missed else "black")
    firsts = (where(records, name=name)[0] for name in names)
    axes.set_yticks(range(len(names)), [f"{r['work']}\nagainst {r['peer']}".replace("`", "") for r in firsts])
    ends = [value for record in records for value in (record["ratio"], record["target"] or 1, 1)]
    axes.set(xscale="log", xlim=(min(ends) / 1.5, max(ends) * 8), ylim=(len(names) - 0.4, -0.6))
    axes.set(title=f"Their time over ours, on {records[0]['data']}", xlabel="Left of 1x, we are slower")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="grey", linewidth=0.8)


def _growth(axes: Axes, records: list[Record], name: str) -> None:
    title, figure = _PANELS[name]

    def line(found: list[Record], **style: str) -> None:
        points = sorted({DATASETS[r["data"]].ratings: r[figure] for r in found}.items())
        axes.loglog([size for size, _ in points], [value for _, value in points], marker="o", **style)

    for engine, colour in _COLOURS.items():
        line(where(records, name=name, engine=engine), color=colour)
    if name == "recommend":
        line(where(records, name="lenskit"), color="grey", linestyle="--")
    sizes = {DATASETS[data].ratings: data.removeprefix("power-").upper() for data in GROWTH}
    axes.set_xticks(list(sizes), list(sizes.values()), rotation=90)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.minorticks_off()
    axes.set(title=title, xlabel="Synthetic ratings")
    axes.yaxis.set_major_formatter("{x:,g}")


def draw(records: list[Record], data: str, path: Path) -> None:
    measured = complete(records)
    targets = ordered_targets(where(measured, part="targets", data=data))
    growth = [record for record in where(measured, part="scale") if record["data"] in GROWTH]
    if not targets or not growth:
        raise Unavailable(f"the plot needs results of targets on {data}, and of scale on a power-law set")
    figure = Figure(figsize=(11, 10), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=(7, 3))
    _ratios(top.subplots(), targets)
    for axes, name in zip(bottom.subplots(1, len(_PANELS)), _PANELS, strict=True):
        _growth(axes, growth, name)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    keys = [Patch(color=_COLOURS[engine], label=label) for engine, label in ENGINES.items()]
    keys.append(Line2D([], [], color="black", marker="|", markeredgewidth=2, linestyle="", label="Target"))
    keys.append(Line2D([], [], color="grey", linestyle="--", label="LensKit user k-NN"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
