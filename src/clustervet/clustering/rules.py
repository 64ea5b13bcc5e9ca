"""Rules that give a row its cluster. Each is a few plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from clustervet.compute.parallel import each, one_blas_thread
from clustervet.distances.space import space_of
from clustervet.types import Array, Floats, Ints, Metric

_CELLS_PER_TASK = 1 << 18


class Rule(ABC):
    """A row has a cost in each of `k` clusters, and joins the cheapest."""

    @property
    @abstractmethod
    def k(self) -> int: ...

    @property
    @abstractmethod
    def width(self) -> int:
        """How many columns a row has."""

    @abstractmethod
    def costs(self, X: Floats) -> Floats:
        """Rows × clusters. Differences within a row are log odds, but for a common factor."""

    @abstractmethod
    def reordered(self, order: Ints) -> Self:
        """The rule whose cluster j is our `order[j]`. Clusters not in `order` are dropped."""

    @abstractmethod
    def lifted(self, origin: Floats, axes: Floats) -> Self:
        """The rule for whole rows, if ours is for (row − `origin`) · `axes`, at right angles."""

    def assign(self, X: Floats) -> Ints:
        return self.from_costs(X, lambda costs: costs.argmin(axis=1))

    def from_costs(self, X: Floats, finish: Callable[..., Array], *per_row: Array) -> Array:
        """`finish(costs, *per_row)`, in steps that keep memory small and let Ctrl-C through."""
        step = max(_CELLS_PER_TASK // max(self._cells_per_row, 16), 64)
        starts = range(0, max(len(X), 1), step)
        label = "Assigning rows" if len(starts) > 64 else None

        def one_step(at: int) -> Array:
            rows = slice(at, at + step)
            return finish(self.costs(X[rows]), *(values[rows] for values in per_row))

        with one_blas_thread():
            parts = each(one_step, starts, label=label)
        return np.concatenate(parts)

    @property
    def _cells_per_row(self) -> int:
        return max(self.k, self.width)


@dataclass(frozen=True, eq=False)
class Nearest(Rule):
    """A row joins the owner of the nearest of the `points`. `owners` rise from 0 with no gap."""

    points: Floats
    owners: Ints
    metric: Metric = "sqeuclidean"

    @classmethod
    def of(cls, points: Floats, owners: Ints | None = None, metric: Metric = "sqeuclidean") -> Self:
        """With no `owners`, each point is a cluster."""
        owners = np.arange(len(points)) if owners is None else owners
        order = np.argsort(owners, kind="stable")
        return cls(points[order], owners[order], metric)

    @property
    def k(self) -> int:
        return int(self.owners[-1]) + 1

    @property
    def width(self) -> int:
        return int(self.points.shape[1])

    @property
    def _cells_per_row(self) -> int:
        return max(len(self.points), self.width)

    def costs(self, X: Floats) -> Floats:
        distances = space_of(X, self.metric).distances(space_of(self.points, self.metric))
        if len(self.points) == self.k:
            return distances
        return np.minimum.reduceat(distances, self.owners.searchsorted(np.arange(self.k)), axis=1)

    def reordered(self, order: Ints) -> Self:
        numbers = np.full(self.k, -1)
        numbers[order] = np.arange(len(order))
        owners = numbers[self.owners]
        return self.of(self.points[owners >= 0], owners[owners >= 0], self.metric)

    def lifted(self, origin: Floats, axes: Floats) -> Self:
        return replace(self, points=origin + self.points @ axes.T)


@dataclass(frozen=True, eq=False)
class Linear(Rule):
    """A row joins the cluster with the highest score, (row − `origin`) · `weights` + `offsets`."""

    origin: Floats
    weights: Floats
    offsets: Floats

    @property
    def k(self) -> int:
        return len(self.offsets)

    @property
    def width(self) -> int:
        return len(self.origin)

    def costs(self, X: Floats) -> Floats:
        return -((X - self.origin) @ self.weights + self.offsets)

    def reordered(self, order: Ints) -> Self:
        return replace(self, weights=self.weights[:, order], offsets=self.offsets[order])

    def lifted(self, origin: Floats, axes: Floats) -> Self:
        return replace(self, origin=origin + axes @ self.origin, weights=axes @ self.weights)


@dataclass(frozen=True, eq=False)
class Gaussians(Rule):
    """A row joins the likeliest bell: the least ½‖(row − mean) · whitening‖² − offset.

    With finite degrees of `freedom`, the bells have Student's tails.
    """

    means: Floats
    whitenings: Floats
    offsets: Floats
    freedom: float = np.inf

    @property
    def k(self) -> int:
        return len(self.means)

    @property
    def width(self) -> int:
        return int(self.means.shape[1])

    def costs(self, X: Floats) -> Floats:
        bells = zip(self.means, self.whitenings, strict=True)
        whitened = ((X - mean) @ whitening for mean, whitening in bells)
        costs = np.transpose([np.einsum("ij,ij->i", rows, rows) for rows in whitened])
        if np.isfinite(self.freedom):
            costs = (self.freedom + self.whitenings.shape[2]) * np.log1p(costs / self.freedom)
        return np.asarray(costs / 2 - self.offsets)

    def reordered(self, order: Ints) -> Self:
        parts = self.means[order], self.whitenings[order], self.offsets[order]
        return type(self)(*parts, self.freedom)

    def lifted(self, origin: Floats, axes: Floats) -> Self:
        return replace(self, means=origin + self.means @ axes.T, whitenings=axes @ self.whitenings)


AnyRule: TypeAlias = Nearest | Linear | Gaussians
