"""choose_k on tables whose groups are known from how they were made."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import clustervet as cv
from clustervet.valleys.review import review
from clustervet.valleys.search import Piece

pytestmark = pytest.mark.slow


def one_hot(codes):
    return pd.get_dummies(pd.DataFrame(codes).astype(str)).to_numpy(float)


def one_trait(rng, n, d):
    return 0.7 * rng.normal(size=(n, 1)) + 0.7 * rng.normal(size=(n, d))


def ring(rng, n, radius):
    angle = rng.uniform(0, 2 * np.pi, n)
    return radius * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.07, (n, 2))


def filled(X, rng):
    return np.where(rng.random(X.shape) < 0.15, X.mean(axis=0), X)


GROUP_FREE = {
    "normal": lambda rng: rng.normal(size=(300, 2)),
    "uniform": lambda rng: rng.uniform(size=(300, 3)),
    "correlated": lambda rng: rng.normal(size=(300, 5)) @ rng.normal(size=(5, 5)),
    "skewed": lambda rng: np.exp(one_trait(rng, 300, 4)),
    "heavy tails": lambda rng: rng.standard_t(2, (300, 3)),
    "a few outliers": lambda rng: rng.normal(size=(300, 2)) + 30 * (np.arange(300) < 4)[:, None],
    "more columns than rows": lambda rng: rng.normal(size=(60, 200)),
    "many rows and columns": lambda rng: rng.normal(size=(10_000, 16)),
    "one ring": lambda rng: ring(rng, 400, 1),
    "rounded": lambda rng: np.round(2 * one_trait(rng, 500, 2)),
    "counts": lambda rng: rng.poisson(2, (400, 4)),
    "yes or no": lambda rng: rng.random((300, 6)) < 0.4,
    "categories": lambda rng: one_hot(rng.integers(3, size=(300, 5))),
    "ratings": lambda rng: rng.integers(1, 6, (400, 4)),
    "ratings of one trait": lambda rng: np.round(3 + 1.2 * one_trait(rng, 400, 8)).clip(1, 5),
    "numbers and sex": lambda rng: np.c_[rng.normal(size=(300, 2)), 9 * rng.integers(2, size=300)],
    "filled cells": lambda rng: filled(rng.lognormal(0, 0.5, (400, 3)), rng),
    "many zeros": lambda rng: rng.lognormal(size=(400, 3)) * (rng.random((400, 3)) < 0.6),
    "repeated rows": lambda rng: np.repeat(rng.normal(size=(60, 2)), 5, axis=0),
}


@pytest.mark.parametrize("kind", GROUP_FREE)
def test_no_groups(kind):
    tables = [GROUP_FREE[kind](np.random.default_rng(seed)) for seed in range(3)]
    assert [cv.choose_k(X).k for X in tables] == [1, 1, 1]


def stacked(*groups):
    return np.vstack(groups), np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def blobs(rng, centers, sizes=80, spreads=1):
    shapes = np.broadcast(sizes, spreads, np.arange(len(centers)))
    return stacked(*(rng.normal(centers[i], s, (n, len(centers[i]))) for n, s, i in shapes))


def with_noise_columns(rng):
    X, y = blobs(rng, [(0, 0), (8, 0), (0, 8)])
    return np.c_[X, rng.normal(size=(len(X), 30))], y


def with_outliers(rng):
    X, y = blobs(rng, [(0, 0), (8, 0), (0, 8)])
    X[::60] = rng.uniform(-60, 60, (4, 2))
    return X, y


def latent_classes(rng, levels):
    y = np.arange(360) % 3
    usual = (y[:, None] + np.arange(15)) % 3 % levels
    return np.where(rng.random(usual.shape) < 0.85, usual, rng.integers(levels, size=(360, 15))), y


GROUPED = {
    "one column": lambda rng: blobs(rng, [(0,), (7,), (14,)]),
    "few rows": lambda rng: blobs(rng, [(0, 0), (10, 0), (0, 10)], 15),
    "unequal sizes": lambda rng: blobs(rng, [(0, 0), (8, 0), (0, 8)], [600, 100, 30]),
    "unequal spreads": lambda rng: blobs(rng, [(0, 0), (9, 0), (0, 9)], 120, [0.3, 1, 1.8]),
    "twenty-five groups": lambda rng: blobs(rng, 8 * np.argwhere(np.ones((5, 5))), 40),
    "many columns": lambda rng: blobs(rng, rng.normal(size=(4, 300)), 40),
    "small, in many columns": lambda rng: blobs(rng, 3 * rng.normal(size=(8, 20)), 25),
    "forty in many columns": lambda rng: blobs(rng, 1.3 * rng.normal(size=(40, 32)), 40),
    "long and parallel": lambda rng: stacked(
        *(rng.normal((0, 7 * i), (10, 1), (150, 2)) for i in range(3))
    ),
    "noise columns": with_noise_columns,
    "outliers": with_outliers,
    "rings": lambda rng: stacked(ring(rng, 300, 1), ring(rng, 300, 2), ring(rng, 300, 3)),
    "bands": lambda rng: stacked(
        *(rng.uniform((0, 2 * i), (12, 2 * i + 1), (300, 2)) for i in range(3))
    ),
    "moons": lambda rng: datasets.make_moons(400, noise=0.06, random_state=rng.integers(99)),
    "yes-or-no classes": lambda rng: latent_classes(rng, 2),
    "categorical classes": lambda rng: (one_hot((made := latent_classes(rng, 3))[0]), made[1]),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", GROUPED)
def test_groups(kind, seed):
    X, truth = GROUPED[kind](np.random.default_rng(seed))
    choice = cv.choose_k(X)
    assert choice.k == truth.max() + 1
    assert adjusted_rand_score(truth, choice.labels) > 0.9


def test_wine_has_its_three_cultivars_whatever_the_seed():
    X, cultivar = datasets.load_wine(return_X_y=True)
    for seed in range(5):
        choice = cv.choose_k(scale(X), rng=seed)
        assert choice.k == 3
        assert adjusted_rand_score(cultivar, choice.labels) > 0.8


def test_iris_has_one_clear_valley_and_a_doubtful_one():
    choice = cv.choose_k(datasets.load_iris().data)
    assert {choice.k, *choice.alternatives} >= {2, 3}
    assert choice.partitions[2].tolist() == [1] * 50 + [0] * 100


def test_families_of_groups_are_an_alternative():
    X, truth = blobs(np.random.default_rng(0), [(0, 0), (8, 0), (0, 60), (8, 60)])
    choice = cv.choose_k(X)
    assert (choice.k, choice.alternatives) == (4, (2,))
    assert adjusted_rand_score(truth // 2, choice.partitions[2]) == 1


def test_a_shallow_ripple_in_many_rows_is_no_valley():
    # Two bells 2.2 deviations apart have a dip of 3% between them.
    X, _ = blobs(np.random.default_rng(0), [(0,), (2.2,)], 5000)
    assert cv.choose_k(X).k == 1


@pytest.mark.parametrize("seed", [21, 25, 27])
def test_groups_of_half_its_size_do_not_split_an_even_bar(seed):
    rng = np.random.default_rng(seed)
    bar, upright = rng.random((200, 2)) * [4, 1], rng.random((100, 2)) * [1, 4] + [0, 1.8]
    assert cv.choose_k(np.vstack([bar, upright, rng.normal(3.5, 0.4, (100, 2))])).k == 3


def test_a_rare_group_far_from_the_rest_counts():
    truth = np.repeat([0, 1, 2], [2000, 200, 20])
    X = np.random.default_rng(0).normal(size=(len(truth), 4)) + 6 * np.eye(4)[truth]
    assert adjusted_rand_score(truth, cv.choose_k(X).labels) > 0.99
    assert cv.choose_k(X).k == 3


def test_islands_with_no_hint_of_a_valley_between_them_are_one_group():
    rng = np.random.default_rng(0)
    shell = rng.normal(size=(400, 3))
    shell = shell[shell[:, 2].argsort()]
    X = np.vstack([shell / np.linalg.norm(shell, axis=1)[:, None], rng.normal(0, 0.05, (400, 3))])
    parts = np.split(np.arange(800), [200, 400])
    groups = review(
        X, X, [Piece.whole(rows, island) for island, rows in enumerate(parts)], rng
    ).groups
    assert sorted(group.rows.min() for group in groups) == [0, 400]
