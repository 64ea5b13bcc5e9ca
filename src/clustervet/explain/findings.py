"""What to distrust in a clustering: named findings, each with a remedy.

Clean, well-separated data gives none.
"""

from collections.abc import Iterator
from itertools import chain

from clustervet.explain.evidence import Evidence
from clustervet.features.cautions import Finding
from clustervet.marks import CLEAR_SILHOUETTE, STABLE_JACCARD
from clustervet.wording import counted, listed, option

__all__ = ["Finding", "findings_on"]

_TINY_ROWS = 5


def findings_on(evidence: Evidence) -> list[Finding]:
    checks = (_number, _joined, _restated, _unstable, _tiny, _misplaced, _noise)
    scored = evidence.silhouette is not None
    found = [finding for check in checks if scored for finding in check(evidence)]
    # Given clusters that are clear when standardised too owe nothing to one wide column.
    harmless = evidence.scalings.get("standard", 0) >= CLEAR_SILHOUETTE
    cautions = evidence.data.cautions
    return found + [each for each in cautions if not (harmless and each.code == "dominant_column")]


def _clusters(labels: list[object]) -> str:
    return f"Cluster {labels[0]} is" if len(labels) == 1 else f"Clusters {listed(labels)} are"


def _number(evidence: Evidence) -> Iterator[Finding]:
    choice, k = evidence.choice, evidence.k
    if choice is None:
        return
    groups = f"The rows form {choice.k} distinct groups"
    remedy = f"Leave out {option('k')} and {option('method')} to see the {choice.k} groups."
    if choice.too_few:
        yield Finding(
            "few_rows",
            f"Among {evidence.data.rows_used} rows, even a wide gap can be chance.",
            "Judge the parts by eye, or collect more rows.",
        )
    elif choice.k == 1:
        yield Finding(
            "no_groups",
            "No valley divides the rows, so the borders between the parts are a convenience.",
            "Use the parts as segments, but do not report them as natural types.",
        )
    elif k < choice.k and k not in choice.alternatives:
        message = f"{groups}, so some of the {k} clusters hold more than one."
        yield Finding("groups_merged", message, remedy)
    elif _cuts_across(evidence):
        message = f"{groups}, but a border between the clusters runs through one."
        yield Finding("other_shape", message, remedy)
    elif evidence.method == "choose_k" and choice.thin and not _is_clear(evidence):
        yield Finding(
            "thin_evidence",
            f"The evidence for {k} groups is thin: other such rows might give another number.",
            "Compare the nearby values of k, and keep only the groups that make sense.",
        )


def _cuts_across(evidence: Evidence) -> bool:
    if (match := evidence.match_with_groups) is None:
        return False
    if evidence.separation is not None and evidence.separation.joined:
        return match < 0.8
    # Fewer clusters than groups can follow the valleys in more than one way.
    return match < 0.5 and evidence.choice is not None and evidence.k == evidence.choice.k


def _is_clear(evidence: Evidence) -> bool:
    return evidence.silhouette is not None and evidence.silhouette.mean >= CLEAR_SILHOUETTE


def _joined(evidence: Evidence) -> Iterator[Finding]:
    choice = evidence.choice
    # `_number` speaks for a cloud, and for no more clusters than there are groups.
    if evidence.separation is None or (choice is not None and not 1 < choice.k < evidence.k):
        return
    if sets := _linked(evidence.separation.joined):
        first, *others = sets
        pieces = "two" if len(first) == 2 else f"{len(first)} pieces"
        message = f"{_clusters(first)} one group cut in {pieces}: no valley lies between them."
        if others:
            message += f" The same holds for {'; '.join(map(listed, others[:4]))}"
            message += f"; and {len(others) - 4} more." if others[4:] else "."
        yield Finding("one_group_cut", message, "Merge them, or ask for fewer clusters.")


def _linked(pairs: list[tuple[object, object]]) -> list[list[object]]:
    """
    >>> _linked([(0, 1), (2, 4), (1, 3)])
    [[0, 1, 3], [2, 4]]
    """
    sets: list[list[object]] = []
    for pair in pairs:
        touched = [linked for linked in sets if pair[0] in linked or pair[1] in linked]
        merged = list(dict.fromkeys(chain(*touched, pair)))
        sets = [merged, *(linked for linked in sets if linked not in touched)]
    return sorted(sets, key=len, reverse=True)


def _restated(evidence: Evidence) -> Iterator[Finding]:
    columns = evidence.data.columns
    if evidence.profiles is None or len(columns) < 2:
        return
    explained = evidence.profiles.explained
    first, second, *_ = sorted(columns, key=lambda column: -explained[str(column.name)])
    top, runner_up = explained[str(first.name)], explained[str(second.name)]
    # Groups with valleys between them are real, even if one measurement shows them all.
    if first.kind == "measurement" and (evidence.separation is None or evidence.all_apart):
        return
    # Of two columns on one scale, the wider is bound to matter more.
    if len(columns) == 2 and first.kind == "measurement" and evidence.data.one_scale:
        return
    if top >= (0.6 if first.kind == "measurement" else 0.9) and runner_up < 0.1:
        yield Finding(
            "restates_column",
            f"The clusters merely restate the column {str(first.name)!r}: no other column "
            "differs much between them.",
            f"Leave it out with {option('ignore', str(first.name))} to see what else there is.",
        )


def _unstable(evidence: Evidence) -> Iterator[Finding]:
    if evidence.stability is None:
        return
    jaccard = evidence.stability.by_cluster["jaccard"]
    shaky = jaccard[jaccard < STABLE_JACCARD]
    if len(shaky):
        low = "as low as " if len(shaky) > 1 else ""
        yield Finding(
            "unstable_cluster",
            f"{_clusters(shaky.index.tolist())} unstable: resampled rows bring back another "
            f"cluster (Jaccard {low}{shaky.min():.2f}, where {STABLE_JACCARD} is stable).",
            "Do not interpret an unstable one."
            if evidence.is_segmentation
            else "Try fewer clusters, and do not interpret an unstable one.",
        )


def _tiny(evidence: Evidence) -> Iterator[Finding]:
    assert evidence.silhouette is not None
    sizes = evidence.silhouette.by_cluster["size"]
    tiny = sizes[(sizes < _TINY_ROWS) & (sizes < sizes.mean() / 5)]
    if len(tiny):
        yield Finding(
            "tiny_cluster",
            f"{_clusters(tiny.index.tolist())} too small to be a group: "
            f"{counted(int(tiny.sum()), 'row')}{' in all' if len(tiny) > 1 else ''}.",
            "Check whether these rows are outliers or errors, and cluster again without them.",
        )


def _misplaced(evidence: Evidence) -> Iterator[Finding]:
    assert evidence.silhouette is not None
    means = evidence.silhouette.by_cluster["mean"]
    # Rings and bands have negative silhouettes, and are groups all the same.
    if (means < 0).any() and not evidence.all_apart and evidence.method != "choose_k":
        yield Finding(
            "misplaced_rows",
            f"{_clusters(means.index[means < 0].tolist())} made of rows that lie, on average, "
            "nearer to another cluster.",
            "Check that the columns, scaling and distance are those that made the labels."
            if evidence.method == "given"
            else "Try fewer clusters, or another method.",
        )


def _noise(evidence: Evidence) -> Iterator[Finding]:
    assert evidence.silhouette is not None
    if evidence.silhouette.coverage < 0.8:
        yield Finding(
            "much_noise",
            f"{1 - evidence.silhouette.coverage:.0%} of the rows are called noise. The silhouette "
            "leaves them out, which flatters it.",
            "Compare with a clustering of all the rows, such as k-means.",
        )
