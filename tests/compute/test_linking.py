"""What the lean compiler does in Numba's place."""

import pickle

import numpy as np
import pytest

from clustervet.clustering.seed_kernels import add_up
from clustervet.compute.compiled import inlined, kernel


@inlined
def _scaled(value, factor):
    return value * factor


@kernel
def _extremes(a, b, c):
    return min(a, b), max(a, b), min(a, b, c), max(a, b, c)


@kernel
def _calling(a):
    return _scaled(a, 2) + _scaled(a, 0.5) + _extremes(a, 1, 7)[3]


@pytest.mark.parametrize(
    "numbers", [(3, -2, 9), (2, 2.5, -1), (np.nan, 1.0, 2.0), (1.0, np.nan, 0.0), (0.0, -0.0, 0.0)]
)
def test_min_and_max_are_pythons(numbers):
    found, expected = _extremes(*numbers), _extremes.py_func(*numbers)
    assert [repr(float(value)) for value in found] == [repr(float(value)) for value in expected]


def test_kernels_call_helpers_and_each_other():
    assert _calling(4) == 8 + 2 + 7


def test_a_kernel_travels_by_name():
    assert pickle.loads(pickle.dumps(add_up)) is add_up
