"""Principal coordinates: points that lie about as far apart as some distances say."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clustervet.compute.parallel import one_blas_thread
from clustervet.types import Floats, Ints

# The search looks at no more axes than this.
MOST_AXES = 50
# Under these shares of the first axis's variance, another's is rounding: of floats, or of a file.
_ROUNDING, _FEW_DIGITS = 1e-9, 0.005


@dataclass(frozen=True, eq=False)
class Principal:
    """Places any row by its distances to some landmark rows (Gower's formula for adding a point).

    `means` are the landmarks' mean squared distances to one another.
    """

    means: Floats
    axes: Floats

    @classmethod
    def of(cls, between: Floats) -> Self:
        """From the distances `between` the landmarks.

        Distances that no points have exactly give axes of negative variance. Axes that are no
        longer than those show the same distortion, and nothing of the rows.
        """
        means, variances, axes = _decomposed(between)
        floor = max(-variances[0], _ROUNDING * variances[-1])
        count = int(
            np.clip((variances > floor).sum(), min(2, int((variances > 0).sum())), MOST_AXES)
        )
        if not count:
            return cls(means, np.zeros((len(means), 1)))
        variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        return cls(means, (axes - axes.mean(axis=0)) / (2 * np.sqrt(np.maximum(variances, floor))))

    def place(self, to_landmarks: Floats) -> Floats:
        with one_blas_thread():
            return (self.means - np.square(to_landmarks, dtype=np.float64)) @ self.axes


def is_euclidean(distances: Floats) -> bool:
    """Whether some points have these distances, but for their rounding."""
    variances = _decomposed(distances)[1]
    return bool(-variances[0] <= _FEW_DIGITS * variances[-1])


def _decomposed(distances: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's mean squared distance, then the principal variances, rising, and their axes."""
    squares = np.square(distances, dtype=np.float64)
    means = squares.mean(axis=0)
    with one_blas_thread():
        return means, *np.linalg.eigh((means[:, None] + means - means.mean() - squares) / 2)


def landmark_rows(rows: int, most: int) -> Ints:
    """Which rows are landmarks is part of the method, and does not follow the seed."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
