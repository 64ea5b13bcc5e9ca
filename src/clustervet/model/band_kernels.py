"""What is asked of every new row, a band of rows at a time. Bands are [feature, row]."""

from collections.abc import Iterator

import numpy as np

from clustervet.compute.compiled import kernel
from clustervet.compute.parallel import checkpoint
from clustervet.types import Floats, Ints

BAND_ROWS = 256
_CELLS_IN_A_CALL = 2**18


def pieces(X: Floats) -> Iterator[tuple[slice, Floats]]:
    """Runs of rows that are short enough for Ctrl-C."""
    step = max(_CELLS_IN_A_CALL // X.shape[1], BAND_ROWS)
    for first in range(0, len(X), step):
        checkpoint()
        yield slice(first, first + step), np.ascontiguousarray(X[first : first + step])


@kernel
def add_below(X: Floats, cuts: Floats, values: Floats, below: Ints) -> None:
    """Count each feature's values below each of its cuts. `values` is scratch for one band."""
    for first in range(0, len(X), BAND_ROWS):
        rows = min(BAND_ROWS, len(X) - first)
        for feature in range(X.shape[1]):
            for row in range(rows):
                values[row] = X[first + row, feature]
            for place in range(cuts.shape[1]):
                cut, count = cuts[feature, place], 0
                for row in range(rows):
                    count += values[row] < cut
                below[feature, place] += count


@kernel
def least_squares(
    X: Floats, scale: Floats, centers: Floats, radii: Floats, band: Floats, least: Floats
) -> None:
    """Each scaled row's least squared distance to a ball's centre, in that ball's radii.

    `band` is zeros for scratch, with two more rows than there are features.
    """
    features = X.shape[1]
    squares, nearest = band[features], band[features + 1]
    for first in range(0, len(X), BAND_ROWS):
        rows = min(BAND_ROWS, len(X) - first)
        for row in range(rows):
            nearest[row] = np.inf
            for feature in range(features):
                band[feature, row] = X[first + row, feature]
        for feature in range(features):
            values, unit = band[feature], scale[feature]
            for row in range(rows):
                values[row] /= unit
        for ball in range(len(radii)):
            for feature in range(features):
                values, center = band[feature], centers[ball, feature]
                for row in range(rows):
                    squares[row] += (values[row] - center) ** 2
            share = 1 / radii[ball] ** 2
            for row in range(rows):
                square = squares[row] * share
                nearest[row], squares[row] = square if square < nearest[row] else nearest[row], 0
        for row in range(rows):
            least[first + row] = nearest[row]
