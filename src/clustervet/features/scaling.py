"""Whether columns share one scale, and what to divide them by if not."""

import math
import statistics
from collections.abc import Hashable, Sequence
from dataclasses import replace

from clustervet.features.moments import Moments
from clustervet.features.names import is_coordinate, series_of, unit_of
from clustervet.features.recipe import Column

SCALES = ("auto", "standard", "minmax", "robust", "none")
WIDE = 20
VERY_WIDE = 200
# A level further than this many standard deviations from the mean holds under a tenth of rows.
_RARE_REACH = 3.0


def _one_series(names: Sequence[Hashable]) -> bool:
    series = {series_of(name) for name in names}
    return len(series) == 1 and None not in series


def is_panel(columns: Sequence[Column]) -> bool:
    """Are these many readings of one kind, such as genes, samples, pixels or components?"""
    names = [column.name for column in columns]
    measured = all(column.kind == "measurement" for column in columns)
    return measured and len(names) >= (WIDE if _one_series(names) else VERY_WIDE)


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
    units = {unit_of(name) for name in names}
    if all(map(is_coordinate, names)):
        return ratio <= 30
    if len(units) > 1:
        return False
    if _one_series(names) or None not in units:
        return ratio <= (10 if overlap else 5)
    return ratio <= 1.6 and overlap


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
