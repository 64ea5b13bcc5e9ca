import numpy as np
import pytest
from scipy import stats

from clustervet.valleys.dips import dip_along, dips, pooled
from clustervet.valleys.thresholds import DIP_WINDOW


def spread(distribution, n=4000):
    return distribution.ppf((np.arange(n) + 0.5) / n)


def dip_of(values):
    values = np.sort(values)
    return dip_along(values, len(values) // 2, values[:, None], np.ones(len(values), bool))


def test_a_dip_is_the_shortfall_in_standard_errors():
    side = spread(stats.norm(1.5), 500)
    values = np.r_[-side, side]
    median = np.median(np.abs(values))
    ends, middle = (
        np.mean([np.exp(-0.5 * ((values - at) / (2 * median * DIP_WINDOW)) ** 2) for at in ats], 0)
        for ats in ([-median, median], [0])
    )
    expected = (ends - middle).sum() / np.linalg.norm(ends - middle)
    assert dip_of(values) == pytest.approx(expected, rel=0.01)
    assert expected > 3


@pytest.mark.parametrize("cloud", [stats.norm, stats.uniform, stats.gamma(2), stats.t(3)])
def test_one_cloud_has_no_dip(cloud):
    assert dip_of(spread(cloud)) < 0.5


def test_the_dips_of_an_even_spread_vary_by_one_standard_error(rng):
    found = [dip_of(rng.random(400)) for _ in range(200)]
    assert abs(np.mean(found)) < 0.4
    assert 0.7 < np.std(found) < 1.3


def test_an_arc_dips_less_than_its_shadow_on_the_chord():
    angles = spread(stats.uniform(-1.2, 2.4))
    arc = np.c_[np.sin(angles), np.cos(angles)]
    assert dip_along(arc[:, 0], 2000, arc, np.ones(4000, bool)) < 1 < 3 < dip_of(arc[:, 0])


def test_only_neighbours_have_a_border(rng):
    labels = np.repeat([0, 1, 2], 200)
    assert set(dips(rng.normal(size=(600, 2)) + np.outer(labels, [3, 0]), labels)) == {
        (0, 1),
        (1, 2),
    }


def test_weak_dips_add_up_but_a_deep_one_carries_no_others():
    chain = [(a, a + 1) for a in range(9)]
    assert pooled(dict.fromkeys(chain, 1.75)) == pytest.approx(3)
    assert pooled(dict.fromkeys(chain, 0.0) | {(0, 1): 50.0}) < 0
