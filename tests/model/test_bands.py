"""The kernels that every new row passes through, beside their definitions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clustervet.model.census import count_below
from clustervet.model.support import Support

SHAPES = [(0, 3), (1, 1), (257, 5), (700, 600)]


@pytest.mark.parametrize("shape", SHAPES)
def test_values_on_a_cut_are_not_below_it(shape):
    rng = np.random.default_rng(0)
    X, cuts = rng.integers(9, size=shape) * 1.0, rng.integers(9, size=(shape[1], 13)) * 1.0
    np.testing.assert_array_equal(count_below(X, cuts).counts, (X[:, :, None] < cuts).sum(axis=0))


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_outside_every_ball(shape):
    rng, columns = np.random.default_rng(0), shape[1]
    scale, centers = rng.uniform(1, 2, columns), rng.normal(size=(7, columns))
    radii = rng.uniform(0.9, 1.1, 7) * np.sqrt(1.3 * columns)
    X = np.asfortranarray(rng.normal(size=shape))
    X[1:2] = 1e150
    support = Support(scale, centers, radii, np.zeros(7, int), np.ones(7, int))
    expected = (cdist(X / scale, centers) > radii).all(axis=1)
    np.testing.assert_array_equal(support.outside(X), expected)
