"""A k-d tree: the search for data of few dimensions, however many columns hold them."""

from collections.abc import Callable

import numpy as np

from clustervet.compute.parallel import checkpoint
from clustervet.compute.simd import REGISTER_BYTES
from clustervet.distances.neighbors_kernels import search_tree
from clustervet.types import Array, Floats, Ints

_LEAF = 32


class Tree:
    """Halves the rows along their most spread column until at most 32 are left.

    A few rows are repeated so that all nodes of a level are equally large, and a level is built
    by one array operation. The repeats get an infinite floor, and so are never found.
    """

    def __init__(self, points: Floats) -> None:
        n, columns = points.shape
        depth = ((n - 1) // _LEAF).bit_length()
        n_leaves = 1 << depth
        size = -(-n // n_leaves)
        slots = np.arange(n_leaves * size) * n // (n_leaves * size)
        block = points.T.take(slots, axis=1)
        self._boxes = np.empty((n_leaves, columns, 4))
        for level in range(depth + 1):
            checkpoint()
            slots = slots.reshape(1 << level, -1)
            block = block.reshape(columns, *slots.shape)
            low, high = block.min(axis=2), block.max(axis=2)
            if level > 0:
                # A node holds the boxes of both its children.
                sides = np.stack([low, high], axis=2).reshape(columns, -1, 4)
                self._boxes[len(slots) // 2 : len(slots)] = sides.transpose(1, 0, 2)
            if level < depth:
                nodes = np.arange(len(slots))
                # Not the range, which a few stray rows keep wide after every split.
                sample = block[:, :, :: slots.shape[1] // 16]
                spread = np.abs(sample - sample.mean(axis=2, keepdims=True)).sum(axis=2)
                keys = block[(spread + 1e-3 * (high - low)).argmax(axis=0), nodes]
                # Equal rows are halved by position, the order in which searches want them.
                alike = (high == low).all(axis=0)
                keys[alike] = slots[alike]
                moves = keys.argpartition(keys.shape[1] // 2)
                moves += nodes[:, None] * keys.shape[1]
                slots, block = slots.take(moves), block.reshape(columns, -1).take(moves, axis=1)
        lanes = REGISTER_BYTES // 8
        self._slots = slots[:, np.arange(-(-size // lanes) * lanes) % size]
        self._leaves = np.ascontiguousarray(points[self._slots].transpose(0, 2, 1))
        place = np.empty(n, np.int64)
        place[self._slots.ravel()] = np.arange(self._slots.size)
        self._is_repeat = np.ones(self._slots.shape, bool)
        self._is_repeat.flat[place] = False
        self._rows = _with_nodes(self._slots, np.minimum)
        self.order: Ints = self._slots[~self._is_repeat]

    def searcher(self, groups: Ints, floors: Floats, tie: float) -> Callable[..., int]:
        slot_groups, slot_floors = groups[self._slots], floors[self._slots]
        slot_floors[self._is_repeat] = np.inf
        common = _with_nodes(slot_groups, np.minimum)
        common[common != _with_nodes(slot_groups, np.maximum)] = -2
        tree = self._boxes, self._leaves, self._rows, common, _with_nodes(slot_floors, np.minimum)

        def search(queries: Floats, own: Ints, floor: Floats, costs: Floats, found: Ints) -> int:
            scratch = np.empty(64, np.int64), np.empty(64), np.empty(self._leaves.shape[2])
            return search_tree(queries, own, floor, *tree, tie, costs, found, *scratch)

        return search


def _with_nodes(slots: Array, combine: np.ufunc) -> Array:
    """A value for each node, combined from its leaves' slots, followed by those of the slots."""
    levels = [slots.ravel(), combine.reduce(slots, axis=1)]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][::2], levels[-1][1::2]))
    # Nodes count from 1.
    return np.concatenate([levels[-1], *reversed(levels)])
