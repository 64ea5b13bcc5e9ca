"""Tiny jobs that between them call the kernels of a usual analysis and its report.

They come in the opposite order to an analysis, which compiles for itself meanwhile, so that the
two meet in the middle. Each is cut off where it meets another process, so each is kept small.
"""

import numpy as np

from clustervet.clustering.fitting import fit_of_labels
from clustervet.clustering.kmeans import kmeans
from clustervet.clustering.rescaling import Rescaling
from clustervet.clustering.tiled import Tiled
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.measures.agreement import agreement
from clustervet.measures.indices import indices
from clustervet.measures.silhouette import silhouette
from clustervet.types import Floats, Ints
from clustervet.valleys.bends import path_valley
from clustervet.valleys.islands import islands
from clustervet.valleys.lines import straight_valley


def _two_groups(rows: int, columns: int = 2) -> tuple[Floats, Ints]:
    labels = np.arange(rows) % 2
    return np.random.default_rng(0).normal(6.0 * labels[:, None], size=(rows, columns)), labels


_X, _LABELS = _two_groups(120)
_ROWS, _SETS = np.arange(len(_X)), (_X[::2], _X[1::2])


def _settle() -> None:
    rescaling = Rescaling.of(_X)
    Tiled(_X, rescaling, 2).settle([2], rescaling.inward(_X[:2]), 1)


JOBS = (
    lambda: indices(_X, _LABELS).davies_bouldin,
    lambda: agreement(_LABELS, truth=_ROWS % 3).chance,
    lambda: silhouette(_X, _LABELS),
    lambda: nearest_neighbors(_two_groups(200, 100)[0], 1),
    lambda: indices(_X, _LABELS).dbcv,
    lambda: straight_valley(*_SETS),
    lambda: path_valley(*_SETS),
    # Only reports and larger tables need these.
    lambda: agreement(_ROWS % 5, truth=_ROWS % 3).accuracy,
    lambda: fit_of_labels(_X, _LABELS, 2),
    _settle,
    lambda: silhouette(*_two_groups(3000)),
    lambda: kmeans(_X, 2),
    lambda: islands(_X, 10),
)
