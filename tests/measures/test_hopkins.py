import direct_measures as direct
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import clustervet as cv


@pytest.mark.parametrize("columns", [1, 2, 10, 100])
def test_uniform_rows_give_a_half_even_from_the_same_seed(columns):
    X = np.random.default_rng(0).uniform(size=(2000, columns))
    assert cv.hopkins(X, rng=0).statistic == pytest.approx(0.5, abs=0.04)


def test_clumps_score_high_and_a_grid_low():
    clumps, _ = direct.groups(np.random.default_rng(0), 600, 3, 4, 10)
    grid = np.indices((20, 20)).reshape(2, -1).T
    assert cv.hopkins(clumps).statistic > 0.85
    # A uniform point lies on average 0.3826 from the nearest node of a unit grid.
    assert cv.hopkins(grid).statistic == pytest.approx(0.3826 / 1.3826, abs=0.015)


@pytest.mark.parametrize("power", [1, 40])
def test_matches_the_definition(power):
    X = direct.groups(np.random.default_rng(1), 300, 40, 3, 0.2)[0]
    result = cv.hopkins(X * 1e30, sample_size=30, power=power)
    w = np.sort(cdist(X[result.rows], X))[:, 1]
    u = result.uniform_distances / 1e30
    assert len(set(result.rows)) == len(u) == 30
    assert result.statistic == pytest.approx(sum(u**power) / sum(u**power + w**power))


def test_the_seed_decides(heart_numbers):
    first, again, other = (cv.hopkins(heart_numbers, rng=seed) for seed in (1, 1, 2))
    assert first.to_dict() == again.to_dict() != other.to_dict()
    assert first.to_frame().loc["hopkins", "sample_size"] == 303
    assert first.plot().has_data()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, 2]] * 5, {}, "two distinct rows"),
        ([1, 2, 3], {"sample_size": 4}, "at most the 3 rows"),
        ([1, 2, 3], {"power": 0}, "power must be"),
        ([1, 2, np.inf], {}, "infinity"),
        ([1e200, 2e200, 0], {}, "Multiply X"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.hopkins(X, **options)
