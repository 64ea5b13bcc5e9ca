"""The rows in cluster order: the dendrogram, the members, the heat map and the consensus."""

import numpy as np

from clustervet.clustering.cophenetic import EXACT_ROWS
from clustervet.clustering.hierarchy import Hierarchy
from clustervet.explain.evidence import Candidate, Evidence
from clustervet.features.values import as_text
from clustervet.plots.bands import MOST_NAMES
from clustervet.plots.colors import hues
from clustervet.presentation import cells, tree_maps
from clustervet.presentation.scene import Scene, coded
from clustervet.render.blocks import Block, Picture, Reading, Readings, Table, TableColumn, Text
from clustervet.wording import figure_text, listed

_MOST_MEMBERS = 200
_LAST_MERGES = 10
# The customary marks of a cophenetic correlation.
_FAITHFUL, _ROUGH = 0.8, 0.7
_HEIGHTS = {
    "ward": "a height grows with the spread that the merge adds",
    "complete": "a height is the distance between the two branches' farthest rows",
    "average": "a height is the mean distance between the two branches' rows",
    "single": "a height is the distance between the two branches' nearest rows",
}


def blocks(evidence: Evidence, candidate: Candidate, scene: Scene) -> list[Block]:
    if evidence.data.distributed:
        return []
    tree = _tree_behind(evidence, candidate)
    found: list[Block] = []
    if tree is not None:
        found += [_dendrogram(evidence, tree, candidate, scene)] if scene.has_dots else []
        found += [_cophenetic(tree), _merges(tree, candidate.k)]
    found += _members(candidate, tree, scene)
    if scene.has_dots and candidate.k > 1:
        found += tree_maps.heat_map(candidate, tree, scene)
        if candidate.shown and evidence.stability is not None:
            found += tree_maps.consensus(evidence.stability, evidence.data.rows_used)
    return found


def _tree_behind(evidence: Evidence, candidate: Candidate) -> Hierarchy | None:
    """The tree, if these clusters are a cut of it and not another method's."""
    if (tree := evidence.hierarchy) is None:
        return None
    pairs = tree.cut(candidate.k) * (candidate.k + 1) + coded(candidate).codes
    return tree if len(np.unique(pairs)) == candidate.k else None


def _dendrogram(evidence: Evidence, tree: Hierarchy, candidate: Candidate, scene: Scene) -> Picture:
    k, height = candidate.k, evidence.height if candidate.shown else None
    drawing = cells.plot(
        "dendrogram",
        tree.matrix,
        labels=coded(candidate),
        names=scene.name_rows(np.arange(tree.n)) if tree.n <= MOST_NAMES else None,
        classes=evidence.truth,
        height=height,
        pooled=tree_maps.pooled(scene),
    )
    caption = (
        f"{tree.linkage.capitalize()} linkage: {_HEIGHTS[tree.linkage]}. A long stem means that a "
        "branch is far from all others."
    )
    if 1 < k < tree.n and np.isclose(tree.heights[-k], tree.heights[1 - k], 1e-9, 0):
        caption += (
            f" Several merges tie at the dashed line, so another cut into {k} is as good as this."
        )
    elif 1 < k < tree.n:
        caption += f" The dashed line cuts the tree into {k} {scene.noun}s."
    if evidence.truth is not None:
        whose = "the rows' classes" if scene.occasion.show_rows else "the shares of the classes"
        caption += f" The outer bar shows {whose}, from {evidence.truth_name}."
    return Picture("dendrogram", drawing, f"{caption} {_absent(candidate, scene)}".rstrip())


def _absent(candidate: Candidate, scene: Scene) -> str:
    """A reader who looks for a row must learn that it took no part."""
    data = candidate.data
    assert data.kept is not None
    assert data.row_names is not None
    if not len(rows := np.flatnonzero(~data.kept)):
        return ""
    names = data.row_names[rows] if scene.occasion.show_rows else rows + 1
    return f"Left out, as outliers or for missing cells: {listed(map(as_text, names), 10)}."


def _cophenetic(tree: Hierarchy) -> Readings:
    value = tree.cophenetic
    if np.isnan(value):
        brief = "undefined, since all the distances or all the heights are equal"
    elif round(value, 3) >= _FAITHFUL:
        brief = "the tree is a faithful picture of the distances"
    elif round(value, 3) >= _ROUGH:
        brief = "the tree is a rough picture of the distances"
    else:
        brief = "the tree distorts many of the distances"
    reading = (
        f"Here {brief}. It is the correlation between two rows' distance and the height at which "
        f"they join: {_FAITHFUL} or more is faithful, under {_ROUGH} is poor. It judges the whole "
        "tree, not the clusters, and favours average linkage."
    )
    aside = f"of {EXACT_ROWS:,} sampled rows" if tree.n > EXACT_ROWS else ""
    title = "Cophenetic correlation"
    return Readings([Reading(title, figure_text(value, 3), reading, brief, aside)])


def _merges(tree: Hierarchy, k: int) -> Table:
    """From the root down, the range of heights that gives each number of clusters."""
    count = min(max(_LAST_MERGES, min(k, cells.MOST_CLUSTERS)), tree.n - 1)
    falling = np.append(tree.heights[::-1][: count + 1], 0)[: count + 1]
    columns = [
        cells.names("clusters", range(2, count + 2)),
        cells.amounts("from height", falling[1:], 4),
        cells.amounts("up to", falling[:-1], 4),
        cells.amounts("range", -np.diff(falling), 4),
    ]
    caption = (
        "A cut between the two heights gives that many clusters. A wide range suggests a natural "
        "cut, though ranges widen near the top of most trees."
    )
    marked = k - 2 if 2 <= k <= count + 1 else None
    return Table(columns, caption, folded="Where to cut", marked_row=marked)


def _members(candidate: Candidate, tree: Hierarchy | None, scene: Scene) -> list[Block]:
    """For a hierarchy, or for rows whose names say more than their numbers."""
    n = candidate.data.rows_used
    if n > _MOST_MEMBERS or not 1 < candidate.k <= cells.MOST_CLUSTERS:
        return []
    names, groups = np.array(scene.name_rows(np.arange(n)), object), coded(candidate)
    if tree is None and all(name.isdigit() for name in names):
        return []
    codes = sorted(set(groups.codes.tolist()), key=lambda code: (code < 0, code))
    members = [names[groups.codes == code] for code in codes]
    labels = ["none" if code < 0 else groups.values[code] for code in codes]
    columns = [
        cells.names(scene.noun, labels, hues(groups.values)[codes].tolist()),
        TableColumn("rows", [str(len(each)) for each in members]),
        TableColumn("members", [", ".join(each) for each in members], "prose"),
    ]
    caption = "" if scene.occasion.show_rows else "Rows are numbered from 1, in the table's order. "
    caption += _absent(candidate, scene)
    return [Text(heading="Members"), Table(columns, caption.rstrip(), name="Members")]
