"""The sections that back the verdict."""

from clustervet.explain.evidence import Candidate, Evidence
from clustervet.features.values import as_text
from clustervet.marks import DISSOLVED_JACCARD
from clustervet.measures.compare import SUPPORT
from clustervet.measures.estimate import SilhouetteEstimate
from clustervet.presentation import cells, gap_curves, segments
from clustervet.presentation.clusters import interval
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import (
    Block,
    Bullets,
    Picture,
    Reading,
    Readings,
    Section,
    Table,
    TableColumn,
    Text,
)
from clustervet.selection.gap import Gap
from clustervet.wording import figure_text, listed, percent, short_name

_RANKED = {"silhouette": "silhouette", "adjusted_rand": "adj. Rand", "purity": "purity"}


def ranking(evidence: Evidence) -> Section:
    title = "Which clustering is best?"
    if (comparison := evidence.comparison) is None:
        return Section(title, [])
    if evidence.swept:
        return segments.recommendation(comparison)
    table = comparison.table
    columns = [
        cells.scores("", table["rank"], 0),
        cells.names("clustering", table.index),
        cells.scores("k", table["k"], 0),
        *([cells.scores("groups", table["groups"], 0)] if comparison.merges else []),
        cells.scores("score", table["score"], 1 if comparison.by == SUPPORT else 3),
        TableColumn("coverage", list(map(percent, table["coverage"]))),
        *(cells.scores(heading, table[name]) for name, heading in _RANKED.items() if name in table),
    ]
    caption = (
        f"Best first. The score is {cells.title(comparison.by)}, with −1 for each row called "
        "noise, so that setting hard rows aside does not win. One that only splits off a few "
        "stray rows scores −1."
    )
    if comparison.by == SUPPORT:
        caption = (
            "Best first. The groups are what is left once clusters that the rows do not tell apart "
            "are merged. The score counts 1 for each border where the rows thin out, and −1 for "
            "each merge."
        )
    merges = [
        f"In {name}, merge {'; '.join(listed(map(as_text, each), 30) for each in sets)}."
        for name in table.index
        if (sets := comparison.merges.get(name))
    ]
    picture = Picture("comparison", comparison.plot, "The scores, best first.")
    blocks: list[Block] = [Table(columns, caption, marked_row=0, name="Comparison"), picture]
    return Section(title, [*blocks, *([Bullets(merges)] if merges else [])], main=True)


def quality(evidence: Evidence) -> Section:
    blocks: list[Block] = []
    if evidence.separation is not None:
        caption = (
            "A valley is a stretch between two clusters with fewer rows than on either side, by "
            "more than chance explains. Depth 1 is an empty gap. Overlapping groups touch, but the "
            "rows still thin out between them. A pair with neither is one group cut in two."
        )
        blocks.append(Picture("separation", evidence.separation.plot, caption))
    if evidence.stability is not None:
        caption = (
            "How much of each cluster is found again when other samples of the rows are clustered. "
            f"Under {DISSOLVED_JACCARD}, most of it is not."
        )
        blocks.append(Picture("stability", evidence.stability.plot, caption))
    if (silhouette := evidence.silhouette) is not None:
        estimate = isinstance(silhouette, SilhouetteEstimate) and interval(silhouette.interval)
        advice = "The columns' units differ. Read the figure for the scaling that made the labels."
        readings = [
            cells.reading("silhouette", silhouette.mean, estimate or ""),
            *(
                Reading(f"Silhouette, {cells.SCALINGS[scale]}", figure_text(mean, 3), advice)
                for scale, mean in evidence.scalings.items()
            ),
            *(cells.reading(name, value) for name, value in evidence.indices.items()),
        ]
        blocks.append(Readings(readings))
    title = f"How good is {short_name(evidence.shown.name, 48)}?"
    return Section(title, blocks, gist="borders, stability and the usual measures")


def how_many(
    evidence: Evidence, candidates: list[Candidate], gap: Gap | None, scene: Scene
) -> Section:
    blocks: list[Block] = []
    if evidence.choice is not None and len(evidence.choice.evidence) > 1:
        caption = (
            "For each k, how surely the rows thin out between the two least separated groups. "
            "The answer is the largest k above the dotted line, or 1 if there is none."
            if evidence.choice.route == "valleys"
            else "For each k, how surely the rows thin out at the groups' borders, taken together. "
            "The answer is the k above the dotted line that fits the rows best."
        ) + " A circled point is another number of groups that the data supports."
        blocks.append(Picture("choice", evidence.choice.plot, caption))
    blocks += scene.shuffled()
    if len({each.k for each in candidates}) > 1 and evidence.method != "given":
        drawing = cells.plot("splits", [each.clusters for each in candidates], k=evidence.k)
        caption = "Each band is a set of rows. " + (
            "Each step divides groups of the one before."
            if evidence.route is not None and all(each.credible for each in candidates)
            else "Real groups hold together as k grows; arbitrary cuts trade rows from one k to "
            "the next."
        )
        blocks.append(Picture("splits", drawing, caption))
    if gap is not None:
        text = (
            "The classic tests ask how tight k-means clusters are, not whether anything "
            "separates them. They can see groups in one skewed cloud and miss curved ones, "
            "so they may differ from the verdict."
        )
        blocks += [Text(text, "A second opinion"), *gap_curves.curves(gap), gap_curves.elbow(gap)]
    if evidence.hopkins is not None:
        blocks.append(Readings([cells.reading("hopkins", evidence.hopkins.statistic)]))
    return Section("Are there groups, and how many?", blocks, gist="the evidence for each k")
