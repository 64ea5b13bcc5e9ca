"""Samples' raw counts of genes, which differ in sequencing depth."""

import numpy as np
import pytest

import clustervet as cv

pytestmark = pytest.mark.slow

GROUPS = np.arange(36) % 3


def counts(depths, changed, seed=0):
    rng = np.random.default_rng(seed)
    effects = rng.lognormal(0, 1, (3, 600)) ** (rng.random(600) < changed)
    means = rng.lognormal(4, 2, 600) * effects[GROUPS] * depths[:, None]
    return rng.poisson(means * rng.gamma(20, 0.05, means.shape))


def test_depth_hides_no_groups_and_a_deeper_sample_joins_its_own(tmp_path):
    table = counts(np.random.default_rng(1).lognormal(0, 0.4, 36), 0.15)
    result = cv.analyze(table, truth=GROUPS)
    assert (result.choice.k, result.agreement.adjusted_rand) == (3, 1)
    assert sum("sequencing depth" in note for note in result.data.notes) == 1
    result.model.save(tmp_path / "m")
    assert cv.load_model(tmp_path / "m").assign(table * 4).labels.tolist() == result.labels.tolist()


@pytest.mark.parametrize("method", ["kmeans", "pam", "ward"])
def test_every_method_looks_past_depth(method):
    table = counts(np.repeat([1, 3], 18), 0.15)
    assert cv.analyze(table, k=3, method=method, truth=GROUPS).agreement.adjusted_rand == 1


def test_two_depths_are_no_groups_unless_totals_are_to_count():
    table = counts(np.repeat([1, 3], 18), 0)
    assert (cv.analyze(table).choice.k, cv.analyze(table, metric="euclidean").choice.k) == (1, 2)


def test_the_size_of_shops_counts():
    rng = np.random.default_rng(0)
    sales = np.outer(np.repeat([30, 600], [45, 15]), rng.lognormal(0, 0.6, 365))
    result = cv.analyze(rng.poisson(sales * rng.gamma(20, 0.05, sales.shape)))
    assert (result.metric, result.choice.k) == ("euclidean", 2)


def test_the_picture_shows_the_groups_and_not_the_depth():
    result = cv.analyze(counts(np.repeat([1, 3], 18), 0.15))
    # The loadings are drawn after the three clusters.
    dots = np.concatenate([c.get_offsets() for c in result.plot().collections[:3]])
    assert cv.silhouette(dots, np.repeat([0, 1, 2], 12)).mean > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_counts_that_are_mostly_zero_keep_their_distance_and_have_no_groups(seed):
    rng = np.random.default_rng(seed)
    rates = np.exp(rng.normal(-1.5, 1.5, 400) + rng.normal(0, 0.3, (500, 1)))
    result = cv.analyze(rng.poisson(rates))
    assert (result.metric, result.choice.k) == ("euclidean", 1)
