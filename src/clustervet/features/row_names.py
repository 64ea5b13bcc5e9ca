"""What to call a row when showing it."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from clustervet.features.names import is_identifier_name
from clustervet.features.values import holds_numbers
from clustervet.types import Array


def row_names(table: pd.DataFrame, unused: Mapping[Hashable, str]) -> Array:
    """Names from the index or a column, else identifiers, else row numbers counted from 1.

    An ignored column names nothing: its cells must appear in no result.
    """
    if not pd.api.types.is_integer_dtype(table.index):
        return np.asarray(table.index.to_flat_index(), dtype=object)
    possible = [
        table[name]
        for name, reason in unused.items()
        if reason.startswith(("identifier", "not among"))
        and (
            reason.startswith("identifier")
            or is_identifier_name(name)
            or pd.api.types.is_string_dtype(table[name].dtype)
        )
    ]
    for column in sorted(possible, key=holds_numbers):
        if not column.hasnans and _mostly_distinct(column):
            return np.asarray(column)
    if not table.index.equals(pd.RangeIndex(len(table))):
        return np.asarray(table.index)
    return np.arange(1, len(table) + 1)


def _mostly_distinct(column: pd.Series) -> bool:
    head = column.head(10_000).astype(str)
    return bool(head.nunique() >= 0.9 * len(head) and head.str.len().mean() <= 60)
