"""Which pairs of clusters have a real valley between them, and which are one group cut in two."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.measures.valleys import valley_between
from clustervet.results import Result, plain
from clustervet.validation import (
    Array,
    Floats,
    Seed,
    as_generator,
    as_labels,
    as_matrix,
    check_aligned,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLUSTERS = 200
FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Result):
    """The valley between each pair of `clusters`, as square matrices in that order.

    `depth` runs from 0 (no valley) to 1 (an empty gap), and `evidence` is in standard errors.
    Both are NaN on the diagonal and for clusters of under five rows, which are not `tested`.
    """

    clusters: Array
    separated: Array
    depth: Floats
    evidence: Floats

    @property
    def tested(self) -> Array:
        tested: Array = ~np.isnan(self.depth)
        return tested

    @property
    def joined(self) -> list[tuple[Any, Any]]:
        """The pairs with no valley between them: one group cut in two."""
        names = self.clusters.tolist()
        pairs = np.argwhere(np.triu(self.tested & ~self.separated))
        return [(names[first], names[second]) for first, second in pairs]

    @property
    def all_separated(self) -> bool:
        return bool(self.separated[np.triu_indices(len(self.clusters), 1)].all())

    def to_frame(self) -> pd.DataFrame:
        """One row per pair of clusters."""
        pairs = np.triu_indices(len(self.clusters), 1)
        return pd.DataFrame(
            {
                "first": self.clusters[pairs[0]],
                "second": self.clusters[pairs[1]],
                "separated": self.separated[pairs],
                "depth": self.depth[pairs],
                "evidence": self.evidence[pairs],
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return self._attributes("all_separated", "joined") | {"pairs": plain(self.to_frame())}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from clustervet import plots

        return plots.separation(
            self.depth, self.separated, self.clusters, name="depth of the valley", ax=ax
        )

    def __repr__(self) -> str:
        k = len(self.clusters)
        pairs = k * (k - 1) // 2
        return (
            f"Separation({self.separated.sum() // 2} of {pairs} pairs have a valley between them)"
        )


def separation(X: Any, labels: Any, *, noise: object = "auto", rng: Seed = 0) -> Separation:
    """For each pair of clusters, whether a real valley lies between them."""
    check_aligned(X=X, labels=labels)
    matrix, coded = as_matrix(X), as_labels(labels).without_noise(noise)
    generator, k = as_generator(rng), coded.k
    if not 2 <= k <= MAX_CLUSTERS:
        raise InputError(f"Separation needs 2 to {MAX_CLUSTERS} clusters, but labels has {k}.")
    parts = [
        matrix[generator.permutation(np.flatnonzero(coded.codes == code))[:2000]]
        for code in range(k)
    ]
    separated = np.zeros((k, k), bool)
    depth, evidence = np.full((2, k, k), np.nan)
    for i, j in combinations([c for c in range(k) if len(parts[c]) >= FEWEST_ROWS], 2):
        valley = valley_between(parts[i], parts[j])
        separated[i, j] = separated[j, i] = valley.real
        depth[i, j] = depth[j, i] = valley.depth
        evidence[i, j] = evidence[j, i] = valley.evidence
    return Separation(coded.values, separated, depth, evidence)
