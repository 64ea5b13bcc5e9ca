"""The judgement of a pair: which tests are tried, and every adjustment to what they show."""

import numpy as np

from clustervet.types import Floats, Ints
from clustervet.valleys.bends import runs_on
from clustervet.valleys.gradients import end_to_end
from clustervet.valleys.lines import facing_rows, straight_valley
from clustervet.valleys.moats import moat_between
from clustervet.valleys.priors import GroupPrior
from clustervet.valleys.spacing import precision
from clustervet.valleys.thresholds import (
    CLEAR,
    DEEPEST_PINCH,
    EVEN_PRECISION,
    FACING_SLACK,
    FEWEST_FACING,
    SQUASHED,
    SUSPECTED,
)
from clustervet.valleys.valley import Valley
from clustervet.valleys.views import FEWEST_AXES, leading_axes

# With fewer rows to a column, noise blurs the line. The pair's leading axes have less.
_ROWS_PER_LINE_COLUMN = 15


def line_valley(view: Floats, X: Floats, first: Ints, second: Ints, rivals: Floats) -> Valley:
    """The straight valley between two sets of rows in `view`, unless it is a pinch or a bend.

    `rivals` are the centres of the other sets.
    """
    pair = view[first], view[second]
    valley = straight_valley(*pair)
    if valley.raw >= SUSPECTED and valley.depth < DEEPEST_PINCH and len(rivals):
        start, end = (rows.mean(axis=0) for rows in pair)
        facing = [rows[facing_rows(rows, start, end, rivals)] for rows in pair]
        if min(map(len, facing)) >= FEWEST_FACING:
            unpinched = straight_valley(*facing).raw + FACING_SLACK
            valley = valley.adjusted("pinch", min(unpinched - valley.raw, 0))
    valley = with_spacing(valley, X, first, second)
    if valley.evidence >= SUSPECTED and runs_on(X[first], X[second]):
        return valley._replace(depth=0.0).adjusted("bend", -valley.evidence)
    return valley


def with_spacing(valley: Valley, X: Floats, first: Ints, second: Ints) -> Valley:
    """Standard errors assume rows that fall at random. Evenly spaced rows have smaller ones."""
    if not SUSPECTED / EVEN_PRECISION < valley.evidence < CLEAR:
        return valley
    exact = min(valley.evidence * precision(X[first], X[second]), CLEAR)
    return valley.adjusted("even spacing", exact - valley.evidence)


def any_valley(smooth: Floats, first: Ints, second: Ints, rivals: Floats) -> Valley:
    """A straight valley between two sets of rows or, unless that is clear, a moat."""
    if not smooth.size:
        return Valley("line")
    valley = line_valley(smooth, smooth, first, second, rivals)
    enough = max(FEWEST_AXES, (len(first) + len(second)) / _ROWS_PER_LINE_COLUMN)
    if valley.evidence < CLEAR and smooth.shape[1] > enough:
        axes = leading_axes(smooth[np.concatenate([first, second])])
        view = smooth @ axes
        valley = _stronger(valley, line_valley(view, view, first, second, rivals @ axes))
    if valley.evidence < CLEAR:
        spreads = smooth[np.concatenate([first, second])].std(axis=0)
        if 0 < spreads.min() < SQUASHED * np.median(spreads):
            even = line_valley(smooth / spreads, smooth, first, second, rivals / spreads)
            valley = _stronger(valley, even)
    if valley.evidence < CLEAR:
        moat = moat_between(smooth[first], smooth[second])
        valley = _stronger(valley, with_spacing(moat, smooth, first, second))
    if valley.evidence >= SUSPECTED and end_to_end(smooth[first], smooth[second]):
        return valley._replace(depth=0.0).adjusted("gradient", -valley.evidence)
    return valley


def among_groups(
    X: Floats, first: Ints, second: Ints, rivals: Floats, prior: GroupPrior, islands: Ints
) -> Valley:
    """`any_valley`, in the light of the other groups and of each row's island."""
    valley = any_valley(X, first, second, rivals)
    # A moat has parted them once already, so the other groups have no say.
    if islands[first[0]] != islands[second[0]]:
        return valley
    return with_prior(valley, first, second, prior)


def with_prior(valley: Valley, first: Ints, second: Ints, prior: GroupPrior) -> Valley:
    for reason, amount in prior.adjustments(first, second).items():
        valley = valley.adjusted(reason, amount)
    return valley


def _stronger(first: Valley, second: Valley) -> Valley:
    return second if second.evidence > first.evidence else first
