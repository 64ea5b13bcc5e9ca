"""Sentences that the figures alone would get wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustervet as cv

GROUPS = np.repeat([0, 1, 2], [120, 100, 80])


@pytest.fixture
def table():
    X = np.array([[0, 0], [14, 1], [3, 13]])[GROUPS] + np.random.default_rng(0).normal(
        size=(300, 2)
    )
    return pd.DataFrame(X, columns=["x", "y"])


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 3}, {"k": 3, "method": "pam"}, {"metric": "gower"}, {"scale": "standard"}],
)
def test_a_mistyped_cell_is_an_outlier_and_bends_nothing(table, options):
    clean = cv.analyze(table.drop(index=5), **options)
    table.loc[5, "x"] = 123456
    result = cv.analyze(table, **options)
    natural = "Here are 3 clusters, as asked. They are natural groups: the data has"
    opening = natural if "k" in options else "There are"
    assert result.verdict.headline == f"{opening} 3 distinct groups."
    assert "1 row is an outlier" in result.verdict.detail
    assert np.flatnonzero(result.outliers).tolist() == [5]
    assert np.delete(result.labels, 5).tolist() == np.delete(GROUPS, 5).tolist()
    assert result.labels.tolist() == result.predict(table).tolist()
    assert result.silhouette.mean == pytest.approx(clean.silhouette.mean)
    assert result.to_dict()["outliers"] == [6]
    row = result.to_frame(with_table=True).loc[5]
    assert (row["x"], row["cluster"], row["outlier"]) == (123456, result.labels[5], True)


def test_given_labels_keep_their_outlier_and_are_told_of_it(table):
    table.loc[5, "x"] = 123456
    result = cv.analyze(table, labels=GROUPS)
    assert result.silhouette.mean == pytest.approx(silhouette_score(table, GROUPS), abs=1e-6)
    assert "distorted by the outliers" in result.verdict.quality
    assert np.flatnonzero(result.outliers).tolist() == [5]


def test_k_max_does_not_change_the_count(table):
    result = cv.analyze(table, k_max=2)
    assert result.verdict.headline == "There are 3 distinct groups, merged here into 2."
    assert result.choice.verdict.startswith(result.verdict.headline[:-1])


def test_classes_that_are_related_are_not_called_chance(table):
    rng = np.random.default_rng(0)
    left = np.where(rng.random(300) < np.array([0.07, 0.2, 0.48])[GROUPS], "yes", "no")
    assert adjusted_rand_score(left, GROUPS) < 0.2
    assert chi2_contingency(pd.crosstab(GROUPS, left)).pvalue < 0.001
    low, _, high = pd.Series(left == "yes").groupby(GROUPS).mean()
    words = cv.analyze(table.assign(left=left), truth="left").verdict.agreement
    assert f"'yes' runs from {low:.0%} in cluster 0 to {high:.0%} in cluster 2" in words
    assert "no sure relation" in cv.analyze(table, truth=rng.permutation(left)).verdict.agreement


def test_an_agreement_says_how_few_rows_it_rests_on(table):
    known = pd.Series(GROUPS).where(table.index.isin([0, 150, 299]))
    words = cv.analyze(table, truth=known).verdict.agreement
    assert "only 3 rows of 300" in words
    assert "match" not in words


def test_a_split_that_peels_off_a_row_is_not_praised(table):
    table.loc[0] = 90, 90
    verdict = cv.analyze(table, labels=(table.index == 0).astype(int)).verdict
    assert "stray rows" in verdict.headline
    assert ("apart" in verdict.quality, verdict.tone) == (False, "poor")


def test_noise_labelled_0_is_noise(table):
    rows = np.vstack([table, np.random.default_rng(1).uniform(-8, 22, (40, 2))])
    labels = DBSCAN(1.0).fit_predict(rows)
    expected = silhouette_score(rows[labels >= 0], labels[labels >= 0])
    result = cv.analyze(rows, labels=labels + 1)
    assert (result.k, result.silhouette.mean) == (3, pytest.approx(expected, abs=1e-6))
    assert any("label 0" in note for note in result.data.notes)
    assert cv.analyze(rows, labels=labels + 1, noise=-1).k == 4


def test_a_few_rows_labelled_0_are_noise(table):
    stray = np.random.default_rng(2).uniform(-9, 23, (12, 2))
    assert cv.analyze(np.vstack([table, stray]), labels=[*GROUPS + 1, *[0] * 12]).k == 3


def test_a_loose_label_0_is_named(table):
    rng = np.random.default_rng(0)
    rows = np.vstack([table, rng.uniform(-9, 23, (280, 2))])
    result = cv.analyze(rows, labels=[*GROUPS + 1, *[0] * 280])
    assert {"noise": 0} in [finding.settings for finding in result.findings]


def test_ten_subjects_are_too_few_to_say_that_there_are_no_groups():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(10), 40)
    X = rng.normal(size=(10, 4))[subject] + rng.normal(0, 0.05, (400, 4))
    result = cv.analyze(pd.DataFrame(X).assign(participant=[f"P{s}" for s in subject]))
    assert result.verdict.headline.startswith("There are too few subjects")


def test_numbers_with_a_unit_are_read_as_they_are_from_a_file(table):
    table = (table + 100).round(1)
    written = table.assign(x=table["x"].map("{}%".format), y=table["y"].map("{} kg".format))
    np.testing.assert_array_equal(cv.analyze(written).data.X, cv.analyze(table).data.X)
    written.loc[::2, "y"] = table["y"].map("{} lb".format)
    assert cv.analyze(written).data.used == ["x"]


def test_a_cluster_of_zeros_has_the_mean_0(table):
    result = cv.analyze((table + 86.53).mul(GROUPS > 0, axis=0), labels=GROUPS)
    assert result.profiles.values[0].tolist() == [0, 0]
