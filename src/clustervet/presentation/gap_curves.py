"""The elbow and gap curves."""

from dataclasses import replace

import numpy as np

from clustervet.explain.evidence import GapEvidence
from clustervet.presentation import cells, profiles, row_list
from clustervet.presentation.clusters import first_look
from clustervet.presentation.scene import Scene
from clustervet.render.blocks import Block, Picture, Section, Table, TableColumn, unfolded
from clustervet.selection.gap import Gap

_MOST_COLUMNS = 20
_REFERENCES = {
    "permutation": "the same columns shuffled (a test that can mistake correlation for groups)",
    "pca": "rows spread evenly over a box that fits the data",
    "uniform": "rows spread evenly over the columns' ranges",
}
_RULES = {
    "global_se": "the smallest k whose gap is within one standard error of the highest gap",
    "first_se": "the smallest k whose gap is within one standard error of the first peak",
    "tibshirani": "the smallest k whose gap is at least the next one's, less its standard error",
    "global_max": "the k with the highest gap",
    "first_max": "the k at the first peak of the gap",
}


def sections(evidence: GapEvidence, scene: Scene) -> list[Section]:
    data: list[Block] = [*scene.shuffled(), elbow(evidence.gap[evidence.deciding], evidence.k)]
    if len(described := evidence.data.describe()):
        shown = described.head(_MOST_COLUMNS)
        figures = [cells.amounts(str(name), values, 4) for name, values in shown.items()]
        rest = f"And {len(described) - len(shown):,} more." if len(shown) < len(described) else ""
        data.append(Table([cells.names("column", shown.index), *figures], rest))
    references = [
        Section(
            f"The gap with the {name} reference: {f'k = {gap.k}' if gap.clear else 'no clear k'}",
            [*curves(gap, f"-{name}"), _table(gap)],
            main=name == evidence.deciding,
        )
        for name, gap in evidence.gap.items()
    ]
    look: list[Block] = [*first_look(evidence.shown, scene, None)]
    portrayed = (
        [] if evidence.shown.profiles is None else profiles.blocks(evidence.shown.profiles, scene)
    )
    look += [
        replace(table, folded="What the clusters are")
        for table in unfolded(portrayed)
        if isinstance(table, Table) and table.name == "Profiles"
    ]
    title = "The clusters" if evidence.silhouette else "The rows"
    return [
        *(section for section in references if section.main),
        Section(title, [*look, *row_list.blocks(evidence.shown, scene)], main=True),
        *(section for section in references if not section.main),
        Section("The data and its elbow", data, gist="each column in figures, and the elbow curve"),
    ]


def method(evidence: GapEvidence) -> str:
    gap = evidence.gap[evidence.deciding]
    return (
        f"The rows were clustered by k-means for k = 1 to {gap.k_max}. The {gap.reference} "
        f"reference decides: the answer is {_RULES[gap.rule]}."
    )


def elbow(gap: Gap, k: int | None = None) -> Picture:
    caption = (
        "The spread left inside k-means clusters always falls as k grows. "
        "Look for a bend, past which one more cluster gains little."
    )
    return Picture("elbow", cells.plot("elbow", gap.wss, k=k), caption)


def curves(gap: Gap, suffix: str = "") -> list[Picture]:
    logs = (
        "The within-cluster sum of squares (WSS) of the data and of the reference, in logs. "
        "The distance between the curves is the gap."
    )
    gaps = (
        f"How much tighter the clusters are than in {_REFERENCES[gap.reference]}. "
        "A peak suggests k; a curve that keeps climbing suggests none."
    )
    drawing = cells.plot("log_wss", gap.wss, gap.expected_log_wss, k=gap.k)
    return [Picture(f"log-wss{suffix}", drawing, logs), Picture(f"gap{suffix}", gap.plot, gaps)]


def _table(gap: Gap) -> Table:
    low = min(gap.gap.min(), 0)
    bars = (gap.gap - low) / (gap.gap.max() - low or 1)
    columns = [
        cells.names("k", range(1, gap.k_max + 1)),
        TableColumn("WSS", [f"{w:,.1f}" if 100 <= w < 1e9 else f"{w:.4g}" for w in gap.wss]),
        cells.scores("ln WSS", np.log(np.where(gap.wss > 0, gap.wss, np.nan))),
        cells.scores("expected ln WSS", gap.expected_log_wss),
        cells.scores("sd", gap.sd),
        replace(cells.scores("gap", gap.gap), bars=bars.tolist()),
    ]
    caption = (
        f"WSS at k = 1 is the total sum of squares, TSS. The expected value and sd are over "
        f"{len(gap.reference_wss):,} sets of {_REFERENCES[gap.reference]}. "
        f"The gap is the expected ln WSS less ln WSS. The rule takes {_RULES[gap.rule]}."
    )
    return Table(columns, caption, marked_row=gap.k - 1 if gap.k else None)
