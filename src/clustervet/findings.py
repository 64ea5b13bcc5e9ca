"""What to distrust in a clustering: named findings, each with a remedy.

Clean, well-separated data gives none.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clustervet.tables.cautions import Finding
from clustervet.tables.wording import counted, listed

if TYPE_CHECKING:
    from clustervet.analysis.result import Analysis

__all__ = ["Finding", "findings_on"]

_STABLE_JACCARD = 0.75
_TINY_ROWS = 5


def findings_on(analysis: "Analysis") -> list[Finding]:
    checks = (_number, _joined, _restated, _unstable, _tiny, _misplaced, _noise)
    scored = analysis.silhouette is not None
    found = [finding for check in checks if scored for finding in check(analysis)]
    return found + analysis.data.cautions


def _clusters(labels: list[object]) -> str:
    return f"Cluster {labels[0]} is" if len(labels) == 1 else f"Clusters {listed(labels)} are"


def _all_apart(analysis: "Analysis") -> bool:
    return analysis.separation is not None and analysis.separation.all_separated


def _has_no_groups(analysis: "Analysis") -> bool:
    return analysis.choice is not None and analysis.choice.k == 1


def _number(analysis: "Analysis") -> Iterator[Finding]:
    choice = analysis.choice
    if choice is None:
        return
    remedy = f"Leave out -k and --method to see the {choice.k} groups."
    if choice.k == 1:
        yield Finding(
            "no_groups",
            "No valley divides the rows, so the borders between the parts are a convenience.",
            "Use the parts as segments, but do not report them as natural types.",
        )
    elif analysis.k < choice.k and analysis.k not in choice.alternatives:
        yield Finding(
            "groups_merged",
            f"The rows form {choice.k} distinct groups, so some of the {analysis.k} clusters "
            "hold more than one.",
            remedy,
        )
    elif analysis.k == choice.k and analysis.grouping.match_with(choice.labels) < 0.5:
        yield Finding(
            "other_shape",
            f"The rows form {choice.k} distinct groups, but {analysis.method} cuts across them.",
            remedy,
        )


def _joined(analysis: "Analysis") -> Iterator[Finding]:
    # `choose_k` has its own evidence for the groups that it keeps apart.
    if analysis.separation is None or _has_no_groups(analysis) or analysis.method == "choose_k":
        return
    if pairs := [f"{first} and {second}" for first, second in analysis.separation.joined]:
        more = f" The same holds for {'; '.join(pairs[1:5])}" if pairs[1:] else ""
        more += f"; and {counted(len(pairs) - 5, 'more pair')}." if pairs[5:] else "." * bool(more)
        yield Finding(
            "one_group_cut",
            f"Clusters {pairs[0]} are one group cut in two: no valley lies between them.{more}",
            "Merge them, or ask for fewer clusters.",
        )


def _restated(analysis: "Analysis") -> Iterator[Finding]:
    columns = analysis.data.columns
    if analysis.profiles is None or len(columns) < 2:
        return
    explained = analysis.profiles.explained
    first, second, *_ = sorted(columns, key=lambda column: -explained[str(column.name)])
    top, runner_up = explained[str(first.name)], explained[str(second.name)]
    # Groups with valleys between them are real, even if one measurement shows them all.
    if first.kind == "measurement" and (analysis.separation is None or _all_apart(analysis)):
        return
    if top >= (0.6 if first.kind == "measurement" else 0.9) and runner_up < 0.1:
        yield Finding(
            "restates_column",
            f"The clusters merely restate the column {str(first.name)!r}: no other column "
            "differs much between them.",
            "Leave it out with --ignore to see what else there is.",
        )


def _unstable(analysis: "Analysis") -> Iterator[Finding]:
    if analysis.stability is None:
        return
    jaccard = analysis.stability.by_cluster["jaccard"]
    shaky = jaccard[jaccard < _STABLE_JACCARD]
    if len(shaky):
        low = "as low as " if len(shaky) > 1 else ""
        yield Finding(
            "unstable_cluster",
            f"{_clusters(shaky.index.tolist())} unstable: resampled rows bring back another "
            f"cluster (Jaccard {low}{shaky.min():.2f}, where {_STABLE_JACCARD} is stable).",
            "Try fewer clusters, and do not interpret an unstable one.",
        )


def _tiny(analysis: "Analysis") -> Iterator[Finding]:
    assert analysis.silhouette is not None
    sizes = analysis.silhouette.by_cluster["size"]
    tiny = sizes[(sizes < _TINY_ROWS) & (sizes < sizes.mean() / 5)]
    if len(tiny):
        yield Finding(
            "tiny_cluster",
            f"{_clusters(tiny.index.tolist())} too small to be a group: "
            f"{counted(int(tiny.sum()), 'row')}{' in all' if len(tiny) > 1 else ''}.",
            "Check whether these rows are outliers or errors, and cluster again without them.",
        )


def _misplaced(analysis: "Analysis") -> Iterator[Finding]:
    assert analysis.silhouette is not None
    means = analysis.silhouette.by_cluster["mean"]
    # Rings and bands have negative silhouettes, and are groups all the same.
    if (means < 0).any() and not _all_apart(analysis) and analysis.method != "choose_k":
        yield Finding(
            "misplaced_rows",
            f"{_clusters(means.index[means < 0].tolist())} made of rows that lie, on average, "
            "nearer to another cluster.",
            "Check that the columns, scaling and distance are those that made the labels."
            if analysis.method == "given"
            else "Try fewer clusters, or another method.",
        )


def _noise(analysis: "Analysis") -> Iterator[Finding]:
    assert analysis.silhouette is not None
    if analysis.silhouette.coverage < 0.8:
        yield Finding(
            "much_noise",
            f"{1 - analysis.silhouette.coverage:.0%} of the rows are called noise. The silhouette "
            "leaves them out, which flatters it.",
            "Compare with a clustering of all the rows, such as k-means.",
        )
