"""A picture that sets the methods side by side."""

import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path

from icfsql.errors import InputError
from icfsql.evaluation.results import Result

_FORMATS = (".png", ".svg", ".pdf")
# A metric, its title, and the simple baseline that is drawn as a line.
_PANELS = (
    ("mae", "MAE (lower is better)", "bias"),
    ("rmse", "RMSE (lower is better)", "bias"),
    ("coverage", "Coverage", None),
    ("f1", "F1 at the threshold", None),
    ("ndcg_at_10", "nDCG@10", "most_rated"),
    ("recall_at_10", "Recall@10", "most_rated"),
)


def check_plot(file: str | os.PathLike[str]) -> Path:
    """Fails now if `plot` would, so that no long run is lost."""
    path = Path(file)
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path} must end in one of {', '.join(_FORMATS)}")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent} to write to")
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError("a plot needs matplotlib: pip install 'icfsql[plot]'")
    return path


def plot(results: Sequence[Result], file: str | os.PathLike[str]) -> None:
    """One panel of bars for each metric that was measured, as PNG, SVG or PDF."""
    path = check_plot(file)
    from matplotlib.figure import Figure

    panels = [panel for panel in _PANELS if any(getattr(r, panel[0]) is not None for r in results)]
    if not panels:
        raise InputError("nothing was measured, so there is nothing to plot")
    rows = (len(panels) + 1) // 2
    figure = Figure(figsize=(10, rows * (1.2 + 0.3 * len(results)) + 0.4), layout="constrained")
    protocol = results[0].protocol
    figure.suptitle(f"{protocol['tested']:,} tested: {protocol['split']}")
    for place, (metric, title, baseline) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, 2, place)
        values = [getattr(result, metric) for result in results]
        bars = axes.barh([result.method for result in results], [value or 0 for value in values])
        labels = ["" if value is None else f"{value:.3f}" for value in values]
        axes.bar_label(bars, labels, padding=4, bbox={"color": "white", "pad": 1})
        if baseline and (level := getattr(results[0], f"{baseline}_{metric}")) is not None:
            axes.axvline(level, color="black", linestyle="--", linewidth=1)
            title += f"; dashed: {baseline.replace('_', ' ')}, {level:.3f}"
        axes.set_title(title, fontsize="medium")
        axes.margins(x=0.15)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)
