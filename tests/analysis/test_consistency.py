"""Whatever the table, the verdict and the findings agree with the figures beside them."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

import clustervet as cv
from clustervet.presentation.occasion import Occasion


def bells(rng, k, apart):
    rows, width = rng.integers(150, 400), rng.integers(max(2, k - 1), 9)
    groups = rng.choice(k, rows, p=rng.dirichlet(np.full(k, 8)))
    corners = np.eye(k, width) @ np.linalg.qr(rng.normal(size=(width, width)))[0]
    X = apart * corners[groups] + rng.normal(size=(rows, width))
    return pd.DataFrame(
        X, columns=["height", "mass", "depth", "price", "speed", "heat", "load", "flow"][:width]
    )


def with_gaps(table, rng):
    return table.mask(rng.random(table.shape) < 0.15)


def with_typo(table, rng):
    table.iloc[rng.integers(len(table)), 0] = 10.0 ** rng.integers(3, 7) + 17
    return table


def with_code(table, rng):
    table.iloc[rng.random(len(table)) < 0.1, 0] = -999
    return table


MESSES = {
    "clean": lambda table, rng: table,
    "gaps": with_gaps,
    "typo": with_typo,
    "code": with_code,
    "skewed": lambda table, rng: np.exp(table / 2),
    "rounded": lambda table, rng: table.round(),
    "units": lambda table, rng: table * 10.0 ** rng.integers(0, 4, table.shape[1]),
    "flag": lambda table, rng: table.iloc[:, :2].assign(smoker=rng.integers(0, 2, len(table))),
    "half at zero": lambda table, rng: (table + 30).mul(rng.random(len(table)) < 0.5, axis=0),
    "few rows": lambda table, rng: table[: rng.integers(8, 30)],
}
JOBS = ("auto", "k", "ward", "given")
CASES = [(mess, k, job) for mess in MESSES for k in (1, 3) for job in JOBS]
# A tenth of them make the quick run.
every_case = pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=" ".join(map(str, case)), marks=[pytest.mark.slow] * (at % 9 > 0))
        for at, case in enumerate(CASES)
    ],
)


@cache
def analysed(case):
    (mess, k, job), rng = case, np.random.default_rng(CASES.index(case))
    table = MESSES[mess](bells(rng, k, rng.uniform(7, 14)), rng)
    sliced = pd.qcut(table.iloc[:, 1].rank(method="first"), 3, labels=False)
    options = {
        "auto": {},
        "k": {"k": int(rng.integers(2, 6))},
        "ward": {"method": "ward", "k": int(rng.integers(2, 6))},
        "given": {"labels": sliced.to_numpy()},
    }[job]
    return table, options, cv.analyze(table, **options)


def codes(result):
    return {finding.code for finding in result.findings}


@every_case
def test_the_verdict_agrees_with_the_figures(case):
    result = analysed(case)[2]
    X, labels, verdict = result.data.X, result.clusters, result.verdict
    widths = pd.Series(silhouette_samples(X, labels)).groupby(labels).mean()
    said_distinct = re.search(r"(There are|data has) \d+ distinct", verdict.headline)
    # These groups are all compact, so a negative silhouette marks a false one or a catch-all.
    if said_distinct and result.method == "choose_k":
        assert widths.min() > 0
        assert "overlap" not in verdict.quality
    if re.search("no distinct groups|do not thin out between", verdict.headline):
        assert not re.search("apart|are distinct", verdict.quality)
        assert verdict.tone != "good"
    if "no distinct groups" in verdict.headline:
        assert not has_an_empty_gap(X, labels, result)


def has_an_empty_gap(X, labels, result):
    """Whether some cluster is farther from all other rows than it is wide, in measurements."""
    measured = [c.kind == "measurement" for c in result.data.columns for _ in c.features]
    X = X[:, measured]
    sides = [(X[labels == own], X[labels != own]) for own in np.unique(labels)]
    return any(
        min(len(own), len(rest)) >= 15 and cdist(own, rest).min() > 2 * np.median(cdist(own, own))
        for own, rest in sides
        if X.size
    )


@every_case
def test_each_finding_fires_when_the_manual_says_so(case):
    result = analysed(case)[2]
    choice, table = result.choice, result.silhouette.by_cluster
    apart = result.separation.all_separated
    searched, doubted = choice is not None, bool(result.doubts)
    conditions = {
        "few_rows": searched and choice.k == 1 and result.data.rows_used < 20,
        "no_groups": searched and choice.k == 1 and result.data.rows_used >= 20 and not doubted,
        "groups_merged": searched and result.k < choice.k and result.k not in choice.alternatives,
        "one_group_cut": bool(result.separation.groups)
        and (not searched or 1 < choice.k < result.k),
        "unstable_cluster": result.stability is not None and result.stability.jaccard.min() < 0.75,
        "misplaced_rows": table["mean"].min() < 0 and not apart,
        "much_noise": False,
        "outliers": result.outliers.any(),
    }
    assert {code for code, holds in conditions.items() if holds} == codes(result) & set(conditions)
    assert ("outlier" in result.verdict.detail) == result.outliers.any()
    if table["size"].min() < 5 and table["size"].max() >= 50:
        assert "tiny_cluster" in codes(result)


@every_case
def test_each_remedy_runs_and_cures_its_finding(case):
    table, options, result = analysed(case)
    for finding in result.findings:
        assert "--" not in finding.remedy
        if finding.settings is not None:
            again = cv.analyze(table, **options | finding.settings)
            assert finding.message not in [each.message for each in again.findings]
            assert finding.code == "restates_column" or finding.code not in codes(again)


@every_case
def test_no_check_is_said_to_have_passed_unless_it_ran(case):
    result = analysed(case)[2]
    all_ran = result.stability is not None and result.separation.to_frame()["depth"].notna().all()
    assert result.describe(Occasion()).opening.assurance.startswith("None of") == all_ran
