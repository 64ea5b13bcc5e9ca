import numpy as np
import pandas as pd
import polars as pl
import pytest
from direct_silhouette import direct_silhouette, groups
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import silhouette_samples
from sklearn.neighbors import kneighbors_graph

import clustervet as cv
from clustervet.distances import tiles
from clustervet.distances.space import as_space
from clustervet.measures.silhouette import silhouettes

REAL = "euclidean sqeuclidean cityblock cosine correlation seuclidean mahalanobis minkowski"
POSITIVE = "chebyshev canberra braycurtis jensenshannon"
BINARY = "hamming jaccard dice russellrao rogerstanimoto sokalsneath"


@pytest.mark.parametrize("metric", f"{REAL} {POSITIVE} {BINARY}".split())
def test_scipy_metrics_by_name(metric):
    # Sorted by cluster, so that variances taken from one tile would be wrong.
    X, labels = groups(700, 12, 3)
    X, labels = X[np.argsort(labels)], np.sort(labels)
    X = X > 0 if metric in BINARY else np.abs(X) if metric in POSITIVE else X
    distances = squareform(pdist(X, metric))
    expected = direct_silhouette(distances, labels, "precomputed").values
    assert_allclose(cv.silhouette(X, labels, metric=metric).values, expected, atol=1e-9)
    in_tiles = silhouettes(X, [labels, labels], metric=metric)[1]
    assert_allclose(in_tiles.values, expected, atol=1e-9)
    rows, columns = np.array([5, 0, 699, 5]), np.arange(700)[::-2].copy()
    matrix = as_space(X, metric).between(rows, columns)
    assert_allclose(matrix, distances[np.ix_(rows, columns)], atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_tables_too_large_to_copy_are_read_in_place(metric, monkeypatch):
    monkeypatch.setattr(tiles, "_MOST_COPIED", 0)
    X, labels = groups(2500, 3, 4)
    expected = silhouette_samples(cdist(X, X, metric), labels, metric="precomputed")
    assert_allclose(cv.silhouette(X, labels, metric=metric).values, expected, atol=1e-6)
    estimate = cv.estimate_silhouette(X, labels, metric=metric, tolerance=0.05)
    assert_allclose(estimate.values, expected[estimate.rows], atol=1e-6)


def test_a_function_as_metric():
    X, labels = groups(40, 3, 2)
    result = cv.silhouette(X, labels, metric=lambda u, v: np.abs(u - v).max())
    assert_allclose(result.values, direct_silhouette(X, labels, "chebyshev").values)


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        ([[1, 1], [1, 2], [1, 4]], "seuclidean", "Column 0 is constant"),
        ([[1, 2], [2, 4], [4, 8]], "mahalanobis", "combinations"),
        ([[1, 1], [1, 2], [2, 4]], "correlation", "Row 0 is constant"),
        ([[0, 0], [0, 0], [2, 4]], "braycurtis", "undefined"),
        ([[np.nan, 1], [1, np.nan], [2, 4]], "gower", "no filled column in common"),
        ([[np.inf, 1], [1, 2], [2, 4]], "gower", "infinity"),
        (np.ones((3, 2)), "precomputed", "square matrix or a condensed"),
        (np.ones(4), "precomputed", "square matrix or a condensed"),
        (np.ones(6), "precomputed", "4 rows but labels has 3"),
        (np.ones((3, 3)), "precomputed", "diagonal"),
        (np.triu(np.ones((3, 3)), 1), "precomputed", "not symmetric"),
        ([1, -1, 1], "precomputed", "negative"),
        ([1, np.nan, 1], "precomputed", "NaN"),
        (squareform([1, np.nan, 1], checks=False), "precomputed", "NaN"),
        (kneighbors_graph(np.eye(3), 1, mode="distance"), "precomputed", "neighbour graph"),
    ],
)
def test_undefined_distances_are_refused(X, metric, message):
    with pytest.raises(cv.InputError, match=message):
        cv.silhouette(X, [0, 0, 1], metric=metric)


