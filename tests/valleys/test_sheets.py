import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_swiss_roll

import clustervet as cv
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.valleys.sheets import _path_lengths, is_curved_sheet, sheets


def roll(seed=0):
    return make_swiss_roll(1000, noise=0.1, random_state=seed)


def test_paths_are_those_of_dijkstra(rng):
    gaps, near = nearest_neighbors(rng.random((120, 3)), 4)
    graph = sparse.csr_array((gaps.ravel(), near.ravel(), np.arange(121) * 4), shape=(120, 120))
    expected = sparse.csgraph.dijkstra(graph, directed=False, indices=[0, 7])
    assert _path_lengths(gaps, near, np.array([0, 7])) == pytest.approx(expected)


def test_a_roll_is_a_curved_sheet_but_a_flat_one_and_a_bell_are_not(rng):
    assert is_curved_sheet(roll()[0])
    assert not is_curved_sheet(rng.random((800, 3)) * [10, 3, 0.1])
    assert not is_curved_sheet(rng.normal(size=(800, 5)))
    assert not is_curved_sheet(np.zeros((200, 3)))


def test_patches_are_one_sheet_unless_a_gap_parts_them():
    X, turn = roll()
    labels = np.digitize(turn, [7, 9.5, 12])
    assert sheets(X, labels).tolist() == [0, 0, 0, 0]
    kept = np.abs(turn - 9.5) > 0.5
    first, second = sheets(X[kept], labels[kept])[1:3]
    assert first != second


@pytest.mark.slow
def test_bells_on_a_circle_stay_groups(rng):
    angles = np.repeat(np.arange(8), 120) * np.pi / 4
    X = rng.normal(size=(len(angles), 4))
    X[:, :2] += 6 * np.c_[np.cos(angles), np.sin(angles)]
    assert cv.choose_k(X).k == 8


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_rolled_and_wavy_sheets_have_no_groups(seed):
    assert cv.choose_k(roll(seed)[0]).kind == "none"
    rng = np.random.default_rng(seed)
    waves = np.sin(rng.random((1000, 2)) @ rng.normal(0, 3, (2, 30)) + rng.uniform(0, 7, 30))
    assert cv.choose_k(waves + rng.normal(0, 0.1, waves.shape)).kind == "none"


def test_a_group_beside_a_sheet_is_no_patch_of_it(rng):
    X, turn = roll()
    X = np.vstack([X, rng.normal(size=(150, 3)) + np.array([40, 10, 0])])
    assert sheets(X, np.append(turn > 9, [2] * 150)).tolist() == [0, 0, 2]
