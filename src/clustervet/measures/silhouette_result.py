"""The result of `silhouette`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks, as_blocks
from clustervet.results import Result
from clustervet.types import (
    Array,
    Axes,
    Json,
    PerRow,
    RowFrame,
)
from clustervet.validation import is_dask


class SpreadIndex(NamedTuple):
    """The index of Dask rows: a part for each block of the per-row arrays, and its type."""

    parts: Blocks
    empty: pd.Index


@dataclass(frozen=True, eq=False, repr=False)
class Silhouette(Result):
    """Per-row attributes are in input order, and are Dask arrays for Dask input.

    values: (b − a) / max(a, b); NaN for noise.
    a: the mean distance to the other rows of the row's cluster.
    b: the least mean distance to another cluster, which is its `neighbor`.
    mean: of `values`, without noise.
    coverage: the share of rows that are not noise.
    """

    values: PerRow
    a: PerRow
    b: PerRow
    neighbor: PerRow
    labels: PerRow
    mean: float
    coverage: float
    metric: str
    k: int
    _by_cluster: Callable[[], pd.DataFrame]
    _index: pd.Index | SpreadIndex | None = None

    @cached_property
    def by_cluster(self) -> pd.DataFrame:
        """`size`, `mean`, the share of `negative` rows, and the commonest `neighbor`."""
        return self._by_cluster()

    def to_frame(self) -> RowFrame:
        """One row per input row; a Dask DataFrame for Dask input."""
        columns = {"cluster": self.labels, "silhouette": self.values}
        columns |= {"a": self.a, "b": self.b, "neighbor": self.neighbor}
        if not isinstance(self._index, SpreadIndex):
            return pd.DataFrame(columns, index=self._index)
        arrays = [as_blocks(column=array)[0] for array in columns.values()]
        empty = [np.zeros(0, array.dtype) for array in columns.values()]
        meta = _frame(self._index.empty, list(columns), *empty)
        return self._index.parts.map(_frame, list(columns), *arrays).to_frame(meta)

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("mean", "coverage", "metric", "by_cluster")

    def plot(self, ax: Axes | None = None) -> Axes:
        return plot_silhouette(self, ax)

    def _summary_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def __repr__(self) -> str:
        noise = f", coverage={self.coverage:.3f}" if self.coverage < 1 else ""
        return f"Silhouette(mean={self.mean:.4f}, k={self.k}, rows={len(self.values):,}{noise})"


def _frame(index: pd.Index, names: list[str], *columns: Array) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index)


def plot_silhouette(result: Any, ax: Axes | None) -> Axes:
    """Rows sorted within clusters. Dask rows stay where they are, so only means are drawn."""
    from clustervet import plots

    sizes, means = result.by_cluster["size"], result.by_cluster["mean"]
    if is_dask(result.values):
        return plots.ranking(means.index, means, measure="Mean silhouette", ax=ax)
    return plots.silhouette(
        result.values, result.labels, sizes=sizes, means=means, mean=result.mean, ax=ax
    )
