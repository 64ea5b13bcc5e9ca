"""The consensus matrix and its PAC, against counts over the resamples that a clusterer saw."""

import numpy as np
import pytest

import clustervet as cv
from clustervet.measures import consensus


def watched(X, label, n_resamples):
    """The stability under `label`, and the direct consensus. Column 0 holds the row's number."""
    n, seen = len(X), []

    def clusterer(rows):
        seen.append((rows[:, 0].astype(int), label(rows[:, 1:])))
        return seen[-1][1]

    table = np.column_stack([np.arange(n), X])
    result = cv.stability(table, labels=label(X), clusterer=clusterer, n_resamples=n_resamples)
    together, both = np.zeros((2, n, n))
    for rows, labels in seen:
        both[np.ix_(rows, rows)] += 1
        together[np.ix_(rows, rows)] += (labels[:, None] == labels) & (labels >= 0)
    direct = np.where(both > 0, together / np.maximum(both, 1), np.nan)
    np.fill_diagonal(direct, 1)
    return result, direct


def direct_pac(matrix):
    pairs = matrix[np.triu_indices(len(matrix), 1)]
    pairs = pairs[~np.isnan(pairs)]
    return np.mean((pairs > 0.1) & (pairs < 0.9))


def thirds(X):
    return X[:, 0].argsort().argsort() * 3 // len(X)


def with_noise(X):
    return np.where(X[:, 1] > np.quantile(X[:, 1], 0.8), -1, thirds(X))


def pairs_of_rows(X):
    return X[:, 0].argsort().argsort() // 2


@pytest.mark.parametrize(
    ("n", "label", "n_resamples"),
    [(300, thirds, 25), (150, with_noise, 3), (20, thirds, 700), (500, pairs_of_rows, 10)],
)
def test_against_a_direct_count(rng, n, label, n_resamples):
    result, direct = watched(rng.normal(size=(n, 2)), label, n_resamples)
    np.testing.assert_array_equal(result.consensus, direct)
    assert 0 < result.pac == pytest.approx(direct_pac(direct))
    assert result.to_dict()["pac"] == result.pac


def test_a_large_table_is_followed_by_a_sample_of_rows(rng, monkeypatch):
    monkeypatch.setattr(consensus, "MOST_ROWS", 50)
    result, direct = watched(rng.normal(size=(200, 2)), thirds, 20)
    rows = result.consensus_rows
    assert len(set(rows)) == 50
    np.testing.assert_array_equal(result.consensus, direct[np.ix_(rows, rows)])
    assert result.pac == pytest.approx(direct_pac(result.consensus))


def test_pac_is_lowest_at_the_true_k(rng):
    X = np.repeat([[0, 0], [12, 0], [6, 10]], 40, axis=0) + rng.normal(size=(120, 2))
    two, three, four = (cv.stability(X, k, n_resamples=40).pac for k in (2, 3, 4))
    assert three == 0
    assert min(two, four) > 0.05
