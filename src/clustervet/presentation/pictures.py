"""Which plots an analysis has, and how to read each."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from clustervet import plots
from clustervet.plots.canvas import MOST_CLUSTERS
from clustervet.plots.export import Drawing
from clustervet.presentation.scene import Partition, Plot, Scene, is_gap

if TYPE_CHECKING:
    from clustervet.analysis import Analysis, Candidate, GapAnalysis
    from clustervet.selection.gap import Gap

_REFERENCES = {
    "permutation": "the same columns shuffled, which takes plain correlation for groups",
    "pca": "rows spread evenly over the data's principal axes",
    "uniform": "rows spread evenly over the columns' ranges",
}


def all_plots(analysis: Analysis | GapAnalysis, scene: Scene) -> list[Plot]:
    found = first_look(analysis, scene)
    if is_gap(analysis):
        return [*found, scene.shuffled(), *gap_elbow(analysis), *gap_evidence(analysis)]
    return [
        *found,
        *classes(analysis),
        *profiles(analysis),
        *comparison(analysis),
        *how_many(analysis, scene),
        *second_opinion(analysis),
        *trust(analysis),
    ]


def first_look(partition: Partition, scene: Scene) -> list[Plot]:
    return ([scene.scatter(partition)] if len(scene.rows) else []) + silhouette(partition)


def silhouette(partition: Partition) -> list[Plot]:
    if partition.silhouette is None:
        return []
    caption = (
        "One thin bar per row. Near 1, it is deep inside its cluster; near 0, on a border; "
        "below 0, nearer to another cluster."
    )
    return [Plot("silhouette", partition.silhouette.plot, caption)]


def classes(partition: Analysis | Candidate) -> list[Plot]:
    if partition.agreement is None:
        return []
    caption = "Rows by cluster and class. A cluster of a single class has entropy 0 and purity 1."
    drawing: Drawing = partition.agreement.plot
    scored = None if partition.silhouette is None else partition.silhouette.by_cluster.index
    if scored is not None and len(partition.agreement.by_cluster) < len(scored) <= MOST_CLUSTERS:
        # A cluster with no known class stays in as an empty row, or those after it change colour.
        counts = partition.agreement.contingency.reindex(scored, fill_value=0)
        figures = partition.agreement.by_cluster[["entropy", "purity"]].reindex(scored)
        drawing = partial(plots.contingency, counts, scored, counts.columns, **figures)
    return [Plot("classes", drawing, caption)]


def profiles(partition: Analysis | Candidate) -> list[Plot]:
    if partition.profiles is None or partition.profiles.effects.empty:
        return []
    caption = (
        "How many standard deviations each cluster's mean is above (brown) or below (purple) "
        "that of all rows. The features that differ most come first."
    )
    return [Plot("profiles", partition.profiles.plot, caption)]


def comparison(analysis: Analysis) -> list[Plot]:
    if analysis.comparison is None:
        return []
    caption = "Each score is weighed by coverage, so calling hard rows noise does not win."
    return [Plot("comparison", analysis.comparison.plot, caption)]


def how_many(analysis: Analysis, scene: Scene) -> list[Plot]:
    found = [scene.shuffled()] if len(scene.rows) else []
    if analysis.choice is not None and len(analysis.choice.evidence) > 1:
        caption = (
            "For each k, how surely the rows thin out between the two least separated groups. "
            "The answer is the largest k above the dotted line, or 1 if there is none. "
            "A larger k whose extra valleys are mere details within groups is only ringed."
        )
        found.insert(0, Plot("choice", analysis.choice.plot, caption))
    if len(analysis.candidates) > 1 and analysis.method != "given":
        labelings = [candidate.clusters for candidate in analysis.candidates]
        caption = (
            "Each band is a set of rows. Real groups hold together as k grows; "
            "arbitrary cuts trade rows from one k to the next."
        )
        found.append(Plot("splits", partial(plots.splits, labelings, k=analysis.k), caption))
    if analysis.linkage is not None:
        linkage, leaves = analysis.linkage
        drawing = partial(plots.dendrogram, linkage, labels=analysis.clusters[leaves])
        caption = "Ward's merges. A long stem means that a branch is far from all others."
        found.append(Plot("dendrogram", drawing, caption))
    return found


def second_opinion(analysis: Analysis) -> list[Plot]:
    if analysis.gap is None:
        return []
    return [_gap(analysis.gap, "gap"), _log_wss(analysis.gap, "log-wss"), _elbow(analysis.gap)]


def trust(analysis: Analysis) -> list[Plot]:
    found = []
    if analysis.separation is not None:
        caption = (
            "A valley is a stretch between two clusters with fewer rows than on either side, "
            "beyond what chance explains. Depth 1 is an empty gap. A pair with none is one group "
            "cut in two."
        )
        found.append(Plot("separation", analysis.separation.plot, caption))
    if analysis.stability is not None:
        caption = (
            "How much of each cluster comes back when the rows are resampled and clustered "
            "again. Under 0.5, it dissolves."
        )
        found.append(Plot("stability", analysis.stability.plot, caption))
    return found


def gap_elbow(analysis: GapAnalysis) -> list[Plot]:
    return [_elbow(analysis.gap[analysis.deciding], analysis.k)]


def gap_curves(analysis: GapAnalysis) -> list[Plot]:
    return [_gap(gap, f"gap-{name}") for name, gap in analysis.gap.items()]


def gap_evidence(analysis: GapAnalysis) -> list[Plot]:
    return [plot for name in analysis.gap for plot in reference_plots(analysis, name)]


def reference_plots(analysis: GapAnalysis, name: str) -> list[Plot]:
    gap = analysis.gap[name]
    return [_log_wss(gap, f"log-wss-{name}"), _gap(gap, f"gap-{name}")]


def _elbow(gap: Gap, k: int | None = None) -> Plot:
    caption = (
        "The spread left inside k-means clusters always falls as k grows. "
        "Look for a bend, past which one more cluster gains little."
    )
    return Plot("elbow", partial(plots.elbow, gap.wss, k=k), caption)


def _gap(gap: Gap, name: str) -> Plot:
    caption = (
        f"How much tighter the clusters are than in {_REFERENCES[gap.reference]}. "
        "A peak suggests k; a curve that keeps climbing suggests none."
    )
    return Plot(name, gap.plot, caption)


def _log_wss(gap: Gap, name: str) -> Plot:
    drawing = partial(plots.log_wss, gap.wss, gap.expected_log_wss, k=gap.k)
    caption = (
        "The within-cluster sum of squares (WSS) of the data and of the reference, in logs. "
        "The distance between the curves is the gap."
    )
    return Plot(name, drawing, caption)
