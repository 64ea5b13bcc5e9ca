"""The first words of a verdict. They answer what was asked: for groups, for k, or of labels."""

from clustervet.explain.evidence import Evidence
from clustervet.selection.choice import Choice
from clustervet.wording import counted

# From these adjusted Rands, clusters are the groups that the search found, and are like them.
SAME_GROUPS, _LIKE_GROUPS = 0.8, 0.2


def headline_on(evidence: Evidence) -> str:
    choice = evidence.choice
    if evidence.labels_name is not None:
        return _of_labels(evidence, evidence.labels_name)
    if choice is None:
        return f"{_as_asked(evidence)} Whether they are natural groups was not tested."
    few = f"There are too few {'rows' if choice.too_few else 'subjects'} to tell whether"
    if not is_asked(evidence):
        return f"{few} there are groups." if evidence.too_few else f"{choice.answer}."
    if evidence.too_few:
        return f"{_as_asked(evidence)} {few} they are natural groups."
    how = _how_natural(evidence, choice)
    unsure = (choice.thin or 1 in choice.alternatives) and not how.endswith("likely")
    has = "seems to have" if unsure else "has"
    return f"{_as_asked(evidence)} {how} the data {has} {choice.groups}."


def is_asked(evidence: Evidence) -> bool:
    """Whether the user set the number of clusters, a range for it, or where to cut a tree."""
    return ("k" in evidence.options or evidence.height is not None) and evidence.k > 1


def why_so_many(evidence: Evidence) -> str:
    """Where the number of clusters comes from, in a few words."""
    if evidence.height is not None:
        return f"from cutting the tree at height {evidence.height:g}"
    if evidence.k_asked:
        return "as asked"
    if "k" in evidence.options:
        return "the number recommended of those tried"
    return "convenient parts, not groups" if evidence.is_segmentation else "found in the data"


def part_noun(evidence: Evidence) -> str:
    """Parts of data that has no groups are segments."""
    no_groups = evidence.choice is not None and evidence.choice.found == 1 < evidence.k
    segments = evidence.is_segmentation or (no_groups and not evidence.too_few)
    return "segment" if segments else "cluster"


def _as_asked(evidence: Evidence) -> str:
    verb = "is" if evidence.k == 1 else "are"
    return f"Here {verb} {counted(evidence.k, part_noun(evidence))}, {why_so_many(evidence)}."


def _how_natural(evidence: Evidence, choice: Choice) -> str:
    """As many clusters as there are groups need not be those groups, so the rows are compared."""
    k, match = evidence.k, evidence.match_with_groups
    joined = evidence.separation is not None and bool(evidence.separation.joined)
    if match is None:
        # Finer levels than the answer are not compared row by row.
        follows = evidence.route is not None or not joined or choice.found == 1
    else:
        follows = evidence.method == "choose_k" or (match >= SAME_GROUPS and not joined)
    are = "are probably" if choice.thin else "are"
    if choice.found == 1 and k not in choice.alternatives:
        return "Treat them as convenient parts, not natural groups:"
    if k == choice.found and match is None:
        return "For comparison,"
    if k == choice.found and follows:
        return f"They {'may be' if 1 in choice.alternatives else are} natural groups:"
    if k == choice.found:
        like = match is not None and match >= _LIKE_GROUPS
        return f"They {'only partly' if like else 'do not'} follow the natural groups:"
    if (follows and k in choice.alternatives) or (k > choice.found and evidence.all_supported):
        return "They may be natural groups, but more likely"
    if k > choice.found:
        return f"They {are} not all natural groups:"
    return "They put some natural groups together:"


def _of_labels(evidence: Evidence, name: str) -> str:
    shown = counted(evidence.k, "cluster")
    if evidence.comparison is None:
        opening = f"{'The labels hold' if name == 'labels' else f'{name!r} holds'} {shown}"
    else:
        count = len(evidence.comparison.table)
        opening = f"Of {count} clusterings, {name!r} ranks first. It holds {shown}"
    if evidence.only_peels:
        return f"{opening}, but all except one are a few stray rows."
    if evidence.all_apart:
        return f"{opening}, which are distinct: the rows thin out between every two."
    if evidence.all_supported:
        return f"{opening}, which are real groups, though some overlap."
    if evidence.none_apart:
        return f"{opening}, which are not distinct: the rows do not thin out between them."
    joined = evidence.separation is not None and evidence.separation.joined
    return f"{opening}, not all distinct." if joined else f"{opening}."
