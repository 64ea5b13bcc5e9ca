from importlib import import_module

import numpy as np
import pytest
from direct_clustering import best_swap_cost, groups
from scipy.spatial.distance import cdist, pdist

import clustervet as cv


def test_heart_with_gower_matches_r(heart):
    features = heart.drop(columns="disease")
    fit = cv.pam(features, 2, metric="gower")
    assert fit.cost == pytest.approx(0.2152408881, abs=1e-9)
    assert sorted(fit.medoids) == [76, 190]
    assert cv.silhouette(features, fit.labels, metric="gower").mean == pytest.approx(0.2654783199)
    assert cv.agreement(fit.labels, truth=heart["disease"]).purity == pytest.approx(0.8052805281)


# From R's cluster::pam.
@pytest.mark.parametrize(
    ("metric", "cost", "medoids"),
    [
        ("euclidean", 2.15704075519, [89]),
        ("euclidean", 1.85829319215, [54, 263]),
        ("euclidean", 1.54262707501, [58, 62, 70, 116, 134]),
        ("euclidean", 1.2728813687, [24, 44, 70, 89, 96, 114, 116, 180, 183, 206, 212, 255]),
        ("manhattan", 2.7521419431, [59, 70, 95, 243, 255]),
        ("manhattan", 2.24099878631, [64, 65, 70, 77, 85, 95, 96, 102, 116, 137, 255, 270]),
    ],
)
def test_heart_numbers_match_r(heart_numbers, metric, cost, medoids):
    fit = cv.pam(heart_numbers, len(medoids), metric=metric)
    assert fit.cost == pytest.approx(cost, abs=1e-9)
    assert sorted(fit.medoids) == medoids


@pytest.mark.parametrize(("rows", "k"), [(1, 1), (7, 7), (61, 4), (2000, 1), (1001, 6), (400, 90)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
def test_no_swap_improves_the_result(rows, k, metric):
    X = np.random.default_rng(rows).normal(size=(rows, 3))
    distances, fit = cdist(X, X, metric), cv.pam(X, k, metric=metric)
    assert fit.k == k
    assert fit.cost == pytest.approx(distances[:, fit.medoids].min(axis=1).mean())
    np.testing.assert_array_equal(fit.labels, distances[:, fit.medoids].argmin(axis=1))
    assert fit.sizes.tolist() == sorted(np.bincount(fit.labels), reverse=True)
    assert best_swap_cost(distances, fit.medoids) >= fit.cost - 1e-12


def test_threads_kept_distances_and_precomputed_ones_change_nothing(monkeypatch):
    X = groups(1500, 3, 5, apart=3)[0]
    expected = cv.pam(X, 5).medoids
    np.testing.assert_array_equal(cv.pam(pdist(X), 5, metric="precomputed").medoids, expected)
    np.testing.assert_array_equal(cv.pam(cdist(X, X), 5, metric="precomputed").medoids, expected)
    monkeypatch.setattr(import_module("clustervet.clustering.pam"), "_KEPT_DISTANCES", 500_000)
    with cv.use_workers(1):
        np.testing.assert_array_equal(cv.pam(X, 5).medoids, expected)
        np.testing.assert_array_equal(cv.pam(pdist(X), 5, metric="precomputed").medoids, expected)


@pytest.mark.parametrize("copies", [1, 100])
def test_fewer_distinct_rows_than_k(copies):
    fit = cv.pam(np.repeat([[0.1], [3.3], [1.7]], np.array([5, 3, 2]) * copies, axis=0), 6)
    assert (fit.cost, (fit.sizes // copies).tolist()) == (0, [5, 3, 2])


def test_the_result_presents_itself():
    fit = cv.pam([[0, 0], [1, 0], [2, 0], [9, 0]], 2)
    assert repr(fit) == "PamResult(k=2, cost=0.5, sizes=[3, 1])"
    assert fit.to_dict() == {"k": 2, "cost": 0.5, "sizes": [3, 1], "medoids": [1, 3]}
    assert fit.to_frame()["medoid"].tolist() == [1, 3]
    assert fit.plot().has_data()
    assert cv.pam(pdist([[0], [1], [9]]), 2, metric="precomputed").plot().has_data()


def test_limits():
    with pytest.raises(cv.InputError, match="only 2 rows"):
        cv.pam([[1], [2]], 3)
    with pytest.raises(cv.InputError, match="at most 50,000 rows"):
        cv.pam(np.arange(50_001), 3)
