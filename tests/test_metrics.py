import inspect

import direct_measures as direct
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn.metrics import cluster as theirs

from clustervet import metrics as ours

INTERNAL = [
    "silhouette_score",
    "silhouette_samples",
    "calinski_harabasz_score",
    "davies_bouldin_score",
]
EXTERNAL = sorted(set(ours.__all__) - set(INTERNAL))
SCIPY_METRICS = [
    "braycurtis",
    "canberra",
    "chebyshev",
    "correlation",
    "hamming",
    "mahalanobis",
    "minkowski",
    "seuclidean",
]
X, LABELS = direct.groups(np.random.default_rng(0), 90, 5, 4, 1.5)
OTHER = np.random.default_rng(1).integers(-1, 3, 90)
PAIRS = {
    "related": (LABELS, np.where(OTHER > 0, LABELS, OTHER)),
    "text": (LABELS.astype(str), list(OTHER.astype(str))),
    "indexes that differ": (pd.Series(LABELS), pd.Series(OTHER, index=range(90, 0, -1))),
    "empty": ([], []),
    "one row": ([3], [5]),
    "both whole": ([0, 0, 0], [1, 1, 1]),
    "whole and split": ([0, 0, 0], [0, 1, 2]),
    "split and whole": ([0, 1, 2], [0, 0, 0]),
    "both split": ([0, 1, 2], [2, 0, 1]),
    "independent": ([0, 0, 1, 1], [0, 1, 0, 1]),
    "booleans": ([True, False, True], [1.0, 2.0, 2.0]),
}


