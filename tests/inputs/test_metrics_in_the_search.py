"""The choice of k, made in the metric that was asked for."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import clustervet as cv
from clustervet.features.principal import Principal

GROUPS = np.repeat([0, 1, 2], [120, 100, 80])


def around_the_clock(a, b):
    gaps = np.abs(a - b) % 10
    return np.hypot(*np.minimum(gaps, 10 - gaps))


def wrapped(rng):
    """Three groups, of which one lies across the corners of the square."""
    return (np.array([[0, 0], [5, 5], [5, 0]])[GROUPS] + rng.normal(0, 0.4, (300, 2))) % 10


def species(rng):
    """Three communities, in samples of very different richness."""
    own = np.arange(90) // 30 == GROUPS[:, None]
    return rng.random((300, 90)) < np.where(own, 1, 0.1) * rng.uniform(0.25, 0.9, (300, 1))


def test_principal_coordinates_keep_euclidean_distances_for_new_rows_too():
    X = np.random.default_rng(0).normal(size=(40, 5))
    points = Principal.of(cdist(X[:15], X[:15])).place(cdist(X, X[:15]))
    np.testing.assert_allclose(cdist(points, points), cdist(X, X), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "metric"), [(wrapped, around_the_clock), (species, "jaccard"), (species, "dice")]
)
def test_groups_are_those_of_the_metric_and_new_rows_join_them(make, metric):
    rng = np.random.default_rng(0)
    X, new = make(rng).astype(float), make(rng).astype(float)
    choice, result = cv.choose_k(X, metric=metric), cv.analyze(X, metric=metric, scale="none")
    for labels in (choice.labels, choice.predict(new), result.labels, result.predict(new)):
        assert adjusted_rand_score(GROUPS, labels) > 0.97


@pytest.mark.slow
def test_a_model_says_that_it_holds_landmarks(tmp_path):
    X = species(np.random.default_rng(0)).astype(float)
    result = cv.analyze(X, metric="jaccard")
    result.model.save(tmp_path / "model.cvm")
    model = cv.load_model(tmp_path / "model.cvm")
    assert model.predict(X).tolist() == result.labels.tolist()
    assert "holds their features" in model.notes[-1]
    assert len(cv.analyze(X, labels=GROUPS, metric="jaccard").model.notes) == 1


@pytest.mark.slow
def test_gower_takes_mixed_columns_with_gaps():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": rng.normal(50_000, 9_000, 300),
            "share": rng.normal(0.3 * GROUPS, 0.02),
            "town": rng.choice(list("abc"), 300),
        }
    )
    table.loc[::20, "income"] = np.nan
    choice = cv.choose_k(table, metric="gower")
    assert choice.labels.tolist() == choice.predict(table).tolist() == GROUPS.tolist()
    assert cv.analyze(table, metric="gower").labels.tolist() == GROUPS.tolist()


GROUP_FREE = {
    "bell": lambda rng: rng.normal(8, 1, (300, 4)),
    "skewed": lambda rng: rng.lognormal(size=(300, 6)),
    "yes or no": lambda rng: rng.random((400, 10)) < np.linspace(0.3, 0.7, 10),
    "one trait": lambda rng: rng.normal(size=(400, 12)) + rng.normal(size=(400, 1)) > -0.5,
    "ratings": lambda rng: rng.integers(1, 6, (400, 4)),
    "mixed": lambda rng: np.c_[rng.normal(5, 1, (400, 3)), 4 * rng.integers(2, size=(400, 2))],
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", GROUP_FREE)
def test_no_metric_makes_groups_of_none(kind):
    X = GROUP_FREE[kind](np.random.default_rng(0)).astype(float)
    X = X[X.any(axis=1)]
    names = ["manhattan", "gower", "jaccard", "chebyshev", "cosine", "braycurtis", "mahalanobis"]
    metrics = [*names, lambda a, b: np.abs(a - b).sum()]
    assert [cv.choose_k(X, metric=metric).k for metric in metrics] == [1] * len(metrics)


@pytest.mark.slow
@pytest.mark.parametrize(("apart", "k"), [(0, 1), (8, 2)])
def test_the_ends_of_one_cloud_are_no_opposite_groups(apart, k):
    rng = np.random.default_rng(0)
    trait = rng.normal(size=(600, 1)) + apart * (np.arange(600)[:, None] % 2 - 0.5)
    X = trait + 0.7 * rng.normal(size=(600, 8))
    assert cv.choose_k(X, metric="cosine").k == cv.analyze(X, metric="cosine").choice.k == k


@pytest.mark.slow
@pytest.mark.parametrize("angles", [[0, 120, 240], [0, 90, 180], [0, 30, 180]])
def test_rays_of_any_length_are_groups_by_direction(angles):
    rng = np.random.default_rng(0)
    turn = np.radians(angles)[GROUPS] + rng.normal(0, 0.04, 300)
    X = np.c_[np.cos(turn), np.sin(turn)] * rng.lognormal(size=(300, 1))
    assert cv.choose_k(X, metric="cosine").labels.tolist() == GROUPS.tolist()


def test_a_polars_enum_keeps_its_order_under_gower():
    sizes = ["small", "large", "medium", "large", "small", "medium"]
    order, labels = ["small", "medium", "large"], [0, 1, 0, 1, 0, 1]
    table = pl.DataFrame({"size": pl.Series(sizes, dtype=pl.Enum(order))})
    places = np.array([[order.index(size)] for size in sizes])
    expected = cv.silhouette(places, labels, metric="manhattan").values
    np.testing.assert_allclose(cv.silhouette(table, labels, metric="gower").values, expected)


def test_amounts_are_not_centred_for_a_distance_of_amounts():
    counts = np.random.default_rng(0).poisson([3, 40, 900], (300, 3))
    result = cv.analyze(counts, k=2, metric="braycurtis")
    np.testing.assert_array_equal(result.data.X, counts)
