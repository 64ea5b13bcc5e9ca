import direct_measures as direct
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import clustervet as cv
from clustervet.distances import neighbors
from clustervet.distances.neighbors import nearest_neighbors
from clustervet.distances.neighbors_panels import Panels
from clustervet.distances.neighbors_tree import Tree
from clustervet.distances.spanning import spanning_tree

SHAPES = {
    "groups": lambda X, rng: X,
    "offset": lambda X, rng: X + 1e8,
    "tiny": lambda X, rng: X * 1e-30,
    "huge": lambda X, rng: X * 1e30,
    "tight and far apart": lambda X, rng: X * 1e-6 + 1e3 * rng.integers(3, size=(len(X), 1)),
    "one far row": lambda X, rng: np.vstack([X[1:], X[:1] * 1e25]),
    "ties": lambda X, rng: rng.integers(3, size=X.shape).astype(float),
    "one point": lambda X, rng: np.ones_like(X),
}


@pytest.fixture(params=[Tree, Panels])
def _each_index(request, monkeypatch):
    monkeypatch.setattr(neighbors, "_best_index", lambda points, *_: request.param(points))


def sample(shape, rows, columns):
    rng = np.random.default_rng([rows, columns])
    return SHAPES[shape](direct.groups(rng, rows, columns, min(4, rows // 2))[0], rng)


@pytest.mark.usefixtures("_each_index")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rows", "columns"), [(2, 1), (33, 2), (257, 3), (300, 17), (70, 768)])
def test_neighbours_are_exact_with_ties_by_position(shape, rows, columns):
    X, k = sample(shape, rows, columns), min(7, rows - 1)
    D = cdist(X, X)
    distances, found = nearest_neighbors(X, k)
    expected = direct.neighbors(D, k)
    np.testing.assert_allclose(distances, np.take_along_axis(D, expected, 1), rtol=1e-12)
    np.testing.assert_allclose(distances, np.take_along_axis(D, found, 1), rtol=1e-12)
    if shape != "offset":
        np.testing.assert_array_equal(found, expected)


@pytest.mark.usefixtures("_each_index")
@pytest.mark.parametrize("reach", [1, 1e6, 1e60])
def test_new_points_find_rows(reach):
    X, queries = sample("groups", 200, 6), sample("groups", 41, 6) * reach
    distances, _ = nearest_neighbors(X, 200, queries=queries)
    np.testing.assert_allclose(distances, np.sort(cdist(queries, X)), rtol=1e-12)


@pytest.mark.usefixtures("_each_index")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("reachability", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(2, 1), (220, 2), (150, 20)])
def test_spanning_tree_is_minimal(shape, reachability, rows, columns):
    X = sample(shape, rows, columns)
    D = cdist(X, X)
    core = np.sort(D)[:, min(9, rows - 1)] * reachability
    first, second, lengths = spanning_tree(X, core=core if reachability else None)
    expected = direct.spanning_tree(D, core)
    np.testing.assert_allclose(lengths, [edge[2] for edge in expected], rtol=1e-9)
    assert connected_components(coo_array((first + 1, (first, second)), D.shape))[0] == 1
    if shape == "groups":
        edges = set(map(frozenset, zip(first, second, strict=True)))
        assert edges == {frozenset(edge[:2]) for edge in expected}


def test_one_row_has_an_empty_tree():
    assert [len(part) for part in spanning_tree(np.ones((1, 3)))] == [0, 0, 0]


@pytest.mark.parametrize("columns", [2, 12])
def test_threads_change_nothing(columns):
    X = sample("groups", 6000, columns).round()
    results = []
    for threads in (1, 2):
        with cv.use_workers(threads):
            distances, found = nearest_neighbors(X, 5)
            results.append((found, *spanning_tree(X, core=distances[:, -1])))
    np.testing.assert_equal(*results)


def test_a_trial_picks_the_tree_only_for_few_true_dimensions():
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(20_000, 2)) @ rng.normal(size=(2, 10))
    assert isinstance(neighbors._best_index(flat, 5, 20_000), Tree)
    assert isinstance(neighbors._best_index(rng.normal(size=(20_000, 10)), 5, 20_000), Panels)


def test_too_many_neighbours_are_refused():
    with pytest.raises(cv.InputError, match="3 neighbours among 3 rows"):
        nearest_neighbors(np.eye(3), 3)


def test_squares_that_overflow_are_refused():
    with pytest.raises(cv.InputError, match="Multiply X"):
        spanning_tree(np.array([[0.0], [1e200], [3e200]]))
