import numpy as np
import pytest
from direct_silhouette import direct_silhouette, groups
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom

import clustervet as cv
from clustervet.measures.sampling import sample_until


def test_sampled_rows_are_exact_and_small_clusters_are_kept():
    X, labels = groups(4000, 3, 4)
    labels[:3], labels[3:50] = 7, -1
    estimate = cv.estimate_silhouette(X, labels, tolerance=0.01)
    kept = np.flatnonzero(labels >= 0)
    exact = direct_silhouette(X[kept], labels[kept])
    sampled = np.searchsorted(kept, estimate.rows)
    assert len(set(estimate.rows)) == len(estimate.rows) < 3000
    assert_allclose(estimate.values, exact.values[sampled], atol=1e-6)
    assert_array_equal(estimate.neighbor, exact.neighbor[sampled])
    assert_array_equal(estimate.labels, labels[estimate.rows])
    assert estimate.by_cluster.loc[7, "sampled"] == 3
    assert estimate.coverage == len(kept) / 4000
    low, high = estimate.interval
    assert low < exact.values.mean() < high <= low + 0.02


def population(kind, rng):
    match kind:
        case "spread":
            return [rng.uniform(-1, 1, 60_000), rng.uniform(0, 1, 20_000)]
        case "a few misplaced rows":
            return [np.where(rng.random(50_000) < 0.001, -0.95, 0.95) for _ in range(2)]
        case "many skewed clusters":
            return [1 - 2 * rng.beta(1, 9, 30 + 30_000 // size) for size in range(1, 40)]


@pytest.mark.parametrize("kind", ["spread", "a few misplaced rows", "many skewed clusters"])
@pytest.mark.slow
def test_the_interval_covers_the_mean(kind):
    rng, runs = np.random.default_rng(0), 300
    strata = population(kind, rng)
    sizes, values = np.array([len(stratum) for stratum in strata]), np.concatenate(strata)
    starts = np.cumsum(sizes) - sizes
    covered = 0
    for _ in range(runs):
        estimate = sample_until(lambda c, ranks: values[starts[c] + ranks], sizes, 0.01, rng)
        assert estimate.margin <= 0.01
        covered += abs(estimate.mean - values.mean()) <= estimate.margin
    assert covered >= binom.ppf(0.01, runs, 0.95)


def test_intervals_of_real_silhouettes_cover():
    X, labels = groups(6000, 2, 5, apart=2)
    exact = cv.silhouette(X, labels).mean
    intervals = [
        cv.estimate_silhouette(X, labels, tolerance=0.02, rng=s).interval for s in range(60)
    ]
    assert sum(low <= exact <= high for low, high in intervals) >= binom.ppf(0.01, 60, 0.95)


def test_a_tiny_tolerance_ends_with_every_row():
    X, labels = groups(2500, 2, 3)
    estimate = cv.estimate_silhouette(X, labels, tolerance=1e-9)
    assert estimate.interval == pytest.approx([direct_silhouette(X, labels).values.mean()] * 2)


def test_linear_metrics_are_exact():
    X, labels = groups(3000, 4, 3)
    estimate = cv.estimate_silhouette(X, labels, metric="cosine")
    expected = direct_silhouette(X, labels, "cosine").values.mean()
    assert estimate.interval == pytest.approx((expected, expected))


def test_tolerance_must_be_positive():
    with pytest.raises(cv.InputError, match="tolerance"):
        cv.estimate_silhouette([0, 1, 2], [0, 0, 1], tolerance=0)
