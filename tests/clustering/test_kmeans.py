import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from direct_clustering import best_transfer, groups, same_partition, wss
from llvmlite import binding
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import clustervet as cv
from clustervet.clustering import tiled
from clustervet.clustering.kmeans import kmeans_sweep
from clustervet.clustering.rescaling import Rescaling


@pytest.mark.parametrize(
    ("rows", "columns", "k"),
    [(1, 1, 1), (5, 1, 5), (63, 2, 3), (64, 3, 4), (65, 8, 5), (2500, 2, 9), (700, 9, 2),
     (129, 17, 40), (4000, 5, 101), (90, 300, 7)],
)  # fmt: skip
def test_the_result_is_consistent_and_no_single_move_improves_it(rows, columns, k):
    X = np.random.default_rng(rows).normal(size=(rows, columns))
    fit = cv.kmeans(X, k, n_init=3)
    assert fit.sizes.tolist() == sorted(np.bincount(fit.labels), reverse=True)
    assert fit.k == k
    np.testing.assert_allclose(fit.centers, [X[fit.labels == c].mean(axis=0) for c in range(k)])
    assert fit.wss == pytest.approx(wss(X, fit.labels), rel=1e-12)
    np.testing.assert_array_equal(fit.labels, cdist(X, fit.centers).argmin(axis=1))
    np.testing.assert_array_equal(fit.predict(X), fit.labels)
    assert best_transfer(X, fit.labels) < 1e-9


@pytest.mark.parametrize("draw", ["normal", "random", "lognormal"])
@pytest.mark.parametrize("shape", [(300, 2), (60, 10), (2000, 6)])
def test_as_good_as_scikit_learn(draw, shape):
    X = getattr(np.random.default_rng(0), draw)(size=shape)
    ks = [2, 3, 5, 7, 8, 10, 12]
    theirs = [KMeans(k, n_init=10, random_state=0).fit(X).inertia_ for k in ks]
    assert np.mean(np.divide([cv.kmeans(X, k).wss for k in ks], theirs)) < 1.005


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "off_the_means"), [(100_000, 1e-11), (200_000, 2e-5)])
@pytest.mark.slow
def test_a_large_table_without_groups_is_labelled_by_its_centres(dtype, rows, off_the_means):
    """Up to two million values the centres are the means; past that, within the stopping rule."""
    X = np.random.default_rng(0).normal(size=(rows, 11)).astype(dtype)
    fit = cv.kmeans(X, 8, n_init=1)
    squares = cdist(X, fit.centers, "sqeuclidean")
    np.testing.assert_array_equal(fit.labels, squares.argmin(axis=1))
    assert fit.sizes.tolist() == np.bincount(fit.labels).tolist()
    assert fit.wss == pytest.approx(squares.min(axis=1).sum(), rel=1e-11)
    assert fit.wss == pytest.approx(wss(X.astype(float), fit.labels), rel=off_the_means)
    X[5, 5] = np.nan
    with pytest.raises(cv.InputError, match="row 5, column 5"):
        cv.kmeans(X, 8)


def test_finds_a_tiny_far_group():
    X = np.vstack([groups(20_000, 4)[0], np.full((3, 4), 2000.0)])
    assert cv.kmeans(X, 4).sizes[-1] == 3


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-30, 0), (1e30, 0), (1e-120, 0)])
def test_units_and_offsets_change_nothing(factor, offset):
    X = groups(500, 3, 4, apart=5)[0]
    plain, moved = cv.kmeans(X, 4), cv.kmeans(X * factor + offset, 4)
    np.testing.assert_array_equal(moved.labels, plain.labels)
    assert moved.wss / factor**2 == pytest.approx(plain.wss, rel=1e-7)


def test_rotating_and_reordering_change_nothing():
    rng = np.random.default_rng(0)
    X, order = groups(400, 5, 4, apart=7)[0], rng.permutation(400)
    turned = (X @ np.linalg.qr(rng.normal(size=(5, 5))).Q)[order]
    assert same_partition(cv.kmeans(turned, 4).labels, cv.kmeans(X, 4).labels[order])


