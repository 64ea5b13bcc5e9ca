import itertools
import json

import numpy as np
import pytest
from scipy import stats

import clustervet as cv


def of_table(counts):
    counts = np.asarray(counts)
    rows, columns = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel(), axis=1)
    return cv.agreement(rows, truth=columns)


@pytest.mark.parametrize("shape", [(2, 2), (4, 2), (3, 3), (2, 7), (40, 30)])
@pytest.mark.parametrize("spread", [0, 0.02, 0.3])
def test_full_tables_match_scipy(shape, spread):
    rng = np.random.default_rng(1)
    counts = rng.poisson(60 * rng.lognormal(0, spread, shape))
    result = of_table(counts)
    assert result.cramers_v == pytest.approx(stats.contingency.association(counts), rel=1e-9)
    expected = stats.chi2_contingency(counts, correction=False).pvalue
    assert result.p_value == pytest.approx(expected, rel=1e-8, abs=1e-300)


def test_empty_cells_count():
    counts = [[30, 0, 2], [0, 25, 0], [4, 0, 40]]
    assert of_table(counts).cramers_v == pytest.approx(stats.contingency.association(counts))


@pytest.mark.parametrize("counts", [[[3, 0], [0, 3]], [[3, 1], [1, 3]], [[2, 0, 1], [0, 3, 1]]])
def test_few_rows_match_every_permutation(counts):
    counts = np.array(counts)
    classes = np.arange(counts.shape[1]).repeat(counts.sum(axis=0))

    def chi_square(first):
        table = np.array([first, counts.sum(axis=0) - first])
        return stats.chi2_contingency(table, correction=False).statistic

    every = [
        chi_square(np.bincount(chosen, minlength=counts.shape[1]))
        for chosen in itertools.combinations(classes, counts[0].sum())
    ]
    exact = np.mean(np.array(every) >= chi_square(counts[0]) - 1e-9)
    assert of_table(counts).p_value == pytest.approx(exact, abs=0.015)
    assert of_table(counts).p_value == of_table(counts).p_value


@pytest.mark.parametrize("rows", [100, 50_000])
def test_one_coincidence_is_not_certainty(rows):
    """χ² gives under 1e-20 here. The odd rows of both sides meet once in `rows` shuffles."""
    assert 1 / rows / 2 < of_table([[rows - 1, 0], [0, 1]]).p_value < 10 / rows


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "groups"), [(15, 4), (150, 40), (3000, 6), (3000, 900)])
def test_unrelated_labels_seldom_look_related(rows, groups):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(groups, 0.3))
    pairs = rng.choice(groups, (100, 2, rows), p=shares)
    assert sum(cv.agreement(a, truth=b).p_value < 0.05 for a, b in pairs) <= 10


def test_sparse_tables_keep_their_power():
    rng = np.random.default_rng(0)
    pairs = np.arange(100_000) // 2
    assert cv.agreement(pairs, truth=rng.permutation(50_000)[pairs]).p_value < 1e-9
    assert cv.agreement(pairs[:60], truth=pairs[:60]).p_value <= 1e-3
    assert of_table([[600, 8], [2400, 0]]).p_value < 1e-3
    assert of_table([[50_000, 49_000], [49_000, 50_000], [1, 0]]).p_value < 1e-4


def test_the_contrast_names_the_rarer_of_two_classes_and_skips_stray_rows():
    result = of_table([[368, 32], [228, 72], [170, 30], [0, 1]])
    assert result.contrast == (1, 0.08, 0, 0.24, 1)
    summary = json.loads(json.dumps(result.to_dict()))
    assert summary["contrast"]["high"] == 0.24
    assert summary["p_value"] == result.p_value < 1e-4
    assert summary["cramers_v"] == result.cramers_v


def test_the_contrast_is_the_class_with_the_largest_likelihood_ratio():
    for seed in range(10):
        counts = np.random.default_rng(seed).poisson([1, 3, 10, 20, 40], (4, 5))
        counts[0] += 1
        ratios = [
            stats.chi2_contingency([own, counts.sum(axis=1) - own], lambda_=0).statistic
            for own in counts.T
        ]
        found, shares = of_table(counts).contrast, counts[:, np.argmax(ratios)] / counts.sum(axis=1)
        assert (found.name, found.low, found.high) == (np.argmax(ratios), min(shares), max(shares))


@pytest.mark.parametrize(
    ("labels", "truth"), [([0, 0, 0], "aab"), ([0, 1, 1], "aaa"), ([-1, -1, -1], "aab")]
)
def test_nothing_to_relate(labels, truth):
    result = cv.agreement(labels, truth=list(truth), noise=-1)
    assert (result.cramers_v, result.p_value, result.contrast) == (0, 1, None)


def test_noise_is_left_out_with_a_class_that_only_it_has():
    result = cv.agreement([1] * 20 + [2] * 20 + [-1] * 9, truth=["b"] * 20 + ["c"] * 20 + ["a"] * 9)
    assert result.cramers_v == 1
    assert result.p_value == pytest.approx(stats.chi2.sf(40, 1))
    assert result.contrast == ("b", 0, 2, 1, 1)
