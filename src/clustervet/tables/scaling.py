"""Logs and scaling: whether columns share one scale, and what to divide them by if not."""

import math
import re
import statistics
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from clustervet.blocks import Blocks
from clustervet.errors import InputError
from clustervet.tables.columns import words_of
from clustervet.tables.encoding import Column, Keep
from clustervet.tables.moments import Moments

SCALES = ("auto", "standard", "minmax", "robust", "none")
WIDE = 20
_HEAVY_SKEW = 2.0
# A level further than this many standard deviations from the mean holds under a tenth of rows.
_RARE_REACH = 3.0
_AXES = {"x", "y", "z", "lat", "latitude", "lon", "lng", "long", "longitude", "easting", "northing"}
_COMPONENTS = {"pc", "pca", "umap", "tsne", "sne", "dim", "emb", "embed", "embedding", "component"}


def series_of(name: Hashable) -> str | None:
    """What the names of a numbered or lettered series share: V1 and V2, or a and b."""
    words = words_of(name)
    if words and (words[-1].isdigit() or len(words[-1]) == 1):
        return " ".join(word for word in words[:-1] if not word.isdigit())
    return None


def _unit_of(name: Hashable) -> str | None:
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$|_([cmk]?m|[mk]?g)$", str(name))
    return found and (found[1] or found[2])


def is_coordinate(name: Hashable) -> bool:
    words = words_of(name)
    numbered = any(word.isdigit() for word in words)
    return bool((_COMPONENTS if numbered else _AXES | {"umap", "tsne"}).intersection(words))


def _one_series(names: Sequence[Hashable]) -> bool:
    series = {series_of(name) for name in names}
    return len(series) == 1 and None not in series


def share_a_scale(columns: Sequence[Column], moments: Sequence[Moments]) -> bool:
    """Are the spreads alike? The more the names suggest one unit, the more they may differ."""
    if any(column.kind == "category" for column in columns):
        return all(column.kind == "category" for column in columns)
    names = [column.name for column in columns]
    spreads = [found.sd for found in moments if found.sd]
    if len(spreads) < 2:
        return True
    if all(column.kind == "ordinal" for column in columns):
        ranges = [found.high - found.low for found in moments]
        return max(ranges) <= 2 * min(ranges)
    # Among many pixels or components, some always barely vary.
    wide = len(names) >= WIDE and _one_series(names)
    ratio = max(spreads) / (statistics.median(spreads) if wide else min(spreads))
    overlap = max(found.low for found in moments) <= min(found.high for found in moments)
    units = {_unit_of(name) for name in names}
    if all(map(is_coordinate, names)):
        return ratio <= 30
    if len(units) > 1:
        return False
    if _one_series(names) or None not in units:
        return ratio <= (10 if overlap else 5)
    return ratio <= 1.6 and overlap


def skewed_amounts(columns: Sequence[Column], moments: Sequence[Moments]) -> list[Column]:
    """The columns that logs might help. Coordinates and embeddings are never amounts."""
    names = [column.name for column in columns]
    if len(names) >= WIDE and _one_series(names) and share_a_scale(columns, moments):
        return []
    return [
        column
        for column, found in zip(columns, moments, strict=True)
        if column.kind == "measurement"
        and found.low >= 0
        and found.skew > _HEAVY_SKEW
        and not is_coordinate(column.name)
    ]


def logs_help(before: Moments, after: Moments) -> bool:
    """Logs cure the skew of amounts, but not that of an outlier or of a small distant group."""
    return after.skew < min(before.skew / 2, _HEAVY_SKEW) and after.sd > 0.4


def with_logs(
    parts: Blocks, keep: Blocks, columns: list[Column], moments: list[Moments]
) -> list[Column]:
    """The columns set to take logs, after adding their smallest positive value if they hold 0."""
    for column, found in zip(columns, moments, strict=True):
        if column.levels or found.low < 0:
            cause = "categories" if column.levels else f"negative values, down to {found.low:g}"
            raise InputError(
                f"Cannot take logs of {str(column.name)!r}: it holds {cause}. "
                "Leave it out of --log."
            )
    zeros = [column for column, found in zip(columns, moments, strict=True) if found.low == 0]
    offsets = {}
    if zeros:
        smallest = np.min(parts.collect(_smallest_positive, keep, zeros), axis=0)
        offsets = dict(zip(zeros, np.nan_to_num(smallest, posinf=1).tolist(), strict=True))
    return [replace(column, log_offset=offsets.get(column, 0.0)) for column in columns]


def _smallest_positive(part: pd.DataFrame, keep: Keep, columns: list[Column]) -> list[float]:
    read = (column.read(part, keep) for column in columns)
    return [values[values > 0].min(initial=math.inf) for values in read]


def scaled(
    column: Column, found: Moments, scale: str, quartiles: Sequence[float] = (), *, auto: bool
) -> Column:
    """`column` with the centre and spread of this scaling. Categories stay 0 or 1."""
    if column.kind == "category" or scale == "none":
        return replace(column, center=0.0, spread=1.0)
    center, spread = found.mean, found.sd
    if scale == "minmax":
        center, spread = found.low, found.high - found.low
    elif scale == "robust":
        center, spread = quartiles[1], quartiles[2] - quartiles[0] or found.high - found.low
    elif auto and has_rare_level(column, found):
        spread = _gentle_spread(found)
    return replace(column, center=center, spread=spread or 1.0)


def has_rare_level(column: Column, found: Moments) -> bool:
    return (
        column.kind == "ordinal" and _gentle_spread(found) > found.sd and found.reach > _RARE_REACH
    )


def _gentle_spread(found: Moments) -> float:
    """Standardising would throw a rare level far out, and k-means would make it a cluster.

    With this spread, the step of a yes/no column counts √2, as any mismatch of categories does,
    and no level of a longer scale lies further out than a common one could.
    """
    # Only a column of two values has this kurtosis.
    if math.isclose(found.kurtosis, found.skew**2 + 1):
        return (found.high - found.low) / 2**0.5
    return found.sd * found.reach / _RARE_REACH
