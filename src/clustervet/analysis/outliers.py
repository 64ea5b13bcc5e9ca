"""Rows far from the rest: which they are, and whether they would distort the measures."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clustervet.analysis.geometry import Geometry
from clustervet.analysis.search import Search, search
from clustervet.compute.blocks import Blocks
from clustervet.features.prepared import Prepared
from clustervet.types import Array, Floats
from clustervet.wording import counted

# Outliers with this share of the variance take a cluster for themselves, or sink a silhouette.
_DISTORTING_SHARE = 0.1
_ROWS_FOR_SPREAD = 10_000


class Searched(NamedTuple):
    """Prepared rows, and what the search `found` in them unless they are on Dask."""

    geometry: Geometry
    found: Search | None


class Versions(NamedTuple):
    """The `whole` table, and the same `trimmed` of any outliers that would distort it."""

    whole: Searched
    trimmed: Searched


def searched(
    geometry: Geometry, k_max: int | None, prepared: Callable[[Blocks, str], Geometry]
) -> Versions:
    """`prepared` gives the geometry of some rows, with a note."""
    found = None if geometry.data.distributed else search(geometry, k_max)
    whole = Searched(geometry, found)
    if found is None or not distort(geometry.points, found.choice.outliers):
        return Versions(whole, whole)
    far = among_input_rows(geometry.data, found.choice.outliers)
    note = (
        f"{counted(int(far.sum()), 'outlier')} would distort the clusters and the measures, "
        "and took no part in either."
    )
    trimmed = replace(prepared(Blocks([~far], False), note), set_aside=far)
    return Versions(whole, Searched(trimmed, search(trimmed, k_max)))


def distort(points: Floats, outliers: Array) -> bool:
    if not outliers.any() or outliers.all():
        return False
    rest = np.flatnonzero(~outliers)
    sample = points[rest[:: len(rest) // _ROWS_FOR_SPREAD + 1]]
    far = np.square(points[outliers] - sample.mean(axis=0)).sum()
    return bool(far > _DISTORTING_SHARE * (far + sample.var(axis=0).sum() * len(rest)))


def among_input_rows(data: Prepared, marked: Array) -> Array:
    """A mask over the rows of `data.X`, as one over those of the table."""
    mask = np.zeros(data.rows, bool)
    mask[data.input_rows] = marked
    return mask
