"""Cells are merged, nearest first, until a valley lies between every two that remain."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from clustervet.compute.parallel import checkpoint
from clustervet.types import Floats, Ints
from clustervet.valleys.thresholds import RELIEF
from clustervet.valleys.valley import Valley

# A cell with valleys towards this many nearer cells is taken to be apart from the rest.
_NEAREST = 8
_MOST_RECUTS = 3
_SETTLED_SHARE = 0.995

# Given two sets of rows and the centres of the other sets.
Judge: TypeAlias = Callable[[Ints, Ints, Floats], Valley]


class Merged(NamedTuple):
    """The rows of each group, and the valleys between groups.

    If one group is left, `last` holds the evidence against its last merge, and one side's rows.
    """

    groups: dict[int, Ints]
    valleys: dict[tuple[int, int], Valley]
    last: tuple[float, Ints]

    @property
    def weakest(self) -> float:
        return min((valley.evidence for valley in self.valleys.values()), default=0.0)


def rows_by_label(labels: Ints) -> dict[int, Ints]:
    return {code: np.flatnonzero(labels == code) for code in np.unique(labels).tolist()}


def merge_and_recut(
    view: Floats, cells: Ints, judge: Judge, smallest: int, needed: float
) -> Merged:
    """Merge cells, move the borders into the valleys, and repeat until little moves."""
    for _ in range(_MOST_RECUTS):
        merged = Merged(rows_by_label(cells), {}, (0.0, cells[:0]))
        # Merging leaves fewer groups, whose valleys must then show more.
        for count, relief in RELIEF.items():
            if 1 < len(merged.groups) <= count and merged.weakest < needed - relief:
                merged = merge(view, merged.groups, judge, smallest, needed - relief)
        before = np.empty(len(view), np.int64)
        for code, rows in merged.groups.items():
            before[rows] = code
        cells = before.copy()
        for (a, b), valley in merged.valleys.items():
            rows = np.concatenate([merged.groups[a], merged.groups[b]])
            sides = np.where(valley.beyond, b, a)
            moved = sides != before[rows]
            cells[rows[moved]] = sides[moved]
        if (cells == before).mean() > _SETTLED_SHARE:
            break
    return merged


def merge(X: Floats, cells: dict[int, Ints], judge: Judge, smallest: int, needed: float) -> Merged:
    """Merge the nearest pair with too little evidence of a valley, or too few rows, and repeat."""
    groups, count = dict(cells), max(cells) + 1
    centers, apart = np.zeros((count, X.shape[1])), np.full((count, count), np.inf)
    valleys: dict[tuple[int, int], Valley] = {}
    last = (0.0, np.zeros(0, np.int64))

    def place(code: int, others: list[int]) -> None:
        centers[code] = X[groups[code]].mean(axis=0)
        squares = ((centers[others] - centers[code]) ** 2).sum(axis=1)
        apart[code, others] = apart[others, code] = squares

    for position, code in enumerate(groups):
        place(code, list(groups)[:position])
    passed = np.zeros((count, count), bool)
    while apart.flat[nearest := int(apart.argmin())] < np.inf:
        checkpoint()
        a, b = divmod(nearest, count)
        apart[a, b] = apart[b, a] = np.inf
        last = (0.0, groups[b])
        if min(len(groups[a]), len(groups[b])) >= smallest:
            if min(passed[a].sum(), passed[b].sum()) >= _NEAREST:
                continue
            rivals = centers[[code for code in groups if code not in (a, b)]]
            valley = judge(groups[a], groups[b], rivals)
            if valley.evidence >= needed:
                valleys[a, b] = valley
                passed[a, b] = passed[b, a] = True
                continue
            last = (valley.evidence, groups[b])
        groups[a] = np.concatenate([groups[a], groups.pop(b)])
        valleys = {pair: found for pair, found in valleys.items() if not {a, b} & {*pair}}
        passed[[a, b]] = passed[:, [a, b]] = False
        apart[b] = apart[:, b] = np.inf
        place(a, [code for code in groups if code != a])
    return Merged(groups, valleys, last)
