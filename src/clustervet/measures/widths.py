"""From each row's sums of distances to its silhouette width, and from widths to clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clustervet.compute.compiled import kernel
from clustervet.distances.groups import Groups
from clustervet.errors import InputError
from clustervet.types import Array, Floats, Ints
from clustervet.validation import Labels, noise_position


class Widths(NamedTuple):
    """[partition, row]. `neighbor` counts within the partition. Noise is NaN, with neighbor −1."""

    values: Floats
    a: Floats
    b: Floats
    neighbor: Ints

    @classmethod
    def blank(cls, partitions: int, rows: int) -> "Widths":
        values, a, b = np.full((3, partitions, rows), np.nan)
        return cls(values, a, b, np.full((partitions, rows), -1))

    @classmethod
    def join(cls, pieces: Iterable[tuple[Ints, "Widths"]], partitions: int, rows: int) -> "Widths":
        whole = cls.blank(partitions, rows)
        for positions, piece in pieces:
            for column, part in zip(whole, piece, strict=True):
                column[:, positions] = part
        return whole


@dataclass(frozen=True, eq=False)
class Scorer:
    """Partition p has the clusters `edges[p]` to `edges[p + 1]`. Any beyond the last is noise."""

    groups: Groups
    sizes: Floats
    edges: Ints

    def __call__(self, sums: Floats, rows: Ints) -> Widths:
        groups = self.groups.take(rows)
        widths = Widths.blank(len(groups.codes), len(rows))
        sums = np.ascontiguousarray(sums)
        _widths(sums, groups.codes, groups.weights, self.sizes, self.edges, *widths)
        return widths


@kernel
def _widths(
    sums: Floats,
    codes: Ints,
    weights: Floats,
    sizes: Floats,
    edges: Ints,
    values: Floats,
    a: Floats,
    b: Floats,
    neighbor: Ints,
) -> None:
    for partition in range(len(codes)):
        first, last = edges[partition], edges[partition + 1]
        for row in range(len(weights)):
            own = codes[partition, row]
            if own >= last:
                continue
            nearest, least = -1, np.inf
            for cluster in range(first, last):
                # A cluster with no weight gives 0 / 0, which is never the least.
                mean = sums[cluster, row] / sizes[cluster]
                if cluster != own and mean < least:
                    nearest, least = cluster - first, mean
            # One copy of the row is left out, or as much of one as there is.
            others = sizes[own] - min(weights[row], 1.0)
            within = sums[own, row] / others if others > 0 else 0.0
            larger = max(within, least)
            values[partition, row] = (least - within) / larger if others > 0 and larger > 0 else 0.0
            a[partition, row], b[partition, row], neighbor[partition, row] = within, least, nearest


@dataclass(frozen=True, eq=False)
class CodedPartition:
    """Labels whose noise is coded −1. `names` are the clusters, then the noise label if any."""

    codes: Ints
    names: Array
    k: int

    @classmethod
    def of(cls, labels: Labels, noise: object) -> "CodedPartition":
        position = noise_position(labels.values, noise)
        if position is None:
            return cls(labels.codes, labels.values, labels.k)
        clusters = labels.without_noise(noise)
        names = np.append(clusters.values, labels.values[position : position + 1])
        return cls(clusters.codes, names, clusters.k)


def stack(partitions: Sequence[CodedPartition], weights: Floats) -> tuple[Groups, Ints]:
    """All partitions' clusters in one numbering, with noise last, and where each one starts."""
    edges = np.cumsum([0, *(partition.k for partition in partitions)])
    codes = np.array([partition.codes for partition in partitions])
    is_noise = codes < 0
    codes += edges[:-1, None]
    codes[is_noise] = edges[-1]
    return Groups(codes, weights, int(edges[-1] + is_noise.any())), edges


def check_two_clusters(sizes: Floats) -> None:
    count = np.count_nonzero(sizes)
    if count < 2:
        raise InputError(
            "The silhouette needs at least two clusters, but the labels hold "
            f"{'a single cluster' if count else 'none'}, not counting noise. "
            "To ask whether there are groups at all, use choose_k."
        )


def as_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    try:
        weights = np.array(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be numbers ({error}).") from None
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must be one finite number per row, none negative.")
    return weights


def sum_by_neighbor(
    codes: Ints, values: Floats, neighbor: Ints, weights: Floats | None
) -> pd.DataFrame:
    """Sums for each pair of cluster and neighbour. Blocks' tallies can be concatenated."""
    kept = codes >= 0
    base = neighbor.max(initial=0) + 1
    pair_of_row, pairs = pd.factorize((codes * base + neighbor)[kept])
    values, counts = values[kept], 1 if weights is None else weights[kept]
    return pd.DataFrame(
        {
            "cluster": pairs // base,
            "neighbor": pairs % base,
            "size": np.bincount(pair_of_row, None if weights is None else weights[kept]),
            "total": np.bincount(pair_of_row, counts * values),
            "negative": np.bincount(pair_of_row, counts * (values < 0)),
        }
    )


def cluster_table(tallies: pd.DataFrame, names: Array) -> pd.DataFrame:
    """In NumPy: `groupby` would take longer than a small table's silhouette, for each k."""
    base = len(names) + 1
    keys = tallies["cluster"].to_numpy() * base + tallies["neighbor"].to_numpy() + 1
    pairs, pair_of_tally = np.unique(keys, return_inverse=True)
    clusters, starts, cluster_of_pair = np.unique(pairs // base, True, True)
    sizes = tallies["size"].to_numpy()
    pair_sizes = np.bincount(pair_of_tally, sizes).astype(sizes.dtype)
    size = np.add.reduceat(pair_sizes, starts)
    commonest = pairs[np.lexsort((-pair_sizes, cluster_of_pair))[starts]] % base - 1
    total, negative = (
        np.bincount(cluster_of_pair[pair_of_tally], tallies[name]) for name in ("total", "negative")
    )
    with np.errstate(invalid="ignore"):  # A cluster may have no weight.
        columns = {"size": size, "mean": total / size, "negative": negative / size}
    index = pd.Index(names[clusters], name="cluster", tupleize_cols=False)
    return pd.DataFrame(columns | {"neighbor": names[commonest]}, index=index)
