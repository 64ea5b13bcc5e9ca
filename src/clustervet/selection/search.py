"""The search for the finest partition with a valley or a moat between every two groups."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from clustervet.clustering.kmeans import kmeans, kmeans_sweep
from clustervet.measures.merging import BELIEVED, Merged, merge, merge_and_recut
from clustervet.measures.separation import ACCEPTED, any_valley
from clustervet.measures.views import (
    columns_with_valleys,
    leading_components,
    smallest_group,
    whitened,
)
from clustervet.selection.islands import islands
from clustervet.validation import Floats, Ints

CELLS = (4, 7, 11, 16)
WHITE = (6, 11)
_MOST_CELLS = 128
_ROWS_PER_CELL = 6
DEEP, EXTRA = 0.2, 0.3


class Group(NamedTuple):
    """Rows that no believed valley divides. Of the cuts tried, `part` came nearest, with `doubt`."""

    rows: Ints
    doubt: float
    part: Ints


def find_groups(X: Floats, rng: np.random.Generator) -> tuple[list[Group], Floats]:
    """The groups, and the evidence between each two: infinite for pairs too far apart to test."""
    smallest = smallest_group(len(X))
    if not X.size or len(X) < 2 * smallest:
        return [Group(np.arange(len(X)), 0.0, np.arange(0))], np.full((1, 1), np.inf)
    pieces = dict(enumerate(_pieces(X, smallest, rng)))
    # An early cut may have clipped a group, so the pieces face one another once more.
    cells = {code: piece.rows for code, piece in pieces.items()}
    merged = merge(X, cells, partial(any_valley, X), smallest, ACCEPTED)
    evidence = np.full((len(pieces),) * 2, np.inf)
    for (a, b), valley in merged.valleys.items():
        evidence[a, b] = evidence[b, a] = valley.evidence
    groups = [
        pieces[code] if len(rows) == len(cells[code]) else Group(rows, 0.0, rows[:0])
        for code, rows in merged.groups.items()
    ]
    return groups, evidence[np.ix_(list(merged.groups), list(merged.groups))]


def _pieces(X: Floats, smallest: int, rng: np.random.Generator) -> list[Group]:
    """Islands, cut along straight valleys for as long as there are any."""
    waiting = [(rows, BELIEVED) for rows in islands(leading_components(X), smallest)]
    groups = []
    while waiting:
        rows, needed = waiting.pop()
        tries = list(_searches(X[rows], smallest, needed, rng))
        best = max(tries, key=lambda merged: (len(merged.groups), merged.weakest), default=None)
        if best is not None and len(best.groups) > 1:
            waiting += [(rows[np.sort(part)], BELIEVED + DEEP) for part in best.groups.values()]
        else:
            lasts = (merged.last for merged in tries)
            doubt, part = max(lasts, key=lambda last: last[0], default=(0.0, np.arange(0)))
            groups.append(Group(rows, doubt, rows[part]))
    return groups


def _searches(
    X: Floats, smallest: int, needed: float, rng: np.random.Generator
) -> Iterator[Merged]:
    """k-means cells, merged: in the rows as they are, evened out, and in single columns."""
    if len(X) < 2 * smallest:
        return
    leading = leading_components(X)
    yield from _from_cells(leading, leading, CELLS, smallest, needed, rng)
    # Each further view is a further chance of a false valley, so must show more.
    if (even := whitened(X)) is not None:
        yield from _from_cells(even, X, WHITE, smallest, needed + EXTRA, rng)
    if X.shape[1] > 2 and (columns := columns_with_valleys(X)):
        view = X[:, columns] / X[:, columns].std(axis=0)
        yield from _from_cells(view, X, WHITE, smallest, needed + EXTRA, rng)


def _from_cells(
    view: Floats,
    X: Floats,
    counts: tuple[int, ...],
    smallest: int,
    needed: float,
    rng: np.random.Generator,
) -> Iterator[Merged]:
    most = min(len(X) // _ROWS_PER_CELL, _MOST_CELLS)
    for cells in kmeans_sweep(
        view, sorted({min(count, most) for count in counts}), n_init=3, rng=rng
    ):
        yield (merged := merge_and_recut(view, X, cells.labels, smallest, needed))
    count = counts[-1]
    while count < most and len(merged.groups) > 0.4 * count:
        count = min(2 * count, most)
        cells = kmeans(view, count, n_init=3, rng=rng)
        yield (merged := merge_and_recut(view, X, cells.labels, smallest, needed))
