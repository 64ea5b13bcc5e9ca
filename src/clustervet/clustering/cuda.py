"""Lloyd's iterations on a GPU, all starts and all k at once.

Seeds and Hartigan's transfers stay on the CPU, so the partitions are of the same quality.
"""

import threading
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from clustervet.clustering.fit_kernels import MAX_ITERATIONS, start_tolerance
from clustervet.clustering.tiled import Tiled
from clustervet.gpu import cupy_for
from clustervet.parallel import checkpoint
from clustervet.validation import Array, Floats, Ints

_BLOCK_ROWS = 256
_STEPS_PER_CHECK = 4
# The best starts run on here, where that is cheap, to leave few transfers.
_FINAL_TOLERANCE = 1e-8
# Labels held on the GPU at a time, at 4 bytes each.
_MOST_LABELS = 2**29
# One table at a time bounds the GPU's memory, however many threads there are.
_TURN = threading.Lock()


@cache
def _kernels() -> tuple[Any, Any]:
    source = files("clustervet.clustering").joinpath("lloyd.cu").read_text("utf-8")
    module = cupy_for("cuda").RawModule(code=source, options=(f"-DBLOCK_ROWS={_BLOCK_ROWS}",))
    return module.get_function("assign_rows"), module.get_function("move_centers")


class CudaTiled(Tiled):
    batches_starts = True

    def run(self, ks: Sequence[int], chances: Floats, *, keep_all: bool) -> tuple[Floats, Array]:
        # Fits by start, then by k. Each has room for the largest k.
        seeds = self.frame.inward(self.X[self.seed(chances)]).repeat(len(ks), axis=0)
        counts = np.tile(ks, len(chances))
        with _TURN:
            tiles = cupy_for("cuda").asarray(self.tiles)
            costs, centers = self._lloyd(tiles, seeds, counts, start_tolerance(self.X.size))
            if not keep_all:
                best = costs.reshape(-1, len(ks)).argmin(axis=0) * len(ks) + np.arange(len(ks))
                counts = counts[best]
                costs, centers = self._lloyd(tiles, centers[best], counts, _FINAL_TOLERANCE)
        return costs.reshape(-1, len(ks)), centers[np.arange(ks[-1]) < counts[:, None]]

    def _lloyd(self, tiles: Any, seeds: Array, ks: Ints, tolerance: float) -> tuple[Floats, Array]:
        step = max(1, _MOST_LABELS // len(self.X))
        batches = [
            _iterate(tiles, len(self.X), seeds[at : at + step], ks[at : at + step], tolerance)
            for at in range(0, len(ks), step)
        ]
        costs, centers = zip(*batches, strict=True)
        return np.concatenate(costs), np.concatenate(centers)


def _iterate(tiles: Any, n: int, seeds: Array, ks: Ints, tolerance: float) -> tuple[Floats, Array]:
    cupy, (assign_rows, move_centers) = cupy_for("cuda"), _kernels()
    fits, most, columns = seeds.shape
    room, blocks = -(-most // 4) * 4, -(-n // _BLOCK_ROWS)
    centers = cupy.zeros((fits, columns, room), np.float32)
    centers[:, :, :most] = cupy.asarray(seeds).transpose(0, 2, 1)
    # Whole numbers add up to the same in any order, which makes the result repeatable.
    largest = max(float(tiles.max()), -float(tiles.min())) or 1.0
    unit = np.float64(2.0 ** (61 - n.bit_length() - np.frexp(largest)[1]))
    sums = cupy.zeros((fits, room, columns + 1), np.int64)
    labels = cupy.full((fits, n), -1, np.int32)
    parts, costs = cupy.zeros((fits, blocks), np.float32), cupy.zeros(fits)
    running, counts = cupy.ones(fits, np.int32), cupy.asarray(ks, np.int32)
    shared = (centers, sums, parts, counts, running, np.int32(columns), np.int32(room), unit)
    rows = (tiles, labels, np.int64(n), np.int32(tiles.shape[2]), np.int32(fits))
    ending = (costs, np.int32(blocks), np.float64(tolerance))
    for _ in range(MAX_ITERATIONS // _STEPS_PER_CHECK):
        checkpoint()
        for _ in range(_STEPS_PER_CHECK):
            assign_rows((blocks * fits,), (_BLOCK_ROWS,), shared + rows)
            move_centers((fits,), (_BLOCK_ROWS,), shared + ending)
        if not running.get().any():
            break
    return costs.get(), centers[:, :, :most].get().transpose(0, 2, 1)
