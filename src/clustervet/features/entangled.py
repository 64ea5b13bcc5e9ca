"""Columns that took no part in the clustering, yet follow from those that did."""

from collections.abc import Hashable, Iterator

import numpy as np

from clustervet.features import restated
from clustervet.features.kinds import MOST_LEVELS
from clustervet.features.recipe import Column
from clustervet.types import Floats
from clustervet.wording import listed

# Each column is set beside this many features: those that go most closely with it.
_CLOSEST = 3
# A weighted sum that leaves less than this share of a column's variance is its formula.
_ROUNDING = 1e-3
_SPARE_ROWS = 10


def entangled(features: list[Column], others: list[Column], sample: Floats) -> dict[Hashable, str]:
    """Those of the `others` that restate features, or that a feature restates, each with how.

    `sample` has the values of the features, and then of the others.
    """
    count, columns = len(features), [*features, *others]
    names = [repr(str(column.name)) for column in features]
    coded = [
        _standardised(column, values) for column, values in zip(columns, sample.T, strict=True)
    ]
    design = np.hstack(coded[:count])
    starts = np.cumsum([0, *(each.shape[1] for each in coded[: count - 1])])
    reasons: dict[int, str] = {}
    for place in range(count, len(columns)):
        closeness = np.maximum.reduceat(np.abs(design.T @ coded[place]).max(axis=1), starts)
        for near in np.argsort(-closeness, kind="stable")[:_CLOSEST].tolist():
            pair = [(columns[at], sample[:, at]) for at in (near, place)]
            if closeness[near] > 1 - 1e-9 or _tells(*pair[0], *pair[1]):
                reasons.setdefault(place, f"can be read off {names[near]}")
            elif _tells(*pair[1], *pair[0]):
                reasons.setdefault(place, f"determines {names[near]}")
    numeric = [p for p, column in enumerate(columns) if not column.levels and coded[p].any()]
    if left := [place for place in numeric if place >= count and place not in reasons]:
        for place, terms in _in_formulas(sample, [p for p in numeric if p < count] + left, count):
            reasons.setdefault(place, f"follows from {listed(names[t] for t in terms)}")
        for place in left:
            if _is_weighted_sum(design, sample[:, :count], sample[:, place]):
                reasons.setdefault(place, "is a weighted sum of the columns")
    return {columns[place].name: reason for place, reason in reasons.items()}


def _standardised(column: Column, values: Floats) -> Floats:
    """Rows × features, each of mean 0 and length 1. A gap is at the mean."""
    present = ~np.isnan(values)[:, None]
    levels = np.arange(min(len(column.levels), MOST_LEVELS))
    coded = np.nan_to_num(values[:, None] == levels if column.levels else values[:, None]) * 1.0
    coded = (coded - coded.sum(axis=0) / max(present.sum(), 1)) * present
    return np.asarray(coded / np.linalg.norm(coded, axis=0).clip(1e-300))


def _tells(fine: Column, x: Floats, coarse: Column, y: Floats) -> bool:
    """Whether a row's `x` tells its `y`."""
    few = [len(np.unique(v[~np.isnan(v)])) <= min(MOST_LEVELS, len(v) / 3) for v in (x, y)]
    if few[1] and (few[0] or fine.levels) and restated.is_nested(x, y):
        return True
    if fine.kind == "category":
        return False
    return (few[1] and restated.is_banded(x, y)) or restated.is_monotone(x, y)


def _in_formulas(sample: Floats, numeric: list[int], count: int) -> Iterator[tuple[int, list[int]]]:
    """The other columns that share a formula with features alone, each with those features."""
    last = [place >= count for place in range(sample.shape[1])]
    for result, terms in restated.formulas(sample, numeric, last):
        *inside, outside = sorted([result, *terms])
        if inside and inside[-1] < count <= outside:
            yield outside, inside


def _is_weighted_sum(design: Floats, features: Floats, y: Floats) -> bool:
    """As the total of a questionnaire's many answers is."""
    whole = ~np.isnan(features.sum(axis=1) + y)
    if (spare := whole.sum() - design.shape[1] - 1) < _SPARE_ROWS:
        return False
    X, y = design[whole] - design[whole].mean(axis=0), y[whole] - y[whole].mean()
    missed = y - X @ np.linalg.lstsq(X, y, rcond=None)[0]
    return bool(missed @ missed / spare < _ROUNDING * y.var())
