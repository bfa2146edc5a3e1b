"""The rating matrix, sparse and readable by user or by item."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from icfsql.reference.arrays import Floats, Ints, count_by, nearest_whole, sum_by
from icfsql.scale import Scale

Id = Any


class Ids:
    """Numbers ids in their sort order, so that a tie broken by position is broken by id."""

    def __init__(self, ids: Iterable[Id]) -> None:
        self.ids = sorted(set(ids))
        self.position = {id_: position for position, id_ in enumerate(self.ids)}

    def __len__(self) -> int:
        return len(self.ids)

    def positions(self, ids: Iterable[Id] | None = None) -> Ints:
        """The positions of the known ones among `ids`, in their order; all positions for None."""
        if ids is None:
            return np.arange(len(self), dtype=np.int64)
        return np.array([self.position[id_] for id_ in ids if id_ in self.position], dtype=np.int64)


class Cells(NamedTuple):
    """Ratings from several rows. `row` counts within the rows that were asked for."""

    row: Ints
    column: Ints
    rating: Floats


class Rows:
    """A sparse matrix, from cells sorted by row. A rating of 0 is a cell like any other."""

    def __init__(self, cells: Cells, height: int, width: int) -> None:
        self.cells, self.height, self.width = cells, height, width
        self.count = count_by(cells.row, height)
        self._start = np.cumsum(self.count) - self.count

    def row(self, row: int) -> tuple[Ints, Floats]:
        """The columns and ratings of one row."""
        span = slice(self._start[row], self._start[row] + self.count[row])
        return self.cells.column[span], self.cells.rating[span]

    def take(self, rows: Ints) -> Cells:
        counts = self.count[rows]
        shift = self._start[rows] - (np.cumsum(counts) - counts)
        index = np.arange(counts.sum()) + np.repeat(shift, counts)
        return Cells(
            np.repeat(np.arange(len(rows)), counts), self.cells.column[index], self.cells.rating[index]
        )

    def only(self, columns: Ints) -> "Rows":
        """The matrix of these distinct columns, renumbered in the order given."""
        renumbered = np.full(self.width, -1)
        renumbered[columns] = np.arange(len(columns))
        column = renumbered[self.cells.column]
        kept = column >= 0
        return Rows(
            Cells(self.cells.row[kept], column[kept], self.cells.rating[kept]), self.height, len(columns)
        )


class Ratings:
    """Ratings at the scale's precision. A repeated (user, item) counts once, with its mean."""

    def __init__(self, triples: Iterable[tuple[Id, Id, Any]], scale: Scale | None) -> None:
        given = list(triples)
        self.users = Ids(user for user, _, _ in given)
        self.items = Ids(item for _, item, _ in given)
        n_users, n_items = len(self.users), len(self.items)
        unit = scale.unit if scale else 1

        keys = self.users.positions(user for user, _, _ in given) * n_items
        keys += self.items.positions(item for _, item, _ in given)
        keys, cell = np.unique(keys, return_inverse=True)
        user, item = np.divmod(keys, n_items)
        units = nearest_whole([float(rating) * unit if scale else 1 for _, _, rating in given])
        units = nearest_whole(sum_by(cell, units, len(keys)) / count_by(cell, len(keys)))
        rating = units / unit

        order = np.argsort(item, kind="stable")
        self.by_user = Rows(Cells(user, item, rating), n_users, n_items)
        self.by_item = Rows(Cells(item[order], user[order], rating[order]), n_items, n_users)
        # One division of exact whole numbers: a mean that equals a rating is the very same float, so
        # zero variance is exactly zero, even for 0.7 five times or for 0.2 between 0.1 and 0.3.
        self.user_mean = sum_by(user, units, n_users) / (self.by_user.count * unit)
        self.item_mean = sum_by(item, units, n_items) / (self.by_item.count * unit)
