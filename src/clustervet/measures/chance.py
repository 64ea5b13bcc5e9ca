"""What labels dealt at random, in clusters of the same sizes, would score."""

import numpy as np

from clustervet.compute.parallel import each
from clustervet.measures.contingency_kernels import expected_cell_information
from clustervet.types import Ints

_MOST_SIZES = 32
_MOST_DRAWS = 10_000
_DRAWN_CELLS = 500_000
# NumPy draws without replacement only below this many rows, past which replacement hardly matters.
_MOST_ROWS = 10**9


def expected_mutual_information(cluster_sizes: Ints, class_sizes: Ints) -> float:
    """The exact expectation, in bits. Groups of one size are worked out once."""
    n = float(class_sizes.sum())
    sizes, size_repeats = np.unique(cluster_sizes, return_counts=True)
    others, repeats = np.array(np.unique(class_sizes, return_counts=True), dtype=float)

    def expect(part: slice) -> list[float]:
        return [expected_cell_information(float(s), others, repeats, n) for s in sizes[part]]

    parts = each(expect, [slice(start, start + 64) for start in range(0, len(sizes), 64)])
    return float(size_repeats @ [value for part in parts for value in part] / n / np.log(2))


def expected_purity(cluster_sizes: Ints, class_sizes: Ints) -> float:
    """Simulated from a fixed seed, to about ±0.001: the largest class count has no closed form."""
    n = int(class_sizes.sum())
    sizes = np.unique(cluster_sizes)
    if len(sizes) == 0:
        return 0.0
    if len(sizes) > _MOST_SIZES:
        sizes = np.unique(np.geomspace(sizes[0], sizes[-1], _MOST_SIZES).round().astype(np.int64))
    classes = np.sort(class_sizes)
    # Large clusters vary little from draw to draw.
    needed = 16 + 4_000_000 * len(cluster_sizes) // n
    draws = max(1, min(needed, _MOST_DRAWS, _DRAWN_CELLS // (len(sizes) * len(classes))))
    generator = np.random.default_rng(0)

    def largest_class(size: int) -> float:
        if n < _MOST_ROWS:
            drawn = generator.multivariate_hypergeometric(classes, size, draws)
        else:
            drawn = generator.multinomial(size, classes / n, draws)
        return float(drawn.max(axis=1).mean())

    return float(np.interp(cluster_sizes, sizes, [largest_class(s) for s in sizes]).sum() / n)
