"""`recluster` is `analyze`, without its first steps."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import clustervet as cv
from clustervet.analysis import recluster

CLASSES = np.repeat([0, 1, 2], [50, 40, 30])
X = np.array([[0, 0], [12, 0], [0, 12]])[CLASSES] + np.random.default_rng(0).normal(size=(120, 2))
TABLE = pd.DataFrame(X, columns=["x", "y"]).assign(kind=CLASSES)
# An outlier, which is set aside.
TABLE.loc[5, ["x", "y"]] = 900.0
KEPT = {"truth": "kind", "rng": 3, "k_max": 6}


@pytest.fixture(scope="module")
def first():
    return cv.analyze(TABLE, k=2, method="pam", names=["a", "b"], **KEPT)


@pytest.mark.parametrize(
    "keywords",
    [{}, {"k": 4}, {"height": 4.0}, {"k": range(2, 5), "method": "pam", "names": list("cba")}],
)
def test_it_gives_what_analyze_does(first, keywords):
    again, afresh = recluster(first, **keywords), cv.analyze(TABLE, **keywords, **KEPT)
    assert again.to_dict() == afresh.to_dict()
    assert list(again.options.items()) == list(afresh.options.items())
    pd.testing.assert_frame_equal(again.to_frame(), afresh.to_frame())
    # A tree holds the outlier, so its rows are not those of the first result.
    same_rows = first if again.hierarchy is None else recluster(first, method="single")
    assert again.choice is same_rows.choice
    assert again.hopkins is same_rows.hopkins


@pytest.mark.slow
def test_the_gap_curves_are_shared_and_freed():
    result = cv.analyze(X)
    assert recluster(result, k=2).gap is result.gap
    curves = weakref.ref(result.gap)
    del result
    gc.collect()
    assert curves() is None


def test_what_analyze_refuses_is_refused(first):
    with pytest.raises(cv.InputError, match="not by both"):
        recluster(first, k=2, height=3)
    with pytest.raises(cv.InputError, match="came with the table"):
        recluster(cv.analyze(X, labels=CLASSES), k=2)
