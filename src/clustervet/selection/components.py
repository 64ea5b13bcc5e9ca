"""A sample of rows on its principal components, where partitions are proposed."""

from dataclasses import dataclass

import numpy as np

from clustervet.clustering.rules import AnyRule
from clustervet.types import Floats
from clustervet.valleys.smoothing import principal_axes
from clustervet.valleys.views import leading_axes

# A table with more columns is wide: a bell of its own shape would have too much to learn.
MOST_NARROW = 24
_ROWS_PER_COLUMN = 10
# Tied values are blurred by this share of their squared step, and of the column's variance at most.
_STEP_BLUR, _MOST_BLUR = 0.12, 0.5


@dataclass(frozen=True, eq=False)
class Components:
    """`scores` is (rows − `origin`) · `axes`. The covariance `floor` hides the steps of ties."""

    scores: Floats
    origin: Floats
    axes: Floats
    floor: Floats

    @classmethod
    def of(cls, X: Floats, fewest: int = 6) -> "Components":
        """All components of a narrow table with rows enough, and else the leading ones."""
        n, d = X.shape
        origin = X.mean(axis=0)
        if d <= min(MOST_NARROW, n // _ROWS_PER_COLUMN):
            axes = principal_axes(X - origin)[1]
        else:
            axes = leading_axes(X, fewest)
        scores = (X - origin) @ axes
        spreads = scores.std(axis=0)
        kept = spreads >= 1e-5 * spreads.max()
        axes, scores = axes[:, kept], np.ascontiguousarray(scores[:, kept])
        return cls(scores, origin, axes, (axes.T * _blurs(X)) @ axes)

    def lifted(self, rule: AnyRule) -> AnyRule:
        """A rule for the scores, as one for the rows."""
        return rule.lifted(self.origin, self.axes)

    @property
    def wide(self) -> bool:
        return len(self.axes) > MOST_NARROW

    @property
    def coarseness(self) -> float:
        """The floor's share of the variance: 0 for measurements, a half for yes and no."""
        return float(self.floor.trace() / max(self.scores.var(axis=0).sum(), 1e-300))


def _blurs(X: Floats) -> Floats:
    """Each column's squared step at its commonest values, where a bell would gain the most."""
    ordered = np.sort(X, axis=0)
    blurs = np.zeros(X.shape[1])
    for column in np.flatnonzero((ordered[1:] == ordered[:-1]).any(axis=0)):
        values, counts = np.unique(ordered[:, column], return_counts=True)
        if len(steps := np.diff(values)):
            nearest = np.minimum(np.append(steps[0], steps), np.append(steps, steps[-1]))
            blurs[column] = np.average(nearest**2, weights=counts**2)
    return np.asarray(np.minimum(_STEP_BLUR * blurs, _MOST_BLUR * X.var(axis=0)))
