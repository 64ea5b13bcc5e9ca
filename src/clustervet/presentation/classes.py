"""Clusters against known classes."""

from clustervet.explain.evidence import Candidate
from clustervet.features.values import as_text
from clustervet.measures.agreement import Agreement
from clustervet.measures.catalogue import EXTERNAL
from clustervet.presentation import cells
from clustervet.render.blocks import Block, Drawing, Fold, Picture, Readings, Table, Text
from clustervet.wording import counted, figure_text, short_names

_MAIN = ("adjusted_rand", "purity", "entropy", "rand", "jaccard", "ami", "accuracy")
# Characters for the counts, in a table of 80.
_ROOM = 46


def blocks(partition: Candidate, truth_name: str | None) -> list[Block]:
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
    caption = "Rows by cluster and class. A cluster of a single class has entropy 0 and purity 1."
    heading = "Against the known classes"
    inside: list[Block] = [
        Picture("classes", _drawing(partition, agreement), caption, _counts(agreement)),
        Readings([readings.pop(name) for name in _MAIN]),
        Text(pairs),
        Readings(list(readings.values()), folded="More measures of agreement"),
    ]
    rand, purity = figure_text(agreement.adjusted_rand), figure_text(agreement.purity)
    title = heading if truth_name == "truth" else f"{heading}: {truth_name}"
    return [Fold(title, inside, f"adjusted Rand {rand}, purity {purity}")]


def _drawing(partition: Candidate, agreement: Agreement) -> Drawing:
    scored = None if partition.silhouette is None else partition.silhouette.by_cluster.index
    if scored is None or not len(agreement.by_cluster) < len(scored) <= cells.MOST_CLUSTERS:
        return agreement.plot
    # A cluster with no known class stays in as an empty row, or those after it change colour.
    counts = agreement.contingency.reindex(scored, fill_value=0)
    figures = agreement.by_cluster[["entropy", "purity"]].reindex(scored)
    return cells.plot("contingency", counts, scored, counts.columns, **figures)


def _counts(agreement: Agreement) -> Table:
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
        cells.names("cluster", [*shown.index, *last]),
        *middle,
        cells.scores("entropy", [*shown["entropy"], *blank, agreement.entropy]),
        cells.scores("purity", [*shown["purity"], *blank, agreement.purity]),
    ]
    if agreement.unclassified:
        caption += f"Left out, having no known class: {counted(agreement.unclassified, 'row')}."
    return Table(columns, caption, marked_row=len(shown) + len(blank), name="Classes")
