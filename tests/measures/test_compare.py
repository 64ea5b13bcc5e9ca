import json

import direct_measures as direct
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics
from sklearn.cluster import KMeans

import clustervet as cv


@pytest.fixture
def data():
    X, truth = direct.groups(np.random.default_rng(0), 300, 4, 4)
    random = np.random.default_rng(1).integers(4, size=300)
    return X, {"random": random, "merged": np.minimum(truth, 2).astype(str), "right": truth}


def test_table_is_ranked_and_matches_scikit_learn(data):
    X, labelings = data
    result = cv.compare(X, labelings)
    assert result.best == "right"
    assert result.table["rank"].to_dict() == {"right": 1, "merged": 2, "random": 3}
    for name, labels in labelings.items():
        expected = {
            "score": metrics.silhouette_score(X, labels),
            "calinski_harabasz": metrics.calinski_harabasz_score(X, labels),
            "davies_bouldin": metrics.davies_bouldin_score(X, labels),
        }
        assert dict(result.table.loc[name, list(expected)]) == pytest.approx(expected, abs=1e-6)


def test_known_classes_decide_unless_told_otherwise(data):
    X, labelings = data
    result = cv.compare(X, pd.DataFrame(labelings), truth=labelings["merged"])
    assert (result.best, result.by) == ("merged", "adjusted_rand")
    expected = metrics.adjusted_rand_score(labelings["merged"], labelings["right"])
    assert result.table.loc["right", "score"] == pytest.approx(expected)
    assert cv.compare(X, labelings, truth=labelings["merged"], by="silhouette").best == "right"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("with_truth", [False, True])
def test_calling_hard_rows_noise_does_not_win(seed, with_truth):
    X, truth = direct.groups(np.random.default_rng(seed), 400, 2, 2 + seed % 3, 2)
    fitted = KMeans(truth.max() + 1, random_state=0).fit_predict(X)
    # The true labels of overlapping groups have rows of negative silhouette to shed.
    labels = fitted if with_truth else truth
    widths = metrics.silhouette_samples(X, labels)
    labelings = {
        share: np.where(widths < np.quantile(widths, share), -1, labels)
        for share in (0.02, 0.1, 0.3, 0.6, 0)
    }
    result = cv.compare(X, labelings, truth=truth if with_truth else None, noise=-1)
    assert result.table.loc[0.3, "silhouette"] > result.table.loc[0, "silhouette"]
    assert result.best == 0


def test_clusterings_with_no_silhouette_come_last_and_ties_share_a_rank(data):
    X, labelings = data
    right = labelings["right"]
    odd = {
        "one": [0] * 300,
        "noise": [-1] * 300,
        "alone": range(300),
        "X": right,
        "truth": 3 - right,
    }
    result = cv.compare(X, odd)
    assert result.table["rank"].to_dict() == {"X": 1, "truth": 1, "one": 3, "noise": 3, "alone": 3}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["table"][2]["score"] is None
    assert "best='X'" in repr(result)
    assert result.plot().has_data()


def test_other_metrics(data):
    X, labelings = data
    D = cdist(X, X, "cityblock")
    expected = metrics.silhouette_score(D, labelings["right"], metric="precomputed")
    for given, metric in (X, "manhattan"), (pdist(X, "cityblock"), "precomputed"):
        table = cv.compare(given, labelings, metric=metric).table
        assert table.loc["right", "silhouette"] == pytest.approx(expected, abs=1e-6)
        assert "calinski_harabasz" not in table


@pytest.mark.parametrize(
    ("labelings", "options", "message"),
    [
        ({}, {}, "by name"),
        ([[0, 0, 1]], {}, "by name"),
        ({"short": [0, 1]}, {}, "'short' has 2 rows"),
        ({"a": [0, 0, 0]}, {}, "None of the clusterings"),
        ({"a": [0, 0, 1]}, {"by": "ami"}, "Pass truth"),
        ({"a": [0, 0, 1]}, {"by": "silouette"}, "Did you mean 'silhouette'"),
        ({"a": pd.Series([0, 0, 1]), "b": pd.Series([0, 0, 1], [2, 1, 0])}, {}, "pandas indexes"),
    ],
)
def test_bad_input(labelings, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.compare([1, 2, 5], labelings, **options)


@pytest.mark.parametrize("strays", [[1], [1, 1, 1, 2, 2]])
@pytest.mark.parametrize("with_truth", [False, True])
def test_peeling_off_a_few_rows_ranks_last(strays, with_truth):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(440, 2))
    peeled = np.append(strays, np.zeros(440 - len(strays), int))
    X += 100 * peeled[:, None]
    labelings = {"peeled": peeled, "halves": X[:, 0] > 0, "random": rng.integers(3, size=440)}
    result = cv.compare(X, labelings, truth=rng.integers(2, size=440) if with_truth else None)
    assert result.table.index[-1] == result.table["silhouette"].idxmax() == "peeled"
    assert cv.compare(X, labelings, truth=peeled).best == "peeled"


@pytest.mark.parametrize("sizes", [[200, 200, 3], [400, 15]])
def test_a_real_small_cluster_costs_nothing(sizes):
    made = np.arange(len(sizes)).repeat(sizes)
    X = np.random.default_rng(0).normal(size=(len(made), 2)) + 20 * made[:, None]
    result = cv.compare(X, {"halves": X[:, 0] > X[:, 1], "made": made})
    assert result.best == "made"
    assert result.table["score"].equals(result.table["silhouette"])
