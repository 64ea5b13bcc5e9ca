"""The pass over pairs on a GPU: float64 products from cuBLAS, folded by one kernel."""

from typing import Any

import numpy as np

from clustervet.distances.base import Space
from clustervet.distances.groups import Groups
from clustervet.errors import InputError
from clustervet.progress import track
from clustervet.validation import Floats

_TILE = 8192
_THREADS = 256
_ROWS_PER_THREAD = 64

# A thread follows one target down a band of sources. Rows are sorted by cluster.
_FOLD = r"""
extern "C" __global__ void fold(
    const double* products, const double* points, const double* norms, const double* weights,
    const long long* clusters, double* sums, long long n, long long columns,
    long long first_source, long long height, long long first_target, long long width)
{
    const long long lane = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    const bool real = lane < width;
    const long long offset = real ? lane : width - 1, target = first_target + offset;
    const long long own = clusters[target];
    const double norm = norms[target], weight = real ? weights[target] : 0;
    const bool mirror = first_source != first_target;
    const bool one_cluster = __all_sync(~0u, own == __shfl_sync(~0u, own, 0));
    const long long first = blockIdx.y * ROWS, last = min(first + ROWS, height);
    double total = 0, next = products[first * width + offset];
    for (long long row = first; row < last; row++) {
        const long long source = first_source + row;
        const double both = norm + norms[source];
        double square = both - 2 * next;
        if (row + 1 < last) next = products[(row + 1) * width + offset];
        if (square <= 1e-6 * both) {  // the products cancelled
            square = 0;
            for (long long column = 0; column < columns; column++) {
                double step = points[source * columns + column] - points[target * columns + column];
                square += step * step;
            }
        }
        const double distance = sqrt(square);
        total += weights[source] * distance;
        if (row + 1 == last || clusters[source + 1] != clusters[source]) {
            if (real) atomicAdd(sums + clusters[source] * n + target, total);
            total = 0;
        }
        if (!mirror) continue;
        double back = weight * distance;
        if (one_cluster)
            for (int step = 16; step; step /= 2) back += __shfl_down_sync(~0u, back, step);
        if (!one_cluster || threadIdx.x % 32 == 0) atomicAdd(sums + own * n + source, back);
    }
}
"""


def euclidean_sums(cupy: Any, space: Space, groups: Groups) -> Floats:
    """sums[cluster, row], for one partition."""
    if space.metric != "euclidean" or not isinstance(space.data, np.ndarray):
        raise InputError('The GPU measures Euclidean distance on dense rows. Use device "cpu".')
    try:
        return _sums(cupy, space.data, groups)
    except cupy.cuda.memory.OutOfMemoryError:
        raise InputError(
            "The GPU's memory cannot hold these rows and their sums for every cluster. "
            "Use estimate_silhouette, or Dask."
        ) from None


def _sums(cupy: Any, data: Floats, groups: Groups) -> Floats:
    fold = cupy.RawKernel(_FOLD, "fold", options=(f"-DROWS={_ROWS_PER_THREAD}LL",))
    n, order = len(data), cupy.asarray(groups.cells()[0])
    points, weights, clusters = (
        cupy.asarray(by_row)[order] for by_row in (data, groups.weights, groups.codes[0])
    )
    centred = points - points.mean(axis=0)
    sums, buffer = cupy.zeros((groups.k, n)), cupy.empty(min(n, _TILE) ** 2)
    shared = points, (centred**2).sum(axis=1), weights, clusters, sums, *data.shape
    starts = range(0, n, _TILE)
    for target in track(starts, "Silhouette", len(starts)):
        targets = centred[target : target + _TILE]
        for source in range(target, n, _TILE):
            sources = centred[source : source + _TILE]
            height, width = len(sources), len(targets)
            products = buffer[: height * width].reshape(height, width)
            cupy.dot(sources, targets.T, out=products)
            grid = -(-width // _THREADS), -(-height // _ROWS_PER_THREAD)
            fold(grid, (_THREADS,), (products, *shared, source, height, target, width))
        cupy.cuda.get_current_stream().synchronize()
    return np.asarray(sums[:, cupy.argsort(order)].get())
