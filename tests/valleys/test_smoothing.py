"""Discrete columns: which are one variable, and what they share."""

import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import clustervet as cv
from clustervet.valleys.smoothing import smoothed, variables_among


def test_levels_and_copies_are_one_variable_wherever_they_stand():
    rng = np.random.default_rng(0)
    color, size = np.eye(3)[rng.integers(3, size=(2, 200))]
    smoker, rating = rng.integers(2, size=200), rng.integers(5, size=200)
    X = np.c_[color[:, 0], size, smoker, color[:, 1:], rating, 7 * smoker]
    assert variables_among(X) == [[0, 5, 6], [1, 2, 3], [4, 8], [7]]


def rare_marks(rng, y, columns):
    return rng.random((len(y), columns)) < 0.03 + 0.25 * (np.arange(columns) % 20 == y[:, None])


def genotypes(rng, y, columns):
    chances = rng.uniform(0.1, 0.5, columns) + rng.normal(0, 0.05, (y.max() + 1, columns))
    return rng.binomial(2, chances.clip(0, 1)[y])


@pytest.mark.slow
@pytest.mark.parametrize("k", [1, 3, 5])
@pytest.mark.parametrize("make", [rare_marks, genotypes])
def test_classes_in_far_more_columns_than_rows(make, k):
    y = np.arange(150) % k
    choice = cv.choose_k(make(np.random.default_rng(0), y, 2000))
    assert choice.k == k
    assert adjusted_rand_score(y, choice.labels) > 0.95


@pytest.mark.slow
def test_memory_is_linear_in_discrete_columns():
    X = genotypes(np.random.default_rng(0), np.arange(60) % 3, 10_000).astype(float)
    tracemalloc.start()
    smoothed(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * X.nbytes
