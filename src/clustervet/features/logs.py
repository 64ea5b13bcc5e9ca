"""Which columns to take logs of."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from clustervet.errors import InputError
from clustervet.features.far_cells import Measured, split, without_far_cells
from clustervet.features.moments import Moments
from clustervet.features.names import is_coordinate, series_of
from clustervet.features.sample import Rows
from clustervet.features.scaling import (
    holds_counts,
    is_panel,
    logs_share_a_scale,
    overlap,
    share_a_scale,
)
from clustervet.types import Floats
from clustervet.wording import option

_HEAVY_SKEW = 2.0
# One negative amount in this many is a slip or a refund, and does not forbid logs.
_STRAY_NEGATIVES = 1000
_SHORTEST_SERIES = 3
# This share of the positive amounts count as small.
_SMALL = 0.1
# These stems number the columns of any table, and do not make them a series.
_GENERIC = {"v", "x", "f", "var", "col", "column", "feature", "feat", "attr", "att", "attribute"}


def take_logs(rows: Rows, raw: list[Measured], asked: list[Hashable], auto: bool) -> list[Measured]:
    """The columns with logs where they are asked for or help."""
    state = {each.column.name: each for each in raw}
    for name in asked:
        _check_loggable(name, state.get(name))
    columns, bodies = [each.column for each in raw], [each.body for each in raw]
    if auto and is_panel(columns):
        if logged := _panel_in_logs(rows, raw):
            return logged
        auto = not share_a_scale(columns, bodies)
    if auto:
        series = _series(raw)
        in_series = {each.column.name for members in series for each in members}
        alone = [each for each in raw if each.column.name not in in_series]
        skewed = [each for each in _without_stray_negatives(rows, alone) if _is_skewed_amount(each)]
        for before, after in zip(skewed, in_logs(rows, skewed), strict=True):
            if _logs_help(before.body, after.body):
                state[after.column.name] = after
        for members in series:
            state |= {each.column.name: each for each in _series_in_logs(rows, members)}
    wanted = [state[name] for name in asked if state[name].column.log_offset is None]
    wanted = [each._replace(body=each.whole) for each in wanted]
    state |= {each.column.name: each for each in in_logs(rows, wanted)}
    return list(state.values())


def _check_loggable(name: Hashable, found: Measured | None) -> None:
    if found is None:
        raise InputError(
            f"{option('log')} names {str(name)!r}, which is not a feature. Add it to "
            f"{option('columns')}, or leave it out of {option('log')}."
        )
    if found.column.levels or found.whole.low < 0:
        low = found.whole.low
        cause = "categories" if found.column.levels else f"negative values, down to {low:g}"
        raise InputError(
            f"Cannot take logs of {str(name)!r}: it holds {cause}. Leave it out of {option('log')}."
        )


def _panel_in_logs(rows: Rows, raw: list[Measured]) -> list[Measured]:
    """A panel is judged by all its cells together, so that its columns stay comparable."""
    cells = Moments.merged([each.body for each in raw])
    if not _is_skewed_amount(raw[0]._replace(body=cells)):
        return []
    logged = in_logs(rows, raw, together=True)
    after = [each.body for each in logged]
    columns = [each.column for each in raw]
    # Sparse counts stay skewed in logs.
    helped = holds_counts(columns) or _logs_help(cells, Moments.merged(after))
    return logged if helped and logs_share_a_scale(columns, after) else []


def _series(raw: list[Measured]) -> list[list[Measured]]:
    """Sets of columns that measure one thing, such as the sales of each month."""
    if is_panel([each.column for each in raw]) and overlap([each.body for each in raw]):
        return [raw]
    by_stem = defaultdict(list)
    for each in raw:
        stem = series_of(each.column.name)
        numbered = stem or any(map(str.isdigit, str(each.column.name)))
        if (
            each.column.kind == "measurement"
            and stem is not None
            and stem not in _GENERIC
            and numbered
        ):
            by_stem[stem].append(each)
    long = [members for members in by_stem.values() if len(members) >= _SHORTEST_SERIES]
    return [members for members in long if overlap([each.body for each in members])]


def _series_in_logs(rows: Rows, raw: list[Measured]) -> list[Measured]:
    """Logs of all, if they help most of the columns; otherwise of none."""
    if min(each.body.low for each in raw) < 0 or 2 * sum(map(_is_skewed_amount, raw)) < len(raw):
        return []
    logged = in_logs(rows, raw, together=True)
    helped = sum(_logs_help(a.body, b.body) for a, b in zip(raw, logged, strict=True))
    return logged if 2 * helped >= len(raw) else []


def _without_stray_negatives(rows: Rows, raw: list[Measured]) -> list[Measured]:
    signed = [e for e in raw if e.body.low < 0 and e.body.skew > _HEAVY_SKEW]
    splits = split(rows, [each.column for each in signed], [(0, e.body.high) for e in signed])
    amounts = {
        each.column.name: each._replace(body=inside)
        for each, (negative, inside, _) in zip(signed, splits, strict=True)
        if negative.count <= max(1, inside.count / _STRAY_NEGATIVES)
    }
    return [amounts.get(each.column.name, each) for each in raw]


def _is_skewed_amount(found: Measured) -> bool:
    column = found.column
    skewed = column.kind == "measurement" and found.body.low >= 0 and found.body.skew > _HEAVY_SKEW
    return skewed and not column.period and not is_coordinate(column.name)


def _logs_help(before: Moments, after: Moments) -> bool:
    """Logs cure the skew of amounts, but not that of an outlier or of a small distant group."""
    return after.skew < min(before.skew / 2, _HEAVY_SKEW) and after.sd > 0.4


def in_logs(rows: Rows, raw: list[Measured], *, together: bool = False) -> list[Measured]:
    if not raw:
        return []
    columns, moments = [each.column for each in raw], [each.body for each in raw]
    offsets = [0.0] * len(columns)
    if min(found.low for found in moments) <= 0:
        sample = rows.sample(columns)
        if together:
            offsets = [_offset(sample)] * len(columns)
        else:
            offsets = [
                0.0 if m.low > 0 else _offset(c) for m, c in zip(moments, sample.T, strict=True)
            ]
    logged = [
        replace(column, log_offset=offset, least=found.low)
        for column, offset, found in zip(columns, offsets, moments, strict=True)
    ]
    after = rows.moments(logged)
    return list(map(Measured, logged, after, without_far_cells(rows, logged, after)))


def _offset(cells: Floats) -> float:
    """What to add to amounts that hold 0: a small one of them, so that no gap opens above 0."""
    amounts = cells[cells > 0]
    small = np.quantile(amounts, _SMALL, method="lower") if len(amounts) else 1.0
    counts = small < 10 and not (amounts % 1).any()
    return 1.0 if counts else float(f"{small:.1g}")
