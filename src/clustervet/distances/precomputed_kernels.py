"""Reading stored distances. That of rows i < j is `values[starts[i] + j]`."""

import numpy as np

from clustervet.compute.compiled import kernel
from clustervet.types import Array, Floats, Ints


@kernel
def survey_band(matrix: Array, first: int, last: int) -> tuple[float, float, float]:
    """The least and greatest distance and the worst asymmetry, from these rows to later ones.

    The least is NaN if any distance is.
    """
    least = greatest = worst = check = 0.0
    for other in range(first, len(matrix)):
        for row in range(first, last):
            there, back = matrix[row, other], matrix[other, row]
            low, high = min(there, back), max(there, back)
            if low < least or high > greatest or not abs(there - back) <= worst:
                least, greatest = min(least, low), max(greatest, high)
                worst, check = max(worst, high - low), check + 0 * (there - back)
    return least + check, greatest, worst


@kernel
def copy_tile(
    values: Array, starts: Ints, is_square: bool, sources: Ints, targets: Ints, out: Floats
) -> None:
    # A square is read along the rows of the shorter list, so that each cache line is used whole.
    along_sources = len(sources) <= 4 * len(targets)
    for source in range(len(sources)):
        i = sources[source]
        for target in range(len(targets)):
            j = targets[target]
            in_own_row = along_sources if is_square else i < j
            # Unsigned, which spares the test for an index from the end.
            at = np.uint64(starts[i] + j if in_own_row else starts[j] + i)
            out[source, target] = 0.0 if i == j else max(values[at], 0.0)


@kernel
def add_triangle(
    values: Array,
    starts: Ints,
    first: int,
    last: int,
    codes: Ints,
    weights: Floats,
    ahead: Floats,
    sums: Floats,
) -> None:
    """Add each distance from these rows to a later one to the sums of both. `ahead` is scratch."""
    for row in range(first, last):
        later = slice(row + 1, len(codes))
        distances = values[starts[row] + row + 1 : starts[row] + len(codes)]
        theirs, their_codes, their_weights = sums[codes[row], later], codes[later], weights[later]
        weight = weights[row]
        for at in range(len(distances)):
            theirs[at] += weight * max(distances[at], 0.0)
        # Four sums for each cluster, since an addition waits for the last one to the same place.
        for at in range(len(distances)):
            ahead[np.uint64(their_codes[at]), at & 3] += their_weights[at] * max(distances[at], 0.0)
        for cluster in range(len(ahead)):
            for lane in range(4):
                sums[cluster, row] += ahead[cluster, lane]
                ahead[cluster, lane] = 0.0
