import numpy as np
import pandas as pd
import pytest
from direct_clustering import groups
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans

import clustervet as cv


# From fpc's clusterboot, with 500 resamples or more.
@pytest.mark.parametrize(
    ("clusterer", "sizes", "expected"),
    [
        ("kmeans", [169, 134], [0.929, 0.912]),
        ("kmeans", [121, 79, 62, 41], [0.835, 0.686, 0.647, 0.623]),
        ("ward", [122, 108, 73], [0.642, 0.626, 0.464]),
    ],
)
def test_heart_matches_fpc(heart_numbers, clusterer, sizes, expected):
    result = cv.stability(
        heart_numbers, len(sizes), clusterer=clusterer, n_resamples=600, n_init=100
    )
    assert result.by_cluster["size"].tolist() == sizes
    np.testing.assert_allclose(result.by_cluster["jaccard"], expected, atol=0.03)


# From fpc's prediction.strength, with 300 splits.
@pytest.mark.parametrize(("k", "expected"), [(2, 0.748), (3, 0.466), (4, 0.376)])
def test_prediction_strength_matches_fpc(heart_numbers, k, expected):
    strength = cv.stability(heart_numbers, k, n_resamples=600).prediction_strength
    assert strength == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize(
    "clusterer",
    [None, "pam", "ward", "gmm", KMeans(n_init=3), DBSCAN(4), lambda X, k: cv.kmeans(X, k).labels],
)
def test_plain_groups_are_wholly_stable(clusterer):
    result = cv.stability(groups(150, apart=30)[0], 3, clusterer=clusterer, n_resamples=8)
    assert result.jaccard.tolist() == [1, 1, 1]
    assert result.prediction_strength == 1
    assert (result.confidence[~np.isnan(result.confidence)] == 1).all()


def test_a_row_between_two_groups_is_the_least_sure():
    X, truth = groups(200, k=2)
    X = np.vstack([X, (X[truth == 0].mean(axis=0) + X[truth == 1].mean(axis=0)) / 2])
    confidence = cv.stability(X, 2).confidence
    assert 0.2 < confidence[-1] < 0.8
    assert (confidence[:-1] == 1).all()


def test_given_labels_are_judged_as_they_are():
    X, truth = groups(apart=30)
    labels = pd.Series(np.array(["c", "a", "b"])[truth], index=range(1000, 1300))
    labels.iloc[:10] = "a"
    result = cv.stability(pd.DataFrame(X, labels.index), labels=labels)
    assert result.by_cluster.index.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(result.jaccard, [100 / 110, 1, 90 / 100], atol=0.01)
    assert result.confidence.tolist() == [0] * 10 + [1] * 290
    assert result.to_frame()["cluster"].equals(labels)


def test_clusters_that_merge_are_not_both_sure():
    X, truth = groups(200, k=2, apart=30)
    result = cv.stability(X, 2, labels=np.where(np.arange(200) < 20, 2, truth))
    np.testing.assert_allclose(result.jaccard, [0.8, 1, 0.2], atol=0.02)
    assert result.by_cluster["dissolved"].tolist() == [0, 0, 1]
    assert result.confidence.tolist() == [0] * 20 + [1] * 180


def test_noise_is_no_cluster():
    X = np.vstack([[[500, 500]], groups(apart=30)[0]])
    result = cv.stability(X, clusterer=DBSCAN(4), n_resamples=30)
    assert result.clusters.tolist() == [0, 1, 2]
    assert np.isnan(result.confidence).tolist() == [True] + [False] * 300


def test_pam_takes_any_distance(heart):
    X = groups(100, apart=4)[0]
    direct = cv.stability(X, 3, clusterer="pam", metric="manhattan")
    given = cv.stability(cdist(X, X, "cityblock"), 3, clusterer="pam", metric="precomputed")
    np.testing.assert_allclose(given.jaccard, direct.jaccard)
    mixed = cv.stability(heart.drop(columns="disease"), 2, clusterer="pam", metric="gower")
    assert mixed.sizes.tolist() == [171, 132]


def test_threads_change_nothing():
    X, results = groups(2000, apart=2)[0], []
    for threads in 1, 2:
        with cv.use_workers(threads):
            result = cv.stability(X, 4)
            results.append((result.resample_jaccard, result.confidence, result.prediction_strength))
    np.testing.assert_equal(*results)


def test_an_estimator_s_own_k_is_the_default():
    assert cv.stability(groups()[0], clusterer=KMeans(4), n_resamples=2).k == 4


def test_the_result_presents_itself():
    result = cv.stability(groups(apart=30)[0], 3)
    assert repr(result) == "Stability(k=3, mean=1.000, weakest=1.000)"
    assert result.to_dict()["by_cluster"][0]["jaccard"] == 1
    assert result.plot().has_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give k"),
        ({"k": 301}, "only 300 rows"),
        ({"k": 0, "labels": np.arange(300) % 2}, "k must be"),
        ({"k": np.zeros(300)}, "labels=labels"),
        ({"labels": [0, 1]}, "lengths differ"),
        ({"clusterer": DBSCAN(1e-9)}, "Every row is noise"),
        ({"X": [1, 2, 3], "k": 2}, "at least 4 rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.stability(**{"X": groups()[0]} | options)
