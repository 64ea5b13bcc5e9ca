import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from direct_silhouette import direct_silhouette, groups
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

import clustervet as cv
from clustervet.measures.silhouette import silhouette_and_pairs, silhouettes

METRICS = ["euclidean", "sqeuclidean", "cityblock", "cosine"]


def assert_matches(X, labels, metric="euclidean", tolerance=1e-6):
    result, expected = cv.silhouette(X, labels, metric=metric), direct_silhouette(X, labels, metric)
    assert_allclose(result.values, expected.values, rtol=0, atol=tolerance)
    assert_allclose(result.a, expected.a, rtol=tolerance)
    assert_allclose(result.b, expected.b, rtol=tolerance)
    return result, expected


def test_heart_matches_r(heart, heart_numbers):
    result = cv.silhouette(heart_numbers, heart["chest pain"])
    assert result.mean == pytest.approx(-0.05471458525, abs=1e-10)
    by_cluster = [-0.07539052435, 0.07972772962, -0.10370472320, -0.03435061347]
    assert_allclose(result.by_cluster["mean"], by_cluster, atol=1e-10)
    assert result.by_cluster["size"].to_dict() == heart["chest pain"].value_counts().to_dict()
    assert_allclose(result.values[:3], [0.09887948007, 0.01082854662, 0.05018147004], atol=1e-10)
    assert list(result.neighbor[:3]) == ["asymptomatic", "typical ang", "typical ang"]


def test_heart_manhattan_matches_r(heart, heart_numbers):
    result = cv.silhouette(heart_numbers, heart["chest pain"], metric="manhattan")
    by_cluster = [-0.08090092462, 0.09670815277, -0.11045562418, -0.04812901997]
    assert result.mean == pytest.approx(-0.05749332226, abs=1e-10)
    assert_allclose(result.by_cluster["mean"], by_cluster, atol=1e-10)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("rows", "columns", "k"),
    [(5, 2, 2), (257, 3, 5), (1100, 7, 3), (2600, 2, 4), (2300, 17, 200), (900, 130, 3)],
)
def test_matches_the_definition(rows, columns, k, metric):
    result, expected = assert_matches(*groups(rows, columns, k), metric)
    assert_array_equal(result.neighbor, expected.neighbor)


def test_matches_scikit_learn():
    X, labels = groups(700, 9, 6)
    assert_allclose(cv.silhouette(X, labels).values, silhouette_samples(X, labels), atol=1e-9)


