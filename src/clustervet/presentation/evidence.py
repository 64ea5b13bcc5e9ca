"""The sections that back the verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from clustervet.measures.catalogue import MEASURES
from clustervet.presentation import cells, clusters, pictures
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import (
    Block,
    Reading,
    Readings,
    Section,
    Table,
    TableColumn,
    Text,
    leaves_room,
)
from clustervet.valleys.thresholds import FEWEST_TO_TELL
from clustervet.wording import figure_text

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, Candidate, GapAnalysis
    from clustervet.selection.gap import Gap

_SCALINGS = {"none": "numbers as given", "standard": "standardised", "minmax": "scaled to 0…1"}


def sections(analysis: Analysis, offered: list[Candidate], scene: Scene) -> list[Section]:
    judged = cells.names([analysis.labels_name or f"k = {analysis.k}"])[0]
    return [
        Section("Which clustering is best?", _comparison(analysis, scene)),
        clusters.section(analysis, offered, scene),
        Section(f"How good is {judged}?", _trust(analysis, scene)),
        Section("Are there groups, and how many?", _how_many(analysis, scene)),
    ]


def _comparison(analysis: Analysis, scene: Scene) -> list[Block]:
    if analysis.comparison is None:
        return []
    table = analysis.comparison.table
    measures = [name for name in table.columns if name in MEASURES]
    columns = [
        TableColumn("clustering", cells.names(table.index)),
        TableColumn("k", cells.numbers(table["k"]), "number"),
        TableColumn("score", cells.scores(table["score"], 3), "number"),
        TableColumn("coverage", [f"{share:.0%}" for share in table["coverage"]], "number"),
        *(TableColumn(MEASURES[m].title, cells.scores(table[m], 3), "number") for m in measures),
    ]
    caption = (
        f"Best first. The score is {MEASURES[analysis.comparison.by].title} weighed by coverage, "
        "the share of rows that are not noise."
    )
    return [Table(columns, caption, marked_row=0), *scene.pictures(pictures.comparison(analysis))]


def _trust(analysis: Analysis, scene: Scene) -> list[Block]:
    def aside(name: str) -> str:
        return "estimated" * (name in analysis.estimated)

    readings = []
    if analysis.silhouette is not None:
        interval = getattr(analysis.silhouette, "interval", None)
        span = "" if interval is None else " to ".join(cells.scores(interval, 3))
        readings.append(
            cells.reading("silhouette", analysis.silhouette.mean, span and f"estimated, {span}")
        )
    readings += [
        Reading(
            f"Silhouette, {_SCALINGS[scale]}",
            figure_text(value, 3),
            "The columns' units differ. Read the figure for the scaling that the clustering used.",
        )
        for scale, value in analysis.scalings.items()
    ]
    readings += [cells.reading(n, value, aside(n)) for n, value in analysis.indices.items()]
    drawn = scene.pictures(pictures.trust(analysis))
    return [*drawn, Readings(readings, beside_picture=leaves_room(drawn))] if readings else []


def _how_many(analysis: Analysis, scene: Scene) -> list[Block]:
    blocks: list[Block] = []
    if analysis.choice is not None and analysis.data.rows_used >= FEWEST_TO_TELL:
        blocks.append(Text(analysis.choice.verdict))
    blocks += scene.pictures(pictures.how_many(analysis, scene))
    if len(analysis.candidates) > 1 and analysis.method != "given":
        blocks.append(_candidates(analysis))
    if curves := pictures.second_opinion(analysis):
        text = (
            "The classic tests ask how tight k-means clusters are, not whether anything "
            "separates them. They can see groups in one skewed cloud and miss curved ones, "
            "so they may differ from the verdict."
        )
        blocks += [Text(text, "A second opinion"), *scene.pictures(curves)]
    if analysis.hopkins is not None:
        hopkins = cells.reading("hopkins", analysis.hopkins.statistic)
        blocks.append(Readings([hopkins], beside_picture=True))
    return blocks


def _candidates(analysis: Analysis) -> Table:
    candidates = analysis.candidates
    scored = [candidate.silhouette for candidate in candidates]
    means = [np.nan if s is None else s.mean for s in scored]
    sizes = [np.nan if s is None else s.by_cluster["size"].min() for s in scored]
    estimated = ", estimated" * any(hasattr(s, "interval") for s in scored)
    columns = [
        TableColumn("k", [str(candidate.k) for candidate in candidates]),
        TableColumn(f"silhouette{estimated}", cells.scores(means, 3), "number"),
        TableColumn("rows in smallest", cells.scores(sizes, 0), "number"),
    ]
    caption = (
        "The silhouette favours few, round clusters, so its highest value need not be the answer."
    )
    if analysis.agreement is not None:
        matches = [c.agreement.adjusted_rand if c.agreement else np.nan for c in candidates]
        columns.append(TableColumn("adjusted Rand", cells.scores(matches, 3), "number"))
    shown = [candidate.shown for candidate in candidates].index(True)
    return Table(columns, caption, marked_row=shown, beside_picture=True)


def gap_sections(analysis: GapAnalysis, scene: Scene) -> list[Section]:
    described = analysis.data.describe()
    data: list[Block] = [*scene.pictures([scene.shuffled(), *pictures.gap_elbow(analysis)])]
    if len(described):
        figures = [TableColumn(n, cells.numbers(v, 4), "number") for n, v in described.items()]
        folded = "The columns, described" * (len(described) > 12)
        data.append(
            Table([TableColumn("column", cells.names(described.index)), *figures], folded=folded)
        )
    references = [
        Section(
            f"The gap with the {name} reference",
            [*scene.pictures(pictures.reference_plots(analysis, name)), _gap_table(gap)],
        )
        for name, gap in analysis.gap.items()
    ]
    title = "The clusters" if analysis.silhouette else "The rows"
    return [
        Section(title, clusters.first_look(analysis, scene)),
        Section("The data and its elbow", data),
        *references,
    ]


def _gap_table(gap: Gap) -> Table:
    columns = [
        TableColumn("k", [str(k) for k in range(1, len(gap.wss) + 1)]),
        TableColumn("WSS", [f"{wss:#.6g}" for wss in gap.wss], "number"),
        TableColumn("expected ln WSS", cells.scores(gap.expected_log_wss, 4), "number"),
        TableColumn("gap", cells.scores(gap.gap, 4), "number"),
        TableColumn("sd", cells.scores(gap.sd, 4), "number"),
    ]
    caption = (
        f"WSS at k = 1 is the total sum of squares. The expected value and sd are over "
        f"{len(gap.reference_wss)} reference sets."
    )
    return Table(columns, caption, marked_row=gap.k - 1 if gap.k else None)
