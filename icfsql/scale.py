"""The rating scale, and the fixed precision at which sums hold ratings."""

import math
from typing import NamedTuple

from icfsql.errors import InputError

MAX_RATING = 1_000_000

# The first of these that holds a file's ratings is its scale, so that a small file does not narrow it.
_USUAL_SCALES = ((1, 5), (0, 1), (0.5, 5), (0, 5), (-1, 1), (1, 10), (0, 10), (-5, 5), (-10, 10))
# With this many ratings, a top mark of 4 that nobody exceeds is the top of the scale.
_CONCLUSIVE_RATINGS = 10_000


class Scale(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:.10g} to {self.high:.10g}"

    @classmethod
    def checked(cls, low: float, high: float) -> "Scale":
        if not -MAX_RATING <= low < high <= MAX_RATING:
            raise InputError(
                f"the scale {low} to {high} must rise, and stay within -{MAX_RATING} to {MAX_RATING}"
            )
        return cls(float(low), float(high))

    @classmethod
    def inferred(cls, lowest: float, highest: float, count: int, fractions: bool = False) -> "Scale":
        """The usual scale that `count` ratings from `lowest` to `highest` come from."""
        for low, high in _USUAL_SCALES:
            if low <= lowest and highest <= high:
                if (low, high) == (1, 5) and fractions and count < _CONCLUSIVE_RATINGS:
                    continue  # where there are half stars, a half star alone is an ordinary rating
                four_stars = highest == 4 and lowest <= 1 and lowest == low and count >= _CONCLUSIVE_RATINGS
                return cls.checked(low, 4 if four_stars else high)
        bound = 10 ** math.ceil(math.log10(max(-lowest, highest)))
        return cls.checked(-bound if lowest < 0 else 0, bound)

    @property
    def unit(self) -> int:
        """Sums hold `round(rating * unit)`: about five digits, so that sums of squares fit 64 bits."""
        size = max(-self.low, self.high)
        return int(10 ** min(max(5 - math.ceil(math.log10(size)), 0), 9))

    @property
    def star(self) -> float:
        """The distance that plays the part of one star out of five."""
        five_stars = self.high == 5 and 0 <= self.low <= 1
        return 1.0 if five_stars else (self.high - self.low) / 4

    def point(self, fraction: float) -> float:
        return self.low + fraction * (self.high - self.low)


FIVE_STARS = Scale(1.0, 5.0)
