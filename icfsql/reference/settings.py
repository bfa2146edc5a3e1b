"""The settings that the formulas read, with their defaults."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from icfsql.scale import Scale


class Settings(NamedTuple):
    icf_threshold: float
    max_mae: float
    vote_budget: int = 5000
    vote_budget_per_rating: int = 60
    blend_shrinkage: float = 10
    neighbours: int = 40
    icf_similarity: float = 0.65
    baseline_damping: float = 5
    usefulness_base: float = 30
    mso_weight: str = "indegree"
    mso_usefulness: str = "exponential"
    pagerank_damping: float = 0.15

    @classmethod
    def of(cls, given: Mapping[str, Any], scale: Scale) -> "Settings":
        """A model's whole settings can be passed: those that change no answer are left out."""
        chosen = {name: given[name] for name in cls._fields if given.get(name) is not None}
        # Papagelis recommends above 8 on a scale of 1 to 10; Menezes's MaxMAE is five stars.
        return cls(icf_threshold=scale.point(7 / 9), max_mae=5 * scale.star)._replace(**chosen)
