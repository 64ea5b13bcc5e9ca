"""One pair, judged: bends, necks, even spacing and the other groups."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from clustervet.valleys.bend_kernels import walk
from clustervet.valleys.bends import hollowness, path_valley
from clustervet.valleys.judging import among_groups, any_valley, line_valley
from clustervet.valleys.priors import GroupPrior
from clustervet.valleys.spacing import precision
from clustervet.valleys.thresholds import ACCEPTED, BELIEVED, CLEAR, EVEN_PRECISION


def sides(X):
    return np.flatnonzero(X[:, 0] < 0), np.flatnonzero(X[:, 0] >= 0)


def ring(rng, n, radius=1):
    angle = rng.uniform(0, 2 * np.pi, n)
    return radius * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.05, (n, 2))


def touching_discs(points):
    return points[np.hypot(abs(points[:, 0]) - 1, points[:, 1]) < 1]


def lattice(rng, step):
    grid = np.mgrid[-2:2:step, -2:2:step].reshape(2, -1).T
    return grid + rng.uniform(-0.3, 0.3, grid.shape) * step


def test_walks_are_scipys_shortest_paths():
    X = np.random.default_rng(0).random((40, 2))
    distances = cdist(X, X)
    before = dijkstra(distances * np.maximum(distances / 0.2, 1) ** 2, True, 0, True)[1]

    def length(row):
        return distances[row, before[row]] + length(before[row]) if row else 0.0

    lengths = distances[0, 1:].copy()
    walk(distances[1:, 1:].copy(), 0.2, lengths.copy(), lengths)
    assert lengths == pytest.approx([length(row) for row in range(1, 40)])


def test_hollowness_orders_a_bell_a_disc_and_a_ring():
    rng = np.random.default_rng(0)
    square = rng.uniform(-1, 1, (1000, 2))
    disc = square[np.hypot(*square.T) < 1]
    assert hollowness(rng.normal(size=(800, 2))) < 0.85 < hollowness(disc) < 1.1
    assert hollowness(ring(rng, 800)) > 3


def test_a_ring_has_a_valley_on_any_line_but_it_is_a_bend():
    X = ring(np.random.default_rng(0), 1000)
    valley = line_valley(X, X, *sides(X), X[:0])
    assert valley.raw > CLEAR
    assert (valley.evidence, valley.depth) == (0, 0)
    assert valley.adjustments == (("bend", -valley.raw),)


def test_a_walk_round_a_hairpin_meets_no_valley():
    rng = np.random.default_rng(0)
    bend = ring(rng, 400)
    legs = np.c_[rng.choice([-1, 1], 380), rng.uniform(0, 3, 380)] + rng.normal(0, 0.05, (380, 2))
    X = np.vstack([bend[bend[:, 1] < 0], legs])
    assert path_valley(*(X[rows] for rows in sides(X))).evidence < ACCEPTED
    assert any_valley(X, *sides(X), X[:0]).evidence < ACCEPTED


def test_cells_that_meet_at_a_corner_are_pinched_by_the_others():
    X = np.random.default_rng(0).uniform(-1, 1, (6000, 2))
    centers = np.array([(-0.5, 0), (0.5, 0), (0, 0.7), (0, -0.7)])
    cells = cdist(X, centers).argmin(axis=1)
    valley = line_valley(X, X, np.flatnonzero(cells == 0), np.flatnonzero(cells == 1), centers[2:])
    assert valley.raw > CLEAR
    assert valley.raw + dict(valley.adjustments)["pinch"] == valley.evidence < ACCEPTED


def test_a_neck_is_no_bend():
    X = touching_discs(np.random.default_rng(0).uniform(-2, 2, (2500, 2)))
    valley = any_valley(X, *sides(X), X[:0])
    assert (valley.test, valley.adjustments) == ("line", ())
    assert valley.evidence > CLEAR


def test_only_evenly_spaced_rows_are_counted_as_more_exact():
    rng = np.random.default_rng(0)
    even, random = lattice(rng, 0.1), rng.uniform(-2, 2, (1600, 2))

    def dispersion(X):
        counts = (cdist(rng.uniform(-1.5, 1.5, (300, 2)), X) < 0.25).sum(axis=1)
        return counts.var() / counts.mean()

    assert dispersion(even) < EVEN_PRECISION**-2 < dispersion(random)
    assert precision(*np.split(even, 2)) == EVEN_PRECISION
    assert precision(*np.split(random, 2)) == precision(ring(rng, 200), ring(rng, 200)) == 1


def test_even_spacing_shows_a_neck_in_few_rows():
    X = touching_discs(lattice(np.random.default_rng(0), 0.19))
    valley = any_valley(X, *sides(X), X[:0])
    assert valley.raw < BELIEVED <= valley.evidence
    assert [*dict(valley.adjustments)] == ["even spacing"]


def judged(*groups, islands=None):
    """The first two groups, among the rest."""
    X, sizes = np.vstack(groups), [len(group) for group in groups]
    rows = np.split(np.arange(len(X)), np.cumsum(sizes)[:-1])
    on = np.repeat(islands or [0] * len(groups), sizes)
    return among_groups(X, rows[0], rows[1], X[:0], GroupPrior(X, rows), on)


def bells(*places, n=100):
    rng = np.random.default_rng(0)
    return [rng.normal(place, 1, (n, 2)) for place in places]


def test_sides_like_the_other_groups_gain_and_halves_of_one_lose():
    *pair, whole, other = bells((0, 0), (4.5, 0), (0, 20), (20, 20))
    valley = judged(*pair, whole, other)
    assert dict(valley.adjustments) == {"likeness": pytest.approx(valley.evidence - valley.raw)}
    assert valley.evidence > valley.raw + 1
    halves = [whole[rows] for rows in sides(whole)]
    assert dict(judged(*halves, *pair, other).adjustments)["likeness"] < -1


def test_a_side_of_few_rows_loses():
    first, second, other = bells((0, 0), (6, 0), (0, 20))
    assert dict(judged(first, second[:8], other).adjustments)["few rows"] < -1


def test_arcs_that_together_match_another_ring_lose():
    rng = np.random.default_rng(0)
    X = ring(rng, 400)
    assert "one curve" in dict(judged(*(X[s] for s in sides(X)), ring(rng, 400) + 5).adjustments)
