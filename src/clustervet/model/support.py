"""Where the rows lay, as balls around the centres of small cells. A row outside all is unusual."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL, halves, members
from clustervet.model.band_kernels import BAND_ROWS, least_squares, pieces
from clustervet.types import Array, Floats, Ints

# Clusters are halved into about this many cells in all, to follow their shapes.
_CELLS, _ROWS_PER_CELL = 16, 40
# The balls hold this share of the rows that they were not fitted to, and then grow by a tenth.
_HELD, _GROWTH = 0.99, 1.1
# A column that hardly varies within clusters is measured in this share of its whole spread.
_LEAST_SPREAD = 0.1
# This share of each cluster's values is pulled in at either end, so that a typo widens no ball.
_TRIMMED = 0.02


@dataclass(frozen=True, eq=False)
class Support:
    """`centers` and `radii` are in features divided by `scale`, their spread within clusters.

    Each ball stands for a cell of `sizes` rows, of the cluster that `owners` gives.
    """

    scale: Floats
    centers: Floats
    radii: Floats
    owners: Ints
    sizes: Ints

    @classmethod
    def fit(cls, X: Floats, labels: Ints, steps: Floats) -> Self:
        """Rows are in random order. `steps` are each feature's step between codes, or 0.

        Fitted rows lie nearer to their centres than new ones will, so half the rows only set
        the radii.
        """
        clusters = [rows for rows in members(labels) if len(rows) >= FEWEST_IN_CELL]
        parts = [_trimmed(X[rows[: max(len(rows) // 2, FEWEST_IN_CELL)]]) for rows in clusters]
        rest = [rows[len(part) :] for rows, part in zip(clusters, parts, strict=True)]
        parts, held_out = parts or [X], X[np.concatenate(rest)] if sum(map(len, rest)) else X
        fitted = np.concatenate(parts)
        within = np.concatenate([part - part.mean(axis=0) for part in parts]).std(axis=0)
        scale = np.max([within, _LEAST_SPREAD * fitted.std(axis=0), steps / 2], axis=0)
        # What is left are columns that are the same in nearly all rows.
        scale = np.where(scale > 0, scale, np.abs(X - fitted[0]).max(axis=0) / 2)
        scale[scale == 0] = 1
        fitted /= scale
        cells = np.split(np.arange(len(fitted)), np.cumsum([len(part) for part in parts])[:-1])
        most = max(_ROWS_PER_CELL, len(fitted) / _CELLS)
        while any(len(cell) > most for cell in cells):
            cells = [p for c in cells for p in (halves(fitted, c) if len(c) > most else [c])]
        squares = np.array([fitted[cell].var(axis=0).sum() for cell in cells])
        # A cell of few rows says little of its own size.
        radii = np.sqrt(squares + np.median(squares) + 1e-6)
        centers, sizes = [fitted[cell].mean(axis=0) for cell in cells], list(map(len, cells))
        codes = np.repeat([labels[rows[0]] for rows in clusters] or [0], list(map(len, parts)))
        owners = codes[[cell[0] for cell in cells]]
        support = cls(scale, np.array(centers), radii, owners, np.array(sizes))
        edge = _GROWTH * max(float(np.quantile(support._reach(held_out), _HELD)), 1.0)
        return replace(support, radii=radii * edge)

    def chance_of(self, codes: Ints, X: Floats, seen: Array) -> Floats:
        """The chance that each row is of its cluster, going by its `seen` features alone."""
        nearness = (X / self.scale * seen) @ self.centers.T - seen @ self.centers.T**2 / 2
        odds = self.sizes * np.exp(nearness - nearness.max(axis=1, keepdims=True))
        return np.asarray((odds * (self.owners == codes[:, None])).sum(axis=1) / odds.sum(axis=1))

    def outside(self, X: Floats) -> Array:
        return self._reach(X) > 1

    def _reach(self, X: Floats) -> Floats:
        """How many radii each row lies from the nearest ball's centre."""
        least, band = np.empty(len(X)), np.zeros((X.shape[1] + 2, BAND_ROWS + 8))
        scale, centers, radii = (np.array(a, float) for a in (self.scale, self.centers, self.radii))
        for part, rows in pieces(X):
            least_squares(rows, scale, centers, radii, band, least[part])
        return np.sqrt(least)


def _trimmed(rows: Floats) -> Floats:
    ends = max(1, int(_TRIMMED * len(rows))) if len(rows) >= 10 else 0
    ordered = np.sort(rows, axis=0)
    return np.clip(rows, ordered[ends], ordered[-1 - ends])
