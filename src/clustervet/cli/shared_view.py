"""The sections that every command prints."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from clustervet.cli.terminal import (
    MOST_ROWS,
    aside,
    bar,
    bullets,
    decimals,
    name,
    section,
    table,
    text,
)
from clustervet.features.prepared import Prepared
from clustervet.wording import counted, listed

_TONES = {"good": "bold green", "fair": "bold yellow", "poor": "bold"}


def verdict_view(result: Any) -> Iterator[RenderableType]:
    verdict = result.verdict
    yield text(verdict.headline, _TONES[verdict.tone])
    yield from map(text, verdict.sentences[1:])
    if result.findings:
        lines = (Text(" ").join([text(f.message), text(f.remedy, "dim")]) for f in result.findings)
        yield section("What to distrust", bullets(lines, "!", "bold yellow"))


def largest(by_cluster: Any) -> tuple[Any, RenderableType | None]:
    """The rows that fit, and a word on any others."""
    if len(by_cluster) <= MOST_ROWS:
        return by_cluster, None
    rest = aside(f"The largest {MOST_ROWS} of {len(by_cluster):,} clusters; --json has them all.")
    return by_cluster.nlargest(MOST_ROWS, "size"), rest


def silhouette_view(silhouette: Any, title: str, stability: Any = None) -> RenderableType:
    estimated = hasattr(silhouette, "interval")
    clusters, rest = largest(silhouette.by_cluster)
    rows = int(silhouette.by_cluster["size"].sum())
    headers = ["cluster", "rows", "share", "silhouette", ""]
    headers += ["95% interval"] if estimated else ["below 0", "neighbour"]
    cells = []
    for row in clusters.itertuples():
        cells.append([name(row.Index, 14), f"{row.size:,}", _share(row.size / rows)])
        cells[-1] += [decimals(row.mean), bar(row.mean)]
        if estimated:
            cells[-1] += [_interval(row.low, row.high)]
        else:
            cells[-1] += [_share(row.negative), name(row.neighbor, 10)]
    total = ["all", f"{rows:,}", "", decimals(silhouette.mean), bar(silhouette.mean)]
    if estimated:
        total += [_interval(*silhouette.interval)]
    else:
        below = silhouette.by_cluster["negative"] @ silhouette.by_cluster["size"] / rows
        total += [_share(below), ""]
    reading = ["Silhouette: above 0.5 is clear, under 0.25 is weak."]
    if stability is not None:
        jaccard = stability.by_cluster["jaccard"]
        headers.append("stability")
        for label, row in zip(clusters.index, cells, strict=True):
            row.append(decimals(jaccard.get(label), 2))
        total.append(decimals(stability.mean, 2))
        reading.append("Stability (bootstrap Jaccard): above 0.75 is stable.")
    if silhouette.coverage < 1:
        reading.append(f"Left out as noise: {_share(1 - silhouette.coverage)} of the rows.")
    if estimated:
        reading.append("Silhouettes are estimated from a sample of rows; --exact measures all.")
    grid = table(headers, cells, left=(0, 4), total=total)
    return section(title, grid, rest, aside(" ".join(reading)))


def _share(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _interval(low: float, high: float) -> str:
    return f"{decimals(low)} to {decimals(high)}"


def by_reason(reasons: Mapping[Any, str]) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for thing, reason in reasons.items():
        grouped[reason].append(thing)
    return grouped


def data_view(data: Prepared, told: list[str]) -> RenderableType:
    """What was done to the data, apart from the notes that are `told` on stderr."""
    rows = counted(data.rows, "row")
    rows = rows if data.rows_used == data.rows else f"{data.rows_used:,} of {rows}"
    lines = [f"Used {rows} and {counted(len(data.used), 'column')}: {listed(data.used, 20)}."]
    skipped = by_reason(data.skipped).items()
    lines += [f"Skipped {listed(columns, 10)}: {reason}." for reason, columns in skipped]
    lines += [note for note in data.notes if note not in told]
    return section("What was done to the data", bullets(lines))
