"""The names of the columns that are added to the rows."""

import itertools
import re
from collections.abc import Collection, Hashable, Iterable

import pandas as pd

from clustervet.files.spelling import fold

OUTPUT_COLUMNS = ("cluster", "silhouette", "silhouette_a", "silhouette_b", "neighbor")
OUTLIER_COLUMN = "outlier"
ASSIGNED_COLUMNS = ("cluster", "confidence", "unusual")


def earlier_output(names: Iterable[Hashable]) -> set[str]:
    """The columns that a run added: complete sets, bare or with one suffix such as `_2`."""
    present = {name for name in names if isinstance(name, str)}
    suffixes = [m[1] for name in present if (m := re.fullmatch(r"cluster(.*)", name))]
    kinds = itertools.product(
        suffixes, (OUTPUT_COLUMNS, (*OUTPUT_COLUMNS, OUTLIER_COLUMN), ASSIGNED_COLUMNS)
    )
    sets = ({column + suffix for column in columns} for suffix, columns in kinds)
    return {name for added in sets if added <= present for name in added}


def free_names(wanted: Collection[str], taken: Iterable[Hashable]) -> list[str]:
    """The `wanted` names, with the first suffix that makes them all new.

    >>> free_names(["cluster", "unusual"], ["x", "Cluster"])
    ['cluster_2', 'unusual_2']
    """
    folded = {fold(str(name)) for name in taken}
    suffixes = (f"_{number}" if number > 1 else "" for number in itertools.count(1))
    sets = ([column + suffix for column in wanted] for suffix in suffixes)
    return next(names for names in sets if folded.isdisjoint(names))


def with_added(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """The table's columns and then the `added` ones, matched by position."""
    names = free_names(added.columns, table.columns)
    return table.assign(**{new: added[old].array for new, old in zip(names, added, strict=True)})
