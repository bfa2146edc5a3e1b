"""The scale of a table that nobody has cleaned: a few 99s or -1s must not stretch it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from icfsql.scale import FIVE_STARS, Scale

# Values beyond the scale widen it if they adjoin it and are no rarity, or are both varied and common.
_ADJOINING_SHARE = 0.005
_DISTANT_SHARE, _DISTANT_VALUES = 0.05, 3


def usual_scale(bands: Sequence[tuple[Any, ...]]) -> Scale:
    """`bands` are (lowest, highest, count) of narrow ranges of ratings, in rising order."""
    if not bands:
        return FIVE_STARS
    running = list(accumulate(count for _, _, count in bands))
    total = running[-1]
    middle = [
        band
        for band, upto in zip(bands, running, strict=True)
        if total / 4 < upto <= total * 0.75 + band[2] - 0.5
    ]
    low, high = middle[0][0], middle[-1][1]
    while True:
        scale = Scale.inferred(low, high, 0)
        below = [(lowest, count) for lowest, _, count in reversed(bands) if lowest < scale.low]
        above = [(highest, count) for _, highest, count in bands if highest > scale.high]
        if _widens(below, scale.low, scale.star, total):
            low = below[0][0]
        elif _widens(above, scale.high, scale.star, total):
            high = above[0][0]
        else:
            break
    whole = Scale.inferred(bands[0][0], bands[-1][1], total)
    if whole.high - whole.low <= scale.high - scale.low:  # thumbs up and down, though most are up
        return whole
    inside = [end for band in bands for end in band[:2] if scale.low <= end <= scale.high]
    return Scale.inferred(min(inside), max(inside), total)


def _widens(beyond: list[tuple[float, int]], edge: float, star: float, total: int) -> bool:
    """`beyond` holds (value, count), the nearest to `edge` first."""
    adjoining = sum(count for value, count in beyond if abs(value - edge) <= star)
    common = sum(count for _, count in beyond) >= _DISTANT_SHARE * total
    return adjoining >= _ADJOINING_SHARE * total or (common and len(beyond) >= _DISTANT_VALUES)
