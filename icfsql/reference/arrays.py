"""The array types and arithmetic that every formula uses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Estimates(NamedTuple):
    """A method's answer for each item asked about. `value` is NaN where it cannot predict."""

    value: Floats
    support: Ints


def nearest_whole(values: ArrayLike) -> Floats:
    """Halves go up, as they do in the database; NumPy's own rounding sends them to the even side."""
    return np.asarray(np.floor(np.add(values, 0.5)), dtype=np.float64)


def comparable(values: ArrayLike) -> Floats:
    """Ten decimals: the order in which floats were added must not decide a tie or a threshold."""
    return nearest_whole(np.multiply(values, 1e10)) / 1e10


def ratio(above: Floats | Ints, below: Floats | Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(np.divide(above, below, out=np.full(len(above), np.nan), where=below != 0))


def count_by(groups: Ints, size: int) -> Ints:
    return np.bincount(groups, minlength=size).astype(np.int64)


def sum_by(groups: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(groups, weights=values, minlength=size).astype(np.float64)
