"""`method="gmm"`, beside scikit-learn's mixture."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import clustervet as cv
from clustervet.clustering.gaussian_mixture import fit_gaussians
from clustervet.clustering.mixtures import bic


def ellipses(rows, columns, k):
    """They overlap a little, so that EM must move rows from their k-means cluster."""
    rng = np.random.default_rng(columns)
    labels = rng.integers(k, size=rows)
    shapes = np.eye(columns) + rng.normal(size=(k, columns, columns)) / 2 / columns**0.5
    X = np.einsum("ij,ijk->ik", rng.normal(size=(rows, columns)), shapes[labels])
    X[:, 0] += 7 * labels
    return X / np.sqrt(X.var(axis=0).mean())


@pytest.mark.parametrize(("rows", "columns", "k"), [(600, 1, 2), (900, 3, 3), (9000, 30, 3)])
def test_the_fit_is_that_of_scikit_learn(rows, columns, k):
    X = ellipses(rows, columns, k)
    ours = fit_gaussians(X, k, np.random.default_rng(0))
    theirs = GaussianMixture(k, n_init=3, random_state=0).fit(X)
    assert bic(ours, X) == pytest.approx(theirs.bic(X), abs=1e-3 * rows)
    assert adjusted_rand_score(ours.assign(X), theirs.predict(X)) > 0.995
    np.testing.assert_allclose(np.sort(ours.means[:, 0]), np.sort(theirs.means_[:, 0]), atol=5e-3)


def test_threads_do_not_change_the_fit():
    X, fits = ellipses(9000, 30, 3), []
    for threads in 1, 3:
        with cv.use_workers(threads):
            fits.append(fit_gaussians(X, 3, np.random.default_rng(0)))
    np.testing.assert_array_equal(fits[0].whitenings, fits[1].whitenings)


@pytest.mark.parametrize("k", [3, 5])
def test_far_off_ties_and_a_constant_column_are_fitted(k):
    truth = np.arange(90) % 3
    X = np.column_stack([1e9 + truth, np.ones(90), truth**2])
    assert adjusted_rand_score(fit_gaussians(X, k, np.random.default_rng(0)).assign(X), truth) == 1
