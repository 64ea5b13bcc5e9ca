"""Whether rows are clumped or evenly spread, before any clustering."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from clustervet.distances.neighbors import NeighborSearch
from clustervet.distances.space import as_space
from clustervet.errors import InputError
from clustervet.measures.catalogue import MEASURES
from clustervet.results import Result
from clustervet.types import (
    Axes,
    Floats,
    Ints,
    Json,
    MatrixLike,
    Seed,
)
from clustervet.validation import as_count, as_generator, as_matrix

_SAMPLE = 500


@dataclass(frozen=True, eq=False, repr=False)
class Hopkins(Result):
    """`statistic`, and the distances to the nearest row that it comes from."""

    statistic: float
    rows: Ints
    row_distances: Floats
    uniform_distances: Floats

    @property
    def sample_size(self) -> int:
        return len(self.rows)

    def to_frame(self) -> pd.DataFrame:
        """One row: `statistic` and `sample_size`."""
        return pd.DataFrame([self.to_dict()], index=["hopkins"])

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("statistic", "sample_size")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The statistic on its scale, with a mark at 0.5."""
        from clustervet import plots

        title = MEASURES["hopkins"].title
        return plots.measures([title], [self.statistic], ranges=[(0, 1)], marks=[0.5], ax=ax)

    def __repr__(self) -> str:
        return f"Hopkins(statistic={self.statistic:.3f}, sample_size={self.sample_size})"


def hopkins(
    X: MatrixLike, *, sample_size: int | None = None, power: float = 1.0, rng: Seed = 0
) -> Hopkins:
    """The Hopkins statistic Σuᵖ / (Σuᵖ + Σwᵖ), from 0 to 1 (Hopkins and Skellam 1954).

    u is the distance to the nearest row from points drawn uniformly in the data's box, and w that
    from as many sampled rows to their nearest other row: all rows, up to 500, by default.
    Evenly spread rows give about 0.5 and clumped rows near 1, but so does one bell-shaped or
    skewed group; `choose_k` says whether there are groups. `power=X.shape[1]` compares volumes.

    >>> X = np.random.default_rng(1).uniform(size=(1000, 2))
    >>> round(hopkins(X).statistic, 1)
    0.5
    """
    points, generator = as_space(as_matrix(X)).data, as_generator(rng)
    n, low, high = len(points), points.min(axis=0), points.max(axis=0)
    if (low == high).all():
        raise InputError("The Hopkins statistic needs at least two distinct rows; X has one.")
    size = min(n, _SAMPLE) if sample_size is None else as_count(sample_size, "sample_size")
    if size > n:
        raise InputError(f"sample_size must be at most the {n} rows of X, not {size}.")
    if not isinstance(power, Real) or not 0 < power < np.inf:
        raise InputError(f"power must be a number above 0, not {power!r}.")
    # A stream of its own: data made from the same seed would be met by the very same points.
    generator = generator.spawn(1)[0]
    rows = generator.choice(n, size, replace=False)
    uniform = generator.uniform(low, high, (size, len(low)))
    search = NeighborSearch(points, 2, n_queries=2 * size)
    distances = np.sqrt(search.around(np.vstack([uniform, points[rows]]), 2)[0])
    # A row's nearest is itself.
    u, w = distances[:size, 0], distances[size:, 1]
    empty, filled = np.sum((np.stack([u, w]) / max(u.max(), w.max())) ** power, axis=1)
    return Hopkins(float(empty / (empty + filled)), rows, w, u)
