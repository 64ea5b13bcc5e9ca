"""Patches of one curved sheet or gradient. A straight line sees a valley in each of its folds.

Links between neighbours follow the folds, so they tell whether the rows really thin out.
"""

from collections.abc import Iterator

import numpy as np

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import distances_between
from clustervet.valleys.extent import evenly
from clustervet.valleys.merging import rows_by_label
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.thresholds import (
    FEWEST_ON_SHEET,
    FEWEST_TO_TELL,
    FREE_CROSSING,
    SHEET_DETOUR,
    SHEET_DIMENSIONS,
    SHEET_STEPS,
    VOTERS,
)
from clustervet.valleys.views import leading_axes

# In a plane, bends and hollowness tell arcs from groups.
_FEWEST_COLUMNS = 3
_MOST_ROWS, _PROBES, _SMOOTHING_STEPS = 1000, 24, 30
# Shares of the rows: paths to the first are short, and those to the second are compared with them.
_NEAR, _FARTHER = 0.1, 0.4


def sheets(smooth: Floats, labels: Ints, islands: Ints | None = None) -> Ints:
    """For each cluster, the first of those that are patches of one sheet with it.

    Among many rows, those on different `islands` never are: a sample may not show their moat.
    """
    firsts = np.arange(labels.max() + 1)
    if len(firsts) < 2 or smooth.shape[1] < _FEWEST_COLUMNS or len(smooth) < FEWEST_ON_SHEET:
        return firsts
    if islands is None or len(smooth) <= _MOST_ROWS:
        islands = np.zeros_like(firsts)
    if len(np.unique(islands)) == len(firsts):
        return firsts
    some = evenly(np.arange(len(smooth)), _MOST_ROWS)
    X, labels = smooth[some] @ leading_axes(smooth[some]), labels[some]
    near = nearest_neighbors(X, VOTERS)[1]
    links = np.zeros((len(firsts),) * 2)
    np.add.at(links, (labels[:, None], labels[near]), 1)
    links *= islands[:, None] == islands
    for family in _freely_linked(X, labels, near, links + links.T):
        rows = np.isin(labels, family)
        if rows.sum() >= max(FEWEST_ON_SHEET, FEWEST_TO_TELL * len(family)) and is_curved_sheet(
            X[rows]
        ):
            firsts[family] = min(family)
    return firsts


def _freely_linked(X: Floats, labels: Ints, near: Ints, links: Floats) -> Iterator[list[int]]:
    """Sets of clusters whose borders are crossed about as often as their own middles are."""
    np.fill_diagonal(links, 0)
    waists = np.ones(len(links))
    for code, rows in rows_by_label(labels).items():
        if links[code].sum() > VOTERS:
            waists[code] = max(_links_across_middle(X, near, rows), 1)
        else:
            links[code] = links[:, code] = 0
    families = {code: [code] for code in range(len(links))}
    usual = waists.copy()
    while (ease := links / np.sqrt(np.outer(usual, usual))).max() >= FREE_CROSSING:
        a, b = divmod(int(ease.argmax()), len(links))
        families[a] += families.pop(b)
        usual[a] = np.median(waists[families[a]])
        links[a] = links[:, a] = links[a] + links[b]
        links[b] = links[:, b] = links[a, a] = 0
    return (family for family in families.values() if len(family) > 1)


def _links_across_middle(X: Floats, near: Ints, rows: Ints) -> int:
    """The rows are halved along their longest axis, which is first bent to follow the links."""
    places = np.full(len(X), -1)
    places[rows] = np.arange(len(rows))
    starts, ends = _both_ways(places[near[rows]])
    centered = X[rows] - X[rows].mean(axis=0)
    along = centered @ principal_axes(centered)[1][:, 0]
    degrees = np.bincount(starts, minlength=len(rows)) + 1
    for _ in range(_SMOOTHING_STEPS):
        along = (along + np.bincount(starts, along[ends], len(rows))) / degrees
    beyond = along > np.median(along)
    return int((beyond[starts] != beyond[ends]).sum()) // 2


def _both_ways(near: Ints) -> tuple[Ints, Ints]:
    """The two ends of every link, each way round. A neighbour of −1 is none."""
    starts, ends = np.nonzero(near >= 0)[0], near[near >= 0]
    return np.append(starts, ends), np.append(ends, starts)


def is_curved_sheet(X: Floats) -> bool:
    """Whether paths through neighbours are long, bend, and fan out in only two or so dimensions."""
    gaps, near = nearest_neighbors(X, VOTERS)
    probes = evenly(np.arange(len(X)), _PROBES)
    paths, straight = _path_lengths(gaps, near, probes), distances_between(X[probes], X)
    found = np.isfinite(paths) & (straight > 0)
    if found.mean() < 1 - _NEAR or paths[found].mean() < SHEET_STEPS * gaps.mean():
        return False
    order = np.argsort(paths[found])
    short, long = order[len(order) // 20 : len(order) // 5], order[-len(order) // 5 :]
    # Paths zigzag, and more in noise. Short ones show by how much.
    zigzag, detour = (paths[found][at].sum() / straight[found][at].sum() for at in (short, long))
    reach = np.sort(paths, axis=1)[:, [int(_NEAR * len(X)), int(_FARTHER * len(X))]]
    nearer, farther = np.median(reach, axis=0)
    thin = farther >= nearer * (_FARTHER / _NEAR) ** (1 / SHEET_DIMENSIONS)
    return bool(thin and detour >= SHEET_DETOUR * zigzag)


def _path_lengths(gaps: Floats, near: Ints, sources: Ints) -> Floats:
    """The shortest paths from each of the `sources` to every row, by Bellman and Ford's method."""
    starts, ends = _both_ways(near)
    links, order = np.unique(starts * len(near) + ends, return_index=True)
    firsts = links.searchsorted(np.arange(len(near)) * len(near))
    ends, steps = ends[order], np.tile(gaps.ravel(), 2)[order]
    lengths = np.where(sources[:, None] == np.arange(len(near)), 0, np.inf)
    while True:
        offered = np.minimum.reduceat(lengths.take(ends, axis=1) + steps, firsts, axis=1)
        if (offered >= lengths).all():
            return lengths
        lengths = np.minimum(lengths, offered)
