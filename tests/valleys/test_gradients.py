import numpy as np
import pytest

import clustervet as cv
from clustervet.valleys.gradients import end_to_end


def on_a_gradient(rng, places):
    offsets = places[:, None] - np.linspace(-0.5, 1.5, 12)
    return np.exp(-((offsets / 0.3) ** 2)) + rng.normal(0, 0.04, offsets.shape)


def test_two_stretches_run_on_unless_a_gap_parts_them(rng):
    first, second = (on_a_gradient(rng, rng.uniform(start, start + 0.3, 200)) for start in (0, 0.3))
    assert end_to_end(first, second)
    assert not end_to_end(first, on_a_gradient(rng, rng.uniform(0.42, 0.72, 200)))


def test_long_bells_and_bars_side_by_side_do_not(rng):
    bells = rng.normal(size=(2, 400, 5)) * [4, 1, 1, 1, 1]
    assert not end_to_end(bells[0], bells[1] + [12, 0, 0, 0, 0])
    bells[:, :, 0] = rng.uniform(-10, 10, (2, 400))
    assert not end_to_end(bells[0], bells[1] + [0, 3, 0, 0, 0])


@pytest.mark.slow
@pytest.mark.parametrize("columns", [24, 100])
def test_a_cycle_in_many_columns_has_no_groups(rng, columns):
    phases = rng.random((500, 1)) + np.arange(columns) / columns
    assert cv.choose_k(np.cos(2 * np.pi * phases) + rng.normal(0, 0.4, phases.shape)).kind == "none"
