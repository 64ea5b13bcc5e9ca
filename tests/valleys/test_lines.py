"""Valleys along a line, against known densities and direct computations."""

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from clustervet.valleys.line_kernels import thinnest_window, two_bumps
from clustervet.valleys.lines import straight_valley, valley_along
from clustervet.valleys.thresholds import BELIEVED, FLOOR, HANDICAPS, RIPPLE, WIDTHS


def quantiles(distribution, n):
    """Rows that follow a density with no sampling error."""
    return distribution.ppf((np.arange(n) + 0.5) / n)


def cut_at(positions, border):
    positions = np.sort(positions)
    return valley_along(positions, int((positions < border).sum()))


def two_bells(apart, n):
    return np.r_[quantiles(stats.norm(0), n), quantiles(stats.norm(apart), n)]


@pytest.mark.parametrize("shape", [stats.norm(), stats.uniform(), stats.expon(), stats.t(2)])
@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_a_density_with_one_peak_has_no_valley(shape, share):
    assert cut_at(quantiles(shape, 5000), shape.ppf(share)).evidence == 0


@pytest.mark.parametrize("apart", [3, 4, 6])
def test_depth_is_near_that_of_the_density(apart):
    x = np.linspace(0, apart, 1001)
    density = stats.norm.pdf(x) + stats.norm.pdf(x - apart)
    valley = cut_at(two_bells(apart, 5000), apart / 2)
    # A window averages over the slopes, so it can only fall short.
    assert 0 <= (1 - density.min() / density.max()) - valley.depth < 0.15
    assert valley.beyond.mean() == pytest.approx(0.5, abs=0.02)


def test_evidence_grows_as_the_root_of_the_rows():
    few, many = (cut_at(two_bells(4, n), 2).evidence for n in (1000, 4000))
    assert many / few == pytest.approx(2, rel=0.05)


def test_a_trough_has_the_evidence_of_a_likelihood_ratio_test():
    # 100 rows to a bin, but half as many in the twelve middle ones. A side may be twice as wide.
    counts = np.repeat([100.0, 50.0, 100.0], [48, 12, 48])
    below = np.r_[0, counts.cumsum()]
    evidence, depth, middle = thinnest_window(below, 44, 64, *np.empty((2, len(WIDTHS), 109)))
    expected = 3000 * np.array([RIPPLE, 2]) / (RIPPLE + 2)
    ratio = stats.power_divergence([600, 2400], expected, lambda_="log-likelihood").statistic
    assert (evidence, depth, middle) == pytest.approx((np.sqrt(ratio) - HANDICAPS[3], 0.5, 54))


def test_two_bumps_is_the_likelihood_ratio_against_the_filled_valley():
    x = np.sort(two_bells(5, 100))

    def density(at):
        return (stats.norm.pdf(at) + stats.norm.pdf(at - 5)) / 2

    rim = density(0)
    floored = np.clip(density(np.linspace(0, 5, 5001)), FLOOR * rim, rim)
    between = np.clip(density(x[(x > 0) & (x < 5)]), FLOOR * rim, rim)
    ratio = 200 * np.log1p(5 * (rim - floored).mean()) + np.log(between / rim).sum()
    assert two_bumps(x, 100) == pytest.approx(np.sqrt(2 * ratio), rel=0.02)


def test_random_rows_seldom_show_a_valley_at_a_given_border():
    rng = np.random.default_rng(0)
    assert sum(cut_at(rng.random(200), 0.5).evidence >= BELIEVED for _ in range(300)) < 0.02 * 300


def test_slanted_groups_are_seen_along_the_discriminant():
    rng, sides = np.random.default_rng(0), np.arange(400) >= 200
    X = rng.normal(size=(400, 2)) * [20, 1] + sides[:, None] * [15, 6]
    fisher = LinearDiscriminantAnalysis().fit(X, sides).decision_function(X)
    assert valley_along(X @ [15, 6], 200).evidence == 0
    found = straight_valley(X[:200], X[200:]).evidence
    assert found == pytest.approx(valley_along(fisher, 200).evidence, rel=0.25)


def test_many_columns_make_no_valley_between_random_halves():
    X = np.random.default_rng(0).normal(size=(60, 50))
    assert straight_valley(X[:30], X[30:]).evidence == 0
