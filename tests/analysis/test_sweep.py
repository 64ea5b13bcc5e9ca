"""Several k and methods in one table, and the recommendation among them."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import clustervet as cv
from clustervet.clustering import methods
from clustervet.presentation.occasion import Occasion

# Two of the four groups lie near each other, and so do the others: the silhouette prefers k = 2.
CLASSES = np.repeat(np.arange(4), [45, 40, 35, 30])
X = np.array([[0, 0], [0, 8], [40, 0], [40, 8]])[CLASSES]
X = X + np.random.default_rng(0).normal(size=X.shape)


def analyze(rows=X, **keywords):
    return cv.analyze(rows, scale="none", **keywords)


@pytest.fixture(scope="module")
def swept():
    return analyze(k=range(2, 6), method=["kmeans", "ward"], truth=CLASSES)


def test_every_combination_has_scikit_learns_figures(swept):
    table, labelings = swept.comparison.table, swept.comparison.labelings
    assert sorted(zip(table["method"], table["k"], strict=True)) == [
        (method, k) for method in ("kmeans", "ward") for k in range(2, 6)
    ]
    assert table["rank"].tolist() == list(range(1, 9))
    for name, row in table.iterrows():
        labels = labelings[name]
        other = labelings[f"{'ward' if row['method'] == 'kmeans' else 'kmeans'}, k = {row['k']}"]
        assert row["silhouette"] == pytest.approx(silhouette_score(X, labels))
        assert row["adjusted_rand"] == pytest.approx(adjusted_rand_score(CLASSES, labels))
        assert row["other_methods"] == pytest.approx(adjusted_rand_score(other, labels))
        assert row["smallest"] == np.bincount(labels).min() / len(X)
        assert row["supported_borders"] == min(row["k"], 4) - 1
    json.dumps(swept.to_dict(), allow_nan=False)


def test_the_groups_are_recommended_over_the_highest_silhouette(swept):
    table = swept.comparison.table
    assert table.loc[table["silhouette"].idxmax(), "k"] == 2
    assert (swept.k, adjusted_rand_score(swept.labels, CLASSES)) == (4, 1)
    assert swept.comparison.reason.startswith("It finds the 4 groups in the data")
    assert "silhouette is highest for" in swept.comparison.reason
    assert [each.k for each in swept.candidates] == [2, 3, 4, 5]


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_a_row_is_what_that_clustering_gets_alone(swept, method):
    alone, name = analyze(k=5, method=method), f"{method}, k = 5"
    assert np.array_equal(alone.labels, swept.comparison.labelings[name])
    assert swept.comparison.table.loc[name, "stability"] == alone.stability.jaccard.min()


def test_the_classes_have_no_say(swept):
    misled = analyze(k=range(2, 6), method=["kmeans", "ward"], truth=CLASSES // 2)
    assert misled.comparison.table["adjusted_rand"].idxmax().endswith("k = 2")
    assert misled.comparison.table.index.equals(swept.comparison.table.index)
    assert misled.comparison.reason == swept.comparison.reason


@pytest.mark.slow
def test_bic_is_scikit_learns():
    rows = 100 * X
    table = analyze(rows, k=[2, 4], method=["gmm", "kmeans"]).comparison.table
    for k in 2, 4:
        expected = GaussianMixture(k, n_init=3, random_state=0).fit(rows).bic(rows)
        assert table.loc[f"gmm, k = {k}", "bic"] == pytest.approx(expected, rel=1e-6)
        assert np.isnan(table.loc[f"kmeans, k = {k}", "bic"])


def test_one_cloud_gets_no_true_k_and_no_peeled_rows():
    cloud = np.random.default_rng(1).standard_t(5, size=(200, 3))
    result = analyze(cloud, k=[2, 3], method=["single", "kmeans"])
    table = result.comparison.table
    assert table.loc[table["silhouette"].idxmax(), "method"] == "single"
    assert result.method == "kmeans"
    assert result.comparison.reason.startswith("No groups were found")
    assert not table["supported_borders"].any()


def test_it_says_when_the_groups_are_not_among_those_tried():
    assert "beside its best answer of 4" in analyze(k=[2, 3]).comparison.reason
    assert "To see those groups" in analyze(k=[7, 8]).comparison.reason


def test_what_cannot_run_is_named():
    result = analyze(k=[1, 4, 151], method=["kmeans", "average"], metric="manhattan")
    assert result.comparison.table.index.tolist() == ["average, k = 4"]
    not_run = result.comparison.not_run
    assert "manhattan" in not_run["kmeans, k = 4"]
    assert "150 rows" in not_run["average, k = 151"]
    assert len(not_run) == 5


@pytest.mark.slow
def test_methods_that_find_k_run_once_and_estimators_are_told_apart():
    estimators = [AgglomerativeClustering(linkage=name) for name in ("ward", "average")]
    table = analyze(k=[3, 4], method=["hdbscan", *estimators]).comparison.table
    assert table["method"].value_counts().to_dict() == {
        "hdbscan": 1,
        "AgglomerativeClustering": 2,
        "AgglomerativeClustering 2": 2,
    }


def test_a_method_that_fails_on_a_resample_is_named():
    def fussy(rows, k):
        if len(rows) < len(X):
            raise ValueError("too few rows for me")
        return CLASSES

    comparison = analyze(k=4, method=[fussy, "kmeans"]).comparison
    assert comparison.table.index.tolist() == ["kmeans, k = 4"]
    assert "too few rows for me" in comparison.not_run["fussy, k = 4"]


def test_with_too_few_rows_no_k_is_called_untrue():
    assert analyze(X[::15], k=[2, 3]).comparison.reason.startswith("There is too little data")


def test_more_k_grow_no_more_trees(monkeypatch):
    calls, hierarchy = [], methods.hierarchy
    monkeypatch.setattr(methods, "hierarchy", lambda *a, **k: calls.append(1) or hierarchy(*a, **k))
    analyze(k=[4], method="average")
    for_one = len(calls)
    analyze(k=range(2, 7), method="average")
    assert len(calls) == 2 * for_one > 0


def test_names_go_to_the_clustering_recommended():
    assert analyze(k=[3, 4], names=list("dcba")).labels[[0, -1]].tolist() == ["d", "a"]
    with pytest.raises(cv.InputError, match="There are 4 clusters"):
        analyze(k=[3, 4], names=list("abc"))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"k": []}, "k= is empty"),
        ({"method": []}, "method= is empty"),
        ({"k": [2, 2.5]}, "whole number"),
        ({"k": range(2, 10**12)}, "At most 200"),
        ({"k": [2, 3], "method": ["kmeans", "wrad"]}, "Did you mean 'ward'"),
        ({"k": [200, 300]}, "None of the combinations can run.*150 rows"),
    ],
)
def test_bad_sweeps_are_refused(keywords, message):
    with pytest.raises(cv.InputError, match=message):
        analyze(**keywords)


@pytest.mark.parametrize("copies", [1, pytest.param(15, marks=pytest.mark.slow)])
def test_a_plain_analysis_shows_other_k(copies):
    rows = np.array([[0, 0], [20, 0], [0, 20]]).repeat(50 * copies, axis=0)
    rows = pd.DataFrame(rows + np.random.default_rng(0).normal(size=rows.shape))
    result = analyze(rows)
    assert result.comparison is None
    sections = {section.title: section for section in result.describe(Occasion()).sections}
    (table,) = sections["Other numbers of clusters"].blocks
    ks, silhouettes = (column.values for column in table.columns[:2])
    assert ks[table.marked_row] == 3
    two = silhouette_score(rows, cv.kmeans(rows, 2).labels)
    assert silhouettes[ks.index(2)] == pytest.approx(two, abs=0.02)
