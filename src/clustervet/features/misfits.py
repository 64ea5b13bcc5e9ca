"""Numbers that fit neither their column nor their row: zeros for "not measured", and slips.

Both lie far from their column's other values, in rows that are otherwise like any other. Rows that
differ elsewhere too are a group, and their cells stay numbers.
"""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from clustervet.features.kinds import kinds_of
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.scaling import VERY_WIDE, WIDE
from clustervet.features.survey import Survey
from clustervet.features.values import Reading
from clustervet.types import Array, Floats

# With no more values than this a column is a rating or a count, and 0 is one of them.
_MOST_LEVELS = 11
# Zero is far if it lies this many deviations of the lower tail below that tail. A whole panel of
# columns needs less. Beyond the last, as among years, zero is no amount however common it is.
_FAR, _FAR_IN_A_PANEL, _NO_AMOUNT = 2.5, 1.0, 50.0
# An amount that is skewed beyond this can be nothing at all.
_SKEWED = 1.5
# One column's zeros are a group if they and the other rows are each this share of all.
GROUP_SHARE = 0.2
# Rows differ if a column's mean does, by this many deviations and by this many standard errors.
_SHIFT, _SURE = 0.5, 4.0
# Two columns' zeros go together, or their values do, at this correlation.
_TOGETHER, _RELATED = 0.5, 0.3
MOST_WITNESSES, _MOST_ROWS = 50, 200
# Fewer slips are left to be outliers. A larger share is a group: the last is for a power of 10.
_FEWEST_SLIPS, _SLIP_SHARE, _DECIMAL_SHARE = 6, 0.05, 0.1
# Slips are off by this factor or more. In logs they are as wide as the rest, within this factor.
_LEAST_FACTOR, _AS_WIDE = 2.0, 2.5
_BINS_PER_DECADE = 200

Readings = Mapping[Hashable, Reading]


def with_zero_codes(rows: Rows, surveys: Mapping[Hashable, Survey], readings: Readings) -> Readings:
    """The readings, with 0 as a code where it is one."""
    suspects = [name for name in readings if _may_lack(surveys[name], readings[name])]
    if not suspects:
        return readings
    if len(suspects) >= WIDE:
        coded = suspects if _panel_has_dropouts(rows, surveys, readings) else []
    else:
        names = _measured(rows, surveys, [*suspects, *(n for n in readings if n not in suspects)])
        if not (suspects := [name for name in suspects if name in names]) or len(names) < 2:
            return readings
        sample = rows.sample(_columns(names, readings))
        coded = [suspects[place] for place in _zero_codes(sample, len(suspects))]
    zeros = {name: replace(readings[name], codes=(0.0, *readings[name].codes)) for name in coded}
    return {**readings, **zeros}


def _columns(names: list[Hashable], readings: Readings) -> list[Column]:
    return [Column(name, "measurement", reading=readings[name]) for name in names]


def _measured(
    rows: Rows, surveys: Mapping[Hashable, Survey], names: list[Hashable]
) -> list[Hashable]:
    """The first of these columns, less counters and dates, which only tell when a fault began."""
    kinds = kinds_of({n: surveys[n] for n in names[:MOST_WITNESSES]}, sum(rows.lengths), ())
    return [name for name, kind in kinds.items() if kind.objection is None]


def _may_lack(found: Survey, reading: Reading) -> bool:
    many = found.counts is None or len(found.counts) > _MOST_LEVELS
    return many and found.moments.low in (0, *reading.codes)


def _zero_codes(sample: Floats, suspects: int) -> list[int]:
    far = {j: room for j in range(suspects) if (room := _room_below(sample[:, j])) >= _FAR}
    zeros, amounts = sample == 0, np.where(sample == 0, np.nan, sample)
    coded = []
    for j, room in far.items():
        zero, others = zeros[:, j], np.delete(amounts, j, axis=1)
        if _differ(others[zero], others[~zero]) or _go_together(zero, np.delete(zeros, j, axis=1)):
            continue
        low, high = np.nanquantile(amounts[:, j], [0.01, 0.99])
        amount = Moments.of(amounts[:, j].clip(low, high)).skew > _SKEWED or zero.mean() > 0.5
        # If the other columns foretell the values but not the zeros, the zeros contradict them.
        alone = len(far) == 1 and zero.mean() >= GROUP_SHARE and not _follows(amounts[:, j], others)
        if room >= _NO_AMOUNT or not (amount or alone):
            coded.append(j)
    return coded


