import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from clustervet.clustering.mixtures import SHAPES, Bells
from clustervet.clustering.spectral import slowest_modes


@pytest.fixture
def rows(rng):
    truth = np.arange(600) % 3
    X = rng.normal(size=(600, 3)) @ [[1, 0.5, 0], [0, 1, 0], [0, 0, 2]] + 4 * np.eye(3)[truth]
    return X - X.mean(axis=0), truth


def test_a_shared_shape_is_scikit_learns_tied_mixture(rows):
    X, truth = rows
    ours = Bells(X, np.zeros((3, 3))).fit(truth, "shared")
    theirs = GaussianMixture(3, covariance_type="tied", tol=1e-6, random_state=0).fit(X)
    assert ours.likelihood == pytest.approx(theirs.score(X) * len(X), abs=0.5)
    # We count each bell's share, where the last follows from the others.
    assert -2 * ours.merit() == pytest.approx(theirs.bic(X) + np.log(len(X)), abs=1)
    assert adjusted_rand_score(ours.labels, theirs.predict(X)) > 0.97


def test_the_likelihood_of_own_shapes_is_that_of_students_densities(rows):
    X, truth = rows
    fit = Bells(X, np.zeros((3, 3))).fit(truth, "own")
    densities = [
        stats.multivariate_t(mean, np.linalg.inv(root @ root.T), fit.rule.freedom).logpdf(X)
        + (offset - np.linalg.slogdet(root)[1])
        for mean, root, offset in zip(
            fit.rule.means, fit.rule.whitenings, fit.rule.offsets, strict=True
        )
    ]
    assert fit.likelihood == pytest.approx(logsumexp(densities, axis=0).sum())


@pytest.mark.parametrize("shape", SHAPES)
def test_a_rule_gives_its_labels_also_when_lifted(rows, rng, shape):
    X, truth = rows
    fit = Bells(X, np.zeros((3, 3))).fit(truth, shape)
    origin, axes = rng.normal(size=7), np.linalg.qr(rng.normal(size=(7, 3)))[0]
    assert np.array_equal(fit.rule.lifted(origin, axes).assign(origin + X @ axes.T), fit.labels)


@pytest.mark.parametrize("rows_each", [40, 200])
def test_the_slowest_modes_span_the_separate_parts(rng, rows_each):
    parts = np.repeat(np.arange(3), rows_each)
    modes = slowest_modes(rng.normal(size=(len(parts), 4)) + 50 * np.eye(4)[parts], 15, 3)
    for part in range(3):
        marks = (parts == part) / np.sqrt(rows_each)
        assert np.linalg.norm(marks @ modes) > 0.8
