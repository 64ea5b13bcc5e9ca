"""Where a chart goes: on matplotlib Axes, or to a caller that paints it by other means."""

from collections.abc import Callable

from clustervet.plots.chart import Chart
from clustervet.types import Axes


class _Easel:
    """Stands in for the Axes, and keeps the chart."""

    chart: Chart


def drawn(chart: Chart, ax: Axes | None) -> Axes:
    """`ax`, or a new figure's Axes, with the chart on it. Only this loads matplotlib."""
    if isinstance(ax, _Easel):
        ax.chart = chart
        return ax
    from clustervet.plots.axes import paint

    return paint(chart, ax)


def chart_of(drawing: Callable[..., object]) -> Chart:
    """What a plot function, or a result's `plot`, would draw."""
    easel = _Easel()
    drawing(ax=easel)
    return easel.chart
