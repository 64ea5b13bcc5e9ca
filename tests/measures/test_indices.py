import math

import direct_measures as direct
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.datasets import make_circles, make_moons

import clustervet as cv
from clustervet.measures.silhouette import silhouette_and_pairs


def test_heart_matches_fpc(heart, heart_numbers):
    result = cv.indices(heart_numbers, heart["chest pain"])
    figures = result.calinski_harabasz, result.dunn, result.hubert_gamma
    assert figures == pytest.approx((7.236837821, 0.01397742158, 0.01589417911), abs=1e-7)
    result = cv.indices(heart_numbers, heart["chest pain"], metric="manhattan")
    assert (result.dunn, result.hubert_gamma) == pytest.approx((0.0114205354, 0.0199917244), 1e-5)


def test_connectivity_matches_clvalid(heart, heart_numbers):
    assert cv.indices(heart_numbers, heart["chest pain"]).connectivity == pytest.approx(558.690079)


def test_dbcv_matches_r_dbscan_on_rows_sorted_densest_first(heart, heart_numbers):
    assert cv.indices(heart_numbers, heart["chest pain"]).dbcv == pytest.approx(-0.37233102975)
    moons = make_moons(300, noise=0.05, random_state=0)
    assert cv.indices(*moons).dbcv == pytest.approx(0.63125610365)


def test_dbcv_tree_grown_in_several_calls(monkeypatch):
    monkeypatch.setattr("clustervet.measures.density._PRODUCTS_PER_CALL", 700)
    X, labels = direct.groups(np.random.default_rng(6), 200, 2, 2)
    assert cv.indices(X, labels).dbcv == pytest.approx(direct.dbcv(X, labels))


@pytest.mark.parametrize(
    ("rows", "columns", "k"), [(6, 1, 2), (200, 2, 4), (300, 11, 40), (150, 70, 3), (60, 768, 3)]
)
@pytest.mark.parametrize("spread", [0.3, 4])
def test_matches_scikit_learn_and_the_definitions(rows, columns, k, spread):
    X, labels = direct.groups(np.random.default_rng(rows), rows, columns, k, spread)
    labels[-1] = k
    D, result = cdist(X, X), cv.indices(X, labels)
    assert result.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(X, labels))
    assert result.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(X, labels))
    expected = direct.dunn_and_gamma(D, labels)
    assert (result.dunn, result.hubert_gamma) == pytest.approx(expected, rel=1e-6, abs=1e-6)
    assert result.connectivity == pytest.approx(direct.connectivity(D, labels))
    assert result.dbcv == pytest.approx(direct.dbcv(X, labels), abs=1e-6)


def test_linear_indices_over_many_tasks():
    X, labels = direct.groups(np.random.default_rng(0), 150_000, 16, 5)
    result = cv.indices(X, labels, linear_only=True)
    assert result.to_frame()["value"].tolist() == pytest.approx(
        [metrics.calinski_harabasz_score(X, labels), metrics.davies_bouldin_score(X, labels)]
    )


def test_dbcv_prefers_rings_where_centres_mislead():
    X, rings = make_circles(400, noise=0.03, factor=0.4, random_state=0)
    right, wrong = cv.indices(X, rings), cv.indices(X, X[:, 0] > 0)
    assert right.dbcv > 0.3 > 0 > wrong.dbcv
    assert right.connectivity == 0 < wrong.connectivity
    assert right.calinski_harabasz < wrong.calinski_harabasz


def test_noise_is_left_out_but_dilutes_dbcv():
    X, labels = direct.groups(np.random.default_rng(1), 120, 3, 3)
    labels[90:] = -1
    noisy, clean = cv.indices(X, labels).to_dict(), cv.indices(X[:90], labels[:90]).to_dict()
    assert noisy == pytest.approx(clean | {"coverage": 0.75, "dbcv": direct.dbcv(X, labels)})
    assert cv.indices(X, labels, noise=None).k == 4


def test_duplicate_rows():
    X = np.repeat([[0.1, 1e8], [0.7, 3.3]], 15, axis=0)
    result = cv.indices(X, np.repeat([0, 1], 15))
    assert (result.calinski_harabasz, result.davies_bouldin, result.dunn) == (math.inf, 0, math.inf)
    assert (result.connectivity, result.dbcv) == (0, 1)
    assert result.to_dict()["dunn"] is None


def test_clusters_on_one_centre_overlap_without_end():
    assert cv.indices([-1, 1, -2, 2], [0, 0, 1, 1]).davies_bouldin == math.inf


def test_other_metrics_give_the_indices_that_need_distances_only():
    X, labels = direct.groups(np.random.default_rng(2), 700, 4, 3, 1)
    X = X.round()
    D = cdist(X, X, "cityblock")
    dunn, gamma = direct.dunn_and_gamma(D, labels)
    expected = {"dunn": dunn, "hubert_gamma": gamma, "connectivity": direct.connectivity(D, labels)}
    for result in cv.indices(X, labels, metric="l1"), cv.indices(D, labels, metric="precomputed"):
        assert result.to_frame()["value"].to_dict() == pytest.approx(expected, abs=1e-6)
        assert math.isnan(result.calinski_harabasz)


def test_sparse_rows_and_synonyms():
    X, labels = direct.groups(np.random.default_rng(3), 50, 4, 3)
    expected = cv.indices(X, labels).to_dict()
    assert cv.indices(csr_array(X), labels, metric="l2").to_dict() == pytest.approx(expected)


def test_quadratic_work_waits_and_a_pass_is_reused(monkeypatch):
    X, labels = direct.groups(np.random.default_rng(4), 80, 2, 3)
    pairs = silhouette_and_pairs(X, labels)[1]
    monkeypatch.setattr("clustervet.measures.indices.silhouette_and_pairs", None)
    monkeypatch.setattr("clustervet.measures.indices.density", None)
    assert "dunn=…" in repr(cv.indices(X, labels))
    assert cv.indices(X, labels, pairs=pairs, linear_only=True).to_dict()["dunn"] == pairs.dunn


def test_changing_the_data_afterwards_changes_nothing():
    X, labels = direct.groups(np.random.default_rng(5), 80, 2, 3)
    expected, result = cv.indices(X, labels).to_dict(), cv.indices(X, labels)
    X[:], labels[:] = 0, 0
    assert result.to_dict() == expected


@pytest.mark.parametrize(
    ("X", "labels", "message"),
    [
        ([1, 2, 3], [0, 0, 0], "at least two clusters"),
        ([1, 2, 3], [0, 0, -1], "at least two clusters"),
        ([1, 2, 3], [0, 1, 2], "cluster of its own"),
        ([1, 2, 3], [0, 1], "lengths differ"),
        ([1, 2, np.nan], [0, 1, 1], "missing value"),
        ([1e200, 2e200, 0], [0, 1, 1], "Multiply X"),
        (pd.DataFrame([1, 2, 3]), pd.Series([0, 1, 1], [2, 1, 0]), "different pandas indexes"),
    ],
)
def test_bad_input(X, labels, message):
    with pytest.raises(cv.InputError, match=message):
        cv.indices(X, labels)


def test_plot_names_every_index(heart, heart_numbers):
    ax = cv.indices(heart_numbers, heart["chest pain"]).plot()
    assert "DBCV" in " ".join(text.get_text() for text in [*ax.get_yticklabels(), *ax.texts])
