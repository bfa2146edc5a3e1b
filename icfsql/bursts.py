"""Tells when changes arrive faster than they can be folded. One rebuild afterwards is then cheaper."""

import math

_FOLDED_ROWS_PER_SECOND = 100_000
_BURST = 5  # against that many times its own pace, a fold would only slow the writers
_LONGEST_WAIT_SECONDS = 60  # a reader may come, or be on a standby, where it is not seen
_CALM_SECONDS = 10  # a rebuild is too long to start in any lull


class Bursts:
    def __init__(self) -> None:
        self._pending, self._seen_at = 0, -math.inf
        self._burst_since: float | None = None
        self._outrun_at = -math.inf
        self._reads = self._reads_before_burst = 0

    def look(self, pending: int, rows_each: float, reads: int, now: float) -> None:
        """`reads` is a count that rises whenever the recommender is read."""
        if (seconds := now - self._seen_at) < 1:  # a shorter look could fall between two commits
            return
        arrived, foldable = (pending - self._pending) * rows_each, _FOLDED_ROWS_PER_SECOND * seconds
        if arrived > foldable:
            self._outrun_at = now
        if arrived <= _BURST * foldable:
            self._burst_since = None
        elif self._burst_since is None:
            self._burst_since, self._reads_before_burst = self._seen_at, self._reads
        self._pending, self._reads, self._seen_at = pending, reads, now

    def should_wait(self, now: float, backlog: bool) -> bool:
        """A `backlog` slows reads, so it may only build up while there are none."""
        if backlog and self._reads != self._reads_before_burst:
            return False
        return self._burst_since is not None and now - self._burst_since < _LONGEST_WAIT_SECONDS

    def is_calm(self, now: float) -> bool:
        """Whether folds with pairs would have kept up of late."""
        return now - self._outrun_at >= _CALM_SECONDS

    def note_folded(self, changes: int, caught_up: bool) -> None:
        """A wait that has run out is not followed by another until the worker has `caught_up`."""
        self._pending -= changes
        if caught_up:
            self._burst_since = None
