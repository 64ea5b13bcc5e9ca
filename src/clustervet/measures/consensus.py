"""How often two rows end up together, from the clusters that they had in each resample."""

from dataclasses import dataclass

import numpy as np

from clustervet.compute.parallel import each
from clustervet.types import Array, Floats, Ints

# The matrix of this many rows takes 200 MB.
MOST_ROWS = 5_000
AMBIGUOUS = 0.1, 0.9
NOT_DRAWN = -2
_BAND_ROWS = 128


def followed_rows(n: int, entropy: int) -> Ints:
    """All the rows, or as many as a matrix can hold."""
    if n <= MOST_ROWS:
        return np.arange(n)
    return np.sort(np.random.default_rng([entropy, 2]).choice(n, MOST_ROWS, replace=False))


@dataclass(frozen=True, eq=False)
class Memberships:
    """The `labels` of some `rows` (columns) in each resample: −1 for noise, or `NOT_DRAWN`."""

    rows: Ints
    labels: Array

    def take(self, places: Ints) -> "Memberships":
        return Memberships(self.rows[places], self.labels.take(places, axis=1))

    def _shares(self, top: int) -> Floats:
        """The consensus of a band of rows with all rows from its first on."""
        others, drawn = self.labels[:, top:], (self.labels[:, top:] != NOT_DRAWN).astype(np.float32)
        # Noise is together with no row, not even other noise.
        band = np.where(others[:, :_BAND_ROWS] < 0, NOT_DRAWN - 1, others[:, :_BAND_ROWS])
        together = np.zeros((band.shape[1], others.shape[1]), np.min_scalar_type(len(band)))
        for own, theirs in zip(band, others, strict=True):
            together += own[:, None] == theirs
        with np.errstate(invalid="ignore"):
            return np.asarray(np.divide(together, drawn[:, :_BAND_ROWS].T @ drawn, dtype=float))

    def consensus(self) -> Floats:
        matrix = np.empty((len(self.rows), len(self.rows)))

        def fill(top: int) -> None:
            band, shares = slice(top, top + _BAND_ROWS), self._shares(top)
            matrix[band, top:], matrix[top:, band] = shares, shares.T

        each(fill, range(0, len(matrix), _BAND_ROWS))
        np.fill_diagonal(matrix, 1)
        return matrix

    def pac(self) -> float:
        def count(top: int) -> tuple[int, int]:
            shares = self._shares(top)
            shares[np.tril_indices(len(shares))] = np.nan
            between = (shares > AMBIGUOUS[0]) & (shares < AMBIGUOUS[1])
            return int(np.count_nonzero(between)), int(np.count_nonzero(shares >= 0))

        ambiguous, pairs = np.sum(each(count, range(0, len(self.rows), _BAND_ROWS)), axis=0)
        return float(ambiguous / pairs) if pairs else np.nan
