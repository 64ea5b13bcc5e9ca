"""The part of a description that changes with k, or with the labelling."""

from dataclasses import replace

from clustervet.explain.evidence import AnySilhouette, Candidate, Evidence
from clustervet.marks import CLEAR_SILHOUETTE, STABLE_JACCARD, WEAK_SILHOUETTE
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.measures.stability import Stability
from clustervet.presentation import cells, classes, profiles, row_list, tree
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import (
    Block,
    Fold,
    Picture,
    Section,
    Switch,
    Table,
    TableColumn,
    Text,
    View,
)
from clustervet.wording import figure_text, percent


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
    title = f"The {scene.noun}s"
    return Section(title, [Switch(views, candidates.index(evidence.shown))], main=True)


def _tag(evidence: Evidence, candidate: Candidate) -> str:
    if not candidate.shown:
        return "credible" if candidate.credible else ""
    if evidence.method == "given":
        return "best"
    return "recommended" if evidence.swept else "asked for" if evidence.k_asked else "chosen"


def _blocks(evidence: Evidence, candidate: Candidate, scene: Scene) -> list[Block]:
    """The profiles and a first look are open, and so is the tree of a hierarchy."""
    blocks: list[Block] = []
    if not candidate.shown:
        about = f"This section shows {candidate.name}. The verdict is about {evidence.shown.name}."
        blocks.append(Text(about))
    if candidate.profiles is not None:
        blocks += profiles.blocks(candidate.profiles, scene)
    if candidate.silhouette is not None:
        blocks.append(Text(heading="How far apart they are"))
    blocks += first_look(candidate, scene, evidence.stability if candidate.shown else None)
    ordered = tree.blocks(evidence, candidate, scene)
    if ordered and isinstance(ordered[0], Picture) and ordered[0].name == "dendrogram":
        blocks.append(ordered.pop(0))
    blocks += classes.blocks(candidate, evidence.truth_name, scene)
    blocks += [Fold(f"Inside each {scene.noun}", ordered, _gist(ordered))] if ordered else []
    blocks += row_list.blocks(candidate, scene)
    return sorted(blocks, key=lambda block: isinstance(block, Fold))


def _gist(ordered: list[Block]) -> str:
    names = [block.name for block in ordered if isinstance(block, Picture | Table) and block.name]
    return ", ".join(names).lower().replace("-", " ")


def first_look(partition: Candidate, scene: Scene, stability: Stability | None) -> list[Picture]:
    if partition.silhouette is None:
        return scene.scatter(partition)
    caption = (
        f"One thin bar per row. Near 1, it is deep inside its {scene.noun}; near 0, on a border; "
        "below 0, nearer to another."
    )
    figures = _by_cluster(partition.silhouette, stability, scene.noun)
    if partition.data.weights is not None:
        figures = replace(figures, caption=f"{figures.caption} These figures are not weighted.")
    picture = Picture("silhouette", partition.silhouette.plot, caption, figures)
    return [*scene.scatter(partition), picture]


def _by_cluster(silhouette: AnySilhouette, stability: Stability | None, noun: str) -> Table:
    every = silhouette.by_cluster
    (shown, caption), rows = cells.largest(every), int(every["size"].sum())
    means = [*shown["mean"], silhouette.mean]
    columns = [
        cells.names(noun, [*shown.index, "all"]),
        cells.counts("rows", [*shown["size"], rows]),
        TableColumn("share", [*map(percent, shown["size"] / rows), ""]),
        replace(cells.scores("silhouette", means), bars=means),
    ]
    caption += (
        "The silhouette is how well rows fit their own cluster rather than the next: clear above "
        f"{CLEAR_SILHOUETTE}, weak under {WEAK_SILHOUETTE}.{row_list.estimate_note(silhouette)}"
    )
    if isinstance(silhouette, SilhouetteEstimate):
        spans = [*zip(shown["low"], shown["high"], strict=True), silhouette.interval]
        columns.append(TableColumn("95% interval", list(map(interval, spans))))
    else:
        negative = [*shown["negative"], every["negative"] @ every["size"] / rows]
        columns.append(cells.shares("below 0", negative))
        columns.append(cells.names("neighbour", [*shown["neighbor"], ""]))
    if stability is not None:
        jaccard = stability.by_cluster["jaccard"].reindex(shown.index)
        columns.append(cells.scores("stability", [*jaccard, stability.mean], 2))
        caption += (
            " Stability is how much of a cluster is found again in other samples of the rows "
            f"(bootstrap Jaccard): good from {STABLE_JACCARD}."
        )
    if silhouette.coverage < 1:
        caption += f" Left out as noise: {percent(1 - silhouette.coverage)} of the rows."
    return Table(columns, caption, marked_row=len(shown))


def interval(ends: tuple[float, float]) -> str:
    return " to ".join(figure_text(end, 3) for end in ends)
