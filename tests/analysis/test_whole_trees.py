"""A linkage clusters every row, as R's and SciPy's do."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import clustervet as cv
from clustervet.analysis import recluster


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = np.repeat([[0, 0], [12, 0], [0, 12]], [30, 25, 20], axis=0) + rng.normal(size=(75, 2))
    return pd.DataFrame(np.vstack([X, [170.5, 4]]), columns=["x", "y"])


@pytest.mark.parametrize("method", ["ward", "complete", "average", "single"])
def test_the_tree_holds_the_outlier_and_flags_it(table, method):
    result = cv.analyze(table, k=4, method=method, scale="none")
    np.testing.assert_allclose(result.hierarchy.heights, linkage(table, method)[:, 2])
    assert np.flatnonzero(result.outliers).tolist() == [75]
    assert "outliers" in [finding.code for finding in result.findings]


def test_with_no_k_an_outlier_does_not_take_the_place_of_a_group(table):
    result = cv.analyze(table, method="single", scale="none")
    assert np.bincount(result.labels).tolist() == [30, 25, 20, 1]
    assert "outliers have branches of their own" in result.verdict.detail


def test_clustering_again_takes_the_rows_that_a_first_run_would(table):
    classes = np.arange(76) % 2
    plain = cv.analyze(table, truth=classes, scale="none")
    tree = recluster(plain, k=4, method="ward")
    back = recluster(tree)
    assert [each.agreement.n for each in (plain, tree, back)] == [75, 76, 75]
    assert back.to_dict() == plain.to_dict()


def test_the_command_can_give_the_heights_of_scale_dist_and_hclust(table):
    table = table.assign(flag=np.arange(76) % 2, double=2 * table["y"], cost=np.exp(table["y"]))
    exact = {"columns": "*", "scale": "sample", "missing_codes": "none"}
    tree = cv.analyze(table, k=3, method="complete", **exact).hierarchy
    expected = linkage((table - table.mean()) / table.std(ddof=1), "complete")
    np.testing.assert_allclose(tree.heights, expected[:, 2])
