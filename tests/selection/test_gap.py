import json

import numpy as np
import pandas as pd
import pytest
from direct_clustering import groups, same_partition, wss
from sklearn.cluster import DBSCAN, AgglomerativeClustering

import clustervet as cv
from clustervet.selection.gap import gap_statistics
from clustervet.selection.gap.rules import RULES

REFERENCES = ["pca", "uniform", "permutation"]


@pytest.mark.slow
def test_the_synthetic_stand_in_matches_the_published_permutation_gap():
    # Rakotomalala's table, for a workbook that these three Gaussian groups imitate.
    published = [0, 0.3278, 0.5969, 0.2395, 0.2176, 0.2643, 0.2926, 0.2983, 0.3235, 0.3256]
    centers, gaps = np.repeat([(5, -5), (0.2, 1.3), (4, 2)], 100, axis=0), []
    for seed in range(150):
        X = centers + np.random.default_rng(seed).normal(size=centers.shape)
        gap = cv.gap_statistic(X, reference="permutation", rng=seed)
        assert (gap.k, gap.gap[0], gap.sd[0]) == (3, 0, 0)
        gaps.append(gap.gap)
    np.testing.assert_allclose(np.mean(gaps, axis=0), published, atol=0.04)


# From R's clusGap(d.power = 2, B = 200), which halves WSS.
@pytest.mark.parametrize(
    ("reference", "expected", "se"),
    [
        ("pca", [7.6941, 7.4515, 7.2678, 7.1116, 6.9938], 0.0255),
        ("uniform", [7.8210, 7.4981, 7.3710, 7.2605, 7.1708], 0.0245),
    ],
)
def test_heart_matches_r(heart_numbers, reference, expected, se):
    gap = cv.gap_statistic(heart_numbers, k_max=5, n_refs=400, reference=reference)
    np.testing.assert_allclose(np.log(gap.wss[:3] / 2), [6.63002, 6.34743, 6.19571], atol=1e-3)
    np.testing.assert_allclose(gap.expected_log_wss - np.log(2), expected, atol=0.008)
    np.testing.assert_allclose(gap.se, se, atol=0.005)


# From R's maxSE, with standard errors of 0.1.
@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([0, 0.5, 0.58, 0.55, 0.9, 0.93, 0.8], [5, 2, 2, 6, 3]),
        ([0.3, 0.2, 0.6, 0.65, 0.6], [3, 1, 1, 4, 1]),
        ([0, 0.4, 0.45, 0.7, 0.6], [4, 4, 2, 4, 4]),
        ([1, 2, 3], [3, 3, 3, 3, 3]),
        ([0.2, 0.2, 0.2], [1, 1, 1, 1, 1]),
    ],
)
def test_rules_match_r(curve, expected):
    names = ["global_se", "first_se", "tibshirani", "global_max", "first_max"]
    assert [RULES[n](np.array(curve), np.full(len(curve), 0.1)) + 1 for n in names] == expected


@pytest.mark.parametrize("reference", REFERENCES)
def test_the_curves_follow_their_definitions(reference):
    X = groups()[0]
    gap = cv.gap_statistic(X, k_max=6, n_refs=7, reference=reference)
    logs = np.log(gap.reference_wss)
    assert logs.shape == (7, 6)
    np.testing.assert_allclose(gap.wss, [wss(X, gap.labels_at(k)) for k in range(1, 7)])
    np.testing.assert_allclose(gap.expected_log_wss, logs.mean(axis=0))
    np.testing.assert_allclose(gap.gap, logs.mean(axis=0) - np.log(gap.wss), atol=1e-12)
    np.testing.assert_allclose(gap.sd, logs.std(axis=0), atol=1e-12)
    np.testing.assert_allclose(gap.se, gap.sd * np.sqrt(8 / 7))


@pytest.mark.parametrize("shape", [(400, 3), (20, 60)])
def test_the_pca_box_turns_with_the_data(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * np.geomspace(1, 30, shape[1])
    turned = X @ np.linalg.qr(rng.normal(size=(shape[1],) * 2)).Q + 5
    np.testing.assert_allclose(cv.gap_statistic(turned).gap, cv.gap_statistic(X).gap, atol=2e-3)


def test_other_clusterers_see_references_in_the_data_s_own_columns():
    X, seen = np.outer(np.arange(50), [1, 2]) + np.array([100, 0]), []

    def halves(rows, k):
        seen.append(rows)
        return rows[:, 0] > 125

    cv.gap_statistic(X, k_max=2, n_refs=1, clusterer=halves)
    np.testing.assert_allclose(seen[1][:, 1], 2 * (seen[1][:, 0] - 100), atol=1e-9)
    assert 100 <= seen[1][:, 0].min() < seen[1][:, 0].max() <= 149


@pytest.mark.parametrize("clusterer", [None, "pam", "ward", "gmm", AgglomerativeClustering()])
def test_finds_plain_groups(clusterer):
    X, truth = groups(120, apart=15)
    gap = cv.gap_statistic(X, k_max=5, n_refs=5, clusterer=clusterer)
    assert gap.k == 3
    assert same_partition(gap.labels, truth)


def test_no_groups_give_one():
    tables = [np.random.default_rng(seed).normal(size=(200, 3)) for seed in range(10)]
    assert [cv.gap_statistic(X).k for X in tables] == [1] * 10


def test_a_curve_still_climbing_gives_no_k():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(14, 20)).repeat(20, axis=0) * 10 + rng.normal(size=(280, 20))
    gap = cv.gap_statistic(X)
    assert (gap.k, gap.clear, gap.labels, gap.pick()) == (None, False, None, 10)
    assert "no clear k" in repr(gap)
    assert cv.gap_statistic(X, k_max=18).k == 14


