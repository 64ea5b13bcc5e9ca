"""Each row's confidence: calibrated, and the same from the result and from the model."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import make_circles, make_moons

import clustervet as cv
from clustervet.files.output_columns import earlier_output

METHODS = [
    {"method": "kmeans"},
    {"method": "gmm"},
    {"method": "ward"},
    {"method": "pam"},
    {"method": "pam", "metric": "manhattan"},
]


def bells(rows, apart, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=rows)
    return apart / 2**0.5 * np.eye(3)[truth] + rng.normal(size=(rows, 3)), truth


@pytest.mark.slow
@pytest.mark.parametrize("apart", [2.5, 3.5])
@pytest.mark.parametrize("options", METHODS, ids=str)
def test_of_rows_at_80_per_cent_as_many_are_in_their_true_bell(options, apart):
    model = cv.analyze(bells(2000, apart)[0], k=3, scale="none", **options).model
    X, truth = bells(30_000, apart, seed=1)
    new = model.assign(X)
    right = linear_sum_assignment(-pd.crosstab(new.labels, truth))[1][new.labels] == truth
    near = np.abs(new.confidence - 0.8) < 0.1
    assert right[near].mean() == pytest.approx(new.confidence[near].mean(), abs=0.06)
    assert right.mean() == pytest.approx(new.confidence.mean(), abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"method": "hdbscan"}, *({"k": 3} | each for each in METHODS)], ids=str
)
def test_a_row_gets_the_same_figure_from_the_result_and_the_model(options):
    X = bells(300, 5)[0]
    X[::15, 0], X[7], X[8] = np.nan, np.nan, 1e4
    result = cv.analyze(X, **options)
    own, assigned = result.to_frame(), result.model.assign(X)
    same = result.labels == assigned.labels
    assert same.mean() > 0.9
    np.testing.assert_allclose(own["confidence"][same], assigned.confidence[same])
    assert np.flatnonzero(own["confidence"].isna()).tolist() == [7]


def test_a_label_that_the_model_would_not_give_has_little_confidence():
    X, truth = bells(150, 12)
    labels = np.array(["a", "b", "c"])[truth]
    labels[0] = "b" if labels[0] == "a" else "a"
    confidence = cv.analyze(X, labels=labels).to_frame()["confidence"]
    assert confidence[0] < 0.1
    assert confidence[1:].min() > 0.9


@pytest.mark.parametrize("make", [make_circles, make_moons])
def test_curved_clusters_that_stand_apart_are_sure(make):
    X, truth = make(600, noise=0.02, random_state=0)
    assert cv.analyze(X, labels=truth).to_frame()["confidence"].quantile(0.02) > 0.95


def test_noise_around_clear_clusters_leaves_them_sure():
    X, truth = bells(600, 6)
    core = np.linalg.norm(X - 6 / 2**0.5 * np.eye(3)[truth], axis=1) < 1.6
    frame = cv.analyze(X, labels=np.where(core, truth, -1)).to_frame()
    assert frame["confidence"][core].median() > 0.99


@pytest.mark.usefixtures("client")
def test_on_dask():
    table = pd.DataFrame(bells(900, 3)[0], columns=["a", "b", "c"])
    result = cv.analyze(dd.from_pandas(table, 3), k=3)
    confidence = result.to_frame().compute()["confidence"]
    np.testing.assert_allclose(confidence, result.model.assign(table).confidence)


def test_the_added_columns_of_every_version_are_known_and_the_users_own_are_not():
    first = ["cluster", "silhouette", "silhouette_a", "silhouette_b", "neighbor"]
    for added in (first, [*first, "outlier"], [*first, "confidence", "outlier"]):
        assert earlier_output(["age", *added]) == set(added)
    assert earlier_output(["confidence", "outlier", *first]) == set(first)
    assert earlier_output(["cluster", "confidence"]) == set()
