"""What to distrust in a clustering: named findings, each with a remedy.

Clean, well-separated data gives none.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clustervet.explain.evidence import Evidence
from clustervet.explain.headline import SAME_GROUPS, part_noun
from clustervet.features.columns import find_columns
from clustervet.features.values import as_text
from clustervet.finding import Finding
from clustervet.marks import CLEAR_SILHOUETTE, STABLE_JACCARD, WEAK_SILHOUETTE
from clustervet.measures.sizes import too_small
from clustervet.wording import counted, listed, option

# Under these adjusted Rands the clusters are not the groups: if some lack a valley, or if none do.
_MATCH_IF_JOINED, _MATCH_IF_APART = SAME_GROUPS, 0.5
# Clusters restate a measurement, or a category, that they explain this much of, and nothing else.
_RESTATED_MEASUREMENT, _RESTATED_CATEGORY, _UNEXPLAINED = 0.6, 0.9, 0.1
_LEAST_COVERAGE = 0.8


def findings_on(evidence: Evidence) -> list[Finding]:
    checks = (_number, _joined, _restated, _unstable, _tiny, _misplaced, _noise, _zero, _outliers)
    found = [*evidence.doubts, *(finding for check in checks for finding in check(evidence))]
    # Given clusters that are clear when standardised too owe nothing to one wide column.
    harmless = evidence.scalings.get("standard", 0) >= CLEAR_SILHOUETTE
    cautions = evidence.data.cautions
    return found + [each for each in cautions if not (harmless and each.code == "dominant_column")]


def _clusters(evidence: Evidence, labels: Sequence[object]) -> str:
    names, noun = list(map(as_text, labels)), part_noun(evidence).capitalize()
    return f"{noun} {names[0]} is" if len(names) == 1 else f"{noun}s {listed(names)} are"


def _number(evidence: Evidence) -> Iterator[Finding]:
    choice, k = evidence.choice, evidence.k
    if choice is None:
        return
    groups = f"The rows form {choice.groups}"
    if choice.too_few:
        yield Finding(
            "few_rows",
            f"Among {evidence.data.rows_used} rows, even a wide gap can be chance.",
            "Judge the clusters by eye, or collect more rows.",
        )
    elif choice.found == 1 and k > 1 and not evidence.doubts:
        coded = any(column.kind != "measurement" for column in evidence.data.columns)
        steps = ", other than between one code or category and the next" if coded else ""
        yield Finding(
            "no_groups",
            f"The rows show no clear gaps{steps}, so the segments' borders could as well lie "
            "elsewhere.",
            "Use the segments to organise the rows, but do not report them as natural types.",
        )
    elif k < choice.found and k not in choice.alternatives:
        message = f"{groups}, so at least one cluster here mixes two or more."
        yield Finding("groups_merged", message, *_to_see_the_groups(evidence))
    elif choice.found > 1 and _cuts_across(evidence):
        message = f"{groups}, but a border between the clusters runs through one."
        yield Finding("other_shape", message, *_to_see_the_groups(evidence))
    elif k == choice.k > 1 and choice.thin and not _is_clear(evidence):
        yield Finding(
            "thin_evidence",
            f"The evidence for {k} groups is thin: another sample might give another number.",
            "Compare a few more and a few fewer, and keep only the groups that make sense.",
        )


def _to_see_the_groups(evidence: Evidence) -> tuple[str, dict[str, object]]:
    defaults = {"k": None, "height": None, "k_max": None, "method": "auto"}
    settings: dict[str, object] = {n: v for n, v in defaults.items() if n in evidence.options}
    return f"Leave out {listed(map(option, settings))} to see the groups.", settings


def _cuts_across(evidence: Evidence) -> bool:
    if (match := evidence.match_with_groups) is None or evidence.choice is None:
        return False
    if evidence.separation is not None and evidence.separation.joined:
        return match < _MATCH_IF_JOINED
    # Fewer clusters than groups can follow the valleys in more than one way.
    return match < _MATCH_IF_APART and evidence.k == evidence.choice.k


def _is_clear(evidence: Evidence) -> bool:
    return evidence.silhouette is not None and evidence.silhouette.mean >= CLEAR_SILHOUETTE


def _joined(evidence: Evidence) -> Iterator[Finding]:
    choice = evidence.choice
    # `_number` speaks for a cloud, and for no more clusters than there are groups.
    if evidence.separation is None or (choice is not None and not 1 < choice.found < evidence.k):
        return
    if choice is not None and evidence.k in choice.alternatives and evidence.route is not None:
        return
    if sets := sorted(evidence.separation.groups, key=len, reverse=True):
        first, *others = sets
        pieces = "two" if len(first) == 2 else f"{len(first)} pieces"
        message = (
            f"{_clusters(evidence, first)} one group cut in {pieces}: the rows do not thin out "
            "between them."
        )
        if others:
            message += (
                f" The same holds for {'; '.join(listed(map(as_text, s)) for s in others[:4])}"
            )
            message += f"; and {len(others) - 4} more." if others[4:] else "."
        remedy = ("Merge them, unless you know them to differ.", None)
        yield Finding(
            "one_group_cut", message, *(_to_see_the_groups(evidence) if choice else remedy)
        )


def _restated(evidence: Evidence) -> Iterator[Finding]:
    data = evidence.data
    if evidence.profiles is None or len(data.columns) < 2 or data.embedding is not None:
        return
    explained = evidence.profiles.explained
    first, second, *_ = sorted(data.columns, key=lambda column: -explained[str(column.name)])
    name, measured = str(first.name), first.kind == "measurement"
    # Groups with valleys between them are real, even if one measurement shows them all.
    if measured and (evidence.separation is None or evidence.all_supported):
        return
    # Of two columns on one scale, the wider is bound to matter more.
    if measured and len(data.columns) == 2 and data.one_scale:
        return
    least = _RESTATED_MEASUREMENT if measured else _RESTATED_CATEGORY
    if explained[name] >= least and explained[str(second.name)] < _UNEXPLAINED:
        ignored = [*map(str, find_columns(data.table, evidence.options.get("ignore"))), name]
        yield Finding(
            "restates_column",
            f"The {part_noun(evidence)}s only repeat the column {name!r}: no other column that "
            "formed them differs much between them.",
            f"Leave it out with {option('ignore', ignored)} to see what else there is.",
            {"ignore": ignored},
        )


def _unstable(evidence: Evidence) -> Iterator[Finding]:
    if evidence.stability is None:
        return
    jaccard = evidence.stability.by_cluster["jaccard"]
    if len(shaky := jaccard[jaccard < STABLE_JACCARD]):
        low = "as low as " if len(shaky) > 1 else ""
        # Rounding must not lift it to the mark that it misses.
        least = min(shaky.min(), STABLE_JACCARD - 0.01)
        yield Finding(
            "unstable_cluster",
            f"{_clusters(evidence, shaky.index.tolist())} unstable: in other samples, the "
            f"same rows are often grouped differently (stability {low}{least:.2f}, where "
            f"{STABLE_JACCARD} is good).",
            f"Do not base decisions on {'their' if len(shaky) > 1 else 'its'} exact members.",
        )


def _tiny(evidence: Evidence) -> Iterator[Finding]:
    if evidence.silhouette is None:
        return
    sizes = evidence.silhouette.by_cluster["size"]
    if len(tiny := sizes[too_small(sizes)]) and evidence.method != "choose_k":
        yield Finding(
            "tiny_cluster",
            f"{_clusters(evidence, tiny.index.tolist())} too small to be a group: "
            f"{counted(int(tiny.sum()), 'row')}{' in all' if len(tiny) > 1 else ''}.",
            "Check whether these rows are outliers or errors, and cluster again without them.",
        )


def _misplaced(evidence: Evidence) -> Iterator[Finding]:
    # Rings and bands have negative silhouettes, and are groups all the same.
    if evidence.silhouette is None or evidence.all_apart:
        return
    means = evidence.silhouette.by_cluster["mean"]
    if (means < 0).any():
        yield Finding(
            "misplaced_rows",
            f"{_clusters(evidence, means.index[means < 0].tolist())} made of rows that lie, "
            "on average, nearer to another cluster.",
            "Check that the columns, scaling and distance are those that made the labels."
            if evidence.method == "given"
            else "Do not interpret such a cluster, unless the scatter shows a ring or a band.",
        )


def _noise(evidence: Evidence) -> Iterator[Finding]:
    if evidence.silhouette is not None and evidence.silhouette.coverage < _LEAST_COVERAGE:
        yield Finding(
            "much_noise",
            f"{1 - evidence.silhouette.coverage:.0%} of the rows are in no cluster (noise). The "
            "silhouette leaves them out, so looks better than it would with them.",
            "Compare with a clustering of all the rows, such as k-means.",
        )


def _zero(evidence: Evidence) -> Iterator[Finding]:
    """Where label 0 was not plainly noise, but is the one loose cluster."""
    if evidence.method != "given" or evidence.silhouette is None or "noise" in evidence.options:
        return
    means = evidence.silhouette.by_cluster["mean"]
    if means.index[:3].tolist() != [0, 1, 2] or evidence.silhouette.coverage < 1:
        return
    if means.iloc[0] < WEAK_SILHOUETTE and means.iloc[1:].min() >= CLEAR_SILHOUETTE:
        yield Finding(
            "zero_may_be_noise",
            "Only cluster 0 is scattered. Some programs, such as R's dbscan, give that label to "
            "rows in no cluster.",
            f"If it is noise, say so with {option('noise', 0)}.",
            {"noise": 0},
        )


def _outliers(evidence: Evidence) -> Iterator[Finding]:
    if evidence.outliers is None or not evidence.outlier_count:
        return
    numbers = np.flatnonzero(evidence.outliers) + 1
    rows = f"Row {numbers[0]} lies" if len(numbers) == 1 else f"Rows {listed(numbers, 8)} lie"
    yield Finding(
        "outliers",
        f"{rows} far from the rest, counting the table's rows from 1.",
        "Check the values for errors. The output marks each outlier, in its nearest cluster."
        if evidence.method != "given"
        else "Check the values for errors. The output marks each outlier.",
    )
