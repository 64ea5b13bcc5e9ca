"""choose_k on far rows, scatter, groups at one point, and very many groups."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

import clustervet as cv
from clustervet.selection.choice import find_groups

pytestmark = pytest.mark.slow


def blobs(rng, centers, sizes):
    truth = np.repeat(np.arange(len(centers)), sizes)
    return np.asarray(centers)[truth] + rng.normal(size=(len(truth), len(centers[0]))), truth


def assert_found(X, truth):
    choice = cv.choose_k(X)
    assert choice.k == choice.found == truth.max() + 1
    assert adjusted_rand_score(truth, choice.labels) > 0.98
    assert choice.predict(X).tolist() == choice.labels.tolist()
    assert not choice.outliers.any()
    return choice


@pytest.mark.parametrize("typos", [1, 12])
def test_mistyped_cells_are_outliers_and_hide_nothing(rng, typos):
    X, truth = blobs(rng, [(20, 5, 5), (28, 5, 5)], 300)
    X[:typos, 0] *= 1000
    choice = cv.choose_k(X / X.std(axis=0))
    assert adjusted_rand_score(truth[typos:], choice.labels[typos:]) == 1
    assert np.flatnonzero(choice.outliers).tolist() == list(range(typos))


def test_an_outlier_does_not_bend_the_segments(rng):
    X = rng.normal(size=(400, 2)) * (3, 1)
    choice = cv.choose_k(np.vstack([X, (0, 5000)]))
    assert np.flatnonzero(choice.outliers).tolist() == [400]
    assert adjusted_rand_score(cv.choose_k(X).segmentation, choice.segmentation[:400]) > 0.9


def test_tight_far_sets_are_groups_however_small_their_share(rng):
    X, truth = blobs(rng, [(0, 0), (9, 0), (60, 60), (72, 60)], [60_000, 40_000, 20, 15])
    assert assert_found(X, truth).separation.all_separated
    merged = cv.choose_k(X, k_max=3)
    assert (merged.k, merged.found, merged.outliers.sum()) == (3, 4, 0)


def test_a_handful_of_far_rows_are_outliers(rng):
    X, truth = blobs(rng, [(0, 0), (60, 60)], [3000, 5])
    choice = cv.choose_k(X)
    assert (choice.k, choice.outliers.tolist()) == (1, (truth == 1).tolist())


def test_a_far_set_is_found_among_scattered_far_rows(rng):
    X, truth = blobs(rng, [(0, 0, 0), (80, 0, 80)], [3000, 25])
    choice = cv.choose_k(np.vstack([X, rng.uniform(100, 900, (60, 3))]))
    assert choice.labels[:3025].tolist() == truth.tolist()
    assert np.flatnonzero(choice.outliers).tolist() == list(range(3025, 3085))


def test_only_units_make_a_group(rng):
    X, truth = blobs(rng, [(0, 0), (60, 60)], [1000, 30])
    choice = find_groups(X, X[:1001], None, 0)
    assert (choice.k, choice.outliers.tolist()) == (1, (truth == 1).tolist())


@pytest.mark.parametrize("columns", [2, 5, 20])
def test_scatter_is_no_group(rng, columns):
    X, truth = blobs(rng, 10 * np.eye(3, columns, -1), 300)
    choice = cv.choose_k(np.vstack([X, rng.uniform(-15, 25, (300, columns))]))
    assert choice.k == 3
    assert adjusted_rand_score(truth, choice.labels[:900]) > 0.95


@pytest.mark.parametrize(("columns", "tails"), [(3, 3), (5, 3), (5, 30), (10, 3), (10, 30)])
def test_a_diffuse_group_beside_a_tight_one_is_no_scatter(rng, columns, tails):
    diffuse = rng.normal(18 / np.sqrt(columns), 5, (250, columns))
    choice = cv.choose_k(np.vstack([rng.standard_t(tails, (450, columns)), diffuse]))
    assert choice.k == 2
    assert adjusted_rand_score(np.arange(700) < 450, choice.labels) > 0.8


def test_nor_is_it_a_catch_all_where_noise_makes_its_silhouette_negative(rng):
    X, truth = blobs(rng, 10 * np.eye(3, 50, -1), [150, 200, 200])
    X[truth == 0] *= 2
    assert silhouette_samples(X, truth)[truth == 0].mean() < 0
    assert adjusted_rand_score(truth, cv.choose_k(X).labels) > 0.95


def test_groups_that_touch_do_not_swallow_their_neighbours():
    rng, truth = np.random.default_rng(2), np.repeat(range(30), 60)
    centers = rng.normal(size=(30, 8)) * np.linspace(4, 1.2, 8)
    noise, shapes = rng.normal(size=(1800, 8)), 0.45 * rng.normal(size=(30, 8, 8))
    X = centers[truth] + np.einsum("ij,ijk->ik", noise, shapes[truth])
    labels = cv.choose_k(X).labels
    assert adjusted_rand_score(truth, labels) > 0.75
    assert np.bincount(labels, silhouette_samples(X, labels)).min() > 0


def test_a_few_rows_beside_a_long_cloud_are_not_distinct(rng):
    X = rng.normal(size=(200, 1)) + 0.05 * rng.normal(size=(200, 20))
    odd = np.argsort(np.abs(X[:, 0]))[:9]
    X[odd, 12] += 1.4
    assert silhouette_score(X, np.isin(np.arange(200), odd)) < 0
    assert cv.choose_k(X).k == 1


AMOUNTS = {
    "tight": lambda rng: rng.normal((100, 30, 8), (5, 2, 0.5), (600, 3)),
    "skewed": lambda rng: rng.lognormal(3, 0.6, (600, 3)),
    "whole numbers": lambda rng: rng.normal((20, 10), 1, (600, 2)).round(),
    "spend and visits": lambda rng: np.c_[rng.normal(100, 20, 600), 1 + rng.poisson(3, 600)],
}


@pytest.mark.parametrize("beside", [0, 2])
@pytest.mark.parametrize("kind", AMOUNTS)
def test_a_group_at_zero_is_a_group(rng, kind, beside):
    active = rng.random(600) < 0.6
    X = np.c_[AMOUNTS[kind](rng) * active[:, None], rng.normal(size=(600, beside))]
    choice = cv.choose_k(X / X.std(axis=0))
    assert choice.k == 2
    assert adjusted_rand_score(active, choice.labels) > 0.8


@pytest.mark.parametrize(
    "used", [[(0, 1), (1, 0), (1, 1)], [(0, 0), (1, 0), (1, 1)], [(1, 0, 0), (0, 1, 0), (0, 0, 1)]]
)
def test_so_are_zeros_that_rule_one_another_out(rng, used):
    truth = rng.integers(3, size=900)
    amounts = np.array(used)[truth] * rng.normal(100, 10, (900, len(used[0])))
    X = np.c_[amounts, rng.normal(size=900)]
    assert_found(X / X.std(axis=0), truth)


def test_a_group_at_any_other_point_is_too(rng):
    X, truth = blobs(rng, [(0, 0), (30, 0), (10, 8)], 200)
    X[truth == 2] = 10, 8
    assert_found(X, truth)


def test_an_ordinary_row_copied_many_times_is_not(rng):
    X = rng.normal(size=(500, 8))
    X[:60] = X[0]
    assert cv.choose_k(X).k == 1


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_nor_are_zeros_scattered_through_columns(rng, share):
    assert cv.choose_k(rng.lognormal(size=(1000, 3)) * (rng.random((1000, 3)) > share)).k == 1


def test_three_categories_carry_groups_beside_noise(rng):
    truth = np.arange(600) % 3
    answers = np.where(rng.random((3, 600)) < 0.95, truth, rng.integers(3, size=(3, 600)))
    choice = cv.choose_k(np.hstack([*np.eye(3)[answers], rng.normal(size=(600, 6))]))
    assert choice.k == 3
    assert adjusted_rand_score(truth, choice.labels) > 0.9


@pytest.mark.parametrize("columns", [2, 12])
@pytest.mark.parametrize(
    "sizes", [30, np.geomspace(15, 200, 300).astype(int)], ids=["even", "uneven"]
)
def test_three_hundred_groups_are_counted(rng, columns, sizes):
    grid = 15 * np.argwhere(np.ones((15, 20)))
    assert_found(*blobs(rng, grid if columns == 2 else rng.uniform(0, 100, (300, 12)), sizes))