def hard_data(kind, rows, columns):
    X, labels = groups(rows, columns, 4, seed=1)
    rng = np.random.default_rng(2)
    match kind:
        case "offset":
            X += 1e8
        case "tiny" | "huge":
            X *= 1e-30 if kind == "tiny" else 1e30
        case "far tight pairs":
            X = X * 1e-3 + 1e8 * (labels // 2)[:, None]
        case "far tight modes in each cluster":
            X = X * 1e-3 + 1e4 * rng.integers(0, 3, (rows, 1))
        case "duplicates":
            X = X[rng.integers(0, 5, rows)]
        case "duplicate clusters":
            X = X[labels // 2]
        case "outlier":
            X[7] = 1e9
        case "two values":
            X = 0.1 * (X > 0)
        case "one-row clusters":
            labels[:3] = 10, 11, 12
        case "one column decides":
            X[:, 0] *= 1e4
    return X, labels


@pytest.mark.parametrize("metric", METRICS[:3])
@pytest.mark.parametrize(("rows", "columns"), [(60, 3), (2100, 2), (800, 100)])
@pytest.mark.parametrize(
    "kind",
    [
        *["offset", "tiny", "huge", "far tight pairs", "far tight modes in each cluster"],
        *["duplicates", "duplicate clusters", "outlier", "two values", "one-row clusters"],
        "one column decides",
    ],
)
@pytest.mark.slow
def test_hard_data(kind, rows, columns, metric):
    assert_matches(*hard_data(kind, rows, columns), metric)


@pytest.mark.parametrize("metric", METRICS)
def test_equal_rows_have_silhouette_zero(metric):
    X = np.full((900, 3), [0.1, 0.7, 1.3])
    assert not cv.silhouette(X, np.arange(900) % 3, metric=metric).values.any()


def test_every_row_its_own_cluster():
    X, _ = groups(5000, 2, 2)
    result = cv.silhouette(X, np.arange(5000))
    assert not result.values.any()
    assert result.b[0] == pytest.approx(np.linalg.norm(X[1:] - X[0], axis=1).min(), rel=1e-6)


def test_kinds_of_input():
    X, labels = groups(50, 3, 3)
    X = np.round(X * 10)
    expected = direct_silhouette(X, labels).values
    frozen = X.copy()
    frozen.flags.writeable = False
    kinds = [X.astype("f4"), X.astype(int), frozen, np.asfortranarray(X), X.tolist()]
    for given in [*kinds, pd.DataFrame(X).astype("Int64"), pl.DataFrame(X)]:
        assert_allclose(cv.silhouette(given, labels).values, expected, atol=1e-12)


@pytest.mark.parametrize("names", [["b", "a", "c"], [1, "1", 2.5], [(0, 1), (1, 0), (2, 2)]])
def test_labels_come_back_as_given(names):
    X, codes = groups(30, 2, 3)
    result = cv.silhouette(X, [names[code] for code in codes])
    assert list(result.neighbor) == [names[c] for c in direct_silhouette(X, codes).neighbor]
    assert set(result.by_cluster.index) == set(names)


@pytest.mark.parametrize("seed", range(5))
def test_renaming_reordering_rotating_and_shifting_change_nothing(seed):
    rng = np.random.default_rng(seed)
    X, labels = groups(rng.integers(20, 3000), 4, 5, seed)
    order, (rotation, _) = rng.permutation(len(X)), np.linalg.qr(rng.normal(size=(4, 4)))
    moved = cv.silhouette(
        (X @ rotation + 100)[order], rng.permutation(list("abcde"))[labels[order]]
    )
    assert_allclose(moved.values, cv.silhouette(X, labels).values[order], atol=1e-6)


@pytest.mark.parametrize("metric", [*METRICS, "chebyshev"])
def test_same_on_any_number_of_threads(metric):
    X, labels = groups(3000, 5, 4)
    results = []
    for threads in (1, 2, 3):
        with cv.use_workers(threads):
            results.append(cv.silhouette(X, labels, metric=metric).values)
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])


@pytest.mark.parametrize("metric", [*METRICS, "seuclidean", "mahalanobis", "chebyshev"])
@pytest.mark.parametrize("rows", [40, 2100])
def test_whole_weights_are_repeated_rows(metric, rows):
    X, labels = groups(rows, 3, 3)
    labels[0] = 9
    weights = np.random.default_rng(0).choice([0, 1, 1, 1, 2, 3], rows)
    weights[0] = 2
    copies = np.repeat(np.arange(rows), weights)
    if metric in ("seuclidean", "mahalanobis"):
        expected = silhouette_samples(
            squareform(pdist(X[copies], metric)), labels[copies], metric="precomputed"
        )
    else:
        expected = direct_silhouette(X[copies], labels[copies], metric).values
    result = cv.silhouette(X, labels, metric=metric, sample_weight=weights)
    assert_allclose(result.values[copies], expected, atol=1e-6)
    assert result.mean == pytest.approx(expected.mean(), abs=1e-6)
    assert result.by_cluster["size"].sum() == len(copies)


@pytest.mark.parametrize("metric", METRICS)
def test_noise_is_no_cluster(metric):
    X, labels = groups(1000, 3, 4)
    labels -= 1
    kept = labels >= 0
    result = cv.silhouette(X, labels, metric=metric)
    expected = direct_silhouette(X[kept], labels[kept], metric).values
    assert np.isnan(result.values[~kept]).all()
    assert_allclose(result.values[kept], expected, atol=1e-9)
    assert (result.mean, result.coverage) == pytest.approx((expected.mean(), 0.75))
    assert list(result.by_cluster.index) == [0, 1, 2]
    ordinary = cv.silhouette(X, labels, metric=metric, noise=None)
    assert_allclose(ordinary.values, direct_silhouette(X, labels, metric).values, atol=1e-9)


