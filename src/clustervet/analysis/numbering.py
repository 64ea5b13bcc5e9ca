"""Numbers that stay with a cluster from one partition to the next."""

from collections.abc import Sequence

import numpy as np

from clustervet.types import Floats, Ints


def numbered_alike(partitions: Sequence[Ints], shown: Ints) -> list[Ints]:
    """The partitions, each still numbered from 0 with no gap, but as far as can be like `shown`.

    A cluster that `shown` lacks keeps its number from the partition with the next fewer clusters.

    >>> numbered_alike([np.array([2, 2, 0, 0, 1])], np.array([0, 0, 1, 1, 1]))
    [array([0, 0, 1, 1, 2])]
    """
    done, last = {}, shown
    for at in np.argsort([labels.max() for labels in partitions], kind="stable"):
        done[at] = _like(partitions[at], [shown, last])
        last = done[at] if done[at].max() > shown.max() else shown
    return [done[at] for at in range(len(partitions))]


def _like(labels: Ints, references: list[Ints]) -> Ints:
    """The pair that overlaps most shares a number, then the next, and so on."""
    k = int(labels.max()) + 1
    # The extra last entry keeps noise at −1.
    numbers, free = np.full(k + 1, -1), np.ones(k, bool)
    for reference in references:
        overlap = jaccards(labels, reference)[:, :k]
        pairs = np.argwhere(overlap > 0)
        for cluster, number in pairs[np.argsort(-overlap[overlap > 0], kind="stable")]:
            if numbers[cluster] < 0 and free[number]:
                numbers[cluster], free[number] = number, False
    numbers[np.flatnonzero(numbers[:k] < 0)] = np.flatnonzero(free)
    return numbers[labels]


def jaccards(first: Ints, second: Ints) -> Floats:
    """For each cluster of `first` and of `second`: the rows in both, over those in either."""
    height, width = int(first.max()) + 2, int(second.max()) + 2
    places = (first + 1) * np.int64(width) + second + 1
    both = np.bincount(places, minlength=height * width).reshape(height, width)
    either = both.sum(axis=1)[:, None] + both.sum(axis=0) - both
    return np.asarray(both / np.maximum(either, 1))[1:, 1:]
