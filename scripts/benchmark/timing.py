"""Sampling within a time budget. The peers' interpreter imports this too: standard library only."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
_WARM_UPS = 6  # PostgreSQL plans a function's query five times before it keeps a plan


class Budget(NamedTuple):
    """Sampling stops after `seconds`, but not before it has `least` samples."""

    seconds: float
    least: int = 1


def timed(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """The milliseconds that `work` took, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return (time.perf_counter() - start) * 1000, result


def sample(call: Callable[[T], Any], subjects: Sequence[T], budget: Budget, warm: bool = True) -> list[float]:
    """Milliseconds for the first `subjects`, in order. The warm-up asks about the last ones."""
    if warm:
        first, _ = timed(call, subjects[-1])
        if budget.least == 1 and first > 3000 * budget.seconds:
            return [first]  # too slow to run twice, and too slow for warmth to matter
        if first < 1000 * budget.seconds:
            sample_in_turns([call], subjects[-_WARM_UPS:], Budget(budget.seconds / 3))
    return sample_in_turns([call], subjects, budget)[0]


def sample_in_turns(
    calls: Sequence[Callable[[T], Any]], subjects: Iterable[T], budget: Budget
) -> list[list[float]]:
    """The calls take turns to go first, so that none always finds the caches warmed by another."""
    times: list[list[float]] = [[] for _ in calls]
    deadline = time.perf_counter() + budget.seconds
    for done, subject in enumerate(subjects):
        if done >= budget.least and time.perf_counter() > deadline:
            break
        for turn in range(len(calls)):
            which = (done + turn) % len(calls)
            times[which].append(timed(calls[which], subject)[0])
    return times


def summary(times: Sequence[float]) -> dict[str, float]:
    """The p99 is by nearest rank: with under 100 samples it is the slowest."""
    return {
        "median": statistics.median(times),
        "mean": statistics.fmean(times),
        "p99": sorted(times)[math.ceil(len(times) * 99 / 100) - 1],
        "samples": len(times),
    }


def paired_medians(ours: Sequence[float], theirs: Sequence[float]) -> tuple[float, float, int]:
    """Both medians over the users that both sides had time for, and their number."""
    count = min(len(ours), len(theirs))
    return statistics.median(ours[:count]), statistics.median(theirs[:count]), count


def peak_megabytes(process: int | str = "self") -> float:
    """Peak resident memory, on Linux. `getrusage` would give a child the peak of its parent."""
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
