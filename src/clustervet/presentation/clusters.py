"""The part of the report that changes with k, or with the labelling."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from clustervet.compute.progress import track
from clustervet.explain.profiles import UNMARKED
from clustervet.measures.catalogue import EXTERNAL
from clustervet.plots.canvas import MOST_CLUSTERS, left_out
from clustervet.plots.colors import NO_CLUSTER, cluster_colors, color_of
from clustervet.presentation import cells, pictures
from clustervet.presentation.scene import Partition, Scene, groups_of
from clustervet.render.blocks import (
    Block,
    Card,
    Cards,
    Reading,
    Readings,
    Section,
    Switch,
    Table,
    TableColumn,
    Text,
    View,
    leaves_room,
)
from clustervet.types import Floats
from clustervet.wording import counted, figure_text

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, Candidate
    from clustervet.measures.agreement import Agreement

_WORST_ROWS = 200
_BYTES_FOR_WORST_ROWS = 60_000
_OPEN_CARDS = 12
_TRAITS = "Beside each trait, the cluster's mean or share against that of all rows."
_MAIN_EXTERNAL = ("adjusted_rand", "purity", "entropy", "rand", "jaccard")


def offered(analysis: Analysis) -> list[Candidate]:
    """The candidates that the reader can switch to: few enough to keep the page light."""
    candidates = analysis.candidates
    most = 5 if max((candidate.k for candidate in candidates), default=0) <= 20 else 3
    if analysis.method == "given":
        return candidates[:most]
    nearest = sorted(candidates, key=lambda c: (not c.shown, not c.credible, abs(c.k - analysis.k)))
    most = min(most, max(4, sum(c.shown or c.credible for c in candidates)))
    return sorted(nearest[:most], key=lambda c: c.k)


def section(analysis: Analysis, candidates: list[Candidate], scene: Scene) -> Section:
    title = "The segments" if analysis.is_segmentation else "The clusters"
    if not candidates:
        return Section(title, _blocks(analysis, None, scene))
    views = [
        View(cells.names([c.name])[0], _blocks(analysis, c, scene), _tag(analysis, c))
        for c in track(candidates, "Drawing", len(candidates))
    ]
    shown = [candidate.shown for candidate in candidates].index(True)
    return Section(title, [Switch("Show", views, shown)])


def _tag(analysis: Analysis, candidate: Candidate) -> str:
    if analysis.method == "given":
        return "best" * candidate.shown
    if candidate.shown:
        return "asked for" if "k" in analysis.options else "chosen"
    return "credible" * candidate.credible


def _blocks(analysis: Analysis, candidate: Candidate | None, scene: Scene) -> list[Block]:
    partition = analysis if candidate is None else candidate
    blocks: list[Block] = []
    if candidate is not None and not candidate.shown:
        judged = next(other.name for other in analysis.candidates if other.shown)
        blocks.append(Text(f"This section shows {candidate.name}. The verdict is about {judged}."))
    blocks += first_look(partition, scene)
    if partition.profiles is not None:
        blocks += [Text(_TRAITS, "What sets them apart"), *cards(partition)]
        blocks += scene.pictures(pictures.profiles(partition))
    if partition.agreement is not None:
        name = analysis.truth_name
        blocks.append(Text(heading=f"Against the known classes{f': {name}' * (name != 'truth')}"))
        drawn = scene.pictures(pictures.classes(partition))
        blocks += [*drawn, *_agreement(partition.agreement, leaves_room(drawn))]
    if partition.silhouette is not None and len(scene.rows):
        blocks += [Text(heading="The worst-placed rows"), _worst_rows(analysis, candidate)]
    return blocks


def first_look(partition: Partition, scene: Scene) -> list[Block]:
    return [
        scene.picture(plot, partition if plot.name == "clusters" else None)
        for plot in pictures.first_look(partition, scene)
    ]


def cards(partition: Analysis | Candidate) -> list[Block]:
    if partition.profiles is None:
        return []
    table = partition.profiles.by_cluster
    shown = table.head(MOST_CLUSTERS)
    colors, names = cluster_colors(table.index, range(len(shown))), cells.names(shown.index)
    found = [
        Card(
            f"Cluster {name}" if len(name) < 4 else name,
            color,
            f"{counted(row['size'], 'row')}, {_percent(row['share'])}",
            partition.profiles.marked[label] or [(UNMARKED, "")],
            ", ".join(cells.names(partition.profiles.typical.get(label, ()))),
        )
        for color, name, (label, row) in zip(colors, names, shown.iterrows(), strict=True)
    ]
    note = left_out(len(shown), len(table), "clusters are described.")
    listed: list[Block] = [Cards(found[:_OPEN_CARDS])]
    if more := found[_OPEN_CARDS:]:
        listed.append(Cards(more, folded=counted(len(more), "more cluster")))
    return [*listed, *([Text(note)] if note else [])]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "under 1%"


def _agreement(agreement: Agreement, beside_picture: bool) -> list[Block]:
    chance = agreement.chance._asdict()

    def readings(names: tuple[str, ...]) -> list[Reading]:
        asides = {name: f"by chance {figure_text(value, 3)}" for name, value in chance.items()}
        return [cells.reading(n, getattr(agreement, n), asides.get(n, "")) for n in names]

    f11, f10, f01, f00 = agreement.pairs
    pairs = Reading(
        "Pairs of rows",
        f"{f11 + f10 + f01 + f00:,}",
        f"{f11:,} are together in both, {f00:,} apart in both, {f01:,} share only a cluster "
        f"and {f10:,} only a class.",
    )
    others = tuple(name for name in EXTERNAL if name not in _MAIN_EXTERNAL)
    return [
        Readings(readings(_MAIN_EXTERNAL), beside_picture=beside_picture),
        Readings([pairs, *readings(others)], folded="More measures of agreement"),
    ]


def _worst_rows(analysis: Analysis, candidate: Candidate | None) -> Table:
    partition: Any = analysis if candidate is None else candidate
    worst = analysis.worst_rows(_WORST_ROWS, candidate)
    positions = worst["position"].to_numpy()
    groups = groups_of(partition)
    colors = {label: color_of(code) for code, label in enumerate(groups.values.tolist())}

    def cluster_column(heading: str, labels: Any) -> TableColumn:
        return TableColumn(
            heading, cells.names(labels), colors=[colors.get(label, NO_CLUSTER) for label in labels]
        )

    columns = [
        TableColumn("row", cells.names(worst["row"])),
        TableColumn("silhouette", cells.scores(worst["silhouette"], 3), "number"),
        cluster_column("cluster", worst["cluster"]),
        cluster_column("next nearest", worst["neighbor"]),
        *cells.original(analysis, positions, _BYTES_FOR_WORST_ROWS),
    ]
    caption = _worst_caption(partition.silhouette.values, len(worst), len(groups.codes))
    return Table(columns, caption, search=True)


def _worst_caption(values: Floats, listed: int, rows: int) -> str:
    scored, negative = int((~np.isnan(values)).sum()), int((values < 0).sum())
    among = f"{scored:,} rows" + " in the sample that was scored" * (len(values) < rows)
    which = f"The {listed} lowest silhouettes of the" if listed < scored else "All"
    return (
        f"{which} {among}. Below 0, nearer to the next cluster than to their own: "
        f"{counted(negative, 'row')}."
    )
