"""The truncated SVD of sparse rows, beside NumPy's full one."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import clustervet as cv
from clustervet.features.embedding import reduction


def signed(rows, columns, rank):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(rows, rank)) * 0.9 ** np.arange(rank)) @ rng.normal(
        size=(rank, columns)
    )


@pytest.mark.parametrize(("shape", "rank"), [((400, 250), 120), ((30, 300), 30), ((300, 8), 3)])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-60, 0), (1e60, 0), (1, 3000)])
def test_the_axes_hold_as_much_as_the_exact_ones(shape, rank, unit, offset):
    X = signed(*shape, rank)
    X[:, 1:] += offset
    axes = reduction.Reduction.fit(csr_array(X * unit), None, "X").axes
    count = axes.shape[1]
    np.testing.assert_allclose(axes.T @ axes, np.eye(count), atol=1e-12)
    exact, found = (np.linalg.svd(rows, compute_uv=False)[:count] for rows in (X, X @ axes))
    np.testing.assert_allclose(found, exact, rtol=0.01, atol=1e-4 * exact[1])


def test_counts_lose_nothing_in_single_precision():
    rng = np.random.default_rng(0)
    X = csr_array(rng.poisson(rng.gamma(0.2, 0.5, (5, 300))[rng.integers(5, size=400)]) * 1.0)
    found = reduction.Reduction.fit(X, None, "X")
    weighted = found._weighted(X[:, found.used]).toarray()
    exact = np.linalg.svd(weighted, full_matrices=False)[2][:5]
    np.testing.assert_allclose(np.abs(exact @ found.axes[:, :5]), np.eye(5), atol=1e-3)


def test_threads_do_not_change_the_axes(monkeypatch):
    monkeypatch.setattr(reduction, "_CELLS_IN_A_BAND", 1000)
    X, found = csr_array(signed(200, 90, 60)), []
    for threads in 1, 3:
        with cv.use_workers(threads):
            found.append(reduction.Reduction.fit(X, None, "X").axes)
    np.testing.assert_array_equal(*found)
