"""How many groups there are: one answer, with its evidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clustervet.measures.separation import Separation, separation
from clustervet.results import Result
from clustervet.validation import Floats, Ints, Seed, as_count, as_generator, as_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Result):
    """The number of distinct groups, `k`, which is 1 when there are none."""

    k: int
    labels: Ints
    alternatives: tuple[int, ...]
    partitions: dict[int, Ints]
    segmentation: Ints | None
    separation: Separation | None
    thin: bool
    rows_examined: int
    _support: dict[int, float]
    _stability: dict[int, float]
    _centers: Floats

    @property
    def verdict(self) -> str:
        if self.k == 1:
            return "There are no distinct groups: the rows form one continuous cloud."
        return f"There are {self.k} distinct groups, with a real valley between every two."

    @cached_property
    def evidence(self) -> pd.DataFrame:
        frame = pd.DataFrame({"support": self._support, "stability": self._stability}, dtype=float)
        return frame.fillna({"support": 0.0}).sort_index().rename_axis("k")

    def predict(self, X: Any) -> Ints:
        """The group of each new row, or its segment when there are no groups."""
        return _nearest(as_matrix(X), self._centers)

    def to_frame(self) -> pd.DataFrame:
        return self.evidence

    def to_dict(self) -> dict[str, Any]:
        return self._attributes("k", "alternatives", "verdict", "thin", "rows_examined", "evidence")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from clustervet import plots

        ks, support = self.evidence.index, self.evidence["support"]
        return plots.curve(
            ks, support, name="support", k=self.k, alternatives=self.alternatives, ax=ax
        )

    def __repr__(self) -> str:
        return f"Choice(k={self.k}, alternatives={self.alternatives})"


def _nearest(X: Floats, centers: Floats) -> Ints:
    nearest: Ints = ((centers**2).sum(axis=1) - 2 * X @ centers.T).argmin(axis=1)
    return nearest


def choose_k(X: Any, *, k_max: int | None = None, rng: Seed = 0) -> Choice:
    """The largest Ward partition with a valley between every two clusters."""
    from scipy.cluster.hierarchy import fcluster, ward

    matrix, generator = as_matrix(X), as_generator(rng)
    sample = matrix[generator.permutation(len(matrix))[:2000]]
    most = min(10 if k_max is None else as_count(k_max, "k_max"), len(np.unique(sample, axis=0)))
    k, centers, valleys = 1, sample[:1], None
    tree = ward(sample) if most > 1 else None
    for count in range(2, most + 1):
        cut = fcluster(tree, count, "maxclust") - 1
        found = separation(sample, cut)
        if found.all_separated or count == 2:
            order = np.argsort(-np.bincount(cut))
            centers, valleys = np.array([sample[cut == c].mean(axis=0) for c in order]), found
            k = count if found.all_separated else 1
    shown = _nearest(matrix, centers)
    labels = shown if k > 1 else np.zeros_like(shown)
    segmentation = shown if k == 1 and most > 1 else None
    thin = len(matrix) < 50
    return Choice(
        k, labels, (), {k: labels}, segmentation, valleys, thin, len(sample), {k: 1.0}, {}, centers
    )
