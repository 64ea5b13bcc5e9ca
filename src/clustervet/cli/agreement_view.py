"""Clusters against known classes, for the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from clustervet.cli.shared_view import largest
from clustervet.cli.terminal import MOST_ROWS, aside, decimals, name, section, table, width
from clustervet.measures.agreement import Agreement
from clustervet.measures.catalogue import MEASURES
from clustervet.wording import counted

_SHOWN = ("entropy", "purity", "rand", "jaccard", "adjusted_rand", "ami", "accuracy")
_ZERO_BY_CHANCE = {"adjusted_rand": 0.0, "ami": 0.0}


def agreement_view(agreement: Agreement, truth: str) -> Iterator[RenderableType]:
    yield _classes(agreement, truth)
    chance = agreement.chance._asdict() | _ZERO_BY_CHANCE
    rows = [
        [m.title, decimals(getattr(agreement, m.name)), decimals(chance.get(m.name)), m.better]
        for m in map(MEASURES.__getitem__, _SHOWN)
    ]
    pairs = agreement.pairs
    counts = [
        ["same cluster", f"f11 = {pairs.f11:,}", f"f01 = {pairs.f01:,}"],
        ["different clusters", f"f10 = {pairs.f10:,}", f"f00 = {pairs.f00:,}"],
    ]
    yield section(
        f"Agreement with {truth!r}",
        table(["measure", "value", "by chance", "better"], rows, left=(0, 3)),
        "",
        table(["pairs of rows", "same class", "different classes"], counts, left=(0, 1, 2)),
    )


def _classes(agreement: Agreement, truth: str) -> RenderableType:
    """The cluster × class table, or where that is too wide, each cluster's commonest class."""
    clusters, rest = largest(agreement.by_cluster)
    labels = [name(label, 14) for label in clusters.index]
    measures = [[decimals(row.entropy), decimals(row.purity)] for row in clusters.itertuples()]
    overall = [decimals(agreement.entropy), decimals(agreement.purity)]
    classes = agreement.table.classes
    room = (width() - 20 - max(7, *map(len, labels))) // len(classes) - 2
    needed = max(len(f"{agreement.n:,}"), min(6, max(len(name(label)) for label in classes)))
    if room >= needed and len(agreement.by_cluster) <= MOST_ROWS:
        counts = agreement.contingency.to_numpy()
        headers = [name(label, max(room, 4)) for label in classes]
        cells = [[_count(count, row.max()) for count in row] for row in counts]
        total = [f"{count:,}" for count in counts.sum(axis=0)]
        noise = len(counts) - len(labels)
        labels, measures = labels + [Text("noise")] * noise, measures + [["", ""]] * noise
    else:
        headers = [Text("rows"), Text(f"commonest of {len(classes):,} classes")]
        cells = [[Text(f"{row.size:,}"), name(row.majority, 26)] for row in clusters.itertuples()]
        total = [f"{agreement.n:,}", ""]
    rows = ([label, *a, *b] for label, a, b in zip(labels, cells, measures, strict=True))
    grid = table(["cluster", *headers, "entropy", "purity"], rows, total=["all", *total, *overall])
    missing = agreement.unclassified
    note = aside(f"Left out for want of a class: {counted(missing, 'row')}.") if missing else None
    return section(f"Clusters against {truth!r}", grid, rest, note)


def _count(count: int, most: int) -> Text:
    return Text(f"{count:,}", "bold" if count == most else "" if count else "dim")
