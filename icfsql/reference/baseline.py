"""The prediction that stands in when a method has no evidence."""

from icfsql.reference.ratings import Ratings, Rows
from icfsql.scale import Scale


def baseline(ratings: Ratings, user: int | None, item: int | None, scale: Scale, damping: float) -> float:
    """μ + Σ (r_u - μ) / (n_u + damping) + Σ (r_i - μ) / (n_i + damping), unclipped."""
    everything = ratings.by_user.cells.rating
    mean = float(everything.mean()) if len(everything) else scale.point(0.5)

    def bias(rows: Rows, row: int | None) -> float:
        if row is None:
            return 0.0
        _, given = rows.row(row)
        return float((given - mean).sum() / (len(given) + damping))

    return mean + bias(ratings.by_user, user) + bias(ratings.by_item, item)
