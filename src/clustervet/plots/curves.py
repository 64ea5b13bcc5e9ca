"""Figures over the number of clusters."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clustervet.plots.chart import Areas, Axis, Chart, Dash, Guide, Key, Label, Lines, Mark, Points
from clustervet.plots.colors import MUTED, NEUTRAL
from clustervet.plots.easel import drawn
from clustervet.types import Axes, Floats


def curve(
    ks: ArrayLike,
    values: ArrayLike,
    *,
    name: str,
    errors: ArrayLike | None = None,
    k: int | None = None,
    alternatives: Iterable[int] = (),
    threshold: float | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Any score over k, with the chosen `k` and its `alternatives` marked."""
    points = np.column_stack([ks, values]).astype(float)
    more: list[Mark] = []
    if errors is not None:
        reach = np.outer(np.broadcast_to(errors, len(points)), [0, 1])
        more.append(Lines(list(np.stack([points - reach, points + reach], axis=1)), width=1))
    if threshold is not None:
        more.append(Guide("y", threshold, dash="dotted"))
    credible = np.isin(points[:, 0], list(alternatives))
    if credible.any():
        more.append(Points(points[credible], MUTED, 100, hollow=True))
    return drawn(_curve(title or "How many clusters?", points, name, k, more), ax)


def elbow(wss: ArrayLike, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """The within-cluster sum of squares from k = 1, where it is the total."""
    chart = _curve("Elbow curve", _from_one(wss), "within-cluster sum of squares", k, [])
    return drawn(replace(chart, y=replace(chart.y, limits=(0, chart.limits("y")[1]))), ax)


def gap(
    gap: ArrayLike,
    sd: ArrayLike,
    *,
    k: int | None = None,
    reference: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The gap curve with error bars of ± `sd`. `k=None` says that it gives no clear k."""
    title = f"Gap statistic, {reference} reference" if reference else "Gap statistic"
    title += ": no clear k" if k is None else ""
    return curve(_from_one(gap)[:, 0], gap, name="gap ± sd", errors=sd, k=k, title=title, ax=ax)


def log_wss(
    wss: ArrayLike, expected_log_wss: ArrayLike, *, k: int | None = None, ax: Axes | None = None
) -> Axes:
    """Observed ln WSS against that of reference data with no groups. Between them is the gap."""
    with np.errstate(divide="ignore"):
        observed = _from_one(np.log(np.asarray(wss, dtype=float)))
    expected = _from_one(expected_log_wss)
    both = np.isfinite(observed + expected).all(axis=1)
    between = Areas([np.vstack([observed[both], expected[both][::-1]])], opacity=0.1)
    more = [*_line(expected, MUTED, "dashed"), between]
    chart = _curve("Observed and expected ln WSS", observed, "ln WSS", k, more)
    legend = [
        Key("expected with no groups", MUTED, "o", hollow=True),
        Key("observed", NEUTRAL, "o"),
    ]
    corner = "lower left" if k is not None and k > len(observed) / 3 else "upper right"
    return drawn(replace(chart, legend=legend, corner=corner), ax)


def _curve(title: str, points: Floats, name: str, k: int | None, more: list[Mark]) -> Chart:
    marks = [*_line(points, NEUTRAL, "solid"), *more]
    if k is not None:
        late = k > points[:, 0].mean()
        offset = (-6 if late else 6, 0)
        marks += [
            Guide("x", k, NEUTRAL),
            Points(points[points[:, 0] == k], area=144, hollow=True),
            Label(f"k = {k}", k, None, offset=offset, align="right" if late else "left", bold=True),
        ]
    x = Axis("number of clusters, k", ticks=12, whole=True)
    return Chart(title, marks, x, Axis(name, grid=True, margin=0.14), height=3.2)


def _from_one(values: Any) -> Floats:
    return np.column_stack([np.arange(1.0, len(values) + 1), values])


def _line(points: Floats, color: str, dash: Dash) -> list[Mark]:
    dots = Points(points, color, 28 if len(points) < 25 else 10, hollow=dash != "solid")
    return [Lines([points], color, dash=dash), dots]
