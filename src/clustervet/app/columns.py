"""Each column at a glance: its values, its gaps and its role."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clustervet.app.state import named_in, role_of
from clustervet.features.prepared import Prepared
from clustervet.files.spelling import fold
from clustervet.wording import counted, figure

MOST_SHOWN = 100
_BARS, _GLANCE = 16, 20_000


@dataclass(frozen=True)
class ColumnCard:
    """`bars` are heights up to 1. `marks` are those that can be set, and whether they are."""

    name: str
    role: str
    note: str
    bars: list[float]
    span: str
    missing: int
    marks: dict[str, bool]


def column_cards(
    table: pd.DataFrame, data: Prepared | None, settings: Mapping[str, Any], find: str
) -> tuple[list[ColumnCard], int]:
    """The first of the columns whose names hold `find`, and how many there are."""
    names = [name for name in table.columns if fold(find) in fold(str(name))]
    return [_card(table[name], data, settings) for name in names[:MOST_SHOWN]], len(names)


def _card(values: pd.Series, data: Prepared | None, settings: Mapping[str, Any]) -> ColumnCard:
    name, numeric = str(values.name), values.dtype.kind in "iuf"
    role = role_of(name, data, settings)
    chosen = name in named_in(settings, role)
    marks = {}
    numeric &= data is None or data.embedding is None
    if numeric and role in ("columns", "describe"):
        marks["categorical"] = name in named_in(settings, "categorical")
    if numeric and role == "columns" and not marks["categorical"]:
        marks["log"] = name in (named_in(settings, "log") if data is None else data.logged)
    note = "" if data is None or chosen or "columns" in settings else data.skipped.get(name, "")
    # The preparation also counts codes such as −999.
    missing = max(int(values.isna().sum()), 0 if data is None else data.gaps.get(values.name, 0))
    return ColumnCard(name, role, note, *_histogram(values.dropna()), missing, marks)


def _histogram(values: pd.Series) -> tuple[list[float], str]:
    numbers = values.to_numpy(float) if values.dtype.kind in "iuf" else np.empty(0)
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers):
        low, high = numbers.min(), numbers.max()
        whole = high - low < _BARS and (numbers % 1 == 0).all()
        places = (numbers / 2 - low / 2) / (high / 2 - low / 2 or 1) * _BARS
        counts = np.bincount((numbers - low if whole else places.clip(0, _BARS - 1)).astype(int))
        span = f"{figure(low)} to {figure(high)}" if low < high else f"always {figure(low)}"
    else:
        some = values.iloc[:: 1 + len(values) // _GLANCE]
        counts = some.astype(str).value_counts().to_numpy()
        span = ("" if len(some) == len(values) else "at least ") + counted(len(counts), "value")
    return (counts[:_BARS] / counts.max(initial=1)).tolist(), span
