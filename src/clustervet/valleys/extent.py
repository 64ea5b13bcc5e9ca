"""How far clusters reach, and the rows beyond where their own tails could have put them."""

from statistics import NormalDist

import numpy as np

from clustervet.clustering.rule_fitting import members
from clustervet.clustering.rules import Nearest
from clustervet.compute.parallel import each
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.types import Array, Floats, Ints
from clustervet.valleys.thresholds import (
    BELL_TAIL,
    BULK,
    CLEARING,
    FALSE_OUTLIERS,
    FEWEST_FOR_TAILS,
    LEAST_FAR,
    SHOULDER,
    SMALLEST_GROUP,
    STRAYS_IN_CLEARING,
    TAIL_DOUBT,
    WIDEST_FAR_SET,
)
from clustervet.valleys.views import rows_to_examine

_FEWEST_SAMPLED, _MOST_FOR_CORE = 30, 2000
_CELLS_PER_TASK = 1 << 18
_normal_quantile = NormalDist().inv_cdf


def outlying_rows(X: Floats, codes: Ints) -> tuple[Array, Array]:
    """The rows well outside the bulk of every cluster, and those of them beyond its tails too."""
    if len(X) < FEWEST_FOR_TAILS:
        return np.zeros(len(X), bool), np.zeros(len(X), bool)
    codes = sizeable(codes)
    extent = Extent(X, codes)
    distances = np.where(codes < 0, np.inf, extent.distances(X, codes))
    # A row may have the wrong label, or none.
    if len(rows := np.flatnonzero(distances > extent.rim)):
        nearest = extent.distances(X[rows], Nearest.of(extent.centers).assign(X[rows]))
        distances[rows] = np.minimum(distances[rows], nearest)
    return distances > extent.rim, distances > extent.fence


def sizeable(codes: Ints) -> Ints:
    """The codes, with −1 for clusters of a handful. If those hold much of the table, all are 0."""
    sizes = np.bincount(codes + 1, minlength=2)[1:]
    kept = sizes >= SMALLEST_GROUP
    if not kept.any() or sizes[kept].sum() < BULK * sizes.sum():
        return np.zeros_like(codes)
    renumbered: Ints = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[codes]
    return renumbered


class Extent:
    """Where clusters lie, how wide they are, and how far their tails reach, from a sample.

    `codes` run from 0 with no gap, and −1 is no cluster. `radius` is that of a typical cluster,
    and `edges` how far its bulk reaches in each column.
    Of `distances`, those past the `rim` are outside the bulk, and past the `fence`, the tails.
    """

    def __init__(self, X: Floats, codes: Ints) -> None:
        step = max(len(X) // rows_to_examine(X), 1)
        owned = members(codes + 1)[1:]
        clusters = [X[evenly(rows, max(len(rows) // step, _FEWEST_SAMPLED))] for rows in owned]
        offsets = [rows - np.median(rows, axis=0) for rows in clusters]
        pooled = _lengths(np.vstack(offsets))
        self.radius = float(np.median(pooled[pooled > 0])) if pooled.any() else np.inf
        widest = WIDEST_FAR_SET * self.radius
        for code, rows in enumerate(owned):
            small = SMALLEST_GROUP < len(rows) < (1 - BULK) * len(X)
            if small and np.quantile(_lengths(offsets[code]), BULK) > widest:
                core = _core(X[evenly(rows, _MOST_FOR_CORE)], widest)
                clusters[code] = core if len(core) else clusters[code]
        self.centers = np.array([np.median(rows, axis=0) for rows in clusters])
        offsets = [rows - center for rows, center in zip(clusters, self.centers, strict=True)]
        radii = [_lengths(rows) for rows in offsets]
        # A tight cluster is given the usual width, or its near misses would count as far.
        self._widths = np.maximum([np.median(own) for own in radii], self.radius)
        sizes = np.abs(np.vstack([r / w for r, w in zip(offsets, self._widths, strict=True)]))
        self.edges = _tails(np.abs(np.vstack(offsets)))[0]
        self._least = LEAST_FAR * _tails(np.linalg.norm(sizes, axis=1)[:, None])[0][0]
        # Each column is measured by its own tail, so that a long one neither hides nor makes any.
        self._weights = 1 / _fences(sizes, len(X), BELL_TAIL)
        weighted = np.linalg.norm(sizes * self._weights, axis=1)[:, None]
        self.rim, self.fence = LEAST_FAR * _tails(weighted)[0][0], _fences(weighted, len(X), 0.0)[0]

    def distances(self, X: Floats, codes: Ints) -> Floats:
        """From each row to its cluster. It is 0 for a row that is near in the table's own units."""
        step = max(_CELLS_PER_TASK // X.shape[1], 1)

        def measure(at: int) -> Floats:
            own = codes[at : at + step]
            offsets = (X[at : at + step] - self.centers[own]) / self._widths[own, None]
            return np.where(_lengths(offsets) > self._least, _lengths(offsets * self._weights), 0.0)

        return np.concatenate(each(measure, range(0, len(X), step)))


def _core(rows: Floats, widest: float) -> Floats:
    """A tight set amid far rows that have its label only as it is their nearest. May be empty."""
    spacings = nearest_neighbors(rows, SMALLEST_GROUP - 1)[0][:, -1]
    distances = _lengths(rows - rows[spacings.argmin()])
    core: Floats = rows[distances <= widest]
    # The rest must be both well away and scattered, or the cluster just holds several groups.
    company = ((distances <= CLEARING**2 * widest) | (spacings <= widest)).sum() - len(core)
    alone = len(core) >= SMALLEST_GROUP and company <= STRAYS_IN_CLEARING * len(core) + 1
    return core if alone else core[:0]


def evenly(rows: Ints, count: int) -> Ints:
    """Some of the rows. Steps of the golden ratio keep in time with no pattern in a file."""
    if count >= len(rows):
        return rows
    places: Ints = (np.arange(count) * (5**0.5 - 1) / 2 % 1 * len(rows)).astype(np.int64)
    return rows[places]


def _lengths(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return lengths


def _tails(sizes: Floats) -> tuple[Floats, Floats, Ints]:
    """For each column, of its values above zero: the edge of the bulk, the shoulder, the count."""
    n, d = sizes.shape
    ordered, counts = np.sort(sizes, axis=0), np.maximum(np.count_nonzero(sizes, axis=0), 1)
    edge, shoulder = (
        ordered[n - counts + (share * (counts - 1)).astype(np.int64), np.arange(d)]
        for share in (BULK, SHOULDER)
    )
    return np.where(edge > 0, edge, 1.0), np.where(edge > 0, shoulder, 1.0), counts


def _fences(sizes: Floats, rows: int, lightest: float) -> Floats:
    """For each column, what none of `rows` should exceed if its tail went on as a lognormal one."""
    edge, shoulder, counts = _tails(sizes)
    start = _normal_quantile(BULK)
    slopes = np.log(edge / shoulder) / (start - _normal_quantile(SHOULDER))
    slopes = np.maximum(slopes, lightest) * (1 + TAIL_DOUBT / np.sqrt(counts))
    growth = slopes * (-_normal_quantile(FALSE_OUTLIERS / rows) - start)
    fences: Floats = edge * np.maximum(np.exp(np.minimum(growth, 100)), LEAST_FAR)
    return fences
