"""Measures methods on held-out ratings through the product's own SQL. See docs/evaluation.md."""

from icfsql.evaluation.plotting import plot
from icfsql.evaluation.results import Result
from icfsql.evaluation.run import evaluate

__all__ = ["Result", "evaluate", "plot"]