def test_minus_one_without_zero_is_a_cluster():
    assert cv.silhouette([0, 1, 5, 6], [-1, -1, 1, 1]).coverage == 1


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("nested", [True, False])
def test_many_partitions_in_one_pass(metric, nested):
    X, labels = groups(2400, 3, 8)
    other = labels % 3 if nested else np.random.default_rng(0).integers(0, 7, 2400)
    partitions = [labels, labels // 2 - 1, other]
    for result, given in zip(silhouettes(X, partitions, metric=metric), partitions, strict=True):
        kept = given >= 0
        expected = direct_silhouette(X[kept], given[kept], metric).values
        assert_allclose(result.values[kept], expected, atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
@pytest.mark.parametrize(("rows", "k"), [(50, 4), (1300, 3), (700, 90)])
def test_dunn_and_gamma_share_the_pass(metric, rows, k):
    X, labels = groups(rows, 4, k)
    distances, apart = pdist(X, metric), pdist(labels[:, None]) > 0
    result, pairs = silhouette_and_pairs(X, labels, metric=metric)
    assert pairs.dunn == pytest.approx(distances[apart].min() / distances[~apart].max())
    assert pairs.hubert_gamma == pytest.approx(np.corrcoef(distances, apart)[0, 1])
    assert_allclose(result.values, direct_silhouette(X, labels, metric).values, atol=1e-9)


@pytest.mark.parametrize("k", [8, 6000])
@pytest.mark.slow
def test_memory_is_not_quadratic(k):
    X, labels = groups(12_000, 4, k)
    cv.silhouette(X[:3000], labels[:3000])
    tracemalloc.start()
    with cv.use_workers(2):
        cv.silhouette(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # all distances would take 1,150 MB


def test_result_keeps_the_index_and_pickles():
    table = pd.DataFrame({"x": [0, 1, 5, 6]}, index=list("pqrs"))
    result = pickle.loads(pickle.dumps(cv.silhouette(table, list("aabb"))))
    assert result.to_frame().loc["r"].tolist() == ["b", 3.5 / 4.5, 1, 4.5, "a"]
    assert result.to_dict()["by_cluster"][0]["neighbor"] == "b"


@pytest.mark.parametrize(
    ("X", "labels", "options", "message"),
    [
        ([0, np.nan, 2], [0, 0, 1], {}, "missing value .* row 1"),
        ([0, 1, np.inf], [0, 0, 1], {}, "infinity at row 2"),
        ([0, 1, 2], [0, 1], {}, "3 rows but labels has 2"),
        ([0, 1, 2], [4, 4, 4], {}, "single cluster"),
        ([0, 1, 2], [0, 0, -1], {}, "single cluster"),
        ([0, 1, 2], [0, None, 1], {}, "no value at row 1"),
        ([], [], {}, "empty"),
        (["a", "b"], [0, 1], {}, "real numbers"),
        ([0, 1e200, 2], [0, 0, 1], {}, "squares"),
        (pd.Series([0, 1, 2]), pd.Series([0, 0, 1], [2, 1, 0]), {}, "different pandas indexes"),
        ([0, 1, 2], [0, 0, 1], {"metric": "euclidian"}, "Did you mean 'euclidean'"),
        ([0, 1, 2], [0, 0, 1], {"sample_weight": [1, -1, 1]}, "none negative"),
        ([0, 1, 2], [0, 0, 1], {"sample_weight": [1, 1]}, "sample_weight has 2"),
        ([0, 1, 2], [0, 0, 1], {"sample_weight": [1, 1, 0]}, "single cluster"),
    ],
)
def test_bad_input_is_named(X, labels, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.silhouette(X, labels, **options)


@pytest.mark.slow
def test_right_on_a_processor_with_narrow_vectors(tmp_path):
    X, labels = groups(1200, 70, 3)
    np.savez(tmp_path / "in.npz", X=X, labels=labels)
    script = f"""
import numpy as np, clustervet as cv
from clustervet.compute import simd
assert simd.REGISTER_BYTES == 16
np.save("out.npy", [cv.silhouette(**np.load("in.npz"), metric=m).values for m in {METRICS}])
"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    expected = [direct_silhouette(X, labels, metric).values for metric in METRICS]
    assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-6)
