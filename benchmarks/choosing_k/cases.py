"""The two halves. They share families but no draw, and no packaged set."""

import zlib

import groups  # noqa: F401
import no_groups  # noqa: F401
import numpy as np
import real
import shapes  # noqa: F401
from families import FAMILIES

HALVES = ("tuning", "reporting")


def draw(name, half, number):
    rng = np.random.default_rng([zlib.crc32(name.encode()), HALVES.index(half), number])
    X, y = FAMILIES[name][1](rng)
    order = rng.permutation(len(X))
    return X[order], y[order]


def cases(half, draws):
    """Yields kind, name, rows and labels. Label −1 marks rows that belong to no group."""
    for name, (kind, _) in FAMILIES.items():
        for number in range(draws):
            yield kind, f"{name} {number}", *draw(name, half, number)
    for name in real.NAMES[HALVES.index(half) :: 2]:
        yield "packaged sets", name, *real.load(name)
