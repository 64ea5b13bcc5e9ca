"""The other groups as a yardstick for a borderline valley.

It is likelier to be real if each side looks like one of the other groups, and likelier to be luck
if the two sides together do.
"""

import numpy as np

from clustervet.types import Array, Floats, Ints
from clustervet.valleys.bends import hollowness
from clustervet.valleys.thresholds import (
    ALIKE,
    BY_DISTANCE,
    BY_ROWS,
    BY_SMALLER_SIDE,
    FARTHER_THAN_HALVES,
    IF_ONE_CURVE,
    MOST_ADDED,
    SOLID_HOLLOWNESS,
    UNLIKE,
)
from clustervet.valleys.valley import Reason


class GroupPrior:
    def __init__(self, X: Floats, groups: list[Ints]) -> None:
        self._X = X
        self._codes = np.empty(len(X), np.int64)
        for code, rows in enumerate(groups):
            self._codes[rows] = code
        self._sizes = np.array([len(rows) for rows in groups])
        self._covariances = np.array([_covariance(X[rows]) for rows in groups])
        self._spreads = self._covariances.trace(axis1=1, axis2=2)
        self._solid = np.array([hollowness(X[rows]) < SOLID_HOLLOWNESS for rows in groups])

    def adjustments(self, first: Ints, second: Ints) -> dict[Reason, float]:
        """The standard errors to add to the evidence for a valley between two sets of rows."""
        others = np.ones(len(self._sizes), bool)
        others[self._codes[first]] = others[self._codes[second]] = False
        sides = self._X[first], self._X[second]
        size, spread = len(first) + len(second), np.concatenate(sides).var(axis=0).sum()
        matches = np.maximum(_log_ratio(size, self._sizes), _log_ratio(spread, self._spreads))
        if (others & ~self._solid & (matches < ALIKE)).any():
            return {"one curve": IF_ONE_CURVE}
        votes = self._sizes * (others & self._solid)
        if not votes.any():
            return {}

        def typical(values: Array) -> float:
            return max(float(np.median(np.repeat(values, votes))), 1e-100)

        line = sides[0].mean(axis=0) - sides[1].mean(axis=0)
        distance = line @ line / np.sqrt(typical(self._covariances @ line @ line))
        signs = np.array(
            [np.interp(distance, *BY_DISTANCE), np.interp(size / typical(self._sizes), *BY_ROWS)]
        )
        # The others vouch only for sides that are about as spread out as they are.
        spreads = np.array([side.var(axis=0).sum() for side in sides])
        unlike = _log_ratio(typical(self._spreads), spreads).max()
        signs[signs > 0] *= np.interp(unlike, (ALIKE, UNLIKE), (1, 0))
        own = np.sqrt(max(np.mean([(side @ line).var() for side in sides]), 1e-200))
        signs[signs > 0] *= np.interp(line @ line / own, FARTHER_THAN_HALVES, (0, 1))
        return {"likeness": min(signs.sum(), MOST_ADDED), "few rows": few_rows(first, second)}


def few_rows(first: Ints, second: Ints) -> float:
    return float(np.interp(min(len(first), len(second)), *BY_SMALLER_SIDE))


def _covariance(rows: Floats) -> Floats:
    offsets = rows - rows.mean(axis=0)
    covariance: Floats = offsets.T @ offsets / len(rows)
    return covariance


def _log_ratio(value: float, others: Array) -> Floats:
    ratios: Floats = np.abs(np.log(value + 1e-100) - np.log(others + 1e-100))
    return ratios