def assert_same(name, *arguments, tolerance=1e-9, **options):
    expected = getattr(theirs, name)(*arguments, **options)
    found = getattr(ours, name)(*arguments, **options)
    if isinstance(expected, np.floating):  # as scikit-learn's scores were before 1.7
        expected = float(expected)
    assert type(found) is type(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize("name", ours.__all__)
def test_signatures(name):
    def parameters(module):
        signature = inspect.signature(getattr(module, name))
        # scikit-learn dropped this one in 1.9, since it did nothing.
        dropped = "sparse" if name == "fowlkes_mallows_score" else None
        return [
            (p.name, p.kind, p.default) for p in signature.parameters.values() if p.name != dropped
        ]

    assert parameters(ours) == parameters(theirs)


@pytest.mark.parametrize("name", EXTERNAL)
@pytest.mark.parametrize("pair", PAIRS)
def test_external_values(name, pair):
    if (name, pair) == ("mutual_info_score", "empty"):
        # scikit-learn stumbles on log(0) here.
        assert ours.mutual_info_score([], []) == 0
    else:
        assert_same(name, *PAIRS[pair])


@pytest.mark.parametrize("pair", ["related", "whole and split", "independent"])
def test_external_options(pair):
    for method in "min", "max", "geometric":
        assert_same("normalized_mutual_info_score", *PAIRS[pair], average_method=method)
        assert_same("adjusted_mutual_info_score", *PAIRS[pair], average_method=method)
    assert_same("v_measure_score", *PAIRS[pair], beta=2.5)
    assert_same("contingency_matrix", *PAIRS[pair], eps=0.5)
    table = theirs.contingency_matrix(*PAIRS[pair], sparse=True)
    found = ours.contingency_matrix(*PAIRS[pair], sparse=True)
    assert type(found) is type(table)
    assert (found != table).nnz == 0
    for given in table, np.pad(table.toarray(), 1):
        assert_same("mutual_info_score", None, None, contingency=given)


@pytest.mark.parametrize("name", INTERNAL)
@pytest.mark.parametrize(
    "data",
    [
        (X, LABELS),
        (X, OTHER),
        (X.astype(np.float32), LABELS),
        (pd.DataFrame(X, dtype=np.float32), LABELS),
        (X.astype(int).tolist(), LABELS.astype(str).tolist()),
        (pd.DataFrame(X), pd.Series(LABELS, index=range(90, 0, -1))),
        (X, np.append(LABELS[1:], 9)),
        (np.ones((6, 2)), [0, 0, 0, 1, 1, 1]),
        (np.repeat([[0.0], [1.0]], 3, axis=0), [0, 0, 0, 1, 1, 1]),
        ([[-1], [1], [-2], [2], [8], [9]], [0, 0, 1, 1, 2, 2]),
    ],
)
def test_internal_values(name, data):
    assert_same(name, *data, tolerance=2e-6)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        *[(X, {"metric": name}) for name in ("l1", "l2", "cosine", "sqeuclidean", "jaccard")],
        *[(X.round(1), {"metric": name}) for name in SCIPY_METRICS],
        (X, {"metric": "minkowski", "p": 3}),
        (X, {"metric": lambda a, b: abs(a - b).max()}),
        (X, {"n_jobs": 1}),
        (X * (OTHER > -1)[:, None], {"metric": "cosine"}),
        (csr_matrix(X * (X > 1)), {}),
        (cdist(X, X), {"metric": "precomputed"}),
        (np.triu(cdist(X, X)), {"metric": "precomputed"}),
        (csr_matrix(cdist(X, X)), {"metric": "precomputed"}),
    ],
)
@pytest.mark.filterwarnings("ignore:Data was converted")
def test_silhouette_options(rows, options):
    assert_same("silhouette_samples", rows, LABELS, tolerance=1e-6, **options)
    sample = {"sample_size": 40, "random_state": 3}
    assert_same("silhouette_score", rows, LABELS, tolerance=1e-6, **sample, **options)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        *[(name, (X, [0] * 90), {}) for name in INTERNAL],
        *[(name, (X, range(90)), {}) for name in INTERNAL],
        *[(name, (X[:, 0], LABELS), {}) for name in INTERNAL],
        *[(name, (X, LABELS[1:]), {}) for name in INTERNAL],
        *[(name, (X * np.nan, LABELS), {}) for name in INTERNAL],
        ("silhouette_score", (cdist(X, X) + 1, LABELS), {"metric": "precomputed"}),
        ("silhouette_score", (X, LABELS), {"metric": "nonsense"}),
        ("rand_score", ([0, 1], [0]), {}),
        ("rand_score", ([0, np.nan], [0, 1]), {}),
        ("rand_score", ([0, 1], [0, np.nan]), {}),
        ("v_measure_score", ([0, 1], [0, 1]), {"beta": -1}),
        ("normalized_mutual_info_score", ([0, 1], [0, 1]), {"average_method": "mean"}),
        ("contingency_matrix", ([0, 1], [0, 1]), {"eps": 1, "sparse": True}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_both_refuse(name, arguments, options):
    for module in theirs, ours:
        with pytest.raises(ValueError):  # noqa: PT011
            getattr(module, name)(*arguments, **options)


def test_contingency_matrix_sorts_whatever_the_order_of_categories():
    sizes = pd.Categorical(["small", "large", "large", "mid"], ["small", "mid", "large", "huge"])
    for labels in (sizes, pd.Series(sizes.as_ordered())):
        assert_same("contingency_matrix", labels, [2, 0, 1, 1])
        assert_same("contingency_matrix", [2, 0, 1, 1], labels)
    # NaN is one label, the last, as in scikit-learn up to 1.9.
    found = ours.contingency_matrix([2.5, np.nan, np.nan, 0.5], [2, 0, 1, 1])
    assert found.tolist() == [[0, 1, 0], [0, 0, 1], [1, 1, 0]]


def test_mutual_information_of_shares():
    counts = np.array([[4, 1, 0], [1, 3, 2]])
    found = ours.mutual_info_score(None, None, contingency=counts / 7.3)
    assert found == pytest.approx(theirs.mutual_info_score(None, None, contingency=counts))


@pytest.mark.parametrize("other", ["a", 7])
def test_none_is_a_label(other):
    labels = [None if label == LABELS[0] else other for label in LABELS]
    for name in INTERNAL:
        assert_same(name, X, labels)
    assert ours.adjusted_rand_score(labels, LABELS[0] == LABELS) == 1
