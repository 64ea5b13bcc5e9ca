"""Agglomerative clustering: the tree of merges, and its cuts."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from clustervet.clustering.checks import check_enough_rows
from clustervet.clustering.cophenetic import cophenetic_correlation
from clustervet.clustering.linkages import LINKAGES, linkage_matrix
from clustervet.clustering.numbering import largest_first
from clustervet.distances.space import Space, as_space, metric_name
from clustervet.errors import InputError
from clustervet.results import Result
from clustervet.types import Axes, Floats, Ints, Json, LabelsLike, MatrixLike, Metric
from clustervet.validation import as_count, check_aligned, check_choice, is_anndata, row_index

_HEIGHTS_IN_SUMMARY = 20


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(Result):
    """A tree that merges the two nearest clusters until one is left.

    matrix: SciPy's linkage matrix. A row is a merge: its two branches, its height and its size.
        Branches under n are rows, and branch n + i is merge i.
    linkage, metric: how the distances between clusters, and between rows, were measured.
    names: the rows' names, if they had any.
    """

    matrix: Floats
    linkage: str
    metric: str
    _space: Space
    names: pd.Index | None = None

    @property
    def n(self) -> int:
        return len(self.matrix) + 1

    @property
    def heights(self) -> Floats:
        """The height of each merge, rising."""
        return self.matrix[:, 2]

    @cached_property
    def _layout(self) -> tuple[Ints, Ints]:
        """Each row's place among the leaves, and the merge that joins each two neighbours."""
        n, branches = self.n, self.matrix[:, :2].astype(np.int64)
        sizes, starts = [1] * n + self.matrix[:, 3].astype(np.int64).tolist(), [0] * (2 * n - 1)
        for node, (left, right) in zip(
            range(2 * n - 2, n - 1, -1), branches[::-1].tolist(), strict=True
        ):
            starts[left], starts[right] = starts[node], starts[node] + sizes[left]
        places = np.array(starts)
        return places[:n], places[branches[:, 1]].argsort()

    @property
    def order(self) -> Ints:
        """The rows' positions in the order of the dendrogram's leaves."""
        return self._layout[0].argsort()

    @cached_property
    def cophenetic(self) -> float:
        """The correlation between two rows' distance and the height at which they first join.

        Near 1 the tree is a faithful picture of the distances (Sokal and Rohlf, 1962). It is NaN
        if either is constant. Past 20,000 rows it rests on the pairs of a fixed sample of 20,000.
        """
        return cophenetic_correlation(self._space, self.order, self.heights[self._layout[1]])

    def k_at(self, height: float) -> int:
        """The number of clusters left by the merges that are no higher than `height`."""
        if isinstance(height, bool) or not isinstance(height, Real) or not float(height) >= 0:
            raise InputError(f"The height must be a number of at least 0, not {height!r}.")
        return self.n - int(self.heights.searchsorted(float(height), "right"))

    def _k(self, k: int | None, height: float | None) -> int:
        if (k is None) == (height is None):
            raise InputError("Cut the tree by k or by height: give one of the two.")
        k = as_count(k, "k") if height is None else self.k_at(height)
        check_enough_rows(self.n, k)
        return k

    def cut(self, k: int | None = None, *, height: float | None = None) -> Ints:
        """Each row's cluster, from 0, largest first: `k` of them, or those formed by `height`.

        Where merges tie in height, the later ones are undone, so there are always `k` clusters.
        """
        k, (places, joins) = self._k(k, height), self._layout
        return largest_first(np.append(0, (joins >= self.n - k).cumsum())[places], k)[0]

    def members(
        self, k: int | None = None, *, height: float | None = None
    ) -> dict[int, list[object]]:
        """The names, or else the positions, of the rows in each cluster of a `cut`."""
        labels = self.cut(k, height=height)
        names = pd.RangeIndex(self.n) if self.names is None else self.names
        parts = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
        return {cluster: names[rows].tolist() for cluster, rows in enumerate(parts)}

    def to_frame(self) -> pd.DataFrame:
        """The merges in order: what each joins, its height and size, and the clusters `k` left."""
        names = range(self.n) if self.names is None else self.names
        branches = [*names, *(f"merge {number}" for number in range(1, self.n))]
        left, right = self.matrix[:, :2].astype(np.int64).T.tolist()
        merges = {
            "left": [branches[node] for node in left],
            "right": [branches[node] for node in right],
            "height": self.heights,
            "size": self.matrix[:, 3].astype(np.int64),
            "k": np.arange(self.n - 1, 0, -1),
        }
        return pd.DataFrame(merges, pd.RangeIndex(1, self.n, name="merge"))

    def to_dict(self) -> dict[str, Json]:
        """The summary, with the `heights` of the last 20 merges."""
        last: list[Json] = self.heights[-_HEIGHTS_IN_SUMMARY:].tolist()
        return self._attributes("n", "linkage", "metric", "cophenetic") | {"heights": last}

    def plot(
        self,
        ax: Axes | None = None,
        *,
        k: int | None = None,
        height: float | None = None,
        truth: LabelsLike | None = None,
    ) -> Axes:
        """The dendrogram, coloured by a `cut` if one is given, with a bar for known classes."""
        from clustervet import plots

        rows = range(self.n) if self.names is None else self.names.to_series()
        check_aligned(X=rows, truth=truth)
        labels = None if k is None and height is None else self.cut(k, height=height)
        names = range(self.n) if self.names is None else self.names
        return plots.dendrogram(
            self.matrix, labels=labels, names=names, classes=truth, height=height, ax=ax
        )

    def __repr__(self) -> str:
        return f"Hierarchy(n={self.n}, linkage={self.linkage!r}, metric={self.metric!r})"


def hierarchy(X: MatrixLike, *, linkage: str = "ward", metric: Metric = "euclidean") -> Hierarchy:
    """Start with each row alone, and merge the two nearest clusters until one is left.

    linkage: the distance between two clusters. "single" is that of their nearest rows, "complete"
        of their farthest, and "average" the mean over all pairs. "ward" is √(2 × the rise in the
        sum of squares), as in SciPy and R's `ward.D2` (Ward, 1963).
    metric: any of `silhouette`'s, such as "gower", or "precomputed" for a distance matrix.

    There may be 20,000 rows, or 100,000 for Euclidean "ward" and "single" on up to 64 columns.

    >>> tree = hierarchy([[0], [1], [3], [10], [12]], linkage="complete")
    >>> tree.heights.tolist(), tree.cut(2).tolist(), tree.cut(height=2.5).tolist()
    ([1.0, 2.0, 3.0, 12.0], [0, 0, 0, 1, 1], [0, 0, 2, 1, 1])
    """
    check_choice(linkage, "linkage", LINKAGES)
    space = as_space(X, metric)
    name = space.metric if isinstance(X, Space) else metric_name(metric)
    names = row_index(X.obs if is_anndata(X) else X)
    return Hierarchy(linkage_matrix(space, linkage), linkage, name, space, names)
