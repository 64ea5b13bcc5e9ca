"""The names of the columns that are added to the rows."""

import itertools
import re
from collections.abc import Collection, Hashable, Iterable

import pandas as pd

from clustervet.files.spelling import fold

_IN_EVERY_VERSION = ("cluster", "silhouette", "silhouette_a", "silhouette_b", "neighbor")
OUTPUT_COLUMNS = (*_IN_EVERY_VERSION, "confidence")
OUTLIER_COLUMN = "outlier"
ROWS_SHEET = "rows"
ASSIGNED_COLUMNS = ("cluster", "confidence", "unusual")


def earlier_output(names: Iterable[Hashable]) -> set[str]:
    """The columns that a run added: complete sets, bare or with one suffix such as `_2`.

    Not every version wrote `confidence` and `outlier`. Ahead of the set, they are the user's own.
    """
    places = {name: place for place, name in enumerate(names) if isinstance(name, str)}
    suffixes = [m[1] for name in places if (m := re.fullmatch(r"cluster(.*)", name))]
    kinds = (_IN_EVERY_VERSION, (*OUTPUT_COLUMNS, OUTLIER_COLUMN)), (ASSIGNED_COLUMNS,) * 2
    added: set[str] = set()
    for suffix, (needed, possible) in itertools.product(suffixes, kinds):
        if (start := min(places.get(column + suffix, -1) for column in needed)) >= 0:
            added |= {c + suffix for c in possible if places.get(c + suffix, -1) >= start}
    return added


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
