"""The columns that may say whose row this is, or when it was taken."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import pandas as pd

from clustervet.features.prepared import Prepared

# Known classes and other clusterings are answers, which the search must never see.
_ANSWERS = ("classes", "label", "clustering", "output")


class SideColumn(NamedTuple):
    """An unnamed index has the name None. Numbers are `measured` unless known to be codes."""

    name: Hashable
    cells: pd.Series
    measured: bool


def side_columns(data: Prepared) -> Iterator[SideColumn]:
    """The levels of the index, and the columns other than answers."""
    table = data.table
    if not isinstance(table.index, pd.RangeIndex):
        for level, name in enumerate(table.index.names):
            yield SideColumn(name, pd.Series(table.index.get_level_values(level)), False)
    for name, dtype in table.dtypes.items():
        reason = data.unused.get(name, "")
        if data.kinds.get(name) == "other" or any(word in reason for word in _ANSWERS):
            continue
        coded = reason.startswith(("identifier", "dates")) or data.kinds.get(name) == "category"
        coded |= reason.startswith("ignored") and dtype.kind != "f"
        if coded or dtype.kind != "f" or reason or table[name].hasnans:
            yield SideColumn(name, table[name], dtype.kind in "iuf" and not coded)
