"""Numbers that stay with a cluster from one partition to the next."""

from collections.abc import Sequence

import numpy as np

from clustervet.types import Floats, Ints


def numbered_alike(partitions: Sequence[Ints], shown: Ints) -> list[Ints]:
    """The partitions, in which a cluster has the number of the one in `shown` that it matches.

    So numbers may be skipped. A cluster that `shown` lacks gets a new one, which it keeps in the
    partitions with more clusters.

    >>> numbered_alike([np.array([0, 0, 0, 1, 1])], np.array([0, 0, 1, 2, 2]))
    [array([0, 0, 0, 2, 2])]
    """
    done, last = {}, shown
    for at in np.argsort([labels.max() for labels in partitions], kind="stable"):
        done[at] = _like(partitions[at], shown, last)
        last = done[at] if partitions[at].max() > shown.max() else shown
    return [done[at] for at in range(len(partitions))]


def _like(labels: Ints, shown: Ints, last: Ints) -> Ints:
    """The pair that overlaps most shares a number, then the next, and so on."""
    k, new = int(labels.max()) + 1, int(shown.max()) + 1
    # The extra last entry keeps noise at −1.
    numbers, free = np.full(k + 1, -1), np.ones(max(new, int(last.max()) + 1) + k, bool)
    for reference in shown, last:
        overlap = jaccards(labels, reference)
        pairs = np.argwhere(overlap > 0)
        for cluster, number in pairs[np.argsort(-overlap[overlap > 0], kind="stable")]:
            if numbers[cluster] < 0 and free[number]:
                numbers[cluster], free[number] = number, False
    unmatched = np.flatnonzero(numbers[:k] < 0)
    numbers[unmatched] = new + np.flatnonzero(free[new:])[: len(unmatched)]
    return numbers[labels]


def jaccards(first: Ints, second: Ints) -> Floats:
    """For each cluster of `first` and of `second`: the rows in both, over those in either."""
    height, width = int(first.max()) + 2, int(second.max()) + 2
    places = (first + 1) * np.int64(width) + second + 1
    both = np.bincount(places, minlength=height * width).reshape(height, width)
    either = both.sum(axis=1)[:, None] + both.sum(axis=0) - both
    return np.asarray(both / np.maximum(either, 1))[1:, 1:]
