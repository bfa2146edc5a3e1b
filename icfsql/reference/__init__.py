"""The papers' equations in NumPy: a slow twin of the SQL that shares no logic with it.

Papagelis, Rousidis, Plexousakis and Theoharopoulos, "Incremental Collaborative Filtering for
Highly-Scalable Recommendation Algorithms", gives the user methods. Menezes et al., "Weighted Slope One
Predictors Revisited", gives the Slope One family. Equation numbers are theirs.
"""

from icfsql.reference.increments import IncrementalFactors
from icfsql.reference.model import METHODS, Reference

__all__ = ["METHODS", "IncrementalFactors", "Reference"]
