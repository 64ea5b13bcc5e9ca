"""Rows in cluster order, pooled into bands."""

import numpy as np

from clustervet.types import Floats, Ints

# Up to this many rows are named one by one.
MOST_NAMES = 100
# Inches for each.
NAME_HEIGHT = 0.16


def runs(codes: Ints) -> Ints:
    """The edges of the runs of equal codes, from 0 to their number.

    >>> runs(np.array([4, 4, 1, 4])).tolist()
    [0, 2, 3, 4]
    """
    return np.concatenate([[0], np.flatnonzero(np.diff(codes)) + 1, [len(codes)]])


def band_edges(codes: Ints, least: int) -> Ints:
    """Each run cut into even bands of at least `least` rows. A shorter run is one band.

    >>> band_edges(np.array([0, 0, 0, 0, 0, 1]), 2).tolist()
    [0, 2, 5, 6]
    """
    edges = runs(codes)
    sizes = np.diff(edges)
    counts = np.maximum(sizes // least, 1)
    run = np.arange(len(sizes)).repeat(counts)
    within = np.arange(len(run)) - (counts.cumsum() - counts)[run]
    return np.append(edges[run] + within * sizes[run] // counts[run], len(codes))


def band_means(values: Floats, edges: Ints) -> Floats:
    """The mean of each band of rows, without its NaNs."""
    known = ~np.isnan(values)
    sums = np.add.reduceat(np.where(known, values, 0), edges[:-1], dtype=float)
    counts = np.add.reduceat(known, edges[:-1], dtype=np.int64)
    return np.asarray(sums / np.where(counts, counts, np.nan))
