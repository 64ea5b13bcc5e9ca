"""Groups that touch, levels, and the best partition. Expected values are how the rows were made."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

import clustervet as cv

pytestmark = pytest.mark.slow


def bells(rng, centers, rows):
    centers = np.asarray(centers, float)
    labels = np.repeat(np.arange(len(centers)), rows)
    return centers[labels] + rng.normal(size=(len(labels), centers.shape[1])), labels


def grid(rng):
    return bells(rng, 3.1 * np.argwhere(np.ones((3, 3))), 110)


def topics(rng):
    """Unit vectors of 4 topics with 5 subtopics each."""
    subtopics = np.repeat(np.arange(20), 50)
    X = rng.normal(size=(4, 96))[subtopics // 5] + 0.8 * rng.normal(size=(20, 96))[subtopics]
    X += 1.1 * rng.normal(size=X.shape)
    return X / np.linalg.norm(X, axis=1, keepdims=True), subtopics


def assert_nested(levels):
    for coarse, fine in pairwise(sorted(levels)):
        assert pd.Series(levels[coarse]).groupby(levels[fine]).nunique().max() == 1
        assert adjusted_rand_score(levels[coarse], levels[fine]) < 0.9
    assert all(labels.max() + 1 == k for k, labels in levels.items())


@pytest.mark.parametrize("seed", range(3))
def test_bells_with_no_valleys_are_overlapping_groups(seed):
    X, truth = grid(np.random.default_rng(seed))
    result = cv.analyze(X, scale="none")
    assert (result.k, result.choice.kind) == (9, "overlapping")
    assert adjusted_rand_score(truth, result.labels) > 0.55
    assert "overlapping" in result.verdict.headline
    assert result.separation.touching
    assert not result.separation.joined
    assert result.stability.mean > 0.75
    assert np.array_equal(result.predict(X), result.labels)
    assert_nested(result.choice.levels)
    said = json.loads(json.dumps(result.to_dict()))
    assert (said["choice"]["kind"], said["choice"]["levels"][0]) == ("overlapping", 9)
    assert "overlapping" in {pair["kind"] for pair in said["separation"]["pairs"]}


def test_only_a_cut_with_no_support_is_to_be_merged(rng):
    X, truth = grid(rng)
    assert "one_group_cut" not in [f.code for f in cv.analyze(X, labels=truth).findings]
    cut = np.where((truth == 0) & (X[:, 0] < 0), 9, truth)
    assert cv.separation(X, cut).groups == [[0, 9]]


def test_slices_of_one_cloud_do_not_overlap(rng):
    for X in (rng.normal(size=(900, 2)), rng.random((900, 2)), rng.lognormal(0, 0.6, (900, 2))):
        found = cv.separation(X, cv.kmeans(X, 6).labels)
        assert (found.touching, len(found.joined)) == ([], 15)


def test_the_kinds(rng):
    X, _ = bells(rng, [[0, 0], [12, 0]], 80)
    kinds = [cv.choose_k(rows).kind for rows in (X, X[:80], X[:12])]
    assert kinds == ["distinct", "none", "too_few"]


def test_group_free_tables_have_no_groups_of_either_kind():
    kinds = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        along, noise = rng.uniform(-2, 2, 400), rng.normal(size=(400, 40))
        tables = [
            rng.random((400, 3)),
            np.exp(noise[:, :4] + noise[:, 4:5]),
            np.c_[along, along**2] + 0.25 * noise[:, :2],
            rng.standard_t(3, (400, 5)),
            np.clip(np.round(3 + noise[:, :8] + noise[:, 8:9]), 1, 5),
            rng.dirichlet([2, 2, 2], 400),
            along[:, None] * rng.normal(size=40) + noise,
        ]
        kinds += [cv.choose_k(X).kind for X in tables]
    assert kinds.count("none") >= 0.97 * len(kinds)


def test_classes_hidden_under_a_size_factor_are_found(rng):
    truth = np.arange(240) % 2
    X = rng.normal(0, 6, (240, 1)) + 0.3 * rng.normal(size=(240, 5))
    X[:, :2] += np.outer(truth, [0.9, -0.9])
    assert adjusted_rand_score(truth, cv.analyze(X, k=2).labels) > 0.9
    assert adjusted_rand_score(truth, cv.analyze(X, k=2, method="kmeans").labels) < 0.1


def test_topics_and_subtopics_are_levels_that_the_report_offers(rng):
    X, subtopics = topics(rng)
    result = cv.analyze(X)
    levels = result.choice.levels
    assert next(iter(levels)) == result.k
    assert len(levels) <= 5
    assert adjusted_rand_score(subtopics, levels[20]) > 0.97
    assert adjusted_rand_score(subtopics // 5, levels[4]) == 1
    assert_nested(levels)
    assert [candidate.k for candidate in result.candidates] == sorted(levels)
    assert (result.choice.evidence.loc[list(levels), "dips"] > 3).all()
    assert np.array_equal(cv.analyze(X, k=4).labels, levels[4])


def test_groups_on_one_level_have_no_other(rng):
    assert list(cv.choose_k(bells(rng, 12 * np.eye(5), 60)[0]).levels) == [5]


def test_a_low_silhouette_is_read_by_the_dimensions(rng):
    X, _ = bells(rng, 0.6 * rng.normal(size=(4, 200)), 80)
    result = cv.analyze(X)
    assert result.k == 4
    assert result.silhouette.mean < 0.25
    assert "200 dimensions" in result.verdict.quality


def test_a_given_k_cuts_no_group_to_join_two_others(rng):
    large = rng.normal(size=(1500, 2)) * [4, 1]
    small, _ = bells(rng, [[0, 14], [0, -14], [7, -14]], 40)
    X, truth = np.vstack([large, small]), np.repeat([0, 1, 2, 2], [1500, 40, 40, 40])
    result = cv.analyze(X, k=3, scale="none")
    assert adjusted_rand_score(truth, result.labels) == 1
    assert adjusted_rand_score(truth, cv.kmeans(X, 3).labels) < 0.5
    assert result.stability.jaccard.min() > 0.9


def test_more_clusters_than_rings_keep_the_rings_apart():
    X, rings = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    assert cv.analyze(X, k=3, truth=rings).agreement.purity == 1


@pytest.mark.parametrize("k", [1, 2, 5, 12, 40])
def test_a_given_k_is_met_and_its_model_gives_the_labels_back(rng, tmp_path, k):
    X = np.exp(0.4 * bells(rng, [[0, 0, 0], [7, 0, 0], [0, 7, 3]], 100)[0])
    result = cv.analyze(X, k=k)
    sizes = np.bincount(result.labels)
    assert len(sizes) == k
    assert (np.diff(sizes) <= 0).all()
    result.model.save(tmp_path / "model.cvm")
    assert np.array_equal(cv.load_model(tmp_path / "model.cvm").predict(X), result.labels)


@pytest.mark.parametrize("make", [grid, topics])
def test_threads_change_nothing(rng, make):
    X = make(rng)[0]
    found = []
    for count in (1, 4):
        with cv.use_workers(count):
            result = cv.analyze(X)
        found.append((result.labels.tolist(), list(result.choice.levels), result.stability.mean))
    assert found[0] == found[1]
