"""The shortcuts of large tables, forced on small ones and checked against the definition."""

from dataclasses import replace

import numpy as np
import pytest
from direct_silhouette import direct_silhouette, groups
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

import clustervet as cv
from clustervet.distances import far_field_kernels, pruned, tails
from clustervet.distances.far_field import Tree
from clustervet.distances.points import Points
from clustervet.measures import silhouette_pruned, silhouette_sample
from clustervet.measures.silhouette import LabelledRows, silhouettes

ROWS = 1800


@pytest.fixture
def shortcuts(monkeypatch):
    monkeypatch.setattr(silhouette_pruned, "LEAST_ROWS", 0)
    monkeypatch.setattr(silhouette_pruned, "WORTH_IT", np.inf)
    monkeypatch.setattr(pruned, "_MIRRORED_ROWS", 400)


def awkward(shape, columns):
    rng = np.random.default_rng(columns)
    X, labels = groups(ROWS, columns, 4, apart=1.5)
    if shape == "mixed up":
        labels = rng.permutation(labels)
    elif shape == "duplicates":
        X = X.round()
        X[labels == 0], X[labels == 1] = X[0], X[0] + 1
    elif shape == "singletons":
        labels[:30] = np.arange(10, 40)
    elif shape == "far and tight":
        X = X * 1e-4 + 1e5 * rng.normal(size=(2, columns))[labels // 2]
    elif shape == "huge offset":
        X += 1e12
    elif shape == "lopsided":
        labels = np.where(np.arange(ROWS) < ROWS - 100, 0, labels)
    elif shape == "long tails":
        X += rng.standard_cauchy(X.shape) ** 3
    elif shape == "shells":
        X *= (10.0**labels / np.linalg.norm(X, axis=1))[:, None]
    elif shape == "flat":
        X = X[:, :1] * np.arange(columns, 0, -1)
    elif shape == "many":
        labels = cdist(X, X[:400]).argmin(axis=1)
    elif shape in ("vast", "minute"):
        X *= 1e120 if shape == "vast" else 1e-110
    return X, labels


SHAPES = [
    *("touching", "mixed up", "duplicates", "singletons", "far and tight", "huge offset"),
    *("lopsided", "long tails", "shells", "flat", "many", "vast", "minute"),
]


def assert_exact(result, expected):
    np.testing.assert_allclose(result.values, expected.values, rtol=0, atol=1e-6)
    np.testing.assert_allclose(result.a, expected.a, rtol=5e-7)
    np.testing.assert_allclose(result.b, expected.b, rtol=5e-7)


@pytest.mark.parametrize("columns", [1, 2, 3, 6])
@pytest.mark.parametrize("shape", SHAPES)
def test_pruning_keeps_every_row_exact(shortcuts, shape, columns):
    X, labels = awkward(shape, columns)
    result, expected = cv.silhouette(X, labels), direct_silhouette(X, labels)
    assert_exact(result, expected)
    for row in np.flatnonzero(result.neighbor != expected.neighbor):
        tied = cdist(X[[row]], X[labels == result.neighbor[row]]).mean()
        assert tied == pytest.approx(expected.b[row], rel=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_narrowest_bounds_hold_every_mean_distance(shape):
    X, labels = awkward(shape, 12)
    weights = np.random.default_rng(0).exponential(size=ROWS)
    rows = LabelledRows(X, [labels], "euclidean", None, weights)
    bounds, block = rows.prunings[0].bounds, rows.block()
    if bounds.covariances is not None:
        sums = tails.product_sums(block.space, block.groups, bounds.moments, bounds.covariances)
        bounds = replace(bounds, excesses=tails.excesses(sums))
    members = (labels[:, None] == np.unique(labels)) * weights[:, None]
    means = (cdist(X, X) @ members / members.sum(axis=0)).T
    for cluster in np.flatnonzero(bounds.is_large):
        low, high = np.sqrt(bounds._narrowed(X, cluster, bounds.covariances[cluster]))
        assert (low <= means[cluster] * (1 + 1e-9)).all()
        assert (high >= means[cluster] * (1 - 1e-9)).all()
    means[block.groups.codes[0], np.arange(ROWS)] = np.inf
    assert bounds.wanted(block.space, block.groups)[means.argmin(axis=0), np.arange(ROWS)].all()


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_third_pass_rules_out_more(shortcuts, monkeypatch, on_dask):
    X, labels = groups(4400, 16, 8, apart=0.7)
    before = LabelledRows(X, [labels], "euclidean", None).work()
    monkeypatch.setattr(tails, "tail_work", lambda *_: 0)
    assert LabelledRows(X, [labels], "euclidean", None).work() < before
    assert_exact(cv.silhouette(lazy(X) if on_dask else X, labels), direct_silhouette(X, labels))


@pytest.mark.parametrize("columns", [2, 6])
def test_weights_act_as_copies_and_noise_is_left_out(shortcuts, columns):
    X, labels = groups(ROWS, columns, 6, apart=1.5)
    weights = np.random.default_rng(0).integers(0, 3, ROWS) * (labels != 5)
    labels[::7] = -1
    copies = np.repeat(np.arange(ROWS), weights * (labels >= 0))
    result = cv.silhouette(X, labels, sample_weight=weights)
    expected = direct_silhouette(X[copies], labels[copies])
    np.testing.assert_allclose(result.values[copies], expected.values, rtol=0, atol=1e-6)
    assert np.array_equal(np.isnan(result.values), labels < 0)


@pytest.mark.parametrize("columns", [2, 6])
def test_several_partitions_each_with_its_own_noise(shortcuts, columns):
    X, labels = groups(ROWS, columns, 6)
    partitions = [labels, np.where(X[:, 0] > 1, -1, labels // 2), np.where(labels, labels, -1)]
    for result, each in zip(silhouettes(X, partitions), partitions, strict=True):
        expected = direct_silhouette(X[each >= 0], each[each >= 0])
        np.testing.assert_allclose(result.values[each >= 0], expected.values, rtol=0, atol=1e-6)
        assert np.array_equal(result.neighbor[each >= 0], expected.neighbor)


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_the_far_field_keeps_its_bound(columns):
    rng = np.random.default_rng(0)
    # Rows in line with the targets come nearest to the bound.
    rows = rng.exponential(size=(20_000, 1)) + rng.normal(0, 0.05, (20_000, columns))
    weights, targets = rng.random(20_000), np.linspace(-8, 20, 320)[:, None] * np.ones(columns)
    sums = Tree.of(rows, weights).sums(Points(targets, "euclidean"))
    expected = cdist(targets, rows) @ weights
    np.testing.assert_allclose(sums, expected, rtol=2 * far_field_kernels.TOLERANCE)


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "k", "apart"), [(2, 12, 5), (16, 20, 1)])
def test_large_tables_take_the_shortcuts_on_any_threads(columns, k, apart):
    X, labels = groups(40_000, columns, k, apart=apart)
    assert LabelledRows(X, [labels], "euclidean", None).work() < 0.4 * 40_000**2 / 2
    with cv.use_workers(1):
        one = cv.silhouette(X, labels)
    with cv.use_workers(3):
        assert np.array_equal(cv.silhouette(X, labels).values, one.values)
    sums = cdist(X[:200], X) @ np.eye(k)[labels]
    own, sizes = (np.arange(200), labels[:200]), np.bincount(labels)
    np.testing.assert_allclose(one.a[:200], sums[own] / (sizes[labels[:200]] - 1), rtol=5e-7)
    sums[own] = np.inf
    np.testing.assert_allclose(one.b[:200], (sums / sizes).min(axis=1), rtol=5e-7)


def test_all_pairs_remain_where_nothing_can_be_ruled_out_or_rows_are_few():
    X, labels = groups(16_000, 8, 10, apart=0)
    assert LabelledRows(X, [labels], "euclidean", None).work() == 16_000**2 / 2
    X, labels = groups(10_000, 2, 10, apart=50)
    assert LabelledRows(X, [labels], "euclidean", None).work() == 10_000**2 / 2


def lazy(X):
    return pytest.importorskip("dask.array").from_array(X, ((300, 0, 1, len(X) - 301), -1))


@pytest.mark.parametrize("columns", [2, 6])
@pytest.mark.parametrize("shape", ["touching", "singletons", "far and tight"])
def test_pruning_on_dask(shortcuts, monkeypatch, shape, columns):
    monkeypatch.setattr("clustervet.measures.silhouette_dask._LEAST_BLOCK_ROWS", 1)
    X, labels = awkward(shape, columns)
    labels[100:301] = -1
    result, kept = cv.silhouette(lazy(X), labels), labels >= 0
    expected, values = direct_silhouette(X[kept], labels[kept]), result.values.compute()
    np.testing.assert_allclose(values[kept], expected.values, rtol=0, atol=1e-6)
    assert np.isnan(values[~kept]).all()


def assert_errors_hold(estimate, exact, most):
    errors = np.abs(np.asarray(estimate.values) - exact.values)
    assert np.array_equal(np.isnan(errors), np.isnan(exact.values))
    assert np.mean(errors[~np.isnan(errors)] <= estimate.row_error) >= 0.95
    assert estimate.row_error < most
    assert estimate.mean == pytest.approx(exact.mean, abs=0.005)


@pytest.mark.parametrize("columns", [2, 6])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_row_is_estimated_within_the_stated_error(shape, columns):
    X, labels = awkward(shape, columns)
    estimate = cv.estimate_silhouette(X, labels, every_row=True)
    assert_errors_hold(estimate, direct_silhouette_with_mean(X, labels), 0.06)


def direct_silhouette_with_mean(X, labels):
    exact = direct_silhouette(X, labels)
    exact.mean = exact.values.mean()
    return exact


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "on_dask", "most"),
    [("euclidean", False, 0.015), ("euclidean", True, 0.015), ("chebyshev", True, 0.15)],
)
def test_the_stated_errors_hold_over_seeds(metric, on_dask, most):
    X, labels = groups(9000, 5, 4, apart=1.5)
    X[:20] *= 30
    labels[20:200] = -1
    exact, missed = cv.silhouette(X, labels, metric=metric), 0
    for seed in range(3 if on_dask else 40):
        estimate = cv.estimate_silhouette(
            lazy(X) if on_dask else X, labels, metric=metric, every_row=True, rng=seed
        )
        assert estimate.by_cluster["sampled"].sum() < 3000
        assert_errors_hold(estimate, exact, most)
        missed += not estimate.interval[0] <= exact.mean <= estimate.interval[1]
    assert missed <= (0 if on_dask else 2)


