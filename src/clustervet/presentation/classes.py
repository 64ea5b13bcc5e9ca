"""Clusters against known classes."""

import numpy as np

from clustervet.clustering.rule_fitting import FEWEST_IN_CELL
from clustervet.explain.evidence import Candidate
from clustervet.features.values import as_text
from clustervet.measures.agreement import Agreement
from clustervet.measures.catalogue import EXTERNAL
from clustervet.measures.contingency import Contingency
from clustervet.presentation import cells
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Block, Drawing, Fold, Picture, Readings, Table, Text
from clustervet.wording import counted, figure_text, option, short_names

_MAIN = ("adjusted_rand", "purity", "entropy", "rand", "jaccard", "ami", "accuracy")
# Characters for the counts, in a table of 80.
_ROOM = 46


def blocks(partition: Candidate, truth_name: str | None, scene: Scene) -> list[Block]:
    if (agreement := partition.agreement) is None:
        return []
    chance = agreement.chance._asdict() | {"adjusted_rand": 0.0, "ami": 0.0}
    asides = {name: f"by chance {figure_text(value, 3)}" for name, value in chance.items()}
    readings = {n: cells.reading(n, getattr(agreement, n), asides.get(n, "")) for n in EXTERNAL}
    f11, f10, f01, f00 = agreement.pairs
    pairs = (
        f"Pairs of rows: f11 = {f11:,} share both cluster and class, f00 = {f00:,} neither, "
        f"f01 = {f01:,} only the cluster and f10 = {f10:,} only the class."
    )
    caption = f"Rows by {scene.noun} and class. One of a single class has entropy 0 and purity 1."
    told = agreement if scene.occasion.show_rows else _without_cells(agreement)
    counts: list[Block] = []
    if told is not None:
        table = _counts(told, scene.noun)
        counts.append(Picture("classes", _drawing(partition, told), caption, table))
    if hidden := agreement.n - (0 if told is None else told.n):
        text = (
            f"To keep their classes private, the counts leave out {counted(hidden, 'row')} whose "
            f"{scene.noun} or class has under {FEWEST_IN_CELL} rows; {option('show_rows', True)} "
            "would show them. The measures below are of all rows."
        )
        counts.append(Text(text))
    heading = "Against the known classes"
    inside: list[Block] = [
        *counts,
        Readings([readings.pop(name) for name in _MAIN]),
        Text(pairs),
        Readings(list(readings.values()), folded="More measures of agreement"),
    ]
    rand, purity = figure_text(agreement.adjusted_rand), figure_text(agreement.purity)
    title = heading if truth_name == "truth" else f"{heading}: {truth_name}"
    return [Fold(title, inside, f"adjusted Rand {rand}, purity {purity}")]


def _without_cells(agreement: Agreement) -> Agreement | None:
    """Without the rows of tiny clusters and of rare classes, or None if that is all of them."""
    table, common = agreement.table, agreement.class_sizes >= FEWEST_IN_CELL
    kept = (agreement.cluster_sizes >= FEWEST_IN_CELL)[table.rows] & common[table.columns]
    if kept.all() and common.all():
        return agreement
    if not kept.any():
        return None
    clusters, rows = np.unique(table.rows[kept], return_inverse=True)
    classes, columns = np.unique(table.columns[kept], return_inverse=True)
    names = table.clusters[clusters], table.classes[classes]
    left = Contingency(*names, rows, columns, table.counts[kept], table.unclassified)
    noise = None if agreement.noise_counts is None else agreement.noise_counts[classes]
    return Agreement(left, noise, agreement.noise_label)


def _drawing(partition: Candidate, agreement: Agreement) -> Drawing:
    scored = None if partition.silhouette is None else partition.silhouette.by_cluster.index
    if scored is None or not len(agreement.by_cluster) < len(scored) <= cells.MOST_CLUSTERS:
        return agreement.plot
    # A cluster with no known class stays in as an empty row, or those after it change colour.
    counts = agreement.contingency.reindex(scored, fill_value=0)
    figures = agreement.by_cluster[["entropy", "purity"]].reindex(scored)
    return cells.plot("contingency", counts, scored, counts.columns, **figures)


def _counts(agreement: Agreement, noun: str) -> Table:
    """The cluster × class table or, where that is too wide, each cluster's commonest class."""
    shown, caption = cells.largest(agreement.by_cluster)
    classes, last = list(map(as_text, agreement.table.classes)), ["all"]
    room = _ROOM // len(classes) - 2
    if not caption and room >= max(len(f"{agreement.n:,}"), min(6, max(map(len, classes)))):
        counts = agreement.contingency.to_numpy().T
        last = ["noise", "all"] if agreement.noise_counts is not None else last
        middle = [
            cells.counts(name, (*column, column.sum()))
            for name, column in zip(short_names(classes, max(room, 4)), counts, strict=True)
        ]
    else:
        middle = [
            cells.counts("rows", (*shown["size"], agreement.n)),
            cells.names(f"commonest of {len(classes):,} classes", [*shown["majority"], ""]),
        ]
    blank = [float("nan")] * (len(last) - 1)
    columns = [
        cells.names(noun, [*shown.index, *last]),
        *middle,
        cells.scores("entropy", [*shown["entropy"], *blank, agreement.entropy]),
        cells.scores("purity", [*shown["purity"], *blank, agreement.purity]),
    ]
    if agreement.unclassified:
        caption += f"Left out, having no known class: {counted(agreement.unclassified, 'row')}."
    return Table(columns, caption, marked_row=len(shown) + len(blank), name="Classes")
