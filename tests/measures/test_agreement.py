import json
import math
import pickle
from fractions import Fraction
from itertools import permutations

import direct_measures as direct
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.stats import hypergeom
from sklearn import metrics

import clustervet as cv
from clustervet.measures.catalogue import EXTERNAL
from clustervet.measures.chance import expected_purity
from clustervet.measures.contingency import Contingency


def random_pair(seed, rows=200, most=25):
    rng = np.random.default_rng(seed)
    labels = rng.integers(rng.integers(2, most), size=rows)
    other = rng.integers(rng.integers(2, most), size=rows)
    return labels, np.where(rng.random(rows) < rng.random(), labels // rng.integers(1, 3), other)


def test_heart_matches_r(heart):
    result = cv.agreement(heart["chest pain"], truth=heart["disease"])
    expected = {
        "entropy": 0.7900649268,
        "purity": 0.7590759076,
        "rand": 0.5819290538,
        "jaccard": 0.3348402128,
        "adjusted_rand": 0.164814883,
        "fowlkes_mallows": 0.511628501702,  # clue
        "accuracy": 0.57095709571,  # clue's "diag"
        "variation_of_information": 1.6095380348 / math.log(2),  # fpc, in nats
    }
    assert {name: getattr(result, name) for name in expected} == pytest.approx(expected, abs=1e-9)
    table = result.by_cluster
    assert list(table.index) == ["asymptomatic", "atypical ang", "non-anginal", "typical ang"]
    assert list(table["entropy"]) == pytest.approx([0.84265788, 0.68007705, 0.74014704, 0.88654089])
    assert list(table["purity"]) == pytest.approx([0.7291666667, 0.82, 0.7906976744, 0.6956521739])
    assert list(table["majority"]) == ["present", "absent", "absent", "absent"]
    crossed = pd.crosstab(heart["chest pain"], heart["disease"])
    pd.testing.assert_frame_equal(result.contingency, crossed, check_names=False)


@pytest.mark.parametrize("seed", range(20))
def test_matches_scikit_learn_and_direct_counts(seed):
    labels, truth = random_pair(seed)
    result = cv.agreement(labels, truth=truth)
    assert result.pairs == direct.pairs(labels, truth)
    expected = {
        "rand": metrics.rand_score,
        "adjusted_rand": metrics.adjusted_rand_score,
        "fowlkes_mallows": metrics.fowlkes_mallows_score,
        "nmi": metrics.normalized_mutual_info_score,
        "ami": metrics.adjusted_mutual_info_score,
        "homogeneity": metrics.homogeneity_score,
        "completeness": metrics.completeness_score,
        "v_measure": metrics.v_measure_score,
    }
    for name, score in expected.items():
        assert getattr(result, name) == pytest.approx(score(truth, labels), abs=1e-10), name


def test_accuracy_is_the_best_assignment():
    for seed in range(300):
        labels, truth = random_pair(seed, rows=10 + seed, most=40)
        table = metrics.cluster.contingency_matrix(labels, truth)
        best = table[linear_sum_assignment(table, maximize=True)].sum()
        assert cv.agreement(labels, truth=truth).accuracy == best / len(labels)


@pytest.mark.parametrize(("rows", "classes"), [(3000, 1200), (9000, 1500), (60_000, 300)])
def test_accuracy_among_many_small_clusters(rows, classes):
    rng = np.random.default_rng(rows)
    labels, truth = rng.integers(1500, size=rows), rng.integers(classes, size=rows)
    labels, truth = (np.repeat(part, np.arange(rows) % 7 // 5 + 1) for part in (labels, truth))
    table = metrics.cluster.contingency_matrix(labels, truth)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert cv.agreement(labels, truth=truth).accuracy == best / len(labels)


@pytest.mark.parametrize("labels", [[0, 0, 0, 1, 1, 2, 2], [0, 0, 0, 1, 1, -1, -1]])
def test_chance_is_the_mean_over_all_shuffles(labels):
    truth = list("aaaabbc")
    shuffled = [cv.agreement(order, truth=truth) for order in set(permutations(labels))]
    chance = cv.agreement(labels, truth=truth).chance
    mean = {name: np.mean([getattr(s, name) for s in shuffled]) for name in EXTERNAL}
    assert chance.entropy == pytest.approx(mean["entropy"])
    assert chance.rand == pytest.approx(mean["rand"])
    assert chance.purity == pytest.approx(mean["purity"], abs=0.004)
    assert mean["adjusted_rand"] == pytest.approx(0, abs=1e-12)
    f11, f10, f01, _ = np.mean([s.pairs for s in shuffled], axis=0)
    assert chance.jaccard == pytest.approx(f11 / (f11 + f10 + f01))


@pytest.mark.slow
def test_chance_purity_of_many_sizes_matches_the_two_class_formula():
    sizes = np.arange(1, 200)
    n, first = sizes.sum(), 9000
    overlaps = [np.arange(size + 1) for size in sizes]
    exact = sum(hypergeom.pmf(m, n, first, m[-1]) @ np.maximum(m, m[::-1]) for m in overlaps) / n
    assert expected_purity(sizes, np.array([first, n - first])) == pytest.approx(exact, abs=0.002)


def test_noise_rows_are_alone_in_pairs_and_earn_nothing():
    truth = ["a", "a", "b", "b", "c", "c"]
    result = cv.agreement([0, 0, 1, 1, -1, -1], truth=truth)
    assert result.pairs == direct.pairs([0, 0, 1, 1, 2, 3], truth)
    assert result.purity == result.accuracy == result.coverage == 4 / 6
    assert result.entropy == pytest.approx(2 / 6 * math.log2(3))
    assert result.nmi == pytest.approx(4 / 6)
    assert list(result.by_cluster.index) == [0, 1]
    assert result.contingency.loc[-1].tolist() == [0, 0, 2]
    assert cv.agreement([0, 0, 1, 1, -1, -1], truth=truth, noise=None).purity == 1
    assert cv.agreement([1, 1, 2, 2, -1, -1], truth=truth).pairs == result.pairs
    assert cv.agreement(list("xxyy??"), truth=truth, noise="?").pairs == result.pairs


def test_nothing_but_noise():
    result = cv.agreement([-1] * 4, truth=list("aabb"), noise=-1)
    assert (result.purity, result.entropy, result.accuracy, result.nmi) == (0, 1, 0, 0)
    assert result.to_dict()["by_cluster"] == []


@pytest.mark.parametrize(
    "truth",
    [
        [None, None, 1, 1, 2, 2],
        np.array([np.nan, np.nan, 1, 1, 2, 2]),
        pd.Series([None, None, 1, 1, 2, 2], dtype="Int64"),
        pd.Categorical([None, None, "x", "x", "y", "y"], categories=["unused", "x", "y"]),
        np.ma.masked_equal([9, 9, 1, 1, 2, 2], 9),
    ],
)
def test_rows_with_no_class_are_left_out(truth):
    result = cv.agreement([0, 1, 1, 1, 2, -1], truth=truth)
    assert (result.n, result.unclassified, result.purity) == (4, 2, 0.75)
    assert list(result.by_cluster.index) == [1, 2]
    assert result.contingency.shape == (3, 2)


@pytest.mark.parametrize(
    "rename",
    [
        lambda x: x.astype(np.int8),
        lambda x: x.astype(np.uint64) + np.uint64(2**63),
        lambda x: x * 10**15,
        lambda x: np.where(x == 0, -(2**63), np.where(x == 1, 2**63 - 1, x)),
        lambda x: x * 3 + 5,
        lambda x: x / 2,
        lambda x: np.char.add("é", x.astype(str)),
        lambda x: np.repeat(x.astype(str), 2)[::2],
        lambda x: pd.Series(x.astype(str)),
        lambda x: pd.Series(x, dtype="category"),
        lambda x: [(value, "a") for value in x.tolist()],
        lambda x: [value // 2 if value % 2 else str(value // 2) for value in x.tolist()],
        lambda x: [value if value % 2 else value / 100 for value in x.tolist()],
        lambda x: [value * 10**30 for value in x.tolist()],
    ],
)
def test_any_labels_give_the_same_counts_and_come_back_as_given(rename):
    labels, truth = random_pair(3, rows=900)
    labels[0] = 1
    result = cv.agreement(rename(labels), truth=rename(truth))
    assert result.pairs == cv.agreement(labels, truth=truth).pairs
    assert set(result.by_cluster.index) == set(rename(labels))


@pytest.mark.parametrize("threads", [1, 2])
def test_rare_extreme_labels_among_many_rows(threads):
    labels, truth = random_pair(1, rows=700_001)
    labels[123_457], truth[-2] = 90, -7
    labels.flags.writeable = False
    with cv.use_workers(threads):
        result = cv.agreement(labels, truth=truth.astype(np.int32))
    expected = metrics.cluster.contingency_matrix(labels, truth)
    np.testing.assert_array_equal(result.contingency, expected)


@pytest.mark.slow
def test_a_million_distinct_labels():
    rows = np.arange(2_000_000)
    result = cv.agreement(rows // 2, truth=(rows + 1) // 2)
    assert result.pairs[:3] == (0, 999_999, 1_000_000)
    assert (result.entropy, result.purity, result.accuracy) == (1, 0.5, 0.5)
    assert result.ami == pytest.approx(0, abs=1e-5)
    assert len(result.cells) == 2_000_000
    with pytest.raises(cv.InputError, match=r"Use \.cells"):
        _ = result.contingency


@pytest.mark.parametrize("unit", [10**5, 10**10])
def test_counts_past_int64(unit):
    counts = [3 * unit, unit, unit, 5 * unit]
    rows, columns = np.divmod(np.arange(4), 2)
    result = cv.Agreement(Contingency(np.arange(2), np.arange(2), rows, columns, np.array(counts)))
    both = sum(math.comb(count, 2) for count in counts)
    each, total = math.comb(4 * unit, 2) + math.comb(6 * unit, 2), math.comb(10 * unit, 2)
    chance = Fraction(each * each, total)
    assert result.pairs == (both, each - both, each - both, total - 2 * each + both)
    assert result.adjusted_rand == float((both - chance) / (each - chance))
    assert result.chance.purity == pytest.approx(0.6, abs=1e-4)
    assert result.ami == pytest.approx(result.nmi, abs=1e-5)


@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [0, 1, 2], [0, 0, 1]])
def test_identical_partitions_are_perfect(labels):
    result = cv.agreement(labels, truth=labels)
    assert result.cramers_v == pytest.approx(float(len(set(labels)) > 1))
    for name in set(EXTERNAL) - {"mutual_information", "fowlkes_mallows", "cramers_v"}:
        assert getattr(result, name) == (name not in ("entropy", "variation_of_information")), name


@pytest.mark.parametrize(
    ("labels", "truth", "message"),
    [
        ([0, 1], [0, 1, 1], "labels has 2 rows but truth has 3"),
        (np.arange(2), np.arange(3), "labels has 2 rows but truth has 3"),
        (pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0]), "different pandas indexes"),
        ([0, None], [0, 1], "no value at row 1"),
        ([0, 1], [None, None], "every value of truth is missing"),
        ([], [], "no rows"),
        ([0, 1], None, "truth must be a sequence"),
        ([[0], [1]], [0, 1], "hashable"),
    ],
)
def test_bad_input(labels, truth, message):
    with pytest.raises(cv.InputError, match=message):
        cv.agreement(labels, truth=truth)


def test_views(heart):
    result = pickle.loads(pickle.dumps(cv.agreement(heart["chest pain"], truth=heart["disease"])))
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert sum(data["pairs"].values()) == math.comb(303, 2)
    assert data["contingency"]["counts"][0] == [39, 105]
    assert result.to_frame().loc["purity"].tolist() == [
        data["purity"],
        data["chance"]["purity"],
        "higher",
    ]
    assert "purity=0.759" in repr(result)
    assert "asymptomatic" in " ".join(text.get_text() for text in result.plot().get_yticklabels())
