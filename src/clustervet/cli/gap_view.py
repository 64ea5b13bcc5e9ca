"""What `gap` prints: the chosen k, the columns, and each reference's curves."""

import math
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from clustervet.analysis import GapAnalysis
from clustervet.cli.shared_view import data_view, silhouette_view, verdict_view
from clustervet.cli.terminal import aside, bar, decimals, name, section, table
from clustervet.selection.gap import Gap

_MOST_COLUMNS = 20
_REFERENCES = {
    "permutation": "each column shuffled",
    "pca": "uniform in the principal-axis box",
    "uniform": "uniform in the columns' ranges",
}


def gap_view(result: GapAnalysis, told: list[str]) -> Iterator[RenderableType]:
    yield from verdict_view(result)
    described = result.data.describe()
    if len(described):
        rows = [
            [name(column, 20), f"{count:,}", *map(_amount, figures)]
            for column, count, *figures in described.head(_MOST_COLUMNS).itertuples()
        ]
        hidden = len(described) - len(rows)
        rest = aside(f"And {hidden:,} more.") if hidden else None
        yield section("Columns", table(["column", *described.columns], rows), rest)
    yield from map(_curves, result.gap.values())
    gap = result.gap[result.deciding]
    sets = len(gap.reference_wss)
    yield aside(f"WSS at k = 1 is the total, TSS. {sets:,} reference sets; rule {gap.rule}.")
    if result.silhouette is not None:
        yield silhouette_view(result.silhouette, f"Clusters (k-means, k = {result.k})")
    yield data_view(result.data, told)


def _amount(value: float) -> str:
    return f"{value:.3g}" if 0 < abs(value) < 0.01 else decimals(value)


def _curves(gap: Gap) -> RenderableType:
    low, high = min(gap.gap.min(), 0), gap.gap.max()
    rows = []
    curves = zip(gap.wss, gap.expected_log_wss, gap.gap, gap.sd, strict=True)
    for k, (wss, expected, value, sd) in enumerate(curves, 1):
        style = "bold" if k == gap.k else ""
        spread = f"{wss:,.1f}" if 100 <= wss < 1e9 else _amount(wss)
        logged = math.log(wss) if wss > 0 else None
        cells = [str(k), spread, *map(decimals, (logged, expected, value, sd))]
        drawn = bar((value - low) / (high - low or 1), 12)
        drawn.append(" chosen" * (k == gap.k), "bold")
        rows.append([*(Text(cell, style) for cell in cells), drawn])
    answer = f"k = {gap.k}" if gap.clear else "no clear k"
    title = f"Gap against {gap.reference} ({_REFERENCES[gap.reference]}): {answer}"
    headers = ["k", "WSS", "ln WSS", "expected ln WSS", "gap", "sd", ""]
    return section(title, table(headers, rows, left=(6,)))
