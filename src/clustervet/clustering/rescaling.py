"""The coordinates in which k-means measures distances."""

import math
from typing import NamedTuple

import numpy as np

from clustervet.compute.simd import REGISTER_BYTES
from clustervet.errors import InputError
from clustervet.types import Array, Floats

# float32 serves while clusters are a thousand rounding errors wide, and squares do not underflow.
_FLOAT32_RESOLUTION = (1000 * 2.0**-24) ** 2
_FLOAT32_FLOOR = 1e-30
_MAGNITUDES = 1e-130, 1e130


def padded(columns: int) -> int:
    """The length of a float64 row that fills whole vectors."""
    step = REGISTER_BYTES // 8
    return -(-columns // step) * step


def check_magnitude(magnitude: float) -> None:
    if magnitude > _MAGNITUDES[1] or 0 < magnitude < _MAGNITUDES[0]:
        raise InputError(
            f"The values of X reach {magnitude:.0e}, and their squares do not fit in a "
            "float64. Multiply X by a constant that brings it nearer to 1."
        )


class Rescaling(NamedTuple):
    """Tiles hold (row − middle) × scale, which keeps float32's few digits for the differences."""

    middle: Floats
    scale: float
    dtype: type

    @classmethod
    def of(cls, X: Array) -> "Rescaling":
        some, magnitude = X[:: 1 + len(X) // 32], float(max(X.max(), -X.min()))
        check_magnitude(magnitude)
        return cls(
            some.sum(axis=0, dtype=float) / len(some), 2.0 ** -math.frexp(magnitude)[1], np.float32
        )

    @classmethod
    def exact(cls, columns: int) -> "Rescaling":
        """The one that loses no digit, at twice the cost."""
        return cls(np.zeros(columns), 1.0, np.float64)

    def origin(self) -> Floats:
        origin = np.zeros(padded(len(self.middle)))
        origin[: len(self.middle)] = self.middle
        return origin

    def resolves(self, wss: float, rows: int, sizes: Array, centers: Floats) -> bool:
        """Whether float32 can tell the rows of such a partition apart."""
        per_row = wss * self.scale**2 / rows
        # No scaled value is beyond ±2, which settles most cases.
        if per_row > _FLOAT32_RESOLUTION * 4 * len(self.middle):
            return True
        spread = sizes @ np.square(centers - self.middle).sum(axis=1)
        return bool(per_row > _FLOAT32_FLOOR and wss > _FLOAT32_RESOLUTION * spread)

    def inward(self, centers: Floats) -> Array:
        return ((centers - self.middle) * self.scale).astype(self.dtype)
