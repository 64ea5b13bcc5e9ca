"""What choose_k promises on any table: invariance, limits, prediction and the segmentation."""

import json

import numpy as np
import pandas as pd
import pytest
from manual import ROOT, run_examples
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import clustervet as cv

CENTERS = [(0, 0), (9, 0), (0, 30), (40, 40)]


@pytest.fixture(scope="module")
def four():
    return make_blobs([120, 90, 60, 30], centers=CENTERS, random_state=0)


@pytest.fixture(scope="module")
def cloud():
    return np.random.default_rng(0).normal(size=(300, 2)) * (3, 1)


def test_groups_are_numbered_by_size_and_come_with_evidence(four):
    X, truth = four
    choice = cv.choose_k(X)
    assert choice.labels.tolist() == truth.tolist()
    assert choice.segmentation is None
    assert not choice.thin
    assert choice.separation.all_separated
    assert choice.to_frame().loc[4, "valley"] > 3.6
    assert choice.verdict.startswith("There are 4 distinct groups")
    assert json.loads(json.dumps(choice.to_dict(), allow_nan=False))["k"] == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e8,
        lambda X: X * 1e-30,
        lambda X: X * 1e30,
        lambda X: X @ np.array([[0.6, 0.8], [-0.8, 0.6]]),
        lambda X: X.astype(np.float32),
        lambda X: np.round(X * 100).astype(int),
        lambda X: np.c_[X, np.full(len(X), 1e6)],
        lambda X: np.c_[X, X],
    ],
    ids=["offset", "tiny", "huge", "turned", "float32", "integers", "constant", "copied columns"],
)
def test_the_answer_does_not_depend_on_how_the_rows_are_written(four, cloud, change):
    X, truth = four
    assert cv.choose_k(change(X)).labels.tolist() == truth.tolist()
    assert cv.choose_k(change(cloud)).k == 1


def test_row_order_and_copies_change_nothing(four):
    X, truth = four
    rows = np.random.default_rng(0).permutation(3 * len(X)) % len(X)
    assert cv.choose_k(X[rows]).labels.tolist() == truth[rows].tolist()


def test_read_only_input_is_accepted(four):
    X = four[0].copy()
    X.flags.writeable = False
    assert cv.choose_k(X).k == 4


@pytest.mark.parametrize("k", [1, 5])
def test_threads_change_nothing(k):
    X, _ = make_blobs(3000, 8, centers=k, cluster_std=2.5, random_state=0)
    with cv.use_workers(1):
        alone = cv.choose_k(X)
    with cv.use_workers(2):
        together = cv.choose_k(X)
    assert alone.predict(X).tolist() == together.predict(X).tolist()
    assert alone.evidence.equals(together.evidence)


@pytest.mark.parametrize("columns", [1, 3, 40])
@pytest.mark.parametrize("rows", [1, 2, 3, 5, 11])
def test_a_handful_of_rows_has_no_groups(rows, columns):
    choice = cv.choose_k(np.random.default_rng(0).normal(size=(rows, columns)))
    assert (choice.k, choice.thin) == (1, True)
    assert choice.labels.tolist() == [0] * rows


def test_equal_rows_have_no_groups_and_no_segments():
    choice = cv.choose_k(np.full((100, 3), 7.0))
    assert (choice.k, choice.segmentation, choice.separation) == (1, None, None)
    assert choice.predict([[1, 2, 3]]).tolist() == [0]


def test_one_odd_row_among_equal_ones_is_no_group():
    X = np.zeros((100, 3))
    X[0] = 1
    assert cv.choose_k(X).k == 1


def test_k_max_merges_the_nearest_groups(four):
    X, truth = four
    choice = cv.choose_k(X, k_max=3)
    assert choice.labels.tolist() == np.array([0, 0, 1, 2])[truth].tolist()
    assert "4 distinct groups, merged here into 3" in choice.verdict
    assert all(k < 3 for k in choice.alternatives)
    single = cv.choose_k(X, k_max=1)
    assert (single.k, single.segmentation) == (1, None)


def test_predict_repeats_the_labels_and_follows_rings():
    X, truth = make_circles(1000, noise=0.04, factor=0.4, random_state=0)
    choice = cv.choose_k(X[:600])
    assert choice.predict(X[:600]).tolist() == choice.labels.tolist()
    assert adjusted_rand_score(truth, choice.predict(X)) == 1


def test_predict_matches_columns_by_name(four):
    X, truth = four
    table = pd.DataFrame(X, columns=["a", "b"])
    choice = cv.choose_k(table)
    assert choice.predict(table[["b", "a"]]).tolist() == truth.tolist()
    with pytest.raises(cv.InputError, match="'c', but the clusters were made in 'a' and 'b'"):
        choice.predict(table.rename(columns={"b": "c"}))


def test_a_large_table_is_sampled_and_every_row_assigned():
    X, truth = make_blobs(30_000, centers=CENTERS, random_state=0)
    choice = cv.choose_k(X)
    assert (choice.k, choice.rows_examined) == (4, 10_000)
    assert adjusted_rand_score(truth, choice.labels) > 0.999


def test_without_groups_the_long_side_is_segmented(cloud):
    choice = cv.choose_k(cloud, k_max=2)
    assert (choice.k, choice.labels.max()) == (1, 0)
    assert adjusted_rand_score(cloud[:, 0] > 0, choice.segmentation) > 0.7
    assert choice.predict(cloud).tolist() == choice.segmentation.tolist()
    assert choice.separation.joined == [(0, 1)]
    assert "no distinct groups" in choice.verdict
    assert choice.segmentation.max() == 1


def test_a_wide_table_is_segmented_along_its_trend():
    rng = np.random.default_rng(0)
    trend = rng.normal(size=200)
    choice = cv.choose_k(100 + trend[:, None] + rng.normal(size=(200, 100)))
    assert choice.k == 1
    assert (
        pd.Series(trend).groupby(choice.segmentation).transform("mean").var() > 0.85 * trend.var()
    )


def test_outliers_get_no_segment_of_their_own(cloud):
    X = np.vstack([cloud, [(1e4, 0), (0, 1e4)]])
    assert np.bincount(cv.choose_k(X).segmentation).min() >= 0.05 * len(X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: cv.choose_k(X, k_max=0), "k_max"),
        (lambda X: cv.choose_k(np.vstack([X, [np.nan, 1]])), "missing|NaN"),
        (lambda X: cv.choose_k(X[:0]), "rows|empty"),
        (lambda X: cv.choose_k(X).predict([[1, 2, 3]]), "3 columns"),
    ],
)
def test_bad_input_is_named(four, call, message):
    with pytest.raises(cv.InputError, match=message):
        call(four[0])


def test_the_manual_runs(tmp_path):
    outcome = run_examples(ROOT / "docs" / "choosing-k.md", tmp_path)
    assert outcome.attempted > 0
    assert outcome.failed == 0
