import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles

import clustervet as cv


@pytest.fixture(scope="module")
def three():
    return make_blobs(450, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)


def test_distant_groups_have_an_empty_valley(three):
    found = cv.separation(*three)
    assert found.all_separated
    assert found.joined == []
    assert (found.to_frame()["depth"] > 0.95).all()
    np.testing.assert_array_equal(found.evidence, found.evidence.T)


def test_the_group_that_was_cut_in_two_is_named(three):
    X, y = three
    labels = np.array(["a", "b", "c"], object)[y]
    labels[(y == 1) & (X[:, 1] > 0)] = "b2"
    assert cv.separation(X, labels).joined == [("b", "b2")]


@pytest.mark.parametrize("columns", [1, 2, 10, 200])
@pytest.mark.parametrize("k", [2, 5])
def test_no_two_slices_of_one_cloud_are_separated(columns, k):
    X = np.random.default_rng(0).normal(size=(400, columns))
    assert not cv.separation(X, cv.kmeans(X, k).labels).separated.any()


def test_rings_are_separated_and_arcs_of_one_ring_are_not():
    X, ring = make_circles(800, noise=0.04, factor=0.4, random_state=0)
    labels = np.where(ring == 1, 2, X[:, 0] > 0)
    assert cv.separation(X, labels).joined == [(0, 1)]


def test_a_yes_or_no_column_makes_no_valley():
    rng = np.random.default_rng(0)
    sex = rng.integers(2, size=400)
    assert cv.separation(np.c_[rng.normal(size=(400, 2)), 10 * sex], sex).joined == [(0, 1)]


def test_depth_is_near_that_of_the_true_density():
    # Midway between two bells 4 deviations apart, the density is 2·exp(−2) of that at a peak.
    X, y = make_blobs(8000, centers=[(0,), (4,)], random_state=0)
    assert cv.separation(X, y).depth[0, 1] == pytest.approx(1 - 2 * np.exp(-2), abs=0.12)


@pytest.mark.parametrize("change", [lambda X: X + 1e8, lambda X: X * 1e-30, lambda X: X * 1e30])
def test_offset_and_scale_change_nothing(three, change):
    X, y = three
    expected = cv.separation(X, y).evidence
    np.testing.assert_allclose(cv.separation(change(X), y).evidence, expected, rtol=0.01)


def test_noise_is_left_out_and_tiny_clusters_are_not_tested(three):
    X, y = three
    found = cv.separation(X, np.r_[[-1] * 10, [3] * 2, y[12:]])
    assert found.clusters.tolist() == [0, 1, 2, 3]
    assert not found.tested[3].any()
    assert (found.joined, found.all_separated) == ([], False)


def test_clusters_of_one_row_are_not_tested():
    assert not cv.separation([[0], [1], [9]], [0, 1, 2]).tested.any()


def test_equal_rows_are_one_group():
    assert cv.separation(np.ones((40, 2)), np.arange(40) % 2).joined == [(0, 1)]


def test_a_small_cluster_survives_the_sampling_of_a_large_table():
    X, y = make_blobs([60_000, 60], centers=[(0, 0), (20, 0)], random_state=0)
    assert cv.separation(X, y).all_separated


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.zeros(450), "fewer than two"),
        (np.arange(450), "up to 200 clusters"),
        (pd.Series([0, 1]), "450"),
    ],
)
def test_bad_labels_are_named(three, labels, message):
    with pytest.raises(cv.InputError, match=message):
        cv.separation(three[0], labels)


@pytest.mark.parametrize("rings", [False, True])
def test_a_few_wrong_labels_join_nothing(three, rings):
    X, y = make_circles(800, noise=0.04, factor=0.4, random_state=0) if rings else three
    wrong = np.random.default_rng(0).random(len(y)) < 0.04
    found = cv.separation(X, np.where(wrong, (y + 1) % (y.max() + 1), y))
    assert (found.all_separated, found.groups) == (True, [])


def test_groups_are_the_clusters_cut_from_one_blob_despite_wrong_labels(three):
    X, y = three
    slices = np.where(y == 0, np.digitize(X[:, 0], [-0.5, 0.5]), np.where(y == 1, X[:, 1] > 0, 0))
    labels = 10 * y + slices
    labels[::30] = np.random.default_rng(0).permutation(labels[::30])
    assert cv.separation(X, labels).groups == [[0, 1, 2], [10, 11]]


@pytest.mark.parametrize(("columns", "seed"), [(8, 16), (20, 14), (20, 20)])
def test_a_border_drawn_just_beside_a_valley_still_counts(columns, seed):
    X = np.random.default_rng(seed).normal(size=(220, columns))
    X[180:, 0] += 4.5
    labels = np.arange(220) >= 180
    labels[np.argsort(-X[:180, 0])[:25:5]] = True
    assert cv.separation(X, labels).all_separated
