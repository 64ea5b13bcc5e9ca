"""A clusterer asked for too many clusters cuts in chance gaps, which are no support."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

import clustervet as cv


def by_ward(X, k):
    return fcluster(linkage(X, "ward"), k, "maxclust") - 1


def by_kmeans(X, k):
    return cv.kmeans(X, k).labels


def bells(rng, sizes, columns, apart):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(truth), columns))
    X[:, 0] += apart * truth
    return X, truth


@pytest.mark.slow
@pytest.mark.parametrize("cluster", [by_ward, by_kmeans])
@pytest.mark.parametrize("columns", [2, 10])
def test_slices_of_small_groups_are_seldom_supported(rng, cluster, columns):
    false = 0
    for _ in range(40):
        X, truth = bells(rng, [25, 25, 50], columns, 7)
        labels = cluster(X, 8)
        homes = np.array([np.bincount(truth[labels == code]).argmax() for code in range(8)])
        found = cv.separation(X, labels)
        false += ((found.separated | found.overlapping) & (homes[:, None] == homes)).any()
    assert false <= 3


def test_small_groups_that_lie_far_apart_stay_separated(rng):
    for sizes in [8, 8], [6, 40], [10, 10, 10]:
        assert cv.separation(*bells(rng, sizes, 2, 15)).all_separated


def test_bells_that_touch_keep_their_support(rng):
    X, _ = bells(rng, [150] * 5, 2, 3.3)
    assert not cv.separation(X, by_kmeans(X, 5)).joined
