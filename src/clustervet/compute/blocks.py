"""Rows in blocks: one block in memory, or one per partition of a Dask collection.

A measure written as "summarise each block, then merge the summaries" runs on both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from clustervet.compute.parallel import current_client, run_alone
from clustervet.errors import InputError
from clustervet.types import PerRow, RowFrame
from clustervet.validation import is_dask, is_dask_array, is_dask_frame, row_index

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, eq=False)
class Blocks:
    """`parts` are values in memory or, if `distributed`, `dask.delayed` values. Any may be empty.

    In `map` and `collect`, an argument that is itself `Blocks` is matched part by part.
    """

    parts: list[Any]
    distributed: bool

    def map(self, task: Callable[..., Any], *arguments: Any) -> "Blocks":
        """`task(part, *arguments)` for each part; on Dask, lazily and left on the workers."""
        if self.distributed:
            # Wrapped once, so that a large argument enters the graph once.
            arguments = tuple(a if isinstance(a, Blocks) else constant(a) for a in arguments)
            task = deferred(task)
        parts = [
            task(part, *(a.parts[position] if isinstance(a, Blocks) else a for a in arguments))
            for position, part in enumerate(self.parts)
        ]
        return Blocks(parts, self.distributed)

    def collect(self, task: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        """One pass over the rows, which brings back a small summary of each part, in order."""
        return self.map(task, *arguments).gather()

    def gather(self) -> list[Any]:
        """The parts themselves, which must be summaries and not rows."""
        if not self.distributed:
            return self.parts
        import dask

        return list(dask.compute(*self.parts, scheduler=current_client()))

    def merge(self, combine: Callable[[Any, Any], Any]) -> "Blocks":
        """All parts combined into one, where they are, in an order that never varies."""
        parts = self.parts
        step = partial(reduce, combine)
        while len(parts) > 1:
            batches = [parts[start : start + 4] for start in range(0, len(parts), 4)]
            parts = list(map(deferred(step) if self.distributed else step, batches))
        return Blocks(parts, self.distributed)

    def persist(self) -> "Blocks":
        """Keep the parts on the workers for several passes. Workers spill what does not fit."""
        if not self.distributed:
            return self
        import dask

        return Blocks(list(dask.persist(*self.parts, scheduler=current_client())), True)

    def to_array(
        self, lengths: Sequence[int], dtype: DTypeLike, width: int | None = None
    ) -> PerRow:
        """Parts of these lengths as one array, flat or `width` wide, on Dask if they are there."""
        if not self.distributed:
            return np.asarray(self.parts[0]) if len(self.parts) == 1 else np.concatenate(self.parts)
        import dask.array

        columns = () if width is None else (width,)
        pieces = [
            dask.array.from_delayed(part, (length, *columns), dtype=dtype)
            for part, length in zip(self.parts, lengths, strict=True)
        ]
        return cast(PerRow, dask.array.concatenate(pieces))

    def to_frame(self, meta: pd.DataFrame) -> RowFrame:
        """Parts with the columns of the empty `meta` as one frame, on Dask if they are there."""
        if not self.distributed:
            return self.parts[0] if len(self.parts) == 1 else pd.concat(self.parts)
        import dask.dataframe

        return dask.dataframe.from_delayed(self.parts, meta, verify_meta=False)


def no_rows(table: RowFrame) -> pd.DataFrame:
    """The table's columns and types, with no rows."""
    return table._meta if is_dask(table) else table.iloc[:0]


def deferred(task: Callable[..., Any]) -> Callable[..., Any]:
    """`task` as a step of a Dask graph, on one thread."""
    import dask

    name = getattr(task, "__name__", "task").strip("_<>")
    step: Callable[..., Any] = dask.delayed(partial(run_alone, task), name=name, traverse=False)
    return step


def constant(value: object) -> Any:
    import dask

    return dask.delayed(value, traverse=False)


def frame_of_array(rows: PerRow, columns: list[str]) -> RowFrame:
    """A Dask array as a Dask DataFrame."""
    import dask.dataframe

    return dask.dataframe.from_dask_array(rows, columns=columns)


def as_blocks(**inputs: Any) -> list[Blocks]:
    """The inputs, which describe the same rows, cut at the same places. None stays None in each.

    Parts are not validated: tasks call `as_matrix`, `as_labels` and `check_aligned` on them.
    """
    lazy = {name: value for name, value in inputs.items() if is_dask(value)}
    if not lazy:
        return [Blocks([value], False) for value in inputs.values()]
    from clustervet.compute.row_order import check_same_order

    given = [name for name, value in inputs.items() if value is not None]
    check_same_order({name: inputs[name] for name in given})
    parts = {name: _partitions(value) for name, value in lazy.items()}
    frames = all(is_dask_frame(inputs[name]) for name in given)
    leader = next(iter(lazy))
    # Partitions of frames carry their index, which tasks compare, so need no counting.
    if len(given) > 1 and not (frames and len(set(map(len, parts.values()))) == 1):
        lengths = _lengths(lazy[leader])
        parts |= {n: _recut(inputs[n], n, lengths, leader) for n in given if n != leader}
    nothing = [None] * len(parts[leader])
    return [Blocks(parts.get(name, nothing), True) for name in inputs]


def _partitions(collection: Any) -> list[Any]:
    if is_dask_frame(collection):
        from clustervet.compute.row_order import ordered_partitions

        return ordered_partitions(collection)
    if not is_dask_array(collection) or collection.ndim not in (1, 2):
        raise InputError("Dask input must be a DataFrame, a Series or a 1-D or 2-D array.")
    if collection.ndim == 2 and collection.numblocks[1] > 1:
        collection = collection.rechunk({1: -1})
    # Fusing would give a second recipe to keys that the scheduler holds from an earlier pass.
    return list(collection.to_delayed(optimize_graph=False).ravel())


def _lengths(collection: Any) -> list[int]:
    if is_dask_array(collection) and not np.isnan(collection.shape[0]):
        return list(collection.chunks[0])
    return Blocks(_partitions(collection), True).collect(len)


def _recut(value: Any, name: str, lengths: list[int], leader: str) -> list[Any]:
    """Cut `value` into parts of the leader's lengths."""
    if is_dask(value):
        parts, own = _partitions(value), _lengths(value)
    else:
        value = value if row_index(value) is not None else np.asarray(value)
        parts, own = None, [len(value)]
    if sum(own) != sum(lengths):
        raise InputError(
            f"The lengths differ: {leader} has {sum(lengths)} rows but {name} has {sum(own)} "
            "rows. Give one value per row."
        )
    if parts is not None and own == lengths:
        return parts
    edges, own_edges = np.cumsum([0, *lengths]), np.cumsum([0, *own])
    pieces = []
    for start, stop in pairwise(edges):
        if parts is None:
            pieces.append(constant(_rows(start, stop, value)))
            continue
        first = min(np.searchsorted(own_edges, start, "right") - 1, len(parts) - 1)
        last = max(np.searchsorted(own_edges, stop, "left"), first + 1)
        offset = own_edges[first]
        pieces.append(deferred(_rows)(start - offset, stop - offset, *parts[first:last]))
    return pieces


def _rows(start: int, stop: int, *parts: Any) -> Any:
    if row_index(parts[0]) is None:
        return (parts[0] if len(parts) == 1 else np.concatenate(parts))[start:stop]
    return pd.concat(parts).iloc[start:stop]
