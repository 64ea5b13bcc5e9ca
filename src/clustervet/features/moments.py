"""Count, range and central moments of a column, which add up over blocks of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustervet.types import Floats


@dataclass(frozen=True)
class Moments:
    """`skew` and `kurtosis` are the third and fourth moments in units of `sd` (divisor n)."""

    count: int = 0
    low: float = math.inf
    high: float = -math.inf
    mean: float = 0.0
    sd: float = 0.0
    skew: float = 0.0
    kurtosis: float = 0.0

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        """The moments of the values that are not NaN."""
        missing = np.isnan(values)
        if missing.any():
            values = values[~missing]
        count = len(values)
        if count == 0:
            return cls()
        low, high = float(values.min()), float(values.max())
        if low == high:
            return cls(count, low, high, low)
        mean = float(values.sum()) / count
        # In units of the range, fourth powers neither overflow nor vanish.
        offsets = values - mean
        offsets /= high - low
        squares = offsets * offsets
        sums = [
            float(squares.sum()),
            float(np.einsum("i,i", squares, offsets)),
            float(np.einsum("i,i", squares, squares)),
        ]
        return cls._from_sums(count, low, high, mean, sums)

    @classmethod
    def merged(cls, parts: Sequence["Moments"]) -> "Moments":
        parts = [part for part in parts if part.count]
        if len(parts) < 2:
            return parts[0] if parts else cls()
        count = sum(part.count for part in parts)
        low, high = min(part.low for part in parts), max(part.high for part in parts)
        if low == high:
            return cls(count, low, high, low)
        mean = math.fsum(part.mean * part.count for part in parts) / count
        sums = [0.0, 0.0, 0.0]
        for part in parts:
            shift, sd = (part.mean - mean) / (high - low), part.sd / (high - low)
            m2, m3, m4 = sd**2, part.skew * sd**3, part.kurtosis * sd**4
            sums[0] += part.count * (m2 + shift**2)
            sums[1] += part.count * (m3 + 3 * shift * m2 + shift**3)
            sums[2] += part.count * (m4 + 4 * shift * m3 + 6 * shift**2 * m2 + shift**4)
        return cls._from_sums(count, low, high, mean, sums)

    @classmethod
    def _from_sums(
        cls, count: int, low: float, high: float, mean: float, sums: list[float]
    ) -> "Moments":
        m2, m3, m4 = (total / count for total in sums)
        return cls(count, low, high, mean, m2**0.5 * (high - low), m3 / m2**1.5, m4 / m2**2)

    @property
    def reach(self) -> float:
        """How many standard deviations the furthest value lies from the mean."""
        return max(self.high - self.mean, self.mean - self.low) / self.sd if self.sd else 0.0
