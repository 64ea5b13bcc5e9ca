"""The result of `silhouette`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.results import Result
from clustervet.validation import is_dask

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Silhouette(Result):
    """Per-row attributes are in input order, and are Dask arrays for Dask input.

    values: (b − a) / max(a, b); NaN for noise.
    a: the mean distance to the other rows of the row's cluster.
    b: the least mean distance to another cluster, which is its `neighbor`.
    mean: of `values`, without noise.
    coverage: the share of rows that are not noise.
    """

    values: Any
    a: Any
    b: Any
    neighbor: Any
    labels: Any
    mean: float
    coverage: float
    metric: str
    k: int
    _by_cluster: Callable[[], pd.DataFrame]
    _index: Any = None

    @cached_property
    def by_cluster(self) -> pd.DataFrame:
        """`size`, `mean`, the share of `negative` rows, and the commonest `neighbor`."""
        return self._by_cluster()

    def to_frame(self) -> Any:
        """One row per input row; a Dask DataFrame for Dask input."""
        columns = {"cluster": self.labels, "silhouette": self.values}
        columns |= {"a": self.a, "b": self.b, "neighbor": self.neighbor}
        if not is_dask(self.values):
            return pd.DataFrame(columns, index=self._index)
        # `from_dask_array` would let go of the computed parts that the workers hold.
        arrays = [Blocks(list(array.to_delayed(False)), True) for array in columns.values()]
        starts = Blocks(list(accumulate(self.values.chunks[0], initial=0))[:-1], True)
        frames = starts.map(_frame, list(columns), *arrays)
        empty = _frame(0, list(columns), *(np.zeros(0, a.dtype) for a in columns.values()))
        return frames.to_frame(empty)

    def to_dict(self) -> dict[str, Any]:
        return self._attributes("mean", "coverage", "metric", "by_cluster")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return plot_silhouette(self, ax)

    def _summary_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def __repr__(self) -> str:
        noise = f", coverage={self.coverage:.3f}" if self.coverage < 1 else ""
        return f"Silhouette(mean={self.mean:.4f}, k={self.k}, rows={len(self.values):,}{noise})"


def _frame(start: int, names: list[str], *columns: Any) -> pd.DataFrame:
    index = range(start, start + len(columns[0]))
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index)


def plot_silhouette(result: Any, ax: "Axes | None") -> "Axes":
    """Rows sorted within clusters. Dask rows stay where they are, so only means are drawn."""
    from clustervet import plots

    sizes, means = result.by_cluster["size"], result.by_cluster["mean"]
    if is_dask(result.values):
        return plots.ranking(means.index, means, measure="Mean silhouette", ax=ax)
    return plots.silhouette(
        result.values, result.labels, sizes=sizes, means=means, mean=result.mean, ax=ax
    )
