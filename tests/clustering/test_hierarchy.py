"""Hierarchies against R's hclust and SciPy."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering

import clustervet as cv
from clustervet.clustering import cophenetic

LINKAGES = ["ward", "complete", "average", "single"]
# R 4.2.2 on Heart: hclust ("ward.D2" for ward) of dist, or of cluster::daisy on the 13 features.
# cor(d, cophenetic(tree)), the last height, the sizes of cutree(k = 4), and k at cutree(h = …).
FROM_R = {
    ("euclidean", "ward"): (0.405516156566, 24.1425887432, [122, 76, 73, 32], 57),
    ("euclidean", "complete"): (0.55437040343, 9.10637090021, [192, 76, 30, 5], 41),
    ("euclidean", "average"): (0.678106110618, 4.75102101335, [291, 6, 5, 1], 18),
    ("euclidean", "single"): (0.645838423037, 3.26409591104, [300, 1, 1, 1], 2),
    ("manhattan", "ward"): (0.482530124041, 46.2852856356, [124, 90, 53, 36], 126),
    ("manhattan", "complete"): (0.388370750723, 15.4786309066, [124, 96, 82, 1], 122),
    ("manhattan", "average"): (0.644187127469, 8.73822627208, [291, 6, 5, 1], 92),
    ("manhattan", "single"): (0.597669964881, 5.30978295867, [300, 1, 1, 1], 15),
    ("gower", "ward"): (0.519319751259, 3.30547106615, [89, 83, 76, 55], 93),
    ("gower", "complete"): (0.503230873751, 0.773244422895, [128, 84, 52, 39], 83),
    ("gower", "average"): (0.616307274638, 0.476416257155, [162, 135, 5, 1], 57),
    ("gower", "single"): (0.404545667256, 0.263617513329, [300, 1, 1, 1], 7),
}


@pytest.mark.parametrize(("metric", "linkage"), FROM_R)
def test_heart_as_in_r(heart, heart_numbers, metric, linkage):
    X, height = (heart.drop(columns="disease"), 0.2) if metric == "gower" else (heart_numbers, 2.5)
    tree = cv.hierarchy(X, linkage=linkage, metric=metric)
    correlation, top, sizes, k = FROM_R[metric, linkage]
    assert [tree.cophenetic, tree.heights[-1]] == pytest.approx([correlation, top], rel=1e-9)
    assert np.bincount(tree.cut(4)).tolist() == sizes
    assert tree.cut(height=height).max() + 1 == k


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev", "mahalanobis"])
@pytest.mark.parametrize("shape", [(17, 3), (600, 5), (90, 70)])
def test_as_in_scipy(rng, linkage, metric, shape):
    X = rng.normal(size=shape)
    tree, distances = cv.hierarchy(X, linkage=linkage, metric=metric), pdist(X, metric)
    expected = scipy_hierarchy.linkage(distances, linkage)
    np.testing.assert_allclose(tree.matrix, expected, rtol=1e-8)
    assert tree.order.tolist() == scipy_hierarchy.leaves_list(expected).tolist()
    assert tree.cophenetic == pytest.approx(scipy_hierarchy.cophenet(expected, distances)[0])
    theirs = scipy_hierarchy.cut_tree(expected, 5).ravel()
    assert len(set(zip(tree.cut(5), theirs, strict=True))) == 5


@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_form_of_the_rows_gives_the_same_tree(rng, linkage):
    X = rng.normal(size=(300, 200)) * (rng.random((300, 200)) < 0.04) + np.eye(300, 200)
    X[200:, 0] += rng.random(100)
    expected = cv.hierarchy(X, linkage=linkage)
    forms = [(pdist(X), "precomputed"), (squareform(pdist(X)), "precomputed")]
    for rows, metric in [*forms, (sparse.csr_array(X), "euclidean")]:
        tree = cv.hierarchy(rows, linkage=linkage, metric=metric)
        np.testing.assert_allclose(tree.heights, expected.heights)
        assert tree.cophenetic == pytest.approx(expected.cophenetic)


@pytest.mark.parametrize("columns", [3, 70])
def test_ward_does_not_square_squared_distances_again(rng, columns):
    X = rng.normal(size=(40, columns))
    for linkage, distances in ("ward", pdist(X)), ("single", pdist(X, "sqeuclidean")):
        tree = cv.hierarchy(X, linkage=linkage, metric="sqeuclidean")
        np.testing.assert_allclose(tree.matrix, scipy_hierarchy.linkage(distances, linkage))


@pytest.mark.parametrize("seed", range(6))
def test_among_ties_every_ward_merge_is_a_cheapest_one(seed):
    X = np.random.default_rng(seed).integers(4, size=(60, 3)) * 0.1 + 1e3 * (seed % 2)
    clusters = {row: [row] for row in range(len(X))}

    def height(a, b):
        apart = X[a].mean(axis=0) - X[b].mean(axis=0)
        return np.sqrt(2 * len(a) * len(b) / (len(a) + len(b)) * apart @ apart)

    for node, (left, right, found, size) in enumerate(cv.hierarchy(X).matrix, len(X)):
        a, b = clusters.pop(left), clusters.pop(right)
        rivals = [height(own, other) for own in (a, b) for other in clusters.values()]
        assert found == pytest.approx(height(a, b), abs=1e-9)
        assert found <= min(rivals, default=np.inf) + 1e-9
        clusters[node] = a + b
        assert size == len(a + b)


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("X", [np.argwhere(np.ones((4, 5))), np.ones((6, 2)), np.eye(7), [[3]]])
def test_ties_give_exactly_k_nested_clusters(linkage, X):
    tree = cv.hierarchy(X, linkage=linkage)
    coarser = np.zeros(len(X))
    for k in range(1, len(X) + 1):
        labels = tree.cut(k)
        assert len(set(labels)) == len(set(zip(labels, coarser, strict=True))) == k
        coarser = labels
    json.dumps(tree.to_dict(), allow_nan=False)


def test_a_cut_keeps_the_merges_at_its_height():
    tree = cv.hierarchy([0, 1, 3, 7], linkage="single")
    assert [tree.k_at(height) for height in (0, 1, 1.9, 2, 4, np.inf)] == [4, 3, 3, 2, 1, 1]


def test_row_names():
    table = pd.DataFrame({"x": [0, 10, 1, 3]}, index=["a", "far", "b", "c"])
    tree = cv.hierarchy(table, linkage="complete")
    assert tree.members(2) == {0: ["a", "b", "c"], 1: ["far"]}
    assert cv.hierarchy(table.to_numpy()).members(height=1) == {0: [0, 2], 1: [1], 2: [3]}
    assert tree.to_frame().to_numpy().tolist() == [
        ["a", "b", 1, 2, 3],
        ["c", "merge 1", 3, 3, 2],
        ["far", "merge 2", 10, 4, 1],
    ]


def test_the_cophenetic_correlation_of_many_rows_rests_on_a_sample(rng, monkeypatch):
    monkeypatch.setattr(cophenetic, "EXACT_ROWS", 200)
    X = rng.normal(size=(500, 2))
    tree = cv.hierarchy(X, linkage="average")
    rows = tree.order[np.random.default_rng(0).choice(500, 200, replace=False)]
    heights = squareform(scipy_hierarchy.cophenet(tree.matrix))[np.ix_(rows, rows)]
    assert tree.cophenetic == pytest.approx(np.corrcoef(pdist(X[rows]), squareform(heights))[0, 1])


@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_euclidean_ward_and_single_keep_no_table_of_distances(rng, linkage):
    X = rng.normal(size=(6000, 3))
    cv.hierarchy(X[:3000], linkage=linkage)
    tracemalloc.start()
    cv.hierarchy(X, linkage=linkage).cut(3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkages_are_named_methods(rng, linkage):
    X = rng.normal(size=(60, 2))
    theirs = AgglomerativeClustering(linkage=linkage)
    ours, expected = (cv.stability(X, 3, clusterer=c, n_resamples=6) for c in (linkage, theirs))
    assert ours.jaccard == pytest.approx(expected.jaccard)
    assert ours.prediction_strength == pytest.approx(expected.prediction_strength)
    given = cv.stability(pdist(X), 3, clusterer=linkage, metric="precomputed", n_resamples=6)
    assert given.jaccard == pytest.approx(expected.jaccard)
    ours, expected = (
        cv.gap_statistic(X, clusterer=c, n_refs=2, k_max=4) for c in (linkage, theirs)
    )
    assert ours.gap == pytest.approx(expected.gap)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cv.hierarchy([1, 2], linkage="averge"), "Did you mean 'average'"),
        (lambda: cv.hierarchy([1, np.nan]), "missing|NaN"),
        (lambda: cv.hierarchy(np.arange(20_001), linkage="complete"), "at most 20,000 rows"),
        (lambda: cv.hierarchy(np.arange(20_001), metric="manhattan"), "20,000 rows under this"),
        (lambda: cv.hierarchy(np.arange(100_001)), "at most 100,000 rows"),
        (lambda: cv.hierarchy([1e200] * 3, metric="precomputed"), "too large"),
        (lambda: cv.hierarchy([1, 2]).cut(), "by k or by height"),
        (lambda: cv.hierarchy([1, 2]).cut(2, height=1), "by k or by height"),
        (lambda: cv.hierarchy([1, 2]).cut(3), "only 2 rows"),
        (lambda: cv.hierarchy([1, 2]).cut(1.5), "whole number"),
        (lambda: cv.hierarchy([1, 2]).cut(height=np.nan), "at least 0"),
        (lambda: cv.hierarchy([1, 2]).plot(truth=[1]), "lengths differ"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(cv.InputError, match=message):
        call()


@pytest.mark.parametrize("linkage", ["ward", "complete", "average"])
def test_ties_among_stored_distances_go_as_in_scipy(rng, linkage):
    distances = pdist(rng.integers(3, size=(700, 6)), "cityblock")
    ours = cv.hierarchy(distances, linkage=linkage, metric="precomputed")
    np.testing.assert_allclose(ours.matrix, scipy_hierarchy.linkage(distances, linkage))
