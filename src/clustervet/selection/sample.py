"""The rows on which partitions are proposed and judged, and the record of one that passed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from clustervet.clustering.rules import AnyRule
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.measures.silhouette import Silhouette
from clustervet.selection.components import Components
from clustervet.selection.proposals import overlaps
from clustervet.types import Floats, Ints
from clustervet.valleys.dips import Dips, dips
from clustervet.valleys.thresholds import (
    CATCH_ALL,
    DIVIDING,
    ONE_COLUMN_LUCK,
    OVERLAPPING,
    OVERLAPPING_AMONG_GROUPS,
    OVERLAPPING_IF_WIDE,
    UNMIXED,
    UNTOUCHED,
)

# How a partition was made.
Route: TypeAlias = Literal["valleys", "bells", "vote"]

_NEIGHBORS = 10


class Level(NamedTuple):
    """A partition, by its `rule`. `margin` is by how much its dips pass what they need."""

    rule: AnyRule
    route: Route
    margin: float


class Rivals(NamedTuple):
    """A `better` answer than the distinct groups, if any, and `others`, most credible first.

    If the groups are bells of one shape, those draw the best `borders` within their valleys.
    """

    better: Level | None = None
    others: tuple[Level, ...] = ()
    borders: AnyRule | None = None


class Borders(NamedTuple):
    """`all` the dips, those `within` a distinct group, and whether it only `divides` those."""

    all: Dips
    within: Dips
    divides: bool


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows as `components`, as the valley tests see them, and their distinct `groups`."""

    components: Components
    smooth: Floats
    groups: Ints
    handicap: float = 0.0

    @property
    def found(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def needed(self) -> float:
        """The pooled dips that new borders within the distinct groups must show."""
        if self.found == 1:
            alone = ONE_COLUMN_LUCK if self.smooth.shape[1] == 1 else 0
            return (
                self.handicap
                + alone
                + (OVERLAPPING_IF_WIDE if self.components.wide else OVERLAPPING)
            )
        return OVERLAPPING if self.untouched else OVERLAPPING_AMONG_GROUPS

    def borders(self, labels: Ints) -> Borders:
        homes, found = overlaps(labels, self.groups).argmax(axis=1), dips(self.smooth, labels)
        within = {(a, b): dip for (a, b), dip in found.items() if homes[a] == homes[b]}
        return Borders(found, within, self._divided_by(labels, DIVIDING))

    def cuts_across(self, labels: Ints) -> bool:
        """Whether a finer partition mixes groups that keep to themselves."""
        return self.untouched and not self._divided_by(labels, UNMIXED)

    def _divided_by(self, labels: Ints, share: float) -> bool:
        table = overlaps(labels, self.groups)
        pure = table.max(axis=1).sum() >= share * len(labels)
        return bool(pure) and len(np.unique(table.argmax(axis=1))) == self.found

    @cached_property
    def _neighbors(self) -> Ints:
        return _neighbors_in(self.components.scores)

    def at_home(self, labels: Ints) -> float:
        """The share of rows' neighbours that are in their own cluster, with chance at 0."""
        return _at_home(labels, self._neighbors)

    @cached_property
    def untouched(self) -> bool:
        """Whether the distinct groups keep to themselves, as measured or with ties smoothed."""
        if self.found == 1:
            return False
        if self.at_home(self.groups) >= UNTOUCHED:
            return True
        tied = self.components.floor.any()
        return bool(tied) and _at_home(self.groups, _neighbors_in(self.smooth)) >= UNTOUCHED


def _neighbors_in(X: Floats) -> Ints:
    return nearest_neighbors(X, int(np.clip(len(X) // 10, 1, _NEIGHBORS)))[1]


def _at_home(labels: Ints, neighbors: Ints) -> float:
    chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
    return float(((labels[neighbors] == labels[:, None]).mean() - chance) / (1 - chance))


def has_catch_all(widths: Silhouette) -> bool:
    """Whether many rows are in clusters that lie well nearer to the others, as scatter does."""
    clusters, (width, share) = widths.by_cluster, CATCH_ALL
    return bool(clusters["size"][clusters["mean"] < width].sum() > share * clusters["size"].sum())


def sample_of_each(labels: Ints, most: int, rng: np.random.Generator, fewest: int = 20) -> Ints:
    """About `most` of the rows, in order, and about `fewest` of a cluster that would get less."""
    if len(labels) <= most:
        return np.arange(len(labels))
    # Noise has the label −1.
    shares = np.maximum(most / len(labels), fewest / np.bincount(labels + 1).clip(1))
    return np.flatnonzero(rng.random(len(labels)) < shares[labels + 1])
