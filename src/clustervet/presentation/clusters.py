"""The part of a description that changes with k, or with the labelling."""

from dataclasses import replace

import numpy as np

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.evidence import AnySilhouette, Candidate, Evidence
from clustervet.explain.profiles import Profiles
from clustervet.features.values import as_text
from clustervet.marks import CLEAR_SILHOUETTE, STABLE_JACCARD, WEAK_SILHOUETTE
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.measures.stability import Stability
from clustervet.presentation import cells, classes
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import (
    Block,
    Card,
    Cards,
    Picture,
    Section,
    Switch,
    Table,
    TableColumn,
    Text,
    View,
)
from clustervet.wording import counted, figure_text, option, percent

_HIDDEN = "too few rows to describe"
_WORST_ROWS = 200
_BYTES_FOR_WORST_ROWS = 40_000


def offered(evidence: Evidence, candidates: list[Candidate]) -> list[Candidate]:
    """The candidates that the reader can switch to: few enough to keep the page light."""
    most = 5 if max(candidate.k for candidate in candidates) <= 20 else 3
    if evidence.method == "given":
        return candidates[:most]
    nearest = sorted(candidates, key=lambda c: (not c.shown, not c.credible, abs(c.k - evidence.k)))
    most = min(most, max(4, sum(c.shown or c.credible for c in candidates)))
    return sorted(nearest[:most], key=lambda c: c.k)


def section(evidence: Evidence, candidates: list[Candidate], scene: Scene) -> Section:
    views = [View(c.name, _blocks(evidence, c, scene), _tag(evidence, c)) for c in candidates]
    title = "The segments" if evidence.is_segmentation else "The clusters"
    return Section(title, [Switch(views, candidates.index(evidence.shown))], main=True)


def _tag(evidence: Evidence, candidate: Candidate) -> str:
    if not candidate.shown:
        return "credible" if candidate.credible else ""
    if evidence.method == "given":
        return "best"
    return "asked for" if "k" in evidence.options else "chosen"


def _blocks(evidence: Evidence, candidate: Candidate, scene: Scene) -> list[Block]:
    blocks: list[Block] = []
    if not candidate.shown:
        about = f"This section shows {candidate.name}. The verdict is about {evidence.shown.name}."
        blocks.append(Text(about))
    blocks += first_look(candidate, scene, evidence.stability if candidate.shown else None)
    if candidate.profiles is not None:
        blocks += _profiles(candidate.profiles, scene)
    blocks += classes.blocks(candidate, evidence.truth_name)
    if candidate.silhouette is not None and scene.has_dots:
        table = _worst_rows(candidate, candidate.silhouette, scene)
        blocks += [Text(heading="The worst-placed rows"), table]
    return blocks


def first_look(partition: Candidate, scene: Scene, stability: Stability | None) -> list[Picture]:
    if partition.silhouette is None:
        return scene.scatter(partition)
    caption = (
        "One thin bar per row. Near 1, it is deep inside its cluster; near 0, on a border; "
        "below 0, nearer to another cluster."
    )
    figures = _by_cluster(partition.silhouette, stability)
    picture = Picture("silhouette", partition.silhouette.plot, caption, figures)
    return [*scene.scatter(partition), picture]


def _by_cluster(silhouette: AnySilhouette, stability: Stability | None) -> Table:
    every = silhouette.by_cluster
    (shown, caption), rows = cells.largest(every), int(every["size"].sum())
    means = [*shown["mean"], silhouette.mean]
    columns = [
        cells.names("cluster", [*shown.index, "all"]),
        TableColumn("rows", [f"{size:,}" for size in [*shown["size"], rows]]),
        TableColumn("share", [*map(percent, shown["size"] / rows), ""]),
        replace(cells.scores("silhouette", means), bars=means),
    ]
    caption += f"Silhouette: above {CLEAR_SILHOUETTE} is clear, under {WEAK_SILHOUETTE} is weak."
    if isinstance(silhouette, SilhouetteEstimate):
        spans = [*zip(shown["low"], shown["high"], strict=True), silhouette.interval]
        columns.append(TableColumn("95% interval", list(map(interval, spans))))
    else:
        negative = [*shown["negative"], every["negative"] @ every["size"] / rows]
        columns.append(TableColumn("below 0", list(map(percent, negative))))
        columns.append(cells.names("neighbour", [*shown["neighbor"], ""]))
    if stability is not None:
        jaccard = stability.by_cluster["jaccard"].reindex(shown.index)
        columns.append(cells.scores("stability", [*jaccard, stability.mean], 2))
        caption += f" Stability (bootstrap Jaccard): above {STABLE_JACCARD} is stable."
    if silhouette.coverage < 1:
        caption += f" Left out as noise: {percent(1 - silhouette.coverage)} of the rows."
    return Table(columns, caption, marked_row=len(shown))


def interval(ends: tuple[float, float]) -> str:
    return " to ".join(figure_text(end, 3) for end in ends)


def _profiles(profiles: Profiles, scene: Scene) -> list[Block]:
    profiles = profiles if scene.occasion.show_rows else profiles.without_cells()
    shown, rest = cells.largest(profiles.by_cluster)
    cards = [
        Card(
            as_text(label),
            profiles.by_cluster.index.get_loc(label),
            f"{counted(size, 'row')}, {percent(share)}",
            profiles.marked[label]
            or [(profiles.unmarked if size >= FEWEST_IN_CELL else _HIDDEN, "")],
            ", ".join(scene.name_rows(rows)) if (rows := profiles.central.get(label)) else "",
        )
        for label, size, share in zip(shown.index, shown["size"], shown["share"], strict=True)
    ]
    text = f"{rest}Beside each trait, the cluster's mean or share against that of all rows."
    if not profiles.traits:
        text = f"{rest}Columns named in {option('describe')} would describe the clusters here."
    caption = (
        "How many standard deviations each cluster's mean is above (brown) or below (purple) "
        "that of all rows. The features that differ most come first."
    )
    pictures = [Picture("profiles", profiles.plot, caption)] if profiles.traits else []
    return [Text(text, "What sets them apart"), Cards(cards), *pictures]


def _worst_rows(candidate: Candidate, silhouette: AnySilhouette, scene: Scene) -> Table:
    worst, places = candidate.worst_rows(_WORST_ROWS), silhouette.by_cluster.index.get_indexer
    positions = worst["position"].to_numpy()
    columns = [
        cells.names("row", scene.name_rows(positions)),
        cells.scores("silhouette", worst["silhouette"]),
        cells.names("cluster", worst["cluster"], places(worst["cluster"]).tolist()),
        cells.names("next nearest", worst["neighbor"], places(worst["neighbor"]).tolist()),
        *scene.cells_of(positions, _BYTES_FOR_WORST_ROWS),
    ]
    values = silhouette.values
    scored, negative = int((~np.isnan(values)).sum()), int((values < 0).sum())
    among = (
        "rows in the sample that was scored" if len(values) < len(candidate.clusters) else "rows"
    )
    which = f"The {len(worst)} lowest silhouettes of the" if len(worst) < scored else "All"
    caption = (
        f"{which} {scored:,} {among}. Below 0, nearer to the next cluster than to their own: "
        f"{counted(negative, 'row')}."
    )
    return Table(columns, caption, search=True)
