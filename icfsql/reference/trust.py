"""Menezes's equations 5 and 6: user weights from the web of trust."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from icfsql.errors import InputError
from icfsql.reference.arrays import Floats, count_by, sum_by
from icfsql.reference.ratings import Id, Ids


class WebOfTrust:
    """Weights for the raters and everyone a statement names. Repeats and self-trust count for nothing."""

    def __init__(self, statements: Iterable[tuple[Id, Id]], raters: Iterable[Id], damping: float) -> None:
        distinct = dict.fromkeys((truster, trustee) for truster, trustee in statements)
        self.users = Ids([*raters, *(user for statement in distinct for user in statement)])
        edges = [(truster, trustee) for truster, trustee in distinct if truster != trustee]
        self._truster = self.users.positions(truster for truster, _ in edges)
        self._trustee = self.users.positions(trustee for _, trustee in edges)
        self._damping = damping

    @cached_property
    def indegree(self) -> Floats:
        """|B_u| + 1, where B_u holds the users who trust u."""
        return (count_by(self._trustee, len(self.users)) + 1).astype(np.float64)

    @cached_property
    def pagerank(self) -> Floats:
        """The steady state of (1 - d) + d·Σ rank_v / |C_v| over v in B_u, where v trusts the users C_v."""
        d, size = self._damping, len(self.users)
        if not 0 <= d < 1:
            raise InputError(f"pagerank_damping must be at least 0 and below 1, not {d}")
        trusted_by_truster = count_by(self._truster, size)[self._truster]
        rank = np.ones(size)
        # The total error starts below 2·size and each round multiplies it by d at most.
        error = 2.0 * size
        while error > 1e-15:
            rank = (1 - d) + d * sum_by(self._trustee, rank[self._truster] / trusted_by_truster, size)
            error *= d
        return rank
