"""How the clusters that we make are numbered."""

import numpy as np

from clustervet.types import Array, Ints


def largest_first(labels: Array, k: int) -> tuple[Ints, Ints]:
    """Labels in 0…k−1 renumbered by falling size, and the old number of each new one.

    Ties go to the cluster that appears first. Unused numbers are dropped, and −1 stays −1.
    """
    sizes = np.bincount(labels + 1, minlength=k + 1)[1:]
    first_row = np.zeros(k + 1, np.int64)
    if len(set(sizes.tolist())) < k:
        first_row[:] = len(labels)
        np.minimum.at(first_row, labels, np.arange(len(labels)))
    order = np.lexsort((first_row[:k], -sizes))[: np.count_nonzero(sizes)]
    numbers = np.full(k + 1, -1)
    numbers[order] = np.arange(len(order))
    return numbers[labels], order


def sizes_in_brief(sizes: Ints) -> str:
    return f"[{', '.join(map(str, sizes[:10]))}{', …' if len(sizes) > 10 else ''}]"
