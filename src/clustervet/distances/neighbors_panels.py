"""A screen of every row by float32 products: the search for data of many dimensions."""

from collections.abc import Callable

import numpy as np

from clustervet.compute.simd import REGISTER_BYTES, aligned_zeros
from clustervet.distances.neighbors_kernels import search_panels
from clustervet.types import Array, Floats, Ints

_WIDTH = 3 * REGISTER_BYTES // 4


class Panels:
    """The rows, centred and scaled into float32's range, in the layout of `search_panels`."""

    def __init__(self, points: Floats) -> None:
        n, columns = points.shape
        self._points = _whole_vectors(points)
        # A median, since one far row would otherwise take the precision from all the others.
        self._centre = np.median(points[:: n // 31 + 1], axis=0)
        self._scale = 1 / (float(np.ptp(points, axis=0).max()) or 1.0)
        # Twice the worst relative error of a float32 sum of this many rounded products.
        self._shrink = 1 - (columns + 8) * 2.0**-22
        self.order = np.arange(n)
        # In sorted data each row would beat the last, and have to be measured.
        shuffled = np.random.default_rng(0).permutation(n)
        self._rows = np.resize(shuffled, (-(-n // _WIDTH), _WIDTH))
        self._panels = aligned_zeros((len(self._rows), columns, _WIDTH), np.float32)
        self._norms = np.empty(self._rows.shape)
        for start in range(0, len(self._rows), 16):
            part = slice(start, start + 16)
            rough, self._norms[part] = self._rough(points[self._rows[part]])
            self._panels[part] = rough.transpose(0, 2, 1)
        self._norms.flat[n:] = np.inf

    def _rough(self, points: Floats) -> tuple[Array, Floats]:
        rough = (points - self._centre) * self._scale
        return rough, np.einsum("...j,...j->...", rough, rough) * self._shrink

    def searcher(self, groups: Ints, floors: Floats, tie: float) -> Callable[..., None]:
        scale = self._scale**2
        traits = aligned_zeros((len(self._rows), 3, _WIDTH), np.float32)
        traits[:, 0], traits[:, 1] = self._norms, groups[self._rows]
        traits[:, 2] = np.minimum(floors[self._rows] * scale * self._shrink, 1e30)
        panels = self._points, self._panels, traits, self._rows.ravel(), floors, scale

        def search(queries: Floats, own: Ints, floor: Floats, costs: Floats, found: Ints) -> None:
            rough, norms = self._rough(queries)
            # A query too far off for float32 is measured against every row.
            too_far = norms > 1e30
            rough[too_far], norms[too_far] = 0, -np.inf
            doubled = np.zeros((len(queries) + 3, queries.shape[1]), np.float32)
            doubled[: len(queries)] = -2 * rough
            exact, scratch = _whole_vectors(queries), aligned_zeros((4 * _WIDTH,), np.float32)
            search_panels(exact, own, floor, doubled, norms, *panels, tie, costs, found, scratch)

        return search


def _whole_vectors(points: Floats) -> Floats:
    spare = -points.shape[1] % (REGISTER_BYTES // 8)
    return np.pad(points, ((0, 0), (0, spare))) if spare else points
