"""The two halves. They share families but no draw, and no packaged set."""

import zlib

import groups  # noqa: F401
import hard_shapes  # noqa: F401
import no_groups  # noqa: F401
import numpy as np
import overlap  # noqa: F401
import real
import shapes  # noqa: F401
import untidy  # noqa: F401
from families import FAMILIES, UNTIDY

HALVES = ("tuning", "reporting")


def draw(name, half, number):
    """The rows, their labels, and any options for `analyze`."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), HALVES.index(half), number])
    kind, make = FAMILIES[name]
    X, y, *options = make(rng)
    if kind in UNTIDY:
        return X, y, dict(*options)
    order = rng.permutation(len(X))
    return X[order], y[order], {}


def cases(half, draws, only=()):
    """Yields kind, name, rows, labels and options. Label −1 marks rows that belong to no group.

    With `only`, a family's kind or name must hold one of these words.
    """

    def wanted(kind, name):
        return not only or any(word in kind or word in name for word in only)

    for name, (kind, _) in FAMILIES.items():
        for number in range(draws if wanted(kind, name) else 0):
            yield kind, f"{name} {number}", *draw(name, half, number)
    for name in real.NAMES[HALVES.index(half) :: 2]:
        if wanted("packaged sets", name) and real.available(name):
            yield "packaged sets", name, *real.load(name), {}
