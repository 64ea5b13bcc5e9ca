"""How well clusters agree with known classes."""

import numpy as np

from clustervet.compute.blocks import as_blocks
from clustervet.errors import InputError
from clustervet.measures.agreement_result import Agreement
from clustervet.measures.contingency import Contingency, cross_tabulate, merge_tables, sum_by
from clustervet.types import LabelsLike
from clustervet.validation import is_dask, noise_position

__all__ = ["Agreement", "agreement"]


def agreement(labels: LabelsLike, *, truth: LabelsLike, noise: object = "auto") -> Agreement:
    """Compare cluster `labels` with the known classes in `truth`, by every external measure.

    A cluster's entropy is −Σ p log₂ p over its class shares and its purity the largest share;
    totals weight clusters by size. Over all pairs of rows, f11 are together in both partitions
    and f00 apart in both: Rand is (f11 + f00) / all pairs, Jaccard f11 / (all pairs − f00).
    Entropy is best at 0, the others at 1. `Agreement` gives the rest, with their papers.

    Rows whose class is missing are left out. `noise` is the label of rows in no cluster: "auto"
    takes −1, unless the labels are a signed scale such as ±1; None takes none. Dask collections
    are read once, where they lie.

    >>> result = agreement([0, 0, 0, 1, 1, 1], truth=["a", "a", "b", "b", "b", "b"])
    >>> result
    Agreement(entropy=0.459, purity=0.833, rand=0.667, jaccard=0.444, adjusted_rand=0.324, n=6)
    >>> result.pairs
    Pairs(f11=4, f10=3, f01=2, f00=6)
    """
    if is_dask(labels) or is_dask(truth):
        label_blocks, truth_blocks = as_blocks(labels=labels, truth=truth)
        table = merge_tables(label_blocks.collect(cross_tabulate, truth_blocks))
    else:
        table = cross_tabulate(labels, truth)
    if len(table.counts) == 0:
        cause = "every value of truth is missing" if table.unclassified else "there are no rows"
        raise InputError(f"Nothing to compare: {cause}. Give rows with a label and a class.")
    position = noise_position(table.clusters, noise)
    if position is None and not table.unclassified:
        return Agreement(table)
    return _without_noise(table, position)


def _without_noise(table: Contingency, position: int | None) -> Agreement:
    """Set the noise row aside, and drop the clusters that have no row with a class."""
    is_noise = table.rows == (-1 if position is None else position)
    kept, rows = np.unique(table.rows[~is_noise], return_inverse=True)
    columns, counts = table.columns[~is_noise], table.counts[~is_noise]
    clustered = table._replace(
        clusters=table.clusters[kept], rows=rows, columns=columns, counts=counts
    )
    if position is None or not is_noise.any():
        return Agreement(clustered)
    noise_counts = sum_by(table.columns[is_noise], table.counts[is_noise], len(table.classes))
    return Agreement(clustered, noise_counts, table.clusters[position])
