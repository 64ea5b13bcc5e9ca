"""Whether columns share one scale, and what to divide them by if not."""

import statistics
from collections.abc import Hashable, Sequence
from dataclasses import replace

from clustervet.features.moments import Moments
from clustervet.features.names import is_coordinate, series_of, unit_of
from clustervet.features.recipe import Column

SCALES = ("auto", "standard", "sample", "minmax", "robust", "none")
WIDE = 20
VERY_WIDE = 200
# A level further than this many standard deviations from the mean holds under a tenth of rows.
_RARE_REACH = 3.0
# With fewer columns of small counts than this share, the others may be ages and incomes.
_SMALL_COUNTS = 0.7


def _one_series(names: Sequence[Hashable]) -> bool:
    series = {series_of(name) for name in names}
    return len(series) == 1 and None not in series


def is_panel(columns: Sequence[Column]) -> bool:
    """May these be many readings of one kind, such as genes, samples, pixels or components?"""
    return len(columns) >= WIDE and all(column.kind == "measurement" for column in columns)


def holds_counts(columns: Sequence[Column]) -> bool:
    """Is this a panel of counts, such as genes or words, most of them small?"""
    small = sum(column.steps[:2] == (0, 1) for column in columns)
    return is_panel(columns) and small > _SMALL_COUNTS * len(columns)


def overlap(moments: Sequence[Moments]) -> bool:
    """Is there a value within the range of every column?"""
    return max(found.low for found in moments) <= min(found.high for found in moments)


def share_a_scale(columns: Sequence[Column], moments: Sequence[Moments]) -> bool:
    """Are the spreads alike? In a narrow table, names that suggest one unit allow more."""
    if any(column.kind == "category" for column in columns):
        return all(column.kind == "category" for column in columns)
    names = [column.name for column in columns]
    spreads = sorted(found.sd for found in moments if found.sd)
    if len(spreads) < 2:
        return True
    if all(column.kind == "ordinal" for column in columns):
        ranges = [found.high - found.low for found in moments]
        return max(ranges) <= 2 * min(ranges)
    units, ratio = {unit_of(name) for name in names}, spreads[-1] / spreads[0]
    most = 10 if overlap(moments) or len(names) >= VERY_WIDE else 5
    if all(map(is_coordinate, names)):
        return spreads[-1] <= 30 * (
            statistics.median(spreads) if len(names) >= WIDE else spreads[0]
        )
    if len(names) >= WIDE:
        # Among many pixels, some always barely vary. Quiet columns elsewhere are in other units.
        usual, quiet = statistics.median(spreads), spreads[len(spreads) // 10]
        alike = spreads[-1] <= most * usual and (overlap(moments) or usual <= 30 * quiet)
        return alike and len(units - {None}) < 2
    if len(units) > 1:
        return False
    if _one_series(names) or None not in units:
        return ratio <= most
    return ratio <= 1.6 and overlap(moments)


def logs_share_a_scale(columns: Sequence[Column], moments: Sequence[Moments]) -> bool:
    """Of a panel in logs. Counts of all sizes do, but ages beside incomes do not."""
    spreads = sorted(found.sd for found in moments)
    tenth = len(spreads) // 10
    alike = spreads[-1 - tenth] <= 4 * spreads[tenth]
    return alike or len(spreads) >= VERY_WIDE or holds_counts(columns)


def scaled(
    column: Column,
    found: Moments,
    scale: str,
    quartiles: Sequence[float] = (),
    *,
    auto: bool,
    unmeasured: bool = False,
) -> Column:
    """`column` with the centre and spread of this scaling. Categories stay 0 or 1.

    In an `unmeasured` table, of nothing but categories and flags, all of them weigh the same.
    """
    if column.kind == "category" or scale == "none":
        return replace(column, center=0.0, spread=1.0)
    center, spread = found.mean, found.sd
    if scale == "sample":
        spread *= (found.count / max(found.count - 1, 1)) ** 0.5
    elif scale == "minmax":
        center, spread = found.low, found.high - found.low
    elif scale == "robust":
        center, spread = quartiles[1], quartiles[2] - quartiles[0] or found.high - found.low
    elif auto and column.is_flag and (unmeasured or has_rare_level(column, found)):
        # A mismatch counts √2, as it does between the levels of any category.
        spread = (found.high - found.low) / 2**0.5
    elif auto and has_rare_level(column, found):
        # No level of a longer scale lies further out than a common one could.
        spread = found.sd * found.reach / _RARE_REACH
    return replace(column, center=center, spread=spread or 1.0)


def has_rare_level(column: Column, found: Moments) -> bool:
    """Standardising would throw such a level far out, and k-means would make it a cluster."""
    return column.kind == "ordinal" and found.reach > _RARE_REACH
