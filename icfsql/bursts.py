"""Tells when changes arrive far faster than they can be folded. One rebuild afterwards is then cheaper."""

import math

# A fold writes about 100,000 pair rows a second. Against five times that, it would only slow the writers.
_BURST_ROWS_PER_SECOND = 500_000
_LONGEST_WAIT_SECONDS = 60  # reads slow down as the log grows


class Bursts:
    def __init__(self) -> None:
        self._pending, self._seen_at = 0, -math.inf
        self._since: float | None = None

    def should_wait(self, pending: int, rows_each: float, now: float) -> bool:
        if (seconds := now - self._seen_at) >= 1:  # a shorter look could fall between two commits
            if (pending - self._pending) * rows_each <= _BURST_ROWS_PER_SECOND * seconds:
                self._since = None
            elif self._since is None:
                self._since = self._seen_at
            self._pending, self._seen_at = pending, now
        return self._since is not None and now - self._since < _LONGEST_WAIT_SECONDS

    def note_folded(self, changes: int, caught_up: bool) -> None:
        """A wait that has run out is not followed by another until the worker has `caught_up`."""
        self._pending -= changes
        if caught_up:
            self._since = None
