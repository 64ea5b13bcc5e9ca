"""`analyze` with the four linkages, against SciPy."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import clustervet as cv

X = np.random.default_rng(0).normal(size=(60, 3)) + np.repeat(np.eye(3) * 3, 20, axis=0)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "precomputed"])
@pytest.mark.parametrize("method", ["ward", "complete", "average", "single"])
def test_clusters_and_cophenetic_correlation_are_scipys(method, metric):
    distances = pdist(X, metric.replace("precomputed", "chebyshev"))
    tree = linkage(distances, method)
    given = squareform(distances) if metric == "precomputed" else X
    scale = {} if metric == "precomputed" else {"scale": "none"}
    result = cv.analyze(given, k=4, method=method, metric=metric, **scale)
    assert adjusted_rand_score(result.labels, fcluster(tree, 4, "maxclust")) == 1
    assert result.to_dict()["hierarchy"]["cophenetic"] == pytest.approx(
        cophenet(tree, distances)[0]
    )


@pytest.mark.parametrize(("method", "height"), [("auto", 9), ("complete", 4.5), ("average", 99)])
def test_cutting_by_height(method, height):
    expected = fcluster(linkage(X, method.replace("auto", "ward")), height, "distance")
    result = cv.analyze(X, method=method, height=height, scale="none")
    assert (result.k, result.height) == (expected.max(), height)
    assert adjusted_rand_score(result.labels, expected) == 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"height": 2, "k": 3}, "not by both"),
        ({"height": 2, "method": "kmeans"}, "kmeans makes none"),
        ({"height": 0}, "every row is alone"),
        ({"height": -1}, "at least 0"),
    ],
)
def test_a_height_that_cannot_cut_is_refused(keywords, message):
    with pytest.raises(cv.InputError, match=message):
        cv.analyze(X, **keywords)
