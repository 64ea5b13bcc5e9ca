"""The rows that take part, and a sample of them for what no summary of one column can show."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from clustervet.compute.blocks import Blocks
from clustervet.features.moments import Moments
from clustervet.features.recipe import ALL, Column, Keep, count_kept
from clustervet.types import Floats, Ints

SAMPLE_ROWS = 2000
# A wide table gives fewer rows, down to the least that still shows its groups.
_SAMPLE_CELLS = 400_000
_FEWEST_ROWS = 100


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of `parts` that `keep` selects. `lengths` counts them in each block."""

    parts: Blocks
    keep: Blocks
    lengths: list[int]

    def sample(self, columns: list[Column]) -> Floats:
        """Rows × columns, after any logs. The rows do not depend on where the blocks are cut."""
        count = sum(self.lengths)
        size = min(SAMPLE_ROWS, max(_SAMPLE_CELLS // len(columns), _FEWEST_ROWS), count)
        chosen = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
        edges = pairwise(np.cumsum([0, *self.lengths]))
        own = [chosen[(chosen >= start) & (chosen < stop)] - start for start, stop in edges]
        rows = Blocks(own, self.parts.distributed)
        return np.concatenate(self.parts.collect(_sample_block, self.keep, rows, columns))

    def moments(self, columns: list[Column]) -> list[Moments]:
        return measure(self.parts, self.keep, columns)[0]


def _sample_block(part: pd.DataFrame, keep: Keep, rows: Ints, columns: list[Column]) -> Floats:
    if len(rows) < len(part):
        part = part.iloc[rows if isinstance(keep, slice) else np.flatnonzero(keep)[rows]]
    return np.column_stack([column.read_logged(part, ALL) for column in columns])


def measure(parts: Blocks, keep: Blocks, columns: list[Column]) -> tuple[list[Moments], list[int]]:
    """Each column's moments over the rows kept, and how many those are in each block."""
    found = parts.collect(_measure_block, keep, columns)
    by_column = zip(*(moments for moments, _ in found), strict=True)
    return [Moments.merged(blocks) for blocks in by_column], [kept for _, kept in found]


def _measure_block(
    part: pd.DataFrame, keep: Keep, columns: list[Column]
) -> tuple[list[Moments], int]:
    moments = [Moments.of(column.read_logged(part, keep)) for column in columns]
    return moments, count_kept(part, keep)
