"""Names for the clusters are their labels, in every output."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import clustervet as cv

NAMES = ["zebra", "=1+1", "<b>ape</b>"]


@pytest.fixture(scope="module")
def table():
    centers = np.repeat([[0, 0], [14, 0], [0, 14]], [60, 45, 30], axis=0)
    return pd.DataFrame(
        centers + np.random.default_rng(0).normal(size=(135, 2)), columns=["x", "y"]
    )


EXPECTED = np.repeat(NAMES, [60, 45, 30]).tolist()


@pytest.mark.parametrize("method", ["auto", "kmeans", "pam", "average", "gmm", "hdbscan"])
def test_names_are_the_labels_everywhere(table, method, tmp_path):
    result = cv.analyze(table, method=method, names=NAMES)
    assert result.labels.tolist() == result.to_frame()["cluster"].tolist() == EXPECTED
    assert {type(label) for label in result.labels} == {str}
    data = result.to_dict()
    for part in ("silhouette", "stability", "profiles"):
        assert [row["cluster"] for row in data[part]["by_cluster"]] == NAMES
    assert result.separation.clusters.tolist() == NAMES
    json.dumps(data, allow_nan=False)
    result.model.save(tmp_path / "model")
    model = cv.load_model(tmp_path / "model")
    assert model.predict(table).tolist() == model.assign(table).labels.tolist() == EXPECTED
    assert model.assign(table).drift.shares.index.tolist() == NAMES


def test_a_pickled_result_keeps_their_order(table):
    result = pickle.loads(pickle.dumps(cv.analyze(table, names=NAMES)))
    assert result.model.clusters == NAMES


def test_given_labels_take_names_and_noise_stays_noise(table):
    labels = np.repeat([1, 2, 3], [60, 45, 30])
    labels[:2] = -1
    result = cv.analyze(table, labels=labels, names=NAMES)
    assert result.labels.tolist() == [-1, -1, *EXPECTED[2:]]
    assert result.silhouette.by_cluster.index.tolist() == NAMES
    assert result.silhouette.coverage == pytest.approx(133 / 135)
    assert result.predict(table[-5:]).tolist() == EXPECTED[-5:]


def test_one_cluster_and_rows_left_out(table):
    gappy = table.copy()
    gappy.iloc[0, 0] = np.nan
    result = cv.analyze(gappy, k=1, names=["all"], missing="drop")
    assert result.k == 1
    assert result.labels.tolist() == [None] + ["all"] * 134


def test_a_rival_names_only_the_clusters_that_are_much_the_same(table):
    result = cv.analyze(table, method="ward", k=3, names=NAMES)
    four = next(each for each in result.candidates if each.k == 4)
    assert four.silhouette.by_cluster.index.tolist() == [*NAMES, "other 3"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a", "b"], "There are 3 clusters, but names= gives 2 names"),
        (["a", "b", "A"], "There are 3 clusters, and each needs a name of its own.*'a' and 'A'"),
        (["a", " ", "c"], "There are 3 clusters, and name 2 is empty"),
        ("abc", "as a list"),
    ],
)
def test_bad_names_are_refused(table, names, message):
    with pytest.raises(cv.InputError, match=message):
        cv.analyze(table, names=names)


@pytest.mark.slow
def test_the_report_shows_names_as_text(table, tmp_path):
    cv.analyze(table, names=NAMES).to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;ape" in page
    assert "<b>ape" not in page
