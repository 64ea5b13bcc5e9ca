"""The silhouette of a large table, from a sample of rows scored against all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from clustervet.compute.parallel import current_client
from clustervet.distances.pruned import pair_cost
from clustervet.distances.tiles import Sources
from clustervet.errors import InputError
from clustervet.measures.sampling import Estimate, least_sample, sample_until
from clustervet.measures.silhouette import LabelledRows, Silhouette
from clustervet.measures.silhouette_dask import DistributedRows
from clustervet.measures.silhouette_pruned import least_work
from clustervet.measures.silhouette_result import plot_silhouette
from clustervet.measures.silhouette_sample import (
    Sample,
    score_distributed,
    score_in_memory,
    score_pruned,
)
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

TOLERANCE = 0.005
# This many pairs of rows in 16 columns take less time than analysing a million rows does.
CHEAP_PAIRS = 3.5e9
# Exact values are worth this many times the wait for an estimate.
_WORTH_OF_EXACT = 1.5
# The error that 97% of 1,500 sampled rows keep within is all but sure to cover 95% of all rows.
_COVERED = 0.97
_ROUNDING = 1e-6

_Rows: TypeAlias = LabelledRows | DistributedRows


@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteEstimate(Result):
    """`interval` holds the exact mean with 95% confidence.

    by_cluster: `size`, rows `sampled`, their `mean`, and its 95% interval from `low` to `high`.
    rows: the positions of the sampled rows. Their `values`, `a`, `b` and `neighbor` are exact.
        With `every_row`, these hold all rows, estimated.
    row_error: at least 95% of `values` are this near to the exact ones; 0 where all are exact.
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
    row_error: float = 0.0

    def to_frame(self) -> pd.DataFrame:
        return self.by_cluster

    def to_dict(self) -> dict[str, Json]:
        return self._attributes("mean", "interval", "row_error", "coverage", "metric", "by_cluster")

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
    tolerance: float = TOLERANCE,
    every_row: bool = False,
    noise: object = "auto",
    rng: Seed = 0,
) -> SilhouetteEstimate:
    """Estimate the mean silhouette (−1 to 1) to within ±`tolerance`, at 95% confidence.

    Rows are sampled within every cluster and scored against all rows, so the estimate is
    unbiased and no small cluster is lost. Where the exact silhouette takes linear time, every
    row is scored and the interval has no width. The other arguments are those of `silhouette`.

    every_row: also estimate each row, from its distances to a fixed sample of each cluster. The
        exactly scored rows then measure the error of that, which is given as `row_error`.

    >>> estimate_silhouette([[0], [1], [10], [11]], [0, 0, 1, 1])
    SilhouetteEstimate(mean=0.8997, interval=(0.8997, 0.8997), sampled=4 of 4)
    """
    if not isinstance(tolerance, int | float | np.number) or not tolerance > 0:
        raise InputError(f"tolerance must be a number above 0, such as 0.005, not {tolerance!r}.")
    generator = as_generator(rng)
    rows = _labelled(X, [labels], metric, noise)
    if rows.is_linear:
        return _from_exact(rows.silhouettes()[0])
    return _estimate(rows, float(tolerance), generator, every_row=every_row)


def silhouettes_if_cheap(
    X: MatrixLike, partitions: Sequence[LabelsLike], *, metric: Metric, noise: object, rng: int
) -> list[Silhouette | SilhouetteEstimate]:
    """Exact where the predicted work is small, or near an estimate's; else every row estimated."""
    if not partitions:
        return []
    together = [[each] for each in partitions] if is_dask(X) else [partitions]
    tables = [_labelled(X, labelings, metric, noise) for labelings in together]
    if all(table.is_linear or _is_cheap(table) for table in tables):
        return [result for table in tables for result in table.silhouettes()]
    shared = len(tables) < len(partitions)
    alone = (_labelled(X, [each], metric, noise) for each in partitions) if shared else tables
    return [_estimate(rows, TOLERANCE, as_generator(rng), every_row=True) for rows in alone]


