"""The search for the finest partition with a valley or a moat between every two groups."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from clustervet.clustering.kmeans import kmeans, kmeans_sweep
from clustervet.types import Floats, Ints
from clustervet.valleys.islands import islands
from clustervet.valleys.judging import line_valley
from clustervet.valleys.merging import Merged, merge_and_recut
from clustervet.valleys.thresholds import (
    BELIEVED,
    NEEDED_IN_OTHER_VIEWS,
    ROWS_PER_COLUMN_TEST,
    ROWS_PER_DIRECTION,
)
from clustervet.valleys.views import (
    columns_with_valleys,
    flattest_direction,
    leading_axes,
    slices,
    smallest_group,
    whitened,
)

# The numbers of k-means cells to start from: in the main view, and in the others.
_MAIN_CELLS, _OTHER_CELLS = (4, 7, 11, 16), (6, 11)
# Many groups spread over all the columns show in no leading axis, and in no few cells.
_FINE_CELLS, _ROWS_PER_FINE_CELL, _ROWS_PER_FINE_COLUMN = (14, 48), 50, 20
# If more than this share of the cells stay apart there may be more groups, so the cells double.
_CROWDED = 0.4
_MOST_CELLS = 128
_ROWS_PER_CELL = 6


class Piece(NamedTuple):
    """Rows that no believed valley divides. Cutting off `part` came nearest, with `doubt`."""

    rows: Ints
    doubt: float
    part: Ints
    island: int

    @classmethod
    def whole(cls, rows: Ints, island: int) -> "Piece":
        return cls(rows, 0.0, rows[:0], island)


def labels_of(pieces: list[Piece]) -> Ints:
    labels = np.empty(sum(len(piece.rows) for piece in pieces), np.int64)
    for code, piece in enumerate(pieces):
        labels[piece.rows] = code
    return labels


def find_pieces(X: Floats, rng: np.random.Generator) -> tuple[list[Piece], float]:
    """Islands, cut along straight valleys while there are any, and the weakest such valley."""
    smallest = smallest_group(len(X))
    if not X.size or len(X) < 2 * smallest:
        return [Piece.whole(np.arange(len(X)), 0)], np.inf
    leading = X @ leading_axes(X)
    found = islands(leading, smallest)
    if (smaller := smallest_group(len(X), len(found))) < smallest:
        found = islands(leading, smaller)
    waiting = list(enumerate(found))
    pieces: list[Piece] = []
    weakest = np.inf
    while waiting:
        smallest = smallest_group(len(X), len(pieces) + len(waiting))
        island, rows = waiting.pop()
        tries = list(_searches(X[rows], smallest, rng))
        best = max(tries, key=lambda merged: (len(merged.groups), merged.weakest), default=None)
        if best is not None and len(best.groups) > 1:
            waiting += [(island, rows[np.sort(part)]) for part in best.groups.values()]
            weakest = min(weakest, best.weakest)
        else:
            lasts = (merged.last for merged in tries)
            doubt, part = max(lasts, key=lambda last: last[0], default=(0.0, np.arange(0)))
            pieces.append(Piece(rows, doubt, rows[part], island))
    return pieces, weakest


def _searches(X: Floats, smallest: int, rng: np.random.Generator) -> Iterator[Merged]:
    """k-means cells, merged: on the leading axes, in all columns, evened out, in single ones."""
    if len(X) < 2 * smallest:
        return
    leading = X @ leading_axes(X)
    yield from _from_cells(leading, leading, _MAIN_CELLS, smallest, BELIEVED, rng)
    needed = NEEDED_IN_OTHER_VIEWS
    if leading.shape[1] < X.shape[1] <= len(X) / _ROWS_PER_FINE_COLUMN:
        fine = int(np.clip(len(X) // _ROWS_PER_FINE_CELL, *_FINE_CELLS))
        yield from _from_cells(X, X, (_FINE_CELLS[0], fine), smallest, needed, rng)
    if (even := whitened(X)) is not None:
        yield from _from_cells(even, X, _OTHER_CELLS, smallest, needed, rng)
        if len(X) >= ROWS_PER_DIRECTION * even.shape[1]:
            cells = slices(flattest_direction(even))
            yield merge_and_recut(even, cells, partial(line_valley, even, X), smallest, needed)
    if X.shape[1] > 2 and len(X) >= ROWS_PER_COLUMN_TEST and (columns := columns_with_valleys(X)):
        view = X[:, columns] / X[:, columns].std(axis=0)
        yield from _from_cells(view, X, _OTHER_CELLS, smallest, needed, rng)


def _from_cells(
    view: Floats,
    X: Floats,
    counts: tuple[int, ...],
    smallest: int,
    needed: float,
    rng: np.random.Generator,
) -> Iterator[Merged]:
    judge = partial(line_valley, view, X)
    most = min(len(X) // _ROWS_PER_CELL, _MOST_CELLS)
    for cells in kmeans_sweep(
        view, sorted({min(count, most) for count in counts}), n_init=3, rng=rng
    ):
        yield (merged := merge_and_recut(view, cells.labels, judge, smallest, needed))
    count = counts[-1]
    while count < most and len(merged.groups) > _CROWDED * count:
        count = min(2 * count, most)
        cells = kmeans(view, count, n_init=3, rng=rng)
        yield (merged := merge_and_recut(view, cells.labels, judge, smallest, needed))