@pytest.mark.slow
def test_analyze_is_exact_where_that_is_cheap_and_scores_every_row_anyway():
    X, labels = groups(120_000, 2, 12, apart=5)
    result = cv.analyze(X, labels=labels, scale="none")
    assert isinstance(result.silhouette, cv.Silhouette)
    X, labels = groups(120_000, 8, 2)
    result = cv.analyze(X, labels=labels, scale="none")
    assert isinstance(result.silhouette, cv.SilhouetteEstimate)
    assert result.to_frame()[["silhouette", "neighbor"]].notna().all(axis=None)


@pytest.mark.parametrize("seed", range(4))
def test_a_very_far_row_does_not_round_away_the_others(seed):
    X, labels = groups(2400, 6, 4, seed, 1.5)
    X += np.random.default_rng(seed).standard_cauchy(X.shape) ** 3
    assert_exact(cv.silhouette(X, labels), direct_silhouette(X, labels))


def test_many_clusters_do_not_thin_the_sample_of_each():
    X = np.random.default_rng(0).random((16_000, 1))
    labels = (60 * X[:, 0]).astype(int)
    estimate = cv.estimate_silhouette(X, labels, every_row=True)
    errors = np.abs(estimate.values - cv.silhouette(X, labels).values)
    assert np.quantile(errors, 0.95) <= estimate.row_error < 0.015


