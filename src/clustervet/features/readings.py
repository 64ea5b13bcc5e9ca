"""Cells that are no plain measurements: codes for "missing", and values beyond a limit."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from clustervet.errors import InputError
from clustervet.features.association import told_by_neighbours
from clustervet.features.kinds import HANDFUL, is_numeric
from clustervet.features.moments import Moments
from clustervet.features.recipe import Column
from clustervet.features.sample import Rows
from clustervet.features.survey import Survey
from clustervet.features.values import Reading, read_numbers
from clustervet.wording import option

CENSORED = ("half", "limit", "missing")
MissingCodes: TypeAlias = str | float | Iterable[float | str]

_NINES = {10**digits - less for digits in range(2, 11) for less in (1, 2, 3, 4)}
_REPEATS = {digit * (10**digits // 9) for digits in range(2, 9) for digit in (6, 7, 8)}
_DECIMALS = {99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9, 99999.99, 999.25}
_POWERS = {10**digits for digits in range(3, 10)}
_POSITIVE = _NINES | _REPEATS | _DECIMALS | _POWERS | {8, 9, 32767, 65535}
_CODES = frozenset(_POSITIVE | {-code for code in _POSITIVE} | {*range(-7, 0), -100, -32768})
# A value that comes back this often is no accident of the tail.
_REPEATED = 3
# Rows that other columns set apart this well (Cohen's κ) are a group, whatever value they share.
_REAL_GROUP = 0.5
_MOST_WITNESSES = 50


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
    plain = Reading(codes or (), censored)
    readings = {name: plain for name, found in surveys.items() if _holds_numbers(found)}
    for name, own in ({} if codes is not None else _find_codes(rows, surveys, readings)).items():
        readings[name] = replace(plain, codes=own)
    for name, reading in readings.items():
        if surveys[name].censored:
            # A limit that is not stated lies at the smallest amount that was measured.
            least = surveys[name].moments.low
            if least in reading.codes:
                column = Column(name, "measurement", reading=replace(reading, censored="missing"))
                least = rows.moments([column])[0].low
            readings[name] = replace(reading, limit=least)
    return readings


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
    rows: Rows, surveys: Mapping[Hashable, Survey], numeric: Iterable[Hashable]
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
    codes = {name: own for name, own in codes.items() if own}
    witnesses = [name for name in numeric if name not in codes][:_MOST_WITNESSES]
    doubtful = [name for name, own in codes.items() if max(own) > 9][:_MOST_WITNESSES]
    if witnesses and doubtful:
        sample = rows.sample([Column(name, "measurement") for name in doubtful + witnesses])
        claims = [(name, code) for name in doubtful for code in codes[name] if code > 9]
        holders = [sample[:, doubtful.index(name)] == code for name, code in claims]
        told = told_by_neighbours(sample[:, len(doubtful) :], holders)
        for (name, code), kappa in zip(claims, told, strict=True):
            if kappa >= _REAL_GROUP:
                codes[name] = tuple(other for other in codes[name] if other != code)
    return codes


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
        return repeated and not found.counts and gap >= 3 * span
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
