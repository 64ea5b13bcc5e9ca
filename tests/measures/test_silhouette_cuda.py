from importlib.util import find_spec

import numpy as np
import pytest
from direct_silhouette import direct_silhouette, groups
from numpy.testing import assert_allclose

import clustervet as cv

needs_gpu = pytest.mark.skipif(not find_spec("cupy"), reason="needs CuPy and a GPU")


@needs_gpu
@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_matches_the_definition_on_far_tight_clusters(scale):
    X, labels = groups(1001, 5, 4)
    X = (X * 1e-3 + 1e8 * (labels // 2)[:, None]) * scale
    X[:10] = X[10]
    values = cv.silhouette(X, labels, device="cuda").values
    assert_allclose(values, direct_silhouette(X, labels).values, atol=1e-8)


@needs_gpu
@pytest.mark.parametrize(("rows", "columns", "k"), [(3, 1, 3), (20_011, 130, 7), (17_000, 2, 900)])
def test_matches_the_cpu_with_weights_and_noise(rows, columns, k):
    X, labels = groups(rows, columns, k)
    options = {"labels": labels - 1, "sample_weight": 1 + np.arange(rows) % 3}
    on_gpu, on_cpu = cv.silhouette(X, **options, device="cuda"), cv.silhouette(X, **options)
    assert_allclose(on_gpu.values, on_cpu.values, atol=1e-6)
    assert_allclose(on_gpu.b, on_cpu.b, rtol=1e-6)


@pytest.mark.skipif(bool(find_spec("cupy")), reason="CuPy is installed")
def test_a_missing_gpu_is_named():
    with pytest.raises(cv.InputError, match="needs an NVIDIA GPU and CuPy"):
        cv.silhouette([0, 1, 2], [0, 0, 1], device="cuda")
