"""Rows that pass through a Dask shuffle, as in a merge.

Dask's usual shuffles, on disk and peer to peer, order a partition's rows by which piece arrives
first. A table and its labels then come in different orders, and so does one table in two passes.
Its shuffle by tasks always gives the same order, whichever columns are read.
"""

from collections.abc import Mapping
from typing import Any

import dask
from dask.utils import key_split

from clustervet.errors import InputError
from clustervet.validation import is_dask, is_dask_frame

# Dask's own names for these steps. The tests run each of them.
_RACING_STEPS = ("DiskShuffle", "P2PShuffle", "HashJoinP2P")
_RACING_TASKS = ("zpartd", "shuffle-transfer", "hash-join-transfer")
_SORTING_STEPS = ("SetIndex", "SortValues")


def ordered_partitions(frame: Any) -> list[Any]:
    """The partitions of a DataFrame or Series, with rows in an order that never varies."""
    from dask.dataframe.dask_expr import new_collection

    # Tuning would join Parquet files, the more the fewer columns are read, so that a table and its
    # labels would be cut differently.
    with dask.config.set({"dataframe.shuffle.method": "tasks", "optimization.tune.active": False}):
        return list(new_collection(_by_tasks(frame.expr, {})).to_delayed())


def _by_tasks(step: Any, done: dict[str, Any]) -> Any:
    """The same plan, with tasks in place of any shuffle that was asked for by name."""
    if step._name not in done:
        inputs = {id(source): _by_tasks(source, done) for source in step.dependencies()}
        operands = [inputs.get(id(operand), operand) for operand in step.operands]
        for place, (name, operand) in enumerate(zip(step._parameters, operands, strict=False)):
            if name in ("method", "shuffle_method") and operand in ("disk", "p2p"):
                operands[place] = "tasks"
        changed = any(new is not old for new, old in zip(operands, step.operands, strict=True))
        plan = type(step)(*operands) if changed else step
        # A sort draws its cuts from a seed that depends on the columns read, so it is settled now.
        is_sort = type(step).__name__ in _SORTING_STEPS
        done[step._name] = plan.optimize(fuse=False) if is_sort else plan
    return done[step._name]


def check_same_order(inputs: Mapping[str, Any]) -> None:
    """Refuse inputs that left a shuffle before they got here, when their order was left to luck."""
    if len(inputs) < 2:
        return
    plans = [value.expr for value in inputs.values() if is_dask_frame(value)]
    in_memory = not all(map(is_dask, inputs.values()))
    shuffles = {_racing_tasks(value) for value in inputs.values()}
    # A plan that was optimised by hand has its shuffles chosen already.
    chosen = any(_has_step(plan, _RACING_STEPS) for plan in plans)
    if len(shuffles) > 1 or chosen or (in_memory and any(map(_races, plans))):
        raise InputError(
            f"The rows of {' and '.join(inputs)} may not match: after a merge or shuffle, Dask "
            "orders rows differently each time. Pass columns of one Dask DataFrame, or call "
            ".persist() on it before taking anything from it."
        )


def _racing_tasks(value: Any) -> frozenset[object]:
    keys = value.__dask_graph__() if is_dask(value) and not is_dask_frame(value) else ()
    return frozenset(key for key in keys if key_split(key).startswith(_RACING_TASKS))


def _races(plan: Any) -> bool:
    """Whether Dask, left to itself, shuffles these rows and never sorts them."""
    if _has_step(plan, _SORTING_STEPS):
        return type(plan).__name__ not in _SORTING_STEPS and any(map(_races, plan.dependencies()))
    return _has_step(plan.lower_completely(), _RACING_STEPS)


def _has_step(plan: Any, names: tuple[str, ...]) -> bool:
    return any(type(step).__name__ in names for step in plan.walk())
