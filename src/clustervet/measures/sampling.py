"""Stratified sampling of a value between −1 and 1, until its mean is known well enough."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clustervet.types import Floats, Ints

_FIRST_SAMPLE = 1500
_Z = 1.96


class Estimate(NamedTuple):
    """A margin is half the width of a 95% interval. Arrays have an entry for each cluster."""

    mean: float
    margin: float
    sizes: Ints
    sampled: Ints
    means: Floats
    margins: Floats


def least_sample(k: int) -> int:
    """About how many rows of `k` large clusters the first round takes."""
    return max(_FIRST_SAMPLE, k * _least_per_cluster(k))


def _least_per_cluster(k: int) -> int:
    return min(max(10_000 // k, 10), 100)


def sample_until(
    measure: Callable[[Ints, Ints], Floats],
    sizes: Ints,
    tolerance: float,
    rng: np.random.Generator,
    guessed: Floats | float = 0.0,
) -> Estimate:
    """Sample clusters in proportion to size. `measure(clusters, ranks)` gives rows' values.

    If every row has a guess, `guessed` is each cluster's mean of them, and `measure` gives values
    less their guesses. These vary less, so fewer rows will do, and the mean is still unbiased.
    """
    taken = [np.zeros(0, np.int64) for _ in sizes]
    clusters, values = np.zeros(0, np.int64), np.zeros(0)
    total = float(_FIRST_SAMPLE)
    while True:
        wanted = np.ceil(total * sizes / sizes.sum()).clip(_least_per_cluster(len(sizes)), None)
        wanted = np.minimum(wanted, sizes).astype(np.int64)
        fresh = [_draw(*stratum, rng) for stratum in zip(sizes, taken, wanted, strict=True)]
        taken = [np.union1d(*ranks) for ranks in zip(taken, fresh, strict=True)]
        new = np.repeat(np.arange(len(sizes)), [len(ranks) for ranks in fresh])
        if len(new):
            clusters = np.append(clusters, new)
            values = np.append(values, measure(new, np.concatenate(fresh)))
        estimate = _estimate(clusters, values, sizes, guessed)
        if estimate.margin <= tolerance:
            return estimate
        # The margin falls at least as the square root of the sample.
        total *= min(1.1 * (estimate.margin / tolerance) ** 2, 8)


def _draw(size: int, taken: Ints, wanted: int, rng: np.random.Generator) -> Ints:
    """Further ranks below `size`, none of them among the sorted `taken`."""
    free = rng.choice(size - len(taken), wanted - len(taken), replace=False)
    return free + np.searchsorted(taken - np.arange(len(taken)), free, "right")


def _estimate(clusters: Ints, values: Floats, sizes: Ints, guessed: Floats | float) -> Estimate:
    sampled = np.bincount(clusters)
    means = np.bincount(clusters, values) / sampled
    variances = np.bincount(clusters, (values - means[clusters]) ** 2) / np.maximum(sampled - 1, 1)
    means = means + guessed
    unsampled = 1 - sampled / sizes
    errors = _Z**2 * variances / sampled * unsampled
    # A sample of m can miss a share of 3/m entirely (the rule of three), such as a few misplaced
    # rows among well-placed ones. The variance cannot show them, so they get room of their own.
    unseen = 3 * (1 + np.abs(means)) / sampled * unsampled
    shares = sizes / sizes.sum()
    margin = np.sqrt(shares**2 @ errors + np.max(shares * unseen) ** 2)
    margins = np.sqrt(errors + unseen**2)
    return Estimate(float(shares @ means), float(margin), sizes, sampled, means, margins)
