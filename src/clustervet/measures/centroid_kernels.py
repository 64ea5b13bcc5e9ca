"""Sums around the clusters' centres."""

import numpy as np

from clustervet.compiled import inlined, kernel
from clustervet.simd import fma, lanes, load, splat, total
from clustervet.validation import Floats, Ints


@inlined
def _squared_distance(first: Floats, row: int, second: Floats, other: int) -> float:
    columns = first.shape[1]
    whole, squared = columns - columns % lanes(first), 0.0
    if whole:
        sums = splat(first, 0)
        for column in range(0, whole, lanes(first)):
            gaps = load(first, row * columns + column) - load(second, other * columns + column)
            sums = fma(gaps, gaps, sums)
        squared = total(sums)
    for column in range(whole, columns):
        gap = first[row, column] - second[other, column]
        squared += gap * gap
    return squared


@kernel
def add_offsets(X: Floats, codes: Ints, anchors: Floats, sums: Floats) -> None:
    """Add each row's offset from its cluster's anchor to that cluster's sums."""
    for row in range(len(X)):
        code = codes[row]
        if code >= 0:
            for column in range(X.shape[1]):
                sums[code, column] += X[row, column] - anchors[code, column]


@kernel
def add_distances(X: Floats, codes: Ints, centres: Floats, sums: Floats) -> None:
    """Add each row's squared and plain distance from its centre to its cluster's two sums."""
    for row in range(len(X)):
        code = codes[row]
        if code >= 0:
            squared = _squared_distance(X, row, centres, code)
            sums[code, 0] += squared
            sums[code, 1] += np.sqrt(squared)


@kernel
def worst_overlaps(first: int, centres: Floats, spreads: Floats, tied: float, out: Floats) -> None:
    """Each cluster's largest (spread + rival's spread) / distance; `tied` for a shared centre."""
    for rival in range(len(centres)):
        for at in range(len(out)):
            if first + at != rival:
                distance = np.sqrt(_squared_distance(centres, first + at, centres, rival))
                ratio = (spreads[first + at] + spreads[rival]) / distance if distance else tied
                out[at] = ratio if ratio > out[at] else out[at]
