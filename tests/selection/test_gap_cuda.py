import numpy as np
import pytest
from direct_clustering import groups, wss

import clustervet as cv
from clustervet.gpu import cupy_for


@pytest.fixture(autouse=True)
def _needs_gpu():
    try:
        cupy_for("cuda")
    except cv.InputError:
        pytest.skip("needs a GPU")


@pytest.mark.parametrize("reference", ["pca", "permutation"])
@pytest.mark.parametrize(
    ("rows", "columns", "k_max"), [(40, 5, 6), (300, 2, 10), (20_001, 7, 10), (3000, 300, 37)]
)
def test_curves_match_the_cpu(rows, columns, k_max, reference):
    X = groups(rows, columns, apart=30)[0]
    options = {"k_max": k_max, "n_refs": 4, "reference": reference}
    cpu, gpu = cv.gap_statistic(X, **options), cv.gap_statistic(X, device="cuda", **options)
    assert gpu.k == cpu.k
    np.testing.assert_allclose(gpu.wss, cpu.wss, rtol=5e-3)
    np.testing.assert_allclose(gpu.gap, cpu.gap, atol=5e-3)
    assert gpu.wss[4] == pytest.approx(wss(X, gpu.labels_at(5)), rel=1e-10)


def test_the_same_seed_repeats_on_any_threads():
    X = groups(30_000, 5)[0]
    first = cv.gap_statistic(X, n_refs=3, device="cuda")
    with cv.use_workers(1):
        second = cv.gap_statistic(X, n_refs=3, device="cuda")
    np.testing.assert_array_equal(first.reference_wss, second.reference_wss)


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-30, 0), (1e30, 0)])
def test_units_and_offsets_change_nothing(factor, offset):
    X = groups(2000)[0]
    moved = cv.gap_statistic(X * factor + offset, n_refs=3, device="cuda")
    np.testing.assert_allclose(moved.gap, cv.gap_statistic(X, n_refs=3).gap, atol=0.01)


def test_duplicate_rows_reach_a_wss_of_zero():
    X = np.repeat([[0.1, 0.7], [3.3, 0.2], [1.7, 9.1]], 500, axis=0)
    gap = cv.gap_statistic(X, n_refs=3, device="cuda")
    assert gap.k == 3
    assert not gap.wss[2:].any()
