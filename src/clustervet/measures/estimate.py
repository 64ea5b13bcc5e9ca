"""The silhouette of a large table, from a sample of rows scored against all rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.distances.sums import needs_pairs
from clustervet.distances.tiles import Sources, sum_tiles, sums_between
from clustervet.errors import InputError
from clustervet.measures.sampling import Estimate, sample_until
from clustervet.measures.silhouette import LabelledRows, Silhouette
from clustervet.measures.silhouette_dask import DistributedRows, LabelledBlock
from clustervet.measures.silhouette_result import plot_silhouette
from clustervet.measures.widths import Widths
from clustervet.results import Result
from clustervet.types import (
    Array,
    Axes,
    Floats,
    Ints,
    Json,
    LabelsLike,
    MatrixLike,
    Metric,
    PerRow,
    Seed,
)
from clustervet.validation import as_generator, is_dask


@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteEstimate(Result):
    """`interval` holds the exact mean with 95% confidence.

    by_cluster: `size`, rows `sampled`, their `mean`, and its 95% interval from `low` to `high`.
    rows: the positions of the sampled rows. Their `values`, `a`, `b` and `neighbor` are exact.
    """

    mean: float
    interval: tuple[float, float]
    by_cluster: pd.DataFrame
    coverage: float
    metric: str
    rows: PerRow
    labels: PerRow
    values: PerRow
    a: PerRow
    b: PerRow
    neighbor: PerRow

    def to_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("mean", "interval", "coverage", "metric", "by_cluster")

    def plot(self, ax: Axes | None = None) -> Axes:
        return plot_silhouette(self, ax)

    def __repr__(self) -> str:
        low, high = self.interval
        sampled, rows = self.by_cluster[["sampled", "size"]].sum()
        return (
            f"SilhouetteEstimate(mean={self.mean:.4f}, interval=({low:.4f}, {high:.4f}), "
            f"sampled={sampled:,} of {rows:,})"
        )


def estimate_silhouette(
    X: MatrixLike,
    labels: LabelsLike,
    *,
    metric: Metric = "euclidean",
    tolerance: float = 0.005,
    noise: object = "auto",
    rng: Seed = 0,
) -> SilhouetteEstimate:
    """Estimate the mean silhouette (−1 to 1) to within ±`tolerance`, at 95% confidence.

    Rows are sampled within every cluster and scored against all rows, so the estimate is
    unbiased and no small cluster is lost. Where the exact silhouette takes linear time, every
    row is scored and the interval has no width. The other arguments are those of `silhouette`.

    >>> estimate_silhouette([[0], [1], [10], [11]], [0, 0, 1, 1])
    SilhouetteEstimate(mean=0.8997, interval=(0.8997, 0.8997), sampled=4 of 4)
    """
    if not isinstance(tolerance, int | float | np.number) or not tolerance > 0:
        raise InputError(f"tolerance must be a number above 0, such as 0.005, not {tolerance!r}.")
    generator = as_generator(rng)
    score: Callable[[Ints, Ints], _Sample]
    if is_dask(X) or is_dask(labels):
        remote = DistributedRows(X, labels, None, metric, noise)
        if remote.is_linear:
            return _from_exact(remote.silhouette())
        names, sizes, coverage, name = remote.names, remote.sizes, remote.coverage, remote.metric
        score = partial(_score_distributed, remote)
    else:
        rows = LabelledRows(X, [labels], metric, noise)
        if not needs_pairs(rows.space, rows.groups.k):
            return _from_exact(rows.silhouettes()[0])
        partition = rows.partitions[0]
        names, sizes, name = partition.names, rows.groups.sizes[: partition.k], rows.metric
        coverage = len(rows.kept) / len(partition.codes)
        score = partial(_score_in_memory, rows, Sources.sort(rows.space, rows.groups))

    samples: list[_Sample] = []

    def measure(clusters: Ints, ranks: Ints) -> Floats:
        samples.append(score(clusters, ranks))
        return samples[-1].values

    estimate = sample_until(measure, sizes.astype(np.int64), float(tolerance), generator)
    sample = _Sample._make(map(np.concatenate, zip(*samples, strict=True)))
    return _result(estimate, sample, names, coverage, name)


class _Sample(NamedTuple):
    rows: Ints
    clusters: Ints
    values: Floats
    a: Floats
    b: Floats
    neighbor: Ints

    @classmethod
    def of(cls, rows: Ints, clusters: Ints, widths: Widths) -> "_Sample":
        return cls._make([rows, clusters, *(field[0] for field in widths)])


def _score_in_memory(rows: LabelledRows, sources: Sources, clusters: Ints, ranks: Ints) -> _Sample:
    """`ranks` count the rows of their `clusters` in input order."""
    chosen = sources.order[sources.starts[clusters] + ranks]
    pieces, _ = sum_tiles(sources, rows.scorer, chosen, "Silhouette sample")
    place = pd.Index(chosen).get_indexer
    widths = Widths.join(((place(part), piece) for part, piece in pieces), 1, len(chosen))
    return _Sample.of(rows.kept[chosen], clusters, widths)


def _score_distributed(remote: DistributedRows, clusters: Ints, ranks: Ints) -> _Sample:
    """Two passes: one fetches the sampled rows, and one measures them against every partition."""
    counts = remote.counts()
    # Number all rows by cluster, then by partition, then in input order.
    ends = np.cumsum(counts.T).reshape(counts.T.shape)
    starts = ends - counts.T
    numbers = starts[clusters, 0] + ranks
    homes = np.searchsorted(ends.ravel(), numbers, "right") % len(counts)
    asked = [np.flatnonzero(homes == home) for home in range(len(counts))]
    requests = [(clusters[at], (numbers - starts[clusters, homes])[at]) for at in asked]
    fetched = remote.blocks.collect(_fetch, Blocks(requests, True))

    order = np.concatenate(asked)
    within = np.concatenate([rows for rows, _ in fetched])
    sample = LabelledBlock.join(*(block for _, block in fetched))
    same_rows = [np.where(homes[order] == home, within, -1) for home in range(len(counts))]
    parts = remote.blocks.map(_sums_to_sample, sample.sorted(), Blocks(same_rows, True))
    widths = sample.widths(parts.merge(operator.add).gather()[0], remote.sizes)
    rows = np.cumsum([0, *remote.lengths])[homes[order]] + within
    scored = _Sample.of(rows, clusters[order], widths)
    return _Sample._make(field[np.argsort(order)] for field in scored)


def _fetch(
    block: LabelledBlock | None, request: tuple[Ints, Ints]
) -> tuple[Ints, LabelledBlock | None]:
    clusters, ranks = request
    if block is None:
        return ranks, None
    order, _ = block.groups.cells()
    rows = order[np.searchsorted(block.groups.codes[0, order], clusters) + ranks]
    return rows, LabelledBlock(block.space.take(rows), block.groups.take(rows))


def _sums_to_sample(block: LabelledBlock | None, sample: Sources, same_row: Ints) -> Floats | float:
    return 0.0 if block is None else sums_between(block.sorted(), sample, same_row)


def _result(
    estimate: Estimate, sample: _Sample, names: Array, coverage: float, metric: str
) -> SilhouetteEstimate:
    order = np.argsort(sample.rows)
    rows, clusters, values, a, b, neighbor = _Sample._make(field[order] for field in sample)
    by_cluster = pd.DataFrame(
        {
            "size": estimate.sizes,
            "sampled": estimate.sampled,
            "mean": estimate.means,
            "low": np.maximum(estimate.means - estimate.margins, -1),
            "high": np.minimum(estimate.means + estimate.margins, 1),
        },
        index=pd.Index(names[: len(estimate.sizes)], name="cluster", tupleize_cols=False),
    )
    interval = max(estimate.mean - estimate.margin, -1.0), min(estimate.mean + estimate.margin, 1.0)
    per_row = rows, names[clusters], values, a, b, names[neighbor]
    return SilhouetteEstimate(estimate.mean, interval, by_cluster, coverage, metric, *per_row)


def _from_exact(exact: Silhouette) -> SilhouetteEstimate:
    sizes, means = exact.by_cluster["size"], exact.by_cluster["mean"]
    table = pd.DataFrame({"size": sizes, "sampled": sizes, "mean": means, "low": means})
    table["high"] = means
    rows = np.arange(len(exact.values), like=exact.values)
    per_row = rows, exact.labels, exact.values, exact.a, exact.b, exact.neighbor
    interval = exact.mean, exact.mean
    return SilhouetteEstimate(exact.mean, interval, table, exact.coverage, exact.metric, *per_row)