@pytest.mark.parametrize("reference", REFERENCES)
def test_a_wss_of_zero(reference):
    X = np.repeat([[0.1, 0.7], [3.3, 0.2], [1.7, 9.1]], 30, axis=0)
    for table, k_max, k in (X, 10, 3), (X, 3, 3), (X[:30], 10, 1):
        gap = cv.gap_statistic(table, k_max=k_max, reference=reference)
        assert gap.k == k
        assert not gap.wss[k - 1 :].any()
        assert np.isfinite(gap.to_frame()).all(axis=None)


def test_a_few_tied_rows_are_no_groups():
    X = np.random.default_rng(0).normal(size=(8, 2))
    gap = cv.gap_statistic(np.vstack([X, X[:2]]))
    assert gap.k_max == 9
    assert gap.pick("global_max") < 8


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-30, 0), (1e30, 0)])
def test_units_and_offsets_change_nothing(reference, factor, offset):
    X = groups()[0]
    plain = cv.gap_statistic(X, reference=reference)
    moved = cv.gap_statistic(X * factor + offset, reference=reference)
    np.testing.assert_allclose(moved.gap, plain.gap, atol=1e-3)


def test_no_curve_rises_with_k():
    gap = cv.gap_statistic(groups(150)[0], k_max=45, n_init=1, n_refs=40)
    assert (np.diff(np.vstack([gap.wss, gap.reference_wss])) < 0).all()


def test_threads_and_other_references_change_nothing():
    X = groups(3000, 4)[0]
    with cv.use_workers(2):
        together = gap_statistics(X, REFERENCES, n_refs=4, rng=7)
    with cv.use_workers(1):
        for reference, gap in together.items():
            alone = cv.gap_statistic(X, n_refs=4, reference=reference, rng=7)
            np.testing.assert_array_equal(alone.reference_wss, gap.reference_wss)
            np.testing.assert_array_equal(alone.wss, gap.wss)
    assert len(np.unique(together["pca"].reference_wss[:, 0])) == 4


def test_the_result_presents_itself():
    gap = cv.gap_statistic(groups()[0], k_max=5)
    assert repr(gap) == "Gap(k=3, reference='pca', rule='global_se')"
    assert json.loads(json.dumps(gap.to_dict(), allow_nan=False))["wss"] == gap.wss.tolist()
    assert gap.to_frame()["gap"].idxmax() == 3
    assert gap.plot().has_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "pac"}, "Did you mean 'pca'"),
        ({"rule": "globalmax"}, "Did you mean 'global_max'"),
        ({"k_max": 0}, "k_max"),
        ({"n_refs": 0}, "n_refs"),
        ({"clusterer": "hdbscan"}, "takes none"),
        ({"clusterer": DBSCAN()}, "takes none"),
        ({"clusterer": lambda X: X[:, 0] > 0}, "takes none"),
        ({"X": [[1, 2]]}, "at least 2 rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.gap_statistic(**{"X": groups()[0]} | options)


def test_shuffling_keeps_each_column_and_breaks_their_link():
    X = np.outer(np.arange(500), [1, 2])
    shuffled = cv.shuffle_columns(X)
    np.testing.assert_array_equal(np.sort(shuffled, axis=0), X)
    assert abs(np.corrcoef(shuffled.T)[0, 1]) < 0.15
    np.testing.assert_array_equal(cv.shuffle_columns(X), shuffled)
    assert (cv.shuffle_columns(X, rng=1) != shuffled).any()


def test_shuffling_a_frame_keeps_its_types(heart):
    before, shuffled = heart.copy(), cv.shuffle_columns(heart)
    pd.testing.assert_frame_equal(heart, before)
    for name in heart:
        pd.testing.assert_series_equal(
            shuffled[name].sort_values(ignore_index=True),
            heart[name].sort_values(ignore_index=True),
        )
        assert not shuffled[name].equals(heart[name])