@pytest.mark.slow
def test_precomputed_in_every_form():
    X, labels = groups(600, 3, 4)
    labels -= 1
    kept = labels >= 0
    expected = direct_silhouette(X[kept], labels[kept]).values
    square = cdist(X, X)
    shuffled_columns = pd.DataFrame(square).sample(frac=1, axis=1, random_state=0)
    for form in (square, pdist(X), square.astype("f4"), square.T, shuffled_columns):
        values = cv.silhouette(form, labels, metric="precomputed").values
        assert_allclose(values[kept], expected, atol=1e-7)


@pytest.mark.slow
def test_precomputed_in_several_bands_with_weights():
    X, labels = groups(2500, 3, 5)
    weights = np.arange(len(X)) % 3
    copies = np.repeat(np.arange(len(X)), weights)
    expected = silhouette_samples(cdist(X[copies], X[copies]), labels[copies], metric="precomputed")
    for form in (cdist(X, X), pdist(X), pdist(X).astype("f4")):
        result = cv.silhouette(form, labels, metric="precomputed", sample_weight=weights)
        assert_allclose(result.values[copies], expected, atol=1e-7)


@pytest.mark.parametrize("cell", [(3, 290), (290, 3), (200, 200)])
@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "NaN"), (np.inf, "infinity"), (-1, "negative"), (500, "symmetric|diagonal")],
)
def test_one_bad_cell_anywhere_among_distances(cell, value, message):
    X, labels = groups(300, 3, 4)
    square = cdist(X, X)
    square[cell] = value
    with pytest.raises(cv.InputError, match=message):
        cv.silhouette(square, labels, metric="precomputed")


def test_gower_on_heart_matches_r(heart):
    features = heart.drop(columns="disease")
    for table in (features, pl.from_pandas(features)):
        result = cv.silhouette(table, heart["disease"], metric="gower")
        assert result.mean == pytest.approx(0.1867166967, abs=1e-9)


def test_gower_by_hand():
    table = pd.DataFrame(
        {
            "amount": [0, 5, 20],
            "colour": ["red", "blue", None],
            "grade": pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True),
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-11"]),
            "member": [True, False, True],
        }
    )
    expected = [(0.25 + 1 + 1 + 1) / 4, (1 + 0.5 + 1 + 0) / 4, (0.75 + 0.5 + 1) / 3]
    rows = np.arange(3)
    assert_allclose(as_space(table, "gower").between(rows, rows), squareform(expected))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("density", [0.01, 0.4])
def test_sparse_rows_with_empty_and_repeated_ones(metric, density):
    X = sparse.random_array((700, 200), density=density, rng=0).toarray()
    X[:4], X[10:20], X[30] = 0, X[20:30], -X[31]
    labels = np.arange(700) % 4
    expected = silhouette_samples(X, labels, metric=metric)
    for form in (np.asarray, sparse.csr_matrix, sparse.coo_array):
        assert_allclose(cv.silhouette(form(X), labels, metric=metric).values, expected, atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_sparse_rows_far_from_the_origin(metric):
    X = sparse.random_array((300, 200), density=0.02, rng=0).toarray()
    X[:, 0] = 1e8
    labels = np.arange(300) % 3
    values = cv.silhouette(sparse.csr_array(X), labels, metric=metric).values
    assert_allclose(values, direct_silhouette(X, labels, metric).values, atol=1e-9)


def test_very_wide_sparse_rows_stay_sparse():
    X = sparse.csr_array(([1.0, 2, 8, 9], ([0, 1, 2, 3], [0, 0, 10**9, 10**9])), (4, 10**9 + 1))
    expected = direct_silhouette([[1, 0], [2, 0], [0, 8], [0, 9]], [0, 0, 1, 1]).values
    assert_allclose(cv.silhouette(X, [0, 0, 1, 1]).values, expected)
    with pytest.raises(cv.InputError, match="needs dense rows"):
        cv.silhouette(X, [0, 0, 1, 1], metric="chebyshev")
