"""The clusters' means and shares, as arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from clustervet.explain.profiles.sums import Trait
from clustervet.types import Array, Floats, Ints


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Traits:
    """`values` are clusters × traits. A trait is a column's mean, or the share of one level.

    `overall` and `spread` are each trait's mean and standard deviation over all clustered rows.
    Missing cells are left out, not filled. `rows` counts each cluster's rows, and `sizes` are the
    same or, with weights, the sums of those.
    """

    clusters: Array
    rows: Ints
    sizes: Array
    traits: list[Trait]
    values: Floats
    overall: Floats
    spread: Floats
    # Clusters × traits: the rows that have any value in the trait's column.
    counts: Floats
    # The rows that have each trait.
    holders: Floats
    # The columns that formed the clusters, and those of a wide table, which markers stand for.
    forming: frozenset[str]
    panel: frozenset[str] = frozenset()
    # By their places, the traits that wrap around, as hours do after 24.
    periods: dict[int, float]
    # For each cluster, the genes or words that mark it, best first. Each is one of the traits.
    markers: dict[Hashable, list[str]] = field(default_factory=dict)
    # The clusters' centres, where the traits are not what formed them.
    centers: Floats | None = None

    @cached_property
    def labels(self) -> list[Hashable]:
        return list(self.clusters.tolist())

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.sizes / self.sizes.sum())

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.clusters, name="cluster", tupleize_cols=False)

    def in_deviations(self, differences: Floats) -> Floats:
        """Differences between traits' values in standard deviations, the short way round."""
        differences = np.nan_to_num(differences)
        for place, period in self.periods.items():
            differences[..., place] = (differences[..., place] + period / 2) % period - period / 2
        return differences / np.where(self.spread > 0, self.spread, np.inf)

    @cached_property
    def deviations(self) -> Floats:
        return self.in_deviations(self.values - self.overall)

    @cached_property
    def explained(self) -> dict[str, float]:
        """The share of each column's variance that lies between the clusters, from 0 to 1."""
        between = self.shares @ self.deviations**2
        sums: dict[str, Floats] = {}
        for (name, level), share, spread in zip(self.traits, between, self.spread, strict=True):
            weight = 1.0 if level is None else spread**2
            sums[name] = sums.get(name, 0) + np.array([share * weight, weight])
        return {
            name: round(float(min(part / whole, 1)), 12) if whole else 0.0
            for name, (part, whole) in sums.items()
        }

    @cached_property
    def formed(self) -> Array:
        """Which traits are of columns that formed the clusters."""
        return np.array([name in self.forming for name, _ in self.traits], bool)

    @cached_property
    def nearest(self) -> Ints:
        """For each cluster, the place of the other that is most like it."""
        centers = self.deviations[:, self.formed] if self.centers is None else self.centers
        squares = np.einsum("ij,ij->i", centers, centers) - 2 * centers @ centers.T
        np.fill_diagonal(squares, np.inf)
        return np.asarray(squares.round(9).argmin(axis=1))

    def with_markers(self, names: Sequence[str], own: list[Ints], panel: Sequence[str]) -> Self:
        """`own` are each cluster's places among `names`. They stand for the traits in `panel`."""
        markers = {
            label: [*self.markers.get(label, []), *(str(names[place]) for place in places)]
            for label, places in zip(self.labels, own, strict=True)
        }
        return replace(self, markers=markers, panel=self.panel | set(panel))

    def only(self, wanted: Sequence[bool]) -> Self:
        kept = np.flatnonzero(wanted).tolist()
        return replace(
            self,
            traits=[self.traits[place] for place in kept],
            values=self.values[:, kept],
            overall=self.overall[kept],
            spread=self.spread[kept],
            counts=self.counts[:, kept],
            holders=self.holders[kept],
            periods={kept.index(p): period for p, period in self.periods.items() if p in kept},
        )