def _panel_has_dropouts(rows: Rows, surveys: Mapping[Hashable, Survey], readings: Readings) -> bool:
    """True zeros fall in the faint columns. Dropouts fall in the strong ones too."""
    names = sorted(readings, key=lambda name: surveys[name].moments.mean)
    sample = rows.sample(_columns(names[:: len(names) // VERY_WIDE + 1], readings))
    zeros, strong = sample == 0, range(sample.shape[1] // 2, sample.shape[1])
    if (
        zeros.mean() > 0.5
        or np.median([_room_below(sample[:, j]) for j in strong]) < _FAR_IN_A_PANEL
    ):
        return False
    together = [_go_together(zeros[:, j], np.delete(zeros, j, axis=1)) for j in strong]
    return 2 * sum(together) < len(together)


def _room_below(cells: Floats) -> float:
    """How far the zeros lie below the other values, in deviations of their lower tail."""
    values = np.unique(cells[~np.isnan(cells)])
    # Counts run on down to zero in steps of one.
    if len(values) <= _MOST_LEVELS or values[0] != 0 or values[1] <= 2 * np.diff(values[1:]).min():
        return 0.0
    # In a bell, these are one deviation apart.
    edge, shoulder = np.quantile(values[1:], [0.023, 0.16])
    return float(edge / (shoulder - edge))


def _differ(some: Floats, rest: Floats) -> bool:
    """Whether two sets of rows differ in the mean of any column."""
    for first, second in zip(map(Moments.of, some.T), map(Moments.of, rest.T), strict=True):
        if first.count and second.count:
            error = math.sqrt(1 / first.count + 1 / second.count)
            if abs(first.mean - second.mean) > second.sd * max(_SHIFT, _SURE * error):
                return True
    return False


def _go_together(zero: Array, others: Array) -> bool:
    """Whether these zeros come with those of another column, imply them, or never do."""
    share, shares = zero.mean(), others.mean(axis=0)
    both, expected = others[zero].sum(axis=0), zero.sum() * shares
    most = len(zero) * np.sqrt(share * (1 - share) * shares * (1 - shares))
    together = both - expected > most * max(_TOGETHER, _SURE / math.sqrt(len(zero)))
    # Of the rows with both zeros, with only this one and with only the other, one kind is lacking.
    excess = (both - expected) * np.array([[1], [-1], [-1]])
    chance = np.array([expected, zero.sum() - expected, len(zero) * shares - expected])
    lacking = (chance > _SURE**2) & (chance + excess < chance / _SURE)
    return bool(together.any() or lacking.any())


def _follows(values: Floats, others: Floats) -> bool:
    related = pd.DataFrame(np.c_[values, others]).rank().corr().to_numpy()[0, 1:]
    return bool((np.abs(related) > max(_RELATED, _SURE / math.sqrt(len(values)))).any())


def with_slips(rows: Rows, surveys: Mapping[Hashable, Survey], readings: Readings) -> Readings:
    """The readings, with limits that shut out cells in another unit or with a slipped point."""
    suspects = [name for name in readings if _may_slip(surveys[name], readings[name])]
    if not 0 < len(suspects) <= MOST_WITNESSES or not 1 < len(readings) < VERY_WIDE:
        return readings
    blocks = rows.parts.collect(_count_logs, _columns(suspects, readings))
    found = dict(readings)
    for place, name in enumerate(suspects):
        bins = sum((block[place] for block in blocks), Counter[float]())
        if not bins or -math.inf in bins:
            continue
        logs, counts = np.array(sorted(bins.items())).T
        logs = (logs + 0.5) / _BINS_PER_DECADE
        for side, limit in ((1, "ceiling"), (-1, "floor")):
            if (cut := _slip_border(side * logs[::side], counts[::side])) is None:
                continue
            border = float(f"{10 ** (side * cut):.3g}")
            others = _measured(rows, surveys, [other for other in readings if other != name])
            columns = _columns([name, *others], readings)
            far = np.vstack(rows.parts.collect(_rows_beyond, columns, side, border))[:_MOST_ROWS]
            sample = rows.sample(columns)
            if not _differ(far[:, 1:], sample[side * sample[:, 0] < side * border, 1:]):
                found[name] = replace(found[name], **{limit: border})  # type: ignore[arg-type]
    return found


def _may_slip(found: Survey, reading: Reading) -> bool:
    """A bell has a kurtosis of 3, and in no table reaches 6 deviations."""
    moments = found.moments
    tailed = moments.kurtosis > 4 or moments.reach > 6 or bool(reading.codes)
    return tailed and found.counts is None and (moments.low > 0 or moments.low in reading.codes)


def _count_logs(part: pd.DataFrame, columns: list[Column]) -> list[Counter[float]]:
    """For each column, the cells in each narrow bin of logs. Those with no log are at −∞."""
    counted = []
    for column in columns:
        values = column.read(part)
        with np.errstate(divide="ignore"):
            bins = np.floor(np.log10(values[~np.isnan(values)].clip(0)) * _BINS_PER_DECADE)
        found, counts = np.unique(bins, return_counts=True)
        counted.append(Counter(dict(zip(found.tolist(), counts.tolist(), strict=True))))
    return counted


def _slip_border(logs: Floats, counts: Floats) -> float | None:
    """The middle of a gap in rising `logs`, beyond which lies a faint copy of the other values."""
    beyond = counts.sum() - counts.cumsum()[:-1]
    gaps = np.diff(logs) * ((beyond >= _FEWEST_SLIPS) & (beyond <= _DECIMAL_SHARE * counts.sum()))
    if not gaps.any():
        return None
    cut = gaps.argmax() + 1
    (usual, spread), (odd, width) = (
        _middle_and_spread(logs[side], counts[side]) for side in (slice(cut), slice(cut, None))
    )
    shift, slips = odd - usual, beyond[cut - 1]
    decimal = round(shift) > 0 and abs(shift - round(shift)) < _SURE * spread / math.sqrt(slips)
    few = decimal or slips <= _SLIP_SHARE * counts.sum()
    apart = gaps.max() > spread and shift > max(math.log10(_LEAST_FACTOR), _SURE * spread)
    alike = spread / _AS_WIDE < width < spread * _AS_WIDE
    return float(logs[cut] - gaps.max() / 2) if few and apart and alike else None


def _middle_and_spread(values: Floats, counts: Floats) -> tuple[float, float]:
    mean = np.average(values, weights=counts)
    return float(mean), math.sqrt(np.average((values - mean) ** 2, weights=counts))


def _rows_beyond(part: pd.DataFrame, columns: list[Column], side: int, border: float) -> Floats:
    far = np.flatnonzero(side * columns[0].read(part) > side * border)[:_MOST_ROWS]
    return np.column_stack([column.read(part.iloc[far]) for column in columns])
