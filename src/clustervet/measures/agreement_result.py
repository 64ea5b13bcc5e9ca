"""Every external measure, from the one table of counts."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.measures.association import Association, Contrast, contrast
from clustervet.measures.catalogue import EXTERNAL, MEASURES
from clustervet.measures.chance import expected_mutual_information, expected_purity
from clustervet.measures.contingency import Contingency, sum_by
from clustervet.measures.matching import matched_rows
from clustervet.results import Result, plain
from clustervet.types import (
    Axes,
    Floats,
    Ints,
    Json,
)

_MOST_TABLE_CELLS = 100_000_000
_MOST_JSON_CELLS = 100_000


class Pairs(NamedTuple):
    """Pairs of rows. The first digit is 1 for the same class, the second for the same cluster."""

    f11: int
    f10: int
    f01: int
    f00: int


class Chance(NamedTuple):
    """What labels dealt at random, in clusters of the same sizes, score on average."""

    entropy: float
    purity: float
    rand: float
    jaccard: float


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result):
    """The external measures, each worked out from `table` when first read. Information is in bits.

    `table` holds the rows that are in a cluster, and `noise_counts` the others, by class.
    """

    table: Contingency
    noise_counts: Ints | None = None
    noise_label: Hashable = None

    @cached_property
    def cluster_sizes(self) -> Ints:
        return sum_by(self.table.rows, self.table.counts, len(self.table.clusters))

    @cached_property
    def class_sizes(self) -> Ints:
        sizes = sum_by(self.table.columns, self.table.counts, len(self.table.classes))
        return sizes if self.noise_counts is None else sizes + self.noise_counts

    @cached_property
    def n(self) -> int:
        """How many rows were compared: those with a class, noise included."""
        return int(np.add.reduce(self.class_sizes))

    @property
    def unclassified(self) -> int:
        """How many rows were left out for having no class."""
        return self.table.unclassified

    @property
    def coverage(self) -> float:
        """The share of the compared rows that are not noise."""
        return int(self.cluster_sizes.sum()) / self.n

    @cached_property
    def pairs(self) -> Pairs:
        """The four pair counts, exact at any size. A noise row is a cluster of one."""
        n = self.n
        both = _pairs_within(self.table.counts, n)
        f10 = _pairs_within(self.class_sizes, n) - both
        f01 = _pairs_within(self.cluster_sizes, n) - both
        return Pairs(both, f10, f01, n * (n - 1) // 2 - both - f10 - f01)

    @property
    def rand(self) -> float:
        """Simple matching: (f11 + f00) / all pairs (Rand 1971)."""
        return _share(self.pairs.f11 + self.pairs.f00, sum(self.pairs))

    @property
    def jaccard(self) -> float:
        """f11 / (f11 + f10 + f01)."""
        return _share(self.pairs.f11, sum(self.pairs[:3]))

    @property
    def adjusted_rand(self) -> float:
        """(Rand − its expectation) / (1 − its expectation) (Hubert and Arabie 1985)."""
        f11, f10, f01, f00 = self.pairs
        most = (f11 + f10) * (f10 + f00) + (f11 + f01) * (f01 + f00)
        return _share(2 * (f11 * f00 - f10 * f01), most)

    @property
    def fowlkes_mallows(self) -> float:
        """f11 / √((f11 + f10)(f11 + f01)); 0 if f11 is (Fowlkes and Mallows 1983)."""
        f11, f10, f01, _ = self.pairs
        return math.sqrt(f11 * f11 / ((f11 + f10) * (f11 + f01))) if f11 else 0.0

    @property
    def purity(self) -> float:
        """The share of rows in their cluster's commonest class. Noise rows earn nothing."""
        return int(self._majority_counts.sum()) / self.n

    @cached_property
    def entropy(self) -> float:
        """The clusters' entropies, weighted by size. Noise rows keep all their doubt."""
        bits = float(self._cell_bits.sum())
        if self.noise_counts is not None:
            bits += float(self.noise_counts @ np.log2(self.n / self.class_sizes))
        return bits / self.n

    @cached_property
    def class_entropy(self) -> float:
        """The entropy of the class sizes."""
        return _entropy(self.class_sizes, self.n)

    @cached_property
    def cluster_entropy(self) -> float:
        """The entropy of the cluster sizes, with noise as one more group."""
        sizes = self.cluster_sizes
        if self.noise_counts is not None:
            sizes = np.append(sizes, self.noise_counts.sum())
        return _entropy(sizes, self.n)

    @cached_property
    def mutual_information(self) -> float:
        """The class entropy less `entropy`."""
        information = self.class_entropy - self.entropy
        # Independent partitions differ from 0 by rounding only.
        if information < 1e-14 * self.class_entropy:
            return 0.0
        return min(information, self.cluster_entropy)

    @cached_property
    def expected_mutual_information(self) -> float:
        """The mean mutual information of labels dealt at random (Vinh, Epps and Bailey 2010)."""
        return expected_mutual_information(self.cluster_sizes, self.class_sizes)

    @property
    def homogeneity(self) -> float:
        """Mutual information over the class entropy (Rosenberg and Hirschberg 2007)."""
        return _share(self.mutual_information, self.class_entropy)

    @property
    def completeness(self) -> float:
        """Mutual information over the cluster entropy."""
        return _share(self.mutual_information, self.cluster_entropy)

    @property
    def nmi(self) -> float:
        """Mutual information over the arithmetic mean of the two entropies."""
        return _share(2 * self.mutual_information, self.class_entropy + self.cluster_entropy)

    @property
    def v_measure(self) -> float:
        """The harmonic mean of homogeneity and completeness, which works out to `nmi`."""
        return self.nmi

    @property
    def ami(self) -> float:
        """(MI − expected MI) / (mean of the two entropies − expected MI)."""
        return self.adjusted_information((self.class_entropy + self.cluster_entropy) / 2)

    def adjusted_information(self, ceiling: float) -> float:
        """Mutual information on a scale from 0 at chance to 1 at `ceiling` bits."""
        expected = self.expected_mutual_information
        if ceiling - expected <= 1e-13 * ceiling:
            return 1.0
        return (self.mutual_information - expected) / (ceiling - expected)

    @property
    def variation_of_information(self) -> float:
        """The two entropies less twice the mutual information (Meilă 2007)."""
        return self.class_entropy + self.cluster_entropy - 2 * self.mutual_information

    @cached_property
    def accuracy(self) -> float:
        """The share of rows placed right by the best one-to-one pairing of clusters and classes."""
        return matched_rows(self.table.rows, self.table.columns, self.table.counts) / self.n

    @cached_property
    def cramers_v(self) -> float:
        """√(χ² / (n · (the fewer of clusters and classes − 1))), from 0 to 1 (Cramér 1946)."""
        return self._association.cramers_v()

    @cached_property
    def p_value(self) -> float:
        """The chance of so strong an association if clusters and classes were unrelated.

        By Pearson's χ² test where the cells are full enough for it. Otherwise by seeded shuffles
        or, on many rows, with the small groups pooled.
        """
        return self._association.p_value()

    @cached_property
    def contrast(self) -> Contrast | None:
        """The class whose share differs most surely between clusters. None with one of either."""
        return contrast(self.table)

    @cached_property
    def _association(self) -> Association:
        return Association.of(self.table.rows, self.table.columns, self.table.counts)

    @cached_property
    def chance(self) -> Chance:
        """Entropy, purity, Rand and Jaccard for random labels with these cluster sizes."""
        f11, f10, f01, _ = self.pairs
        total, in_classes, in_clusters = sum(self.pairs), f11 + f10, f11 + f01
        # Scaled by `total`, the expected f11 is a whole number.
        both, either = in_classes * in_clusters, (in_classes + in_clusters) * total
        return Chance(
            entropy=max(self.class_entropy - self.expected_mutual_information, 0.0),
            purity=expected_purity(self.cluster_sizes, self.class_sizes),
            rand=_share(total * total - either + 2 * both, total * total),
            jaccard=_share(both, either - both),
        )

    @cached_property
    def by_cluster(self) -> pd.DataFrame:
        """Each cluster's `size`, `entropy`, `purity` and `majority` class (the first, in a tie)."""
        table, sizes = self.table, self.cluster_sizes
        largest = np.flatnonzero(table.counts == self._majority_counts[table.rows])
        first = largest[np.diff(table.rows[largest], prepend=-1) > 0]
        columns = {
            "size": sizes,
            "entropy": np.bincount(table.rows, self._cell_bits, len(sizes)) / sizes,
            "purity": self._majority_counts / sizes,
            "majority": table.classes[table.columns[first]],
        }
        return pd.DataFrame(columns, index=pd.Index(table.clusters, name="cluster"))

    @cached_property
    def contingency(self) -> pd.DataFrame:
        """Counts, with a row per cluster and a column per class. Noise, if any, is the last row."""
        table = self.table
        shape = len(table.clusters), len(table.classes)
        if shape[0] * shape[1] > _MOST_TABLE_CELLS:
            raise InputError(
                f"A table of {shape[0]:,} clusters by {shape[1]:,} classes is too large to write "
                "out. Use .cells, which lists the cells that are not empty."
            )
        counts, index = np.zeros(shape, np.int64), pd.Index(table.clusters)
        counts[table.rows, table.columns] = table.counts
        if self.noise_counts is not None:
            counts = np.vstack([counts, self.noise_counts])
            index = index.insert(len(index), self.noise_label)
        classes = pd.Index(table.classes, name="class")
        return pd.DataFrame(counts, index.rename("cluster"), classes, copy=False)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The clusters' non-empty cells, one a row: `cluster`, `class` and `count`."""
        clusters, classes, rows, columns, counts, _ = self.table
        return pd.DataFrame({"cluster": clusters[rows], "class": classes[columns], "count": counts})

    @cached_property
    def _majority_counts(self) -> Ints:
        starts = self.table.rows.searchsorted(np.arange(len(self.table.clusters)))
        return np.maximum.reduceat(self.table.counts, starts)

    @cached_property
    def _cell_bits(self) -> Floats:
        counts = self.table.counts
        return np.asarray(counts * np.log2(self.cluster_sizes[self.table.rows] / counts))

    def to_frame(self) -> pd.DataFrame:
        """A row per measure: its `value`, its `chance` level where known, and which is `better`."""
        columns = {
            "value": [getattr(self, name) for name in EXTERNAL],
            "chance": [getattr(self.chance, name, np.nan) for name in EXTERNAL],
            "better": [MEASURES[name].better for name in EXTERNAL],
        }
        return pd.DataFrame(columns, index=pd.Index(EXTERNAL, name="measure"))

    def to_dict(self) -> dict[str, Json]:
        details = "n", "unclassified", "coverage", "pairs", "chance", "by_cluster"
        summary = self._attributes(*EXTERNAL, "p_value", "contrast", *details) | {
            "contingency": None
        }
        if len(self.table.clusters) * len(self.table.classes) <= _MOST_JSON_CELLS:
            frame = self.contingency
            parts = {"clusters": frame.index, "classes": frame.columns, "counts": frame.to_numpy()}
            summary["contingency"] = plain(parts)
        return summary

    def plot(self, ax: Axes | None = None) -> Axes:
        """The cluster × class table, with each cluster's entropy and purity."""
        from scipy.sparse import csr_array

        from clustervet import plots

        clusters, classes, rows, columns, counts, _ = self.table
        table = csr_array((counts, (rows, columns)), (len(clusters), len(classes)))
        entropy, purity = self.by_cluster["entropy"], self.by_cluster["purity"]
        return plots.contingency(table, clusters, classes, entropy=entropy, purity=purity, ax=ax)

    def __repr__(self) -> str:
        return (
            f"Agreement(entropy={self.entropy:.3f}, purity={self.purity:.3f}, "
            f"rand={self.rand:.3f}, jaccard={self.jaccard:.3f}, "
            f"adjusted_rand={self.adjusted_rand:.3f}, n={self.n})"
        )


def _pairs_within(sizes: Ints, n: int) -> int:
    # Squares of up to 2³¹ rows fit int64; past that Python's integers take over.
    exact = sizes if n < 1 << 31 else sizes.astype(object)
    return int(exact.dot(exact - 1)) // 2


def _entropy(sizes: Ints, n: int) -> float:
    return float(sizes @ np.log2(n / sizes)) / n


def _share(part: float, whole: float) -> float:
    """1 where there was nothing to get wrong."""
    return part / whole if whole else 1.0