def _labelled(
    X: MatrixLike, partitions: Sequence[LabelsLike], metric: Metric, noise: object
) -> _Rows:
    if is_dask(X) or is_dask(partitions[0]):
        return DistributedRows(X, partitions[0], None, metric, noise)
    return LabelledRows(X, partitions, metric, noise)


def _is_cheap(rows: _Rows) -> bool:
    if not (columns := rows.euclidean_columns):
        return False

    def limit(visited: float) -> float:
        """The most work, if an estimate measures each row against this many of the clusters."""
        estimating = sum(
            float(each.sum()) * (least_sample(int(min(visited, len(each)))) + 1000 + 18 * len(each))
            for each in rows.cluster_rows
        )
        return max(CHEAP_PAIRS / pair_cost(columns), _WORTH_OF_EXACT * estimating)

    # A close prediction takes passes over the rows, so hopeless cases are known by their sizes.
    least = sum(least_work(each, columns) for each in rows.cluster_rows)
    if min(least, float(rows.cluster_rows[0].sum()) ** 2 / 2) > limit(np.inf):
        return False
    work = rows.work()
    return work <= limit(1) or (rows.pruning is not None and work <= limit(rows.pruning.visited))


def _estimate(
    rows: _Rows, tolerance: float, rng: np.random.Generator, *, every_row: bool
) -> SilhouetteEstimate:
    (sizes,) = rows.cluster_rows
    score: Callable[[Ints, Ints], Sample]
    # Bounds take two passes of their own, which estimating every row makes anyway.
    bounds = rows.pruning.bounds if every_row and rows.pruning is not None else None
    if isinstance(rows, DistributedRows):
        names, coverage, score = rows.names, rows.coverage, partial(score_distributed, rows, bounds)
    else:
        names, coverage = rows.partitions[0].names, len(rows.kept) / len(rows.weights)
        if bounds is None:
            score = partial(score_in_memory, rows, Sources.sort(rows.space, rows.groups))
        else:
            score = partial(score_pruned, rows, bounds)
    guessed = rows.guessed(int(rng.integers(2**63))) if every_row else None
    samples: list[Sample] = []
    errors: list[Floats] = []

    def measure(clusters: Ints, ranks: Ints) -> Floats:
        samples.append(sample := score(clusters, ranks))
        errors.append(sample.values - (0 if guessed is None else _at(guessed.values, sample.rows)))
        return errors[-1]

    means = 0.0 if guessed is None else guessed.by_cluster["mean"].to_numpy()
    estimate = sample_until(measure, sizes, tolerance, rng, means)
    sample = Sample._make(map(np.concatenate, zip(*samples, strict=True)))
    result = _result(estimate, sample, names, coverage, rows.metric)
    if guessed is None:
        return result
    stands_for = (sizes / estimate.sampled)[sample.clusters]
    error = np.quantile(
        np.abs(np.concatenate(errors)), _COVERED, weights=stands_for, method="inverted_cdf"
    )
    return replace(result, **_every_row(guessed), row_error=float(error) + _ROUNDING)


def _at(values: PerRow, rows: Ints) -> Floats:
    taken: Any = values[rows]
    return np.asarray(taken.compute(scheduler=current_client()) if is_dask(taken) else taken)


def _every_row(scored: Silhouette) -> dict[str, Any]:
    fields = {name: getattr(scored, name) for name in ("labels", "values", "a", "b", "neighbor")}
    return {"rows": np.arange(len(scored.values), like=scored.values), **fields}


def _result(
    estimate: Estimate, sample: Sample, names: Array, coverage: float, metric: str
) -> SilhouetteEstimate:
    order = np.argsort(sample.rows)
    rows, clusters, values, a, b, neighbor = Sample._make(field[order] for field in sample)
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
    interval = exact.mean, exact.mean
    return SilhouetteEstimate(
        exact.mean, interval, table, exact.coverage, exact.metric, **_every_row(exact)
    )
