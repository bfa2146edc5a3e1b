"""Menezes's equations 9 to 11: how well each of a user's items predicts that user's other ratings."""

from typing import NamedTuple

import numpy as np

from icfsql.reference.arrays import Floats
from icfsql.reference.ratings import Ratings
from icfsql.reference.settings import Settings
from icfsql.reference.slope_one import deviations


class Usefulness(NamedTuple):
    """One value for each of the user's items."""

    mae: Floats
    linear: Floats
    exponential: Floats


def item_usefulness(ratings: Ratings, user: int, settings: Settings, star: float) -> Usefulness:
    """MAE_us = Σ |r_us + dev_s's - r_us'| / |R_u|  over all the user's items s', s itself included."""
    items, own = ratings.by_user.row(user)
    from_each_item = enumerate(deviations(ratings, items, items))
    mae = np.array([np.abs(own[s] + deviation - own).mean() for s, (_, deviation) in from_each_item])
    margin = settings.max_mae - mae
    # The exponent counts stars, so that the base means the same on every scale.
    return Usefulness(mae, np.maximum(margin, 0), settings.usefulness_base ** (margin / star))
