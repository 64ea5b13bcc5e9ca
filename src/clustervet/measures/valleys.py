"""Whether rows thin out between two sets of rows."""

from typing import NamedTuple

import numpy as np

from clustervet.validation import Floats


class Valley(NamedTuple):
    """`depth` runs from 0 (none) to 1 (an empty gap); `evidence` is in standard errors."""

    depth: float
    evidence: float

    @property
    def real(self) -> bool:
        return self.evidence >= 3 and self.depth >= 0.25


def valley_between(first: Floats, second: Floats) -> Valley:
    """The emptiest window on the line between the centres, against windows on both sides."""
    start = first.mean(axis=0)
    line = second.mean(axis=0) - start
    if not line.any():
        return Valley(0.0, 0.0)
    positions = np.sort((np.vstack([first, second]) - start) @ line / (line @ line))
    centers = np.linspace(0, 1, 21)
    counts = np.searchsorted(positions, centers + 0.15) - np.searchsorted(positions, centers - 0.15)
    sides = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    evidence = (sides - counts) / np.sqrt(np.maximum(sides + counts, 1))
    best = evidence.argmax()
    return Valley(float(1 - (counts[best] + 0.5) / (sides[best] + 0.5)), float(evidence[best]))
