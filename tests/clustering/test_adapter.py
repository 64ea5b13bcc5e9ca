import numpy as np
import pytest
from direct_clustering import groups, same_partition
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import clustervet as cv
from clustervet.clustering.adapter import METHODS, as_clusterer


def in_place(X, k):
    X *= 2
    return [f"group {label}" for label in cv.kmeans(X, k).labels]


@pytest.mark.parametrize(
    "clusterer",
    [
        *METHODS,
        None,
        "K-Means",
        KMeans(n_init=3),
        GaussianMixture(),
        AgglomerativeClustering(),
        DBSCAN(3),
        make_pipeline(PCA(2), KMeans(n_init=3)),
        in_place,
        cv.pam,
    ],
    ids=lambda clusterer: getattr(clusterer, "__name__", str(clusterer)[:20]),
)
def test_every_kind_finds_plain_groups_and_numbers_them_by_size(clusterer):
    X, truth = (values[30:] for values in groups(300, 3, apart=20))
    before, settings = X.copy(), repr(clusterer)
    labels = as_clusterer(clusterer).labels(X, 3)
    np.testing.assert_array_equal(labels, np.array([2, 0, 1])[truth])
    np.testing.assert_array_equal(X, before)
    assert repr(clusterer) == settings


def test_ward_matches_r_and_gives_k_clusters_on_tied_heights(heart_numbers):
    ward = as_clusterer("ward")
    assert np.bincount(ward.labels(heart_numbers, 4)).tolist() == [122, 76, 73, 32]
    grid = np.indices((4, 4)).reshape(2, -1).T
    assert [ward.labels(grid, k).max() + 1 for k in range(1, 17)] == list(range(1, 17))
    assert ward.labels([[1], [1], [1], [5]], 3).tolist() == [0, 0, 0, 1]


def test_mixtures_do_not_depend_on_units():
    X, truth = groups()
    assert same_partition(as_clusterer("gmm").labels(X * 1e-9, 3), truth)


def test_an_unseeded_estimator_follows_rng():
    X, method = np.random.default_rng(0).random((200, 5)), as_clusterer(KMeans(n_init=1))
    np.testing.assert_array_equal(method.labels(X, 9, rng=1), method.labels(X, 9, rng=1))
    assert (method.labels(X, 9, rng=1) != method.labels(X, 9, rng=2)).any()


def test_noise_stays_minus_one():
    X = np.vstack([[[500, 500]], groups()[0]])
    assert as_clusterer(DBSCAN(3)).labels(X)[0] == -1
    assert (as_clusterer(DBSCAN(1e-9)).labels(X) == -1).all()


@pytest.mark.parametrize(
    ("clusterer", "X", "message"),
    [
        ("wrad", [1, 2], "Did you mean 'ward'"),
        (KMeans, [1, 2], r"write KMeans\(\)"),
        (3, [1, 2], "A clusterer is"),
        (PCA(), [[1, 2], [3, 1]], "gives no labels"),
        (lambda X, k: [0], [1, 2], "1 labels for 2 rows"),
        ("average", np.arange(20_001), "at most 20,000 rows"),
        ("hdbscan", np.arange(50_001), "at most 50,000 rows"),
        ("gmm", np.eye(501), "at most 500 columns"),
    ],
    ids=range(8),
)
def test_refusals(clusterer, X, message):
    with pytest.raises(cv.InputError, match=message):
        as_clusterer(clusterer).labels(X, 2)


def test_only_pam_takes_another_metric():
    with pytest.raises(cv.InputError, match="Use the pam method"):
        as_clusterer("kmeans", metric="gower")
