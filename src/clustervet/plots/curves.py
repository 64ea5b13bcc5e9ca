"""Figures over the number of clusters."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from clustervet.plots import canvas
from clustervet.plots.colors import FAINT, MUTED, NEUTRAL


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
    ks, values = np.asarray(ks), np.asarray(values, dtype=float)
    ax = canvas.prepared(ax, height=3.2)
    _line(ax, ks, values, color=NEUTRAL)
    if errors is not None:
        ax.errorbar(ks, values, np.asarray(errors), fmt="none", ecolor=NEUTRAL, lw=1, capsize=2.5)
    if threshold is not None:
        ax.axhline(threshold, color=MUTED, lw=1, ls=":")
    credible = np.isin(ks, list(alternatives))
    if credible.any():
        ax.plot(ks[credible], values[credible], "o", ms=10, mfc="none", mec=MUTED, mew=0.8)
    if k is not None:
        ax.axvline(k, color=NEUTRAL, lw=1, ls=(0, (4, 3)))
        ax.plot(ks[ks == k], values[ks == k], "o", ms=12, mfc="none", mec=NEUTRAL, mew=1.5)
        late = k > np.mean(ks)
        canvas.write(
            ax,
            f"k = {k}",
            (k, 1),
            (-6 if late else 6, 0),
            xycoords=ax.get_xaxis_transform(),
            ha="right" if late else "left",
            va="top",
            size=canvas.FONT,
            weight="bold",
        )
    ax.margins(y=0.14)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.locator_params(axis="y", nbins=6)
    ax.grid(axis="y", color=FAINT, lw=0.6)
    ax.set_axisbelow(True)
    canvas.caption(ax, title or "How many clusters?", x="number of clusters, k", y=name)
    return ax


def elbow(wss: ArrayLike, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """The within-cluster sum of squares from k = 1, where it is the total."""
    name = "within-cluster sum of squares"
    ax = curve(_ks(wss), wss, name=name, k=k, title="Elbow curve", ax=ax)
    ax.set_ylim(bottom=0)
    return ax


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
    return curve(_ks(gap), gap, name="gap ± sd", errors=sd, k=k, title=title, ax=ax)


def log_wss(
    wss: ArrayLike, expected_log_wss: ArrayLike, *, k: int | None = None, ax: Axes | None = None
) -> Axes:
    """Observed ln WSS against that of reference data with no groups. Between them is the gap."""
    with np.errstate(divide="ignore"):
        observed = np.log(np.asarray(wss, dtype=float))
    expected, ks = np.asarray(expected_log_wss, dtype=float), _ks(wss)
    ax = curve(ks, observed, name="ln WSS", k=k, title="Observed and expected ln WSS", ax=ax)
    handles = [
        _line(ax, ks, expected, color=MUTED, ls="--", mfc="white"),
        Line2D([], [], color=NEUTRAL, marker="o", ms=4.5),
    ]
    ax.fill_between(ks, observed, expected, color=NEUTRAL, alpha=0.1, lw=0)
    corner = "lower left" if k is not None and k > len(ks) / 3 else "upper right"
    canvas.add_legend(ax, handles, ["expected with no groups", "observed"], loc=corner)
    return ax


def _ks(values: Any) -> Any:
    return np.arange(1, len(values) + 1)


def _line(ax: Axes, ks: Any, values: Any, **style: Any) -> Line2D:
    return ax.plot(ks, values, marker="o", ms=4.5 if len(ks) < 25 else 2.5, lw=1.5, **style)[0]
