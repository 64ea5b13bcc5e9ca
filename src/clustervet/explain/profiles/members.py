"""The clusters' rows, for what no sum can tell: medians, rules and words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.features.prepared import Prepared
from clustervet.features.recipe import ALL, Column, Keep
from clustervet.features.weights import read_weights
from clustervet.types import Floats, Ints

SAMPLE_ROWS = 20_000
# A wide table gives fewer rows.
_SAMPLE_CELLS, _FEWEST_ROWS = 4_000_000, 2000
_FEWEST_OF_CLUSTER = 200
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Members:
    """Rows of the table as it came. Their `codes` are places among `k` clusters, or k for none.

    Each stands for so many `weights`. Unless they are `complete`, that allows for the sampling.
    A sample's index holds the rows' places in their block.
    """

    frame: pd.DataFrame
    codes: Ints
    weights: Floats
    k: int
    complete: bool

    @cached_property
    def _by_cluster(self) -> list[Ints]:
        codes = np.where(self.weights > 0, self.codes, self.k).astype(np.int16)
        ends = np.cumsum(np.bincount(codes, minlength=self.k))[: self.k]
        return np.split(np.argsort(codes, kind="stable"), ends)[:-1]

    @cached_property
    def _even(self) -> bool:
        return bool((self.weights == self.weights[0]).all())

    def medians(self, column: Column) -> Floats:
        """Each cluster's, and then that of them all."""
        values, groups = column.read(self.frame), self._by_cluster
        found = [
            median(values[rows], None if self._even else self.weights[rows])
            for rows in (*groups, np.concatenate(groups))
        ]
        return column.as_written(np.array(found))


def median(values: Floats, weights: Floats | None) -> float:
    """The median that the values would have if each came as often as its weight says.

    >>> median(np.array([1.0, 2, 9]), np.array([1.0, 1, 2]))
    5.5
    """
    present = ~np.isnan(values)
    if not present.any():
        return np.nan
    values = values[present]
    if weights is None:
        return float(np.median(values))
    order = np.argsort(values)
    below = np.cumsum(weights[present][order])
    middle = np.searchsorted(below, below[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[middle]].mean())


def sample_blocks(
    data: Prepared, parts: Blocks, codes: Blocks, sizes: Ints, names: Sequence[Hashable]
) -> Blocks:
    """For `joined`: about as many rows of each cluster, wherever the blocks are cut."""
    most = min(SAMPLE_ROWS, max(_SAMPLE_CELLS // max(len(names), 1), _FEWEST_ROWS))
    each = data.rows if data.rows <= most else max(most / len(sizes), _FEWEST_OF_CLUSTER)
    chances = np.minimum(each / np.append(sizes, data.rows - sizes.sum()).clip(1), 1)
    starts = Blocks([0, *accumulate(data.lengths)][:-1], data.distributed)
    return parts.map(_draw, data.keep, codes, starts, chances, list(names), data.weights)


def joined(blocks: Sequence[Members]) -> Members:
    return Members(
        pd.concat([block.frame for block in blocks]),
        np.concatenate([block.codes for block in blocks]),
        np.concatenate([block.weights for block in blocks]),
        blocks[0].k,
        all(block.complete for block in blocks),
    )


def everyone(
    part: pd.DataFrame, keep: Keep, codes: Ints, k: int, weights: Hashable | None
) -> Members:
    """Every row of a block, also those that were left out of the clustering."""
    over_rows = np.full(len(part), k)
    over_rows[keep] = codes
    each = np.ones(len(part)) if weights is None else read_weights(part, ALL, weights)
    return Members(part, over_rows, np.fmax(each, 0), k, complete=True)


def _draw(
    part: pd.DataFrame,
    keep: Keep,
    codes: Ints,
    start: int,
    chances: Floats,
    names: list[Hashable],
    weights: Hashable | None,
) -> Members:
    rows = everyone(part, keep, codes, len(chances) - 1, weights)
    # Multiples of the golden ratio spread evenly over 0…1, and keep time with no table's rhythm.
    places, kept = np.zeros(len(part)), np.zeros(len(part), bool)
    kept[keep] = True
    places[kept], places[~kept] = start + np.arange(len(codes)), np.arange(len(part) - len(codes))
    chosen = np.flatnonzero(places * _GOLDEN % 1 < chances[rows.codes])
    own = rows.codes[chosen]
    frame = part.take(chosen)[names].set_axis(chosen)
    return Members(frame, own, rows.weights[chosen] / chances[own], rows.k, len(own) == len(part))