@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.slow
def test_tight_clusters_too_far_apart_for_float32(columns):
    X, truth = groups(400, columns, 4)
    X = X * 1e-3 + 1e9 * (truth // 2)[:, None]
    fit = cv.kmeans(X, 4)
    assert same_partition(fit.labels, truth)
    assert fit.wss == pytest.approx(wss(X, truth), rel=1e-9)


@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.slow
def test_one_huge_row_or_constant_column_hides_nothing(columns):
    X, truth = groups(300, columns)
    with_row = cv.kmeans(np.vstack([np.full(columns, 1e35), X]), 4)
    assert same_partition(with_row.labels, [9, *truth])
    assert same_partition(cv.kmeans(np.c_[X, np.full(300, 2.0**100)], 3).labels, truth)


@pytest.mark.parametrize("k", [3, 4, 60])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_fewer_distinct_rows_than_k(k, offset):
    distinct = np.array([[0.1, 0.7], [3.3, 0.2], [1.7, 9.1]]) + offset
    fit = cv.kmeans(np.repeat(distinct, [30, 20, 10], axis=0), k)
    assert (fit.k, fit.wss, fit.sizes.tolist()) == (3, 0, [30, 20, 10])
    np.testing.assert_array_equal(fit.centers, distinct)


def test_identical_rows_are_one_cluster():
    for value in 0.0, 0.1:
        fit = cv.kmeans(np.full((20, 3), value), 4)
        assert (fit.k, fit.wss) == (1, 0)


def test_duplicates_stay_together():
    X = np.random.default_rng(0).integers(3, size=(500, 3))
    fit = cv.kmeans(X, 20)
    assert fit.k == 20
    assert len(np.unique(np.c_[X, fit.labels], axis=0)) == 27


@pytest.mark.parametrize("columns", [1, 40])
def test_an_emptied_cluster_is_refilled(columns, monkeypatch):
    # From these seeds the middle cluster takes 2 and 6, then loses both to its neighbours.
    X = np.outer([-1, 0.4, 0.4, 0.4, 2, 6, 7, 7, 7, 11], np.ones(columns))
    monkeypatch.setattr(tiled.Tiled, "seed", lambda *_: np.array([[0, 4, 9]]))
    laid_out = tiled.Tiled(X, Rescaling.of(X), 3)
    cost = laid_out.run([3], None, keep_all=False)[0].item() / laid_out.rescaling.scale**2
    assert cost < 0.9 * wss(X, X[:, 0] > 4)
    stranded = laid_out.rescaling.inward(np.outer([0, 7, 1000], np.ones(columns)))
    assert laid_out.settle([3], stranded, 1)[0].sizes.all()


def test_wss_never_rises_with_k():
    for seed in range(40):
        X = np.random.default_rng(seed).normal(size=(150, 2))
        fits = kmeans_sweep(X, range(1, 50), n_init=1, rng=seed)
        assert (np.diff([fit.wss for fit in fits]) < 0).all()
        assert [fit.k for fit in fits] == list(range(1, 50))


def test_a_sweep_answers_in_the_order_asked():
    assert [fit.k for fit in kmeans_sweep(groups()[0], [5, 2, 5, 1])] == [5, 2, 5, 1]


@pytest.mark.parametrize(
    ("rows", "columns", "k", "n_init"), [(20_000, 6, 8, 10), (120_000, 40, 9, 5), (600, 50, 30, 9)]
)
@pytest.mark.slow
def test_threads_change_nothing(rows, columns, k, n_init):
    X = groups(rows, columns, k, apart=3)[0]
    fits = []
    for threads in 1, 2, 3:
        with cv.use_workers(threads):
            fit = cv.kmeans(X, k, n_init=n_init)
        fits.append((fit.labels, fit.centers, fit.wss))
    np.testing.assert_equal(fits[1:], fits[:2])


def test_the_loops_give_the_same_compiled_and_in_python(monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 12))
    compiled = cv.kmeans(X, 7)
    monkeypatch.setattr(tiled, "LONG_PASS", 0)
    np.testing.assert_array_equal(cv.kmeans(X, 7).labels, compiled.labels)


def test_any_numeric_table_is_taken_and_left_alone():
    X = np.round(groups()[0] * 10)
    expected, frozen = cv.kmeans(X, 3).labels, X.copy()
    frozen.flags.writeable = False
    tables = [X.astype(np.float32), X.astype(int), frozen, np.asfortranarray(X), X.tolist()]
    for table in [*tables, pd.DataFrame(X), pl.DataFrame(X), sparse.csr_array(X)]:
        np.testing.assert_array_equal(cv.kmeans(table, 3).labels, expected)
    np.testing.assert_array_equal(X, frozen)


def test_the_result_presents_itself():
    fit = cv.kmeans(pd.DataFrame({"size": [0, 1, 2, 9], "b": [1, 1, 1, 5]}), 2)
    assert repr(fit) == "KMeansResult(k=2, wss=2, sizes=[3, 1])"
    assert fit.to_dict() == {"k": 2, "wss": 2, "sizes": [3, 1], "centers": [[1, 1], [9, 5]]}
    assert fit.to_frame().to_numpy().tolist() == [[3, 1, 1], [1, 9, 5]]
    assert fit.plot().get_xlabel() == "size"
    assert fit.predict([[8, 8], [0, 0]]).tolist() == [1, 0]
    assert fit.predict(pd.DataFrame({"b": [5, 9], "size": [9, 0]})).tolist() == [1, 0]
    with pytest.raises(cv.InputError, match="'c', but the clusters were made in 'size' and 'b'"):
        fit.predict(pd.DataFrame({"size": [1], "c": [1]}))
    with pytest.raises(cv.InputError, match="3 columns"):
        fit.predict([[1, 2, 3]])


@pytest.mark.parametrize(
    ("X", "k", "options", "message"),
    [
        ([[1], [2]], 3, {}, "only 2 rows"),
        ([[1], [2]], 0, {}, "k must be"),
        ([[1], [2]], 1.5, {}, "k must be"),
        ([[1], [2]], 2, {"n_init": 0}, "n_init"),
        ([[1], [np.nan]], 2, {}, "missing"),
        ([[1], [np.inf]], 2, {}, "infinity"),
        ([[1], [1e200]], 2, {}, "squares"),
        ([[0], [1e-200]], 2, {}, "squares"),
    ],
)
def test_bad_input_is_refused(X, k, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.kmeans(X, k, **options)


@pytest.mark.parametrize(("cpu", "features"), [("generic", ""), ("haswell", "+avx,+avx2,+fma")])
@pytest.mark.slow
def test_narrower_processors(cpu, features):
    if features and not binding.get_host_cpu_features().get("avx2"):
        pytest.skip("needs AVX2")
    script = """
import numpy as np, clustervet as cv
from direct_clustering import *
for rows, columns, k in (301, 1, 3), (2001, 11, 7):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    fit = cv.kmeans(X, k)
    assert abs(fit.wss / wss(X, fit.labels) - 1) < 1e-12 and best_transfer(X, fit.labels) < 1e-9
    X, truth = groups(rows, columns, k)
    assert same_partition(cv.kmeans(X, k).labels, truth)
"""
    settings = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | settings,
        cwd=Path(__file__).parents[1],
        check=True,
    )
