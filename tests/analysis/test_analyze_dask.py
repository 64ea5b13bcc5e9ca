"""On a real cluster, the decisions and figures are those made in memory."""

from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import clustervet as cv
from clustervet.analysis import geometry
from clustervet.features.prepare import prepare

pytestmark = pytest.mark.usefixtures("client")
ROWS = 900


def partitioned(table):
    """Uneven partitions, two of them empty."""
    edges = [0, 0, 40, 400, 400, 650, len(table)]
    parts = [dask.delayed(table.iloc[start:stop]) for start, stop in pairwise(edges)]
    return dd.from_delayed(parts, meta=table.iloc[:0])


@pytest.fixture
def table():
    """Sorted by cluster, so that most partitions lack some."""
    rng = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], [450, 300, 150])
    table = pd.DataFrame(
        {
            "row": range(ROWS),
            "age": rng.normal(30 + 15 * groups, 4),
            "spend": rng.lognormal(5 + groups / 2, 1.2).round(-1),
            "score": rng.normal(groups, 0.3),
            "shop": np.where(groups == 2, "web", rng.choice(["Town", "town ", "mall"], ROWS)),
            "kind": np.array(["a", "b", "c"])[groups],
            "cluster": groups,
        }
    )
    table.loc[::37, "age"] = np.nan
    table.loc[500, ["age", "spend", "score"]] = np.nan
    table.loc[[3, 700], "kind"] = [None, " B"]
    return table


@pytest.mark.parametrize(
    "options", [{}, {"scale": "robust", "categories": "use"}, {"missing": "drop"}]
)
def test_preparation(table, options):
    features = table.drop(columns=["kind", "cluster"])
    here, there = prepare(features, **options), prepare(partitioned(features), **options)
    assert there.to_dict() == here.to_dict()
    assert isinstance(there.X, da.Array)
    np.testing.assert_allclose(there.X.compute(), here.X, atol=1e-9)


@pytest.mark.parametrize("labels", ["cluster", "shop"])
def test_score(table, labels):
    options = {"labels": labels, "truth": "kind"}
    here, there = cv.analyze(table, **options), cv.analyze(partitioned(table), **options)
    assert there.data.to_dict() == here.data.to_dict()
    assert there.scalings == pytest.approx(here.scalings, abs=1e-6)
    assert there.agreement.adjusted_rand == pytest.approx(here.agreement.adjusted_rand)
    assert there.profiles.summary == here.profiles.summary
    assert {"separation", "stability", "indices"} <= set(there.left_out)
    assert there.to_dict()["estimated"] == []
    assert there.labels.compute().tolist() == here.labels.tolist()
    output = there.to_frame(with_table=True)
    assert isinstance(output, dd.DataFrame)
    found, expected = output.compute(), here.to_frame(with_table=True).drop(columns="outlier_2")
    # What a filled cell takes off the confidence comes from random cells of rows.
    gappy = table[here.data.used].isna().any(axis=1).to_numpy()
    found.loc[gappy, "confidence_2"] = expected.loc[gappy, "confidence_2"].to_numpy()
    pd.testing.assert_frame_equal(found, expected, atol=1e-6, check_dtype=False)


def test_several_labels_one_of_them_beside_the_table(table):
    options = {"labels": {"given": "cluster", "odd": np.arange(ROWS) % 2}, "scale": "standard"}
    here, there = cv.analyze(table, **options), cv.analyze(partitioned(table), **options)
    pd.testing.assert_frame_equal(there.comparison.table, here.comparison.table, atol=1e-6)


def test_large_tables_are_estimated_and_marked(monkeypatch):
    monkeypatch.setattr("clustervet.measures.estimate._is_cheap", lambda rows: False)
    monkeypatch.setattr(geometry, "EXACT_ROWS", 100)
    labels = np.repeat([0, 1], 3000)
    X = np.random.default_rng(0).normal(size=(6000, 2)) + 20 * labels[:, None]
    result = cv.analyze(da.from_array(X, (2500, 1)), labels=da.from_array(labels, 1000))
    exact = cv.silhouette(X, labels)
    assert result.estimated == ("silhouette",)
    assert result.silhouette.mean == pytest.approx(exact.mean, abs=0.01)
    values = result.to_frame().compute()["silhouette"].to_numpy()
    assert np.mean(np.abs(values - exact.values) <= result.silhouette.row_error) >= 0.95
    assert not np.isnan(values).any()
    assert result.silhouette.row_error < 0.03


def test_kmeans_with_a_given_k(table):
    options = {"k": 3, "truth": "cluster", "columns": ["age", "score"]}
    here, there = cv.analyze(table, **options), cv.analyze(partitioned(table), **options)
    assert there.silhouette.mean == pytest.approx(here.silhouette.mean, abs=1e-3)
    assert (there.choice, "choice" in there.left_out) == (None, True)
    assert np.array_equal(
        there.predict(table.dropna()), there.labels.compute()[table.dropna().index]
    )


@pytest.mark.parametrize(
    "options", [{}, {"k": 3, "method": "ward"}, {"labels": "cluster", "metric": "gower"}]
)
def test_what_cannot_run_distributed_says_so(table, options):
    with pytest.raises(cv.InputError, match="Dask"):
        cv.analyze(partitioned(table), **options)
