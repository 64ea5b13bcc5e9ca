"""What the dendrogram, the heat map and the consensus picture hold."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy

import clustervet as cv
from clustervet import plots
from clustervet.plots.chart import Areas, Cells, Guide, Lines
from clustervet.plots.colors import ABOVE
from clustervet.plots.easel import chart_of


def chart(function, *arguments, **keywords):
    return chart_of(partial(function, *arguments, **keywords))


def mark(drawn, kind):
    return next(each for each in drawn.marks if isinstance(each, kind))


def values(drawn):
    """The heat map's cells, in standard deviations."""
    cells = mark(drawn, Cells)
    return 2 * cells.strengths * np.where(cells.colors == ABOVE, 1, -1)


def class_areas(drawn):
    """How much of the class bar each class takes."""
    bar, keys = mark(drawn, Areas), [key for key in drawn.legend if key.marker == "o"]
    areas = np.array([np.ptp(path, axis=0).prod() for path in bar.paths])
    found = {key.name: areas[np.equal(bar.colors, key.color)].sum() for key in keys}
    return {name: area / sum(found.values()) for name, area in found.items()}


@pytest.mark.parametrize("n", [30, 1000])
def test_the_branches_are_scipys(rng, n):
    linkage = hierarchy.linkage(rng.normal(size=(n, 2)), "average")
    theirs = hierarchy.dendrogram(linkage, 80, "lastp", no_plot=True)
    expected = np.stack([(np.array(theirs["icoord"]) - 5) / 10, theirs["dcoord"]], axis=-1)
    links = mark(chart(plots.dendrogram, linkage), Lines).paths
    np.testing.assert_allclose(links, expected[expected[:, 1, 1].argsort()])


def test_a_named_tree_lies_on_its_side_with_its_cut_and_classes(rng):
    table = pd.DataFrame(rng.normal(size=(20, 2)), index=[f"site {i}" for i in range(20)])
    tree = cv.hierarchy(table)
    drawn = chart(tree.plot, height=2.5, truth=["a"] * 5 + ["b"] * 14 + [None])
    assert drawn.y.names == table.index[hierarchy.leaves_list(tree.matrix)].tolist()
    assert (mark(drawn, Guide).side, mark(drawn, Guide).at) == ("x", 2.5)
    assert class_areas(drawn) == pytest.approx({"a": 0.25, "b": 0.7, "other or unknown": 0.05})


def test_labels_that_are_no_cut_get_no_line():
    linkage = hierarchy.linkage([[0], [1], [10], [12], [30]], "single")
    drawn = chart(plots.dendrogram, linkage, labels=[0, 0, 1, 1, 2])
    assert mark(drawn, Guide).at == 5.5
    drawn = chart(plots.dendrogram, linkage, labels=[0, 0, 1, 2, 3])
    assert mark(drawn, Guide).at == 1.5
    drawn = chart(plots.dendrogram, linkage, labels=[0, 1, 2, 2, 3])
    assert not any(isinstance(each, Guide) for each in drawn.marks)


def test_a_deep_tree_and_a_single_row_can_be_drawn():
    chain = cv.hierarchy(np.arange(5000.0) ** 2, linkage="single")
    assert len(mark(chart(chain.plot, k=3), Lines).paths) == 79
    assert cv.hierarchy([[1.0]]).plot(k=1).get_title("left") == "Dendrogram"


def test_a_pooled_class_bar_tells_no_named_rows_class():
    tree = cv.hierarchy([*range(12), 100, 101])
    draw = partial(plots.dendrogram, tree.matrix, labels=tree.cut(2), names=range(14), pooled=5)
    one, other = (
        mark(chart(draw, classes=list(classes)), Areas).paths
        for classes in ("aaaaaabbbbbbaa", "ababababababbb")
    )
    np.testing.assert_array_equal(one, other)


def test_the_heat_map_holds_standard_scores_by_cluster():
    table = pd.DataFrame({"low": [1, 9, 2, 8], "high": [7.0, 1, 6, 2], "flat": [0.1] * 4})
    drawn = chart(plots.heat_map, table, ["b", "a", "b", "a"], names=list("wxyz"))
    assert drawn.y.names == list("xzwy")
    scores = ((table - table.mean()) / table.std(ddof=0)).assign(flat=0).iloc[[1, 3, 0, 2]]
    np.testing.assert_allclose(values(drawn), scores[drawn.x.names], atol=1e-12)
    ordered = chart(plots.heat_map, table, list("baba"), names=list("wxyz"), order=[2, 0, 3, 1])
    assert ordered.y.names == list("ywzx")


def test_a_pooled_heat_map_shows_only_means_of_bands(rng):
    X, labels = rng.normal(size=(18, 1)), np.repeat([0, 1, 2], [10, 7, 1])
    drawn = chart(plots.heat_map, X, labels, names=range(100, 118), pooled=5)
    scores = (X[:17] - X[:17].mean()) / X[:17].std()
    expected = [part.mean() for part in np.split(scores, [5, 10])]
    np.testing.assert_allclose(values(drawn).ravel(), expected)
    assert drawn.y.names == ["0", "1"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_every_cluster_of_a_wide_table_gets_its_columns(rng, form):
    labels = np.repeat([0, 1, 2], [300, 280, 20])
    X = rng.poisson(0.3, (600, 500)).astype(float)
    X[labels == 0, :100] += 9
    X[labels == 2, -4:] += 1.5
    given = X.copy()
    drawn = chart(plots.heat_map, form(X), labels, columns=range(500))
    assert {"496", "497", "498", "499"} < set(drawn.x.names)
    assert values(drawn).shape == (99, 30)
    np.testing.assert_array_equal(X, given)


def test_the_consensus_is_sorted_by_cluster_and_banded(rng):
    for n in 6, 300:
        labels = rng.permutation(np.arange(n) % 2)
        matrix = np.where(labels[:, None] == labels, 0.8, 0.1)
        np.fill_diagonal(matrix, 1)
        shown = mark(chart(plots.consensus, matrix, labels), Cells).strengths
        expected = np.kron([[0.8, 0.1], [0.1, 0.8]], np.ones((min(n, 100) // 2,) * 2))
        np.testing.assert_allclose(shown, expected + 0.2 * np.eye(6) if n == 6 else expected)


def test_refusals():
    with pytest.raises(cv.InputError, match="lengths differ"):
        plots.heat_map(np.eye(3), [0, 1])
    with pytest.raises(cv.InputError, match="no cluster to draw"):
        plots.heat_map(np.eye(3), [0, 1, 1], pooled=3)
    with pytest.raises(cv.InputError, match="for each label"):
        plots.consensus(np.eye(3), [0, 1])
