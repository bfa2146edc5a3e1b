"""Seeded synthetic ratings with MovieLens's skew: log-normal user activity, power-law item popularity."""

from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

GENRES = 20
_MOST_DRAWS = 16_000_000  # at a time, to bound memory


class Shape(NamedTuple):
    """The item of rank r is drawn in proportion to (r + head)^-2. `spread` is the log-normal's sigma."""

    ratings: int
    users: int
    items: int
    head: float = 300
    spread: float = 1.2
    rated: bool = True


def generate(shape: Shape, seed: int = 0) -> dict[str, np.ndarray]:
    """Columns of exactly `shape.ratings` distinct pairs, by user. Every user has at least one."""
    random = np.random.default_rng(seed)
    favourite = random.integers(GENRES, size=shape.users)
    users, items = np.divmod(_pairs(shape, favourite, random), shape.items)
    # Shuffled, or storage sorted by id would also be sorted by popularity.
    columns = {"user_id": users + 1, "item_id": random.permutation(shape.items)[items] + 1}
    if shape.rated:
        taste = random.normal(0, 0.4, (GENRES, GENRES)) + 0.5 * np.eye(GENRES)
        stars = random.normal(3.3, 0.75, shape.ratings) + taste[favourite[users], items % GENRES]
        stars += random.normal(0, 0.4, shape.users)[users] + random.normal(0, 0.4, shape.items)[items]
        columns["rating"] = np.clip(np.rint(stars), 1, 5).astype(np.int8)
    return columns


def _pairs(shape: Shape, favourite: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Sorted keys, each user * items + the item's rank. An item's genre is its rank modulo GENRES."""

    def draw(users: np.ndarray) -> np.ndarray:
        top, bottom = 1 / shape.head, 1 / (shape.head + shape.items)
        ranks = (1 / random.uniform(bottom, top, len(users)) - shape.head).astype(np.int64)
        in_genre = ranks - ranks % GENRES + favourite[users]
        ranks = np.where(random.random(len(users)) < 0.3, in_genre, ranks)
        return np.sort(users * shape.items + ranks % shape.items)

    everyone = np.arange(shape.users)
    activity = random.lognormal(0, shape.spread, shape.users)
    keys = draw(everyone)
    while missing := shape.ratings - len(keys):
        # Few spare draws: many would flatten the skew, since repeats fall mostly on the head.
        counts = random.multinomial(
            min(missing + shape.ratings // 30, _MOST_DRAWS), activity / activity.sum()
        )
        drawn = draw(np.repeat(everyone, counts))
        held = keys[np.minimum(np.searchsorted(keys, drawn), len(keys) - 1)] == drawn
        new = drawn[~held & (np.diff(drawn, prepend=-1) > 0)]
        if len(new) > missing:
            new = random.choice(new, missing, replace=False, shuffle=False)
        keys = np.sort(np.concatenate([keys, new]))
    return keys


def write_csv(shape: Shape, path: Path) -> None:
    draft = path.with_suffix(".draft")
    with duckdb.connect() as connection:
        connection.register("generated", generate(shape))
        connection.table("generated").write_csv(str(draft))
    draft.replace(path)
