"""Progress on standard error, when that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from icfsql.cli.output import plain
from icfsql.progress import Progress, silent


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Print results after the block: the display is wiped when it ends."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        current: dict[str, bars.TaskID] = {}

        def report(step: str, fraction: float | None) -> None:
            if step not in current:
                if current:
                    display.remove_task(current.popitem()[1])
                current[step] = display.add_task(plain(step), total=None)
            if fraction is not None:
                display.update(current[step], total=1, completed=fraction)

        yield report
