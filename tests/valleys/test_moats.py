"""Moats and islands, against direct computations and shapes whose gaps are known."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from clustervet.distances.neighbors import nearest_neighbors
from clustervet.valleys.islands import easiest_crossings, islands
from clustervet.valleys.moats import NEIGHBORS, moat_at, moat_between
from clustervet.valleys.thresholds import BELIEVED, CLEAR, LUCKY_EXCESS, SCALES


def ring(rng, n, radius):
    angle = rng.uniform(0, 2 * np.pi, n)
    return radius * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.05, (n, 2))


@pytest.mark.parametrize("width", [0.3, 0.9])
def test_evidence_counts_the_rows_missing_along_both_shores(width):
    rng = np.random.default_rng(0)
    X = rng.random((190, 2)) * [2, 1] + (np.arange(190) >= 95)[:, None] * [0, 1.3]
    shores, distances = np.split(np.arange(190), 2), cdist(X, X)
    crowds = [np.median((distances[rows] < width).sum(axis=1) - 1) for rows in shores]
    facing = [(distances[a][:, b].min(axis=1) < 2 * width).sum() for a, b in (shores, shores[::-1])]
    missing = np.array(facing) * (1 - (2 + LUCKY_EXCESS) / np.array(crowds))
    moat = moat_at(X, nearest_neighbors(X, NEIGHBORS)[0], shores, width, 2)
    assert moat.evidence**2 == pytest.approx(SCALES[2] * np.sqrt(missing.prod()))
    assert moat.depth == pytest.approx(1 - 2 / min(crowds))


def test_a_moat_lies_between_rings_but_not_across_one():
    rng = np.random.default_rng(0)
    inner, outer = ring(rng, 300, 1), ring(rng, 300, 2)
    assert moat_between(inner, outer).evidence > CLEAR
    assert moat_between(inner[inner[:, 0] < 0], inner[inner[:, 0] > 0]).evidence < BELIEVED / 2


def test_a_step_in_density_is_no_moat():
    rng = np.random.default_rng(0)
    assert moat_between(rng.random((600, 2)), rng.random((100, 2)) + np.array([1, 0])).evidence < 1


@pytest.mark.parametrize("scale", [2, 15])
def test_crossings_are_scipys_spanning_tree(scale):
    X = np.random.default_rng(0).random((200, 3))
    near, neighbors = nearest_neighbors(X, NEIGHBORS)
    core = near[:, scale - 1].copy()
    reach = np.triu(np.maximum(cdist(X, X), np.maximum(core, core[:, None])), 1)
    edges, widths = easiest_crossings(X, near, neighbors, core)
    assert widths == pytest.approx(np.sort(minimum_spanning_tree(reach).data))
    assert widths == pytest.approx(reach[edges.min(axis=1), edges.max(axis=1)])


@pytest.mark.parametrize("scatter", [0, 100])
def test_rings_are_islands_even_among_scattered_rows(scatter):
    rng = np.random.default_rng(0)
    X = np.vstack([ring(rng, 400, 1), ring(rng, 800, 2), rng.uniform(-2.3, 2.3, (scatter, 2))])
    found = sorted(rows[rows < 1200].tolist() for rows in islands(X, 12))
    assert found == [list(range(400)), list(range(400, 1200))]


@pytest.mark.parametrize("columns", [1, 2, 6])
def test_one_cloud_is_one_island(columns):
    assert len(islands(np.random.default_rng(0).normal(size=(1000, columns)), 10)) == 1
