"""Recognising noise that is labelled 0, as R's dbscan writes it."""

import numpy as np

from clustervet.types import Floats, LabelsLike, MatrixLike
from clustervet.validation import as_labels, as_matrix, check_aligned

_MOST_PROBES, _MOST_ROWS, _NEIGHBORS = 300, 3000, 5
# Fewer rows than this can be the sparsest by luck, and noise is the lesser part of a table.
_FEWEST, _LARGEST_SHARE = 5, 0.45
# Most rows of a cluster, however loose, are nearest to its own centre. Noise lies all around.
_MOST_AT_HOME = 0.6
# How often a row of noise must be lonelier than a clustered row. Random labels give a half.
_LONELIER = 0.9
# A sparse ring keeps its distance: its nearest rows are at least this share as far as its farthest.
# The first is for rows that stand off from the clusters, the second for rows that touch them.
_EVEN_DISTANCE = 0.3, 0.6
# Fewer lonely rows than this trace no ring, and their distances say little.
_FEWEST_IN_RING = 30


def scattered_zero(X: MatrixLike, labels: LabelsLike) -> bool:
    """Whether, among labels 0, 1, 2, …, the rows of 0 lie thinly around and between the others."""
    coded = as_labels(labels)
    # Labels that are only 0 and 1 are two classes, as −1 and 1 are.
    if coded.k < 3 or coded.values[:2].tolist() != [0, 1]:
        return False
    matrix, generator = as_matrix(X), np.random.default_rng(0)
    check_aligned(X=matrix, labels=coded.codes)
    zeros, others = np.flatnonzero(coded.codes == 0), np.flatnonzero(coded.codes > 0)
    if not _FEWEST <= len(zeros) <= _LARGEST_SHARE * len(matrix):
        return False
    zeros, others = (
        generator.choice(rows, min(len(rows), _MOST_PROBES), replace=False)
        for rows in (zeros, others)
    )
    sample = generator.choice(len(matrix), min(len(matrix), _MOST_ROWS), replace=False)
    codes, points = coded.codes[sample], matrix[sample]
    centres = [points[codes == code].mean(axis=0) for code in np.unique(codes[codes > 0])]
    to_centres = _squared(matrix[zeros], np.array([matrix[zeros].mean(axis=0), *centres]))
    if np.mean(to_centres.argmin(axis=1) == 0) > _MOST_AT_HOME:
        return False

    probes = np.concatenate([zeros, others])
    squared = _squared(matrix[probes], points)
    squared[probes[:, None] == sample] = np.inf
    distances = np.sqrt(np.maximum(squared, 0))
    reach = np.partition(distances, _NEIGHBORS - 1, axis=1)[:, _NEIGHBORS - 1]
    own, theirs = np.split(reach, [len(zeros)])
    if np.mean(own[:, None] > theirs) < _LONELIER:
        return False
    # Noise begins where the clusters end, or lies at all distances from them.
    near, far = np.quantile(distances[: len(zeros), codes > 0].min(axis=1), [0.1, 0.9])
    touches = bool(near <= np.quantile(theirs, 0.95))
    # In many columns, the fringe of any cluster lies at an even distance.
    fringe = touches and matrix.shape[1] > 3
    return bool(near < _EVEN_DISTANCE[touches] * far or fringe or len(zeros) < _FEWEST_IN_RING)


def _squared(rows: Floats, others: Floats) -> Floats:
    """Squared distances by a matrix product, centred so that little cancels."""
    rows, others = rows - others[0], others - others[0]
    lengths = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.asarray(lengths - 2 * rows @ others.T)
