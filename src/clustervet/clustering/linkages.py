"""From rows under a distance to SciPy's linkage matrix."""

import numpy as np

from clustervet.clustering import linkage_kernels as kernels
from clustervet.clustering.linkage_kernels import TILE
from clustervet.compute.parallel import checkpoint, each
from clustervet.compute.progress import track
from clustervet.compute.simd import aligned_zeros
from clustervet.distances.points import Points
from clustervet.distances.space import Space
from clustervet.distances.spanning import spanning_tree
from clustervet.errors import InputError
from clustervet.types import Floats, Ints

_CODES = {
    "ward": kernels.WARD,
    "complete": kernels.COMPLETE,
    "average": kernels.AVERAGE,
    "single": kernels.SINGLE,
}
LINKAGES = tuple(_CODES)
# The distances between this many rows take 3.2 GB.
MAX_ROWS = 20_000
# Under the Euclidean distance these need no table of distances, so only time limits them.
_MAX_ROWS_IF_LEAN = {"ward": 100_000, "single": 100_000}
# With more columns, measuring a pair again costs more than storing its distance.
_LEAN_COLUMNS = 64
_BAND_ROWS = 256
# Ward's criterion must be able to square it.
_LARGEST_DISTANCE = 1e145
# Between two chances to answer Ctrl-C: multiply-adds on centres, or merges of stored rows.
_SLICE, _MERGES_AT_ONCE = 2**28, 500


def row_limit(linkage: str, metric: str, columns: int = 1) -> int:
    return _MAX_ROWS_IF_LEAN[linkage] if _is_lean(linkage, metric, columns) else MAX_ROWS


def _is_lean(linkage: str, metric: str, columns: int) -> bool:
    euclidean = metric in ("euclidean", "sqeuclidean")
    return euclidean and linkage in _MAX_ROWS_IF_LEAN and columns <= _LEAN_COLUMNS


def _shape(space: Space) -> tuple[str, int]:
    return (space.metric, space.data.shape[1]) if isinstance(space, Points) else ("", 0)


def check_size(space: Space, linkage: str) -> None:
    if space.n > (limit := row_limit(linkage, *_shape(space))):
        where = " under this distance and with this many columns" if limit == MAX_ROWS else ""
        raise InputError(
            f"The {linkage} method takes at most {limit:,} rows"
            f"{where if linkage in _MAX_ROWS_IF_LEAN else ''}, since its work grows with their "
            f"square, and there are {space.n:,}. Use kmeans, or cluster a sample of the rows."
        )


def linkage_matrix(space: Space, linkage: str) -> Floats:
    """A row for each merge, lowest first: its two branches, its height and its size."""
    check_size(space, linkage)
    if space.n == 1:
        return np.empty((0, 4))
    squared = space.metric == "sqeuclidean"
    if not _is_lean(linkage, *_shape(space)):
        distances = _all_distances(space)
        # Ward's criterion squares the distances itself.
        if linkage == "ward" and squared:
            np.sqrt(distances, out=distances)
        return _numbered(*_stored_merges(distances, linkage))
    if linkage == "ward":
        return _numbered(*_ward_merges(space.data))
    first, second, lengths = spanning_tree(space.data)
    return _numbered(np.column_stack([first, second]), lengths**2 if squared else lengths)


def _all_distances(space: Space) -> Floats:
    """Symmetric to the last bit, and infinite on the diagonal and in the padding of each row."""
    n = space.n
    distances = np.empty((n, n + -n % TILE))

    def fill(top: int) -> None:
        rows = slice(top, min(top + _BAND_ROWS, n))
        band = space.take(rows).distances(space.take(slice(top, n)))
        if np.maximum(band, 0, out=band).max() > _LARGEST_DISTANCE:
            raise InputError("The distances are too large to merge. Divide them by a constant.")
        upper = np.triu(band[:, : len(band)], 1)
        band[:, : len(band)] = upper + upper.T
        distances[rows, top:n], distances[top:, rows] = band, band.T

    each(fill, range(0, n, _BAND_ROWS), label="Distances" if n > 5000 else None)
    distances[:, n:] = distances[range(n), range(n)] = np.inf
    return distances


def _stored_merges(distances: Floats, linkage: str) -> tuple[Ints, Floats]:
    """A row from each side of each merge, and its height. The `distances` are used up."""
    n, length = len(distances), 0
    ends, merges = np.empty((n - 1, 2), np.int64), np.empty((n - 1, 3))
    state = _CODES[linkage], distances, np.ones(n), np.zeros(n, np.int64), np.zeros(n, np.int64)
    for start in range(0, n - 1, _MERGES_AT_ONCE):
        checkpoint()
        stop = min(start + _MERGES_AT_ONCE, n - 1)
        length = kernels.merge_stored(*state, length, ends, merges, start, stop)
    return ends, merges[:, 0]


def _numbered(ends: Ints, heights: Floats) -> Floats:
    order = heights.argsort(kind="stable")
    matrix = np.empty((len(ends), 4))
    matrix[:, 2] = heights[order]
    kernels.number_merges(ends[order], np.arange(2 * len(ends) + 1), matrix)
    return matrix


def _ward_merges(X: Floats) -> tuple[Ints, Floats]:
    """A row from each side of each merge, and its height. A cluster is its centre and its size."""
    n, columns = X.shape
    ends, gains = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    chain, links, length = np.zeros(n, np.int64), np.zeros(n), 0
    # Measured from one row, whole numbers stay whole and so ties stay ties.
    rows, centres, sizes = np.arange(n), X - X[0], np.ones(n)
    step = max(min(_SLICE // (n * columns), n // 8), 256)
    starts = range(0, n - 1, step)
    for start in track(starts, "Merging" if n > MAX_ROWS else None, len(starts)):
        checkpoint()
        padding, made = -len(rows) % TILE, slice(start, start + step)
        padded = np.pad(centres, [(0, padding), (0, 0)]).reshape(-1, TILE, columns)
        tiles = aligned_zeros((len(padded), columns, TILE), np.float64)
        tiles[:] = padded.transpose(0, 2, 1)
        shares = np.pad(1 / sizes, (0, padding), constant_values=np.nan)
        length = kernels.merge_centres(
            tiles, sizes, shares, chain, links, length, ends[made], gains[made], np.empty(TILE + 1)
        )
        ends[made] = rows[ends[made]]
        (alive,) = (shares > 0).nonzero()
        chain[:length] = alive.searchsorted(chain[:length])
        rows, sizes, centres = rows[alive], sizes[alive], tiles[alive // TILE, :, alive % TILE]
    return ends, np.sqrt(2 * gains)
