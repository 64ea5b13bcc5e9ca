"""Lets one loop run compiled on a small table, and in Python over all threads on a large one."""

# mypy: disable-error-code="untyped-decorator"

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from numba.extending import typeof_impl

from clustervet.compute.parallel import checkpoint, each, thread_count
from clustervet.types import Array

# Multiply-adds in one task: enough to be worth a thread, few enough to answer Ctrl-C.
_LEAST_TASK = 4_000_000
_MOST_TASK = 2_000_000_000


class Split:
    """A kernel whose last two arguments are a range of tiles.

    Compiled code calls the kernel itself. A call from Python shares the range among threads.
    Tiles are independent, so the result is the same.
    """

    def __init__(self, kernel: Callable[..., None], work_per_tile: Callable[..., int]) -> None:
        self.kernel = kernel
        self.work_per_tile = work_per_tile

    def __call__(self, *arguments: Any) -> None:
        *shared, first, last = arguments
        work = (last - first) * self.work_per_tile(*shared)
        worth = work // _LEAST_TASK
        tasks = max(min(thread_count(), worth), 1 + work // _MOST_TASK) if worth else 1
        if tasks == 1:
            checkpoint()
            self.kernel(*arguments)
            return
        edges = [first + (last - first) * task // tasks for task in range(tasks + 1)]
        each(lambda span: self.kernel(*shared, *span), list(pairwise(edges)))


def work_of_centers(tiles: Array, _centers: Array, k: int, *_: object) -> int:
    """The work per tile of a kernel that measures it against k centres."""
    return int((tiles.shape[1] + 2) * tiles.shape[2] * (k + 4))


@typeof_impl.register(Split)
def _as_its_kernel(split: Split, context: Any) -> Any:
    return typeof_impl(split.kernel, context)
