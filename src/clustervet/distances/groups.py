"""Which clusters each row is in, for one partition or several."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from clustervet.types import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Groups:
    """`codes[partition, row]` is a cluster. All partitions' clusters are numbered 0 to `k` − 1."""

    codes: Ints
    weights: Floats
    k: int

    @cached_property
    def sizes(self) -> Floats:
        each: list[Array] = [np.bincount(codes, self.weights, self.k) for codes in self.codes]
        return reduce(np.add, each)

    def take(self, rows: Ints | slice) -> "Groups":
        return Groups(np.ascontiguousarray(self.codes[:, rows]), self.weights[rows], self.k)

    def cells(self) -> tuple[Ints, Ints]:
        """The order of rows that makes cells contiguous, and where each cell starts in it.

        A cell is a set of rows that every partition keeps together, so one sum serves them all.
        """
        # NumPy sorts 16-bit keys by radix, in linear time.
        keys = self.codes.astype(np.int16) if self.k < 2**15 else self.codes
        order = np.lexsort(keys[::-1])
        ordered = keys.take(order, axis=1)
        is_start = np.ones(len(order), bool)
        is_start[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
        return order, is_start.nonzero()[0]
