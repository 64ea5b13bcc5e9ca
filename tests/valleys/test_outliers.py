"""Far rows, on tables where it is known which rows were put far away."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.valleys.outliers import far_rows


def far(X, labels=None):
    return np.flatnonzero(far_rows(X, np.zeros(len(X)) if labels is None else labels)).tolist()


@pytest.fixture
def three():
    return make_blobs(600, centers=[(0, 0), (20, 0), (0, 20)], random_state=0)


@pytest.mark.parametrize("shape", [(30, 2), (400, 1), (400, 60), (200_000, 3)])
def test_normal_rows_have_no_outliers(shape):
    assert far(np.random.default_rng(0).normal(size=shape)) == []


LONG_TAILS = {
    "lognormal": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "Pareto": lambda rng, shape: rng.pareto(2, shape),
    "Student": lambda rng, shape: rng.standard_t(3, shape),
    "mostly zero": lambda rng, shape: rng.lognormal(size=shape) * (rng.random(shape) < 0.05),
    "rare yes": lambda rng, shape: (
        rng.normal(size=shape) * [1, 1, 0] + 50 * (rng.random(shape) < [0, 0, 0.01])
    ),
}


@pytest.mark.parametrize("kind", LONG_TAILS)
def test_long_tails_have_next_to_none(kind):
    assert len(far(LONG_TAILS[kind](np.random.default_rng(0), (5000, 3)))) <= 5


def test_rings_have_none():
    assert far(*make_circles(800, noise=0.04, factor=0.4, random_state=0)) == []


def test_a_row_between_the_clusters_is_far_but_a_mislabelled_one_is_not(three):
    X, y = three
    X[3], y[4] = (15, 15), (y[4] + 1) % 3
    assert far(X, np.array(["a", "b", "c"])[y]) == [3]


@pytest.mark.parametrize("label", [-1, 3])
def test_noise_and_a_cluster_of_two_are_measured_against_the_rest(three, label):
    X, y = three
    X[0], y[:2] = (90, 90), label
    assert far(X, y) == [0]


def test_many_outliers_do_not_hide_one_another(three):
    X, y = three
    X[:40] = np.random.default_rng(0).uniform(100, 1000, (40, 2))
    assert far(X, y) == list(range(40))


def test_neighbours_of_strided_queries():
    X = np.random.default_rng(0).random((400, 2))
    assert nearest_neighbors(X, 1, queries=X[::3])[1].ravel().tolist() == list(range(0, 400, 3))


def test_a_tight_set_that_the_labels_missed_is_no_outliers():
    X, y = make_blobs([2000, 60, 40], centers=[(0, 0), (50, 0), (50, 70)], random_state=0)
    assert far(X, y > 0) == []
