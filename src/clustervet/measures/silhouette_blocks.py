"""A block of rows under one partition: the unit in which large tables are scored."""

from dataclasses import dataclass, replace

import numpy as np

from clustervet.distances.groups import Groups
from clustervet.distances.space import Space
from clustervet.distances.tiles import Sources
from clustervet.measures.widths import Scorer, Widths
from clustervet.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class LabelledBlock:
    """The rows of a partition. Noise has the code k, one past the clusters."""

    space: Space
    groups: Groups

    @classmethod
    def join(cls, *blocks: "LabelledBlock | None") -> "LabelledBlock":
        filled = [block for block in blocks if block is not None]
        data = np.concatenate([block.space.data for block in filled])
        codes = np.hstack([block.groups.codes for block in filled])
        weights = np.concatenate([block.groups.weights for block in filled])
        return cls(replace(filled[0].space, data=data), Groups(codes, weights, filled[0].groups.k))

    @classmethod
    def of(cls, sources: Sources) -> "LabelledBlock":
        positions = sources.positions()
        return cls(sources.at(positions), sources.groups.take(positions))

    def take(self, rows: Ints) -> "LabelledBlock":
        return LabelledBlock(self.space.take(rows), self.groups.take(rows))

    def sorted(self) -> Sources:
        return Sources.sort(self.space, self.groups)

    def scorer(self, sizes: Floats) -> Scorer:
        return Scorer(self.groups, sizes, np.array([0, len(sizes)]))

    def widths(self, sums: Floats, sizes: Floats) -> Widths:
        return self.scorer(sizes)(sums, np.arange(self.space.n))