@pytest.mark.parametrize("shape", ["touching", "singletons", "far and tight", "long tails"])
def test_sampled_rows_are_exact_against_their_candidates_alone(shape, monkeypatch):
    monkeypatch.setattr(silhouette_sample, "_CELLS_IN_A_PIECE", 1)
    monkeypatch.setattr(silhouette_sample, "piece_rows", lambda *_: 3)
    X, labels = awkward(shape, 5)
    labels[-50:] = -1
    rows = LabelledRows(X, [labels], "euclidean", "auto")
    clusters = np.arange(rows.partitions[0].k)
    sample = silhouette_sample.score_pruned(rows, rows.pruning.bounds, clusters, 0 * clusters)
    expected = silhouette_samples(cdist(X[:-50], X[:-50]), labels[:-50], metric="precomputed")
    np.testing.assert_allclose(sample.values, expected[sample.rows], atol=1e-6, rtol=0)


def test_thousands_of_small_clusters_take_the_shortcut():
    X = np.random.default_rng(0).random((60_000, 4))
    labels = KDTree(X[:2000]).query(X)[1]
    assert LabelledRows(X, [labels], "euclidean", "auto")._shortcut[1]
    shuffled = np.random.default_rng(0).permutation(labels)
    assert not LabelledRows(X, [shuffled], "euclidean", "auto")._shortcut[1]
