"""Cells that are no plain measurements: codes for "missing", and values beyond a limit."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.features.association import told_by_neighbours
from clustervet.features.far_cells import fences
from clustervet.features.kinds import HANDFUL, is_numeric
from clustervet.features.misfits import MOST_WITNESSES, with_slips, with_zero_codes
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.scaling import WIDE
from clustervet.features.survey import Survey
from clustervet.features.values import Reading, read_numbers
from clustervet.types import Floats
from clustervet.wording import option

# A gap is this many times as wide as the stretch that holds the next tenth of the values.
_GAP_STEPS, _STEP = 3, 0.1
CENSORED = ("auto", "half", "limit", "missing")
MissingCodes: TypeAlias = str | float | Iterable[float | str]

_NINES = {10**digits - less for digits in range(2, 11) for less in (1, 2, 3, 4)}
_REPEATS = {digit * (10**digits // 9) for digits in range(2, 9) for digit in (6, 7, 8)}
_DECIMALS = {99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9, 99999.99, 999.25}
_DECIMALS |= {float(np.float32(code)) for code in _DECIMALS}
_POWERS = {10**digits for digits in range(3, 10)}
_POSITIVE = _NINES | _REPEATS | _DECIMALS | _POWERS | {8, 9, 995, 9990, 9995, 32767, 65535}
_CODES = frozenset(
    _POSITIVE | {-code for code in _POSITIVE} | {*range(-7, 0), *range(-900, 0, 100), -32768}
)
# A value that comes back this often is no accident of the tail.
_REPEATED = 3
_OFTEN = 10
# A plain 1000 is also a likely cap or price, so this share of the column must be other values.
_BULK = 0.7
# Rows that other columns set apart this well (Cohen's κ) are a group, whatever value they share.
_REAL_GROUP = 0.5


def as_codes(missing_codes: MissingCodes) -> tuple[float, ...] | None:
    """The codes that the user names, or None if they are to be found."""
    given = [missing_codes] if isinstance(missing_codes, str) else np.ravel(missing_codes).tolist()  # type: ignore[arg-type]
    if given in (["auto"], ["none"]):
        return None if given == ["auto"] else ()
    try:
        codes = list(given[0]) if len(given) == 1 and isinstance(given[0], set) else given
        return tuple(float(code) for code in codes)
    except (TypeError, ValueError):
        raise InputError(
            f"{option('missing_codes')} takes numbers, 'auto' or 'none', not {missing_codes!r}."
        ) from None


def find_readings(
    rows: Rows, surveys: Mapping[Hashable, Survey], codes: tuple[float, ...] | None, censored: str
) -> dict[Hashable, Reading]:
    """How to read each of these columns that holds numbers."""
    plain = Reading(codes or (), "half" if censored == "auto" else censored)
    readings = {name: plain for name, found in surveys.items() if _holds_numbers(found)}
    for name, own in ({} if codes is not None else _find_codes(rows, surveys, readings)).items():
        readings[name] = replace(plain, codes=own)
    if codes is None:
        readings |= with_zero_codes(rows, surveys, readings)
        readings |= with_slips(rows, surveys, readings)
    for name, reading in readings.items():
        if surveys[name].censored:
            # A limit that is not stated lies at the smallest amount that was measured.
            least = surveys[name].moments.low
            if least in reading.codes or reading.floor:
                column = Column(name, "measurement", reading=replace(reading, censored="missing"))
                least = rows.moments([column])[0].low
            readings[name] = replace(reading, limit=least)
            if censored == "auto":
                at_limit = replace(reading, limit=least, censored="limit")
                if _half_opens_a_gap(rows.sample([Column(name, "measurement", reading=at_limit)])):
                    readings[name] = at_limit
    return readings


def _half_opens_a_gap(values: Floats) -> bool:
    """As it does below values such as 20 ± 1, where the cells would be a group of their own."""
    limit = np.nanmin(values, initial=np.inf)
    above = values[values > limit]
    return len(above) > 0 and bool(limit / 2 > _GAP_STEPS * (np.quantile(above, _STEP) - limit))


def _holds_numbers(found: Survey) -> bool:
    """Among a few values, ">2" is a band, as in 0, 1, 2, ">2"."""
    if found.censored > 2 and 0 < len(found.levels) <= min(HANDFUL, found.present / 3):
        return False
    plain = (
        replace(found, present=found.present - found.censored, censored=0)
        if found.censored
        else found
    )
    return found.moments.count > 0 and is_numeric(plain)


def _find_codes(
    rows: Rows, surveys: Mapping[Hashable, Survey], numeric: Collection[Hashable]
) -> dict[Hashable, tuple[float, ...]]:
    suspects = [name for name in numeric if _may_end_in_code(surveys[name])]
    blocks = rows.parts.collect(_split_block, suspects) if suspects else []
    splits = {
        name: (
            Moments.merged([block[place][0] for block in blocks]),
            sum((block[place][1] for block in blocks), Counter[float]()),
        )
        for place, name in enumerate(suspects)
    }
    codes: dict[Hashable, tuple[float, ...]] = {}
    # The second round lets a code that is plain in one column count where it occurs only once.
    for _ in range(2):
        known = {code for own in codes.values() for code in own}
        codes = {n: _far_codes(*split, surveys[n], known) for n, split in splits.items()}
    # Among thousands of counts, some column's largest is bound to be a lone 9 or 99.
    if len(numeric) >= WIDE and all(surveys[name].whole for name in numeric):
        tops = np.array(
            [splits[n][0].high if n in splits else surveys[n].moments.high for n in numeric]
        )
        codes = {
            name: tuple(
                c
                for c in own
                if c < 0 or splits[name][1][c] >= _OFTEN or (tops > c).sum() < _REPEATED
            )
            for name, own in codes.items()
        }
    codes = {name: own for name, own in codes.items() if own}
    inner = [n for n in numeric if n not in codes and _may_hide_code(surveys[n])]
    if 0 < len(inner) <= MOST_WITNESSES:
        sample = rows.sample([Column(name, "measurement") for name in inner])
        hidden = (_inner_codes(cells, surveys[n]) for n, cells in zip(inner, sample.T, strict=True))
        codes |= {name: own for name, own in zip(inner, hidden, strict=True) if own}
    witnesses = [name for name in numeric if name not in codes][:MOST_WITNESSES]
    for name, code in _real_groups(rows, codes, witnesses):
        codes[name] = tuple(other for other in codes[name] if other != code)
    return codes


def _real_groups(
    rows: Rows, codes: Mapping[Hashable, tuple[float, ...]], witnesses: list[Hashable]
) -> list[tuple[Hashable, float]]:
    """The seeming codes whose rows stand apart in other columns too."""
    doubtful = [name for name, own in codes.items() if max(own) > 9][:MOST_WITNESSES]
    if not doubtful:
        return []
    sample = rows.sample([Column(name, "measurement") for name in doubtful + witnesses])
    claims = [(name, code) for name in doubtful for code in codes[name] if code > 9]
    holders = np.array([sample[:, doubtful.index(name)] == code for name, code in claims])
    real = np.array(told_by_neighbours(sample[:, len(doubtful) :], list(holders))) >= _REAL_GROUP
    # Rows that skip questions have 999 in several columns, but not a plain 1000.
    shared = (holders.astype(float) @ holders.T > _BULK * holders.sum(axis=1)).sum(axis=0) > 1
    real |= shared & [code in _POWERS for _, code in claims]
    return [claim for claim, is_real in zip(claims, real, strict=True) if is_real]


def _may_hide_code(found: Survey) -> bool:
    return found.moments.kurtosis > 4 and (found.moments.low < -9 or found.moments.high > 99)


def _inner_codes(cells: Floats, found: Survey) -> tuple[float, ...]:
    """From a sample: the repeated codes that a mistyped cell lies beyond."""
    coded = np.isin(cells, list(_CODES))
    (low, high), rest = fences(cells[~coded]), cells[~coded]
    counts = Counter(cells[coded].tolist())
    usual = Moments.of(rest[(rest >= low) & (rest <= high)])
    return tuple(c for c in _far_codes(usual, counts, found, set()) if counts[c] >= _OFTEN)


def _may_end_in_code(found: Survey) -> bool:
    low, high = found.moments.low, found.moments.high
    return (low < 0 and low in _CODES) or (high > 8 and high in _CODES)


def _split_block(part: pd.DataFrame, names: list[Hashable]) -> list[tuple[Moments, Counter[float]]]:
    """For each column, the moments of its ordinary values, and the counts of the others."""
    splits, codes = [], np.array(sorted(_CODES), float)
    for name in names:
        values = read_numbers(part[name])
        coded = codes[np.searchsorted(codes[:-1], values)] == values
        splits.append((Moments.of(values[~coded]), Counter(values[coded].tolist())))
    return splits


def _far_codes(
    rest: Moments, counts: Counter[float], found: Survey, known: set[float]
) -> tuple[float, ...]:
    """Outwards, values join the rest until one lies far off. From there on all are codes."""
    if not rest.count:
        return ()
    codes: list[float] = []
    for code in sorted(counts, key=lambda code: max(code - rest.high, rest.low - code)):
        same_side = [other for other in counts if (other < 0) == (code < 0)]
        beyond = [other for other in same_side if abs(other) >= abs(code)]
        repeated = sum(counts[other] for other in beyond) >= _REPEATED or code in known
        if not set(codes).isdisjoint(same_side) or _is_far(code, rest, found, repeated):
            codes.append(code)
        else:
            rest = Moments.merged([rest, Moments(counts[code], code, code, code)])
    # An 8 is a code only beside a 9: engines have 3, 4, 5 and 8 cylinders.
    return tuple(sorted(code for code in codes if code != 8 or 9 in codes))


def _is_far(code: float, rest: Moments, found: Survey, repeated: bool) -> bool:
    span, gap = rest.high - rest.low, code - rest.high if code > 0 else rest.low - code
    if not span or gap <= 0:
        return False
    if code in _POWERS:
        # Doses and plans run 1, 10, 100, 1000.
        return (
            repeated
            and not found.counts
            and gap >= 3 * span
            and rest.count >= _BULK * found.moments.count
        )
    if 0 < code <= 9:
        answers = sum(rest.low <= float(level) <= rest.high for level in _numbers(found))
        return repeated and found.whole and rest.low in (0, 1) and gap >= 3 and answers == span + 1
    if code < 0 <= rest.low and repeated and gap >= 2:
        # A scale of −2, 0 and 2 is symmetric.
        return code < -9 or rest.high > -code or rest.low > 0
    if abs(code) <= 9 or (
        code > 0 and round(rest.low) % 10 == round(rest.high) % 10 == 9 and found.counts
    ):
        return False  # the latter is a list of prices, such as 199, 499 and 999
    # Two digits are also a plausible age or score, so they need more room.
    return gap >= ((3 if abs(code) < 99 else 2) * rest.sd if repeated else 2 * span)


def _numbers(found: Survey) -> list[str]:
    return [level for level in found.levels if level.isdecimal()]
