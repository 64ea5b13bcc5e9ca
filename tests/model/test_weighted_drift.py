"""A model made with survey weights knows both the sample and its population."""

import numpy as np
import pandas as pd
import pytest

import clustervet as cv

POPULATION, SAMPLED = np.array([0.7, 0.2, 0.1]), np.array([0.2, 0.3, 0.5])


def drawn(shares, rows, seed):
    rng = np.random.default_rng(seed)
    groups = rng.choice(3, rows, p=shares)
    X = np.array([[0, 0], [9, 0], [0, 9]])[groups] + rng.normal(size=(rows, 2))
    return pd.DataFrame(X, columns=["x", "y"]).assign(w=1000 * (POPULATION / SAMPLED)[groups])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("weighted") / "model.cvm"
    cv.analyze(drawn(SAMPLED, 600, 0), k=3, method="kmeans", weights="w").model.save(path)
    return cv.load_model(path)


def test_rows_of_the_population_show_no_drift(model):
    drift = model.assign(drawn(POPULATION, 5000, 1)[["x", "y"]]).drift
    assert not drift.drifted
    assert "the population that it stands for" in drift.notes[0]
    np.testing.assert_allclose(np.sort(drift.shares["before"]), np.sort(POPULATION), atol=0.04)


def test_another_sample_of_the_same_design_shows_none(model):
    drift = model.assign(drawn(SAMPLED, 5000, 2)).drift
    assert not drift.drifted
    assert "unweighted" in drift.notes[0]


def test_rows_like_neither_drift(model):
    assert model.assign(drawn([0.15, 0.75, 0.1], 1000, 3)).drift.drifted
    assert model.assign(drawn(POPULATION, 1000, 4).eval("x = x + 2")).drift.shifted == ["x"]


def test_the_population_holds_no_cell(model):
    assert all(np.isinf([each.low, each.high]).all() for each in model.population.moments)
