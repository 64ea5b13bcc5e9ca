import dask.array as da
import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.metrics import silhouette_score

import clustervet as cv
from clustervet.measures.scattered import scattered_zero


def blobs_in_noise(seed, columns=2, noise=40):
    """Three groups labelled from 1, and even noise labelled 0."""
    rng = np.random.default_rng(seed)
    centres = np.zeros((3, columns))
    centres[1, 0] = centres[2, 1] = 10
    X = centres.repeat(100, axis=0) + rng.normal(size=(300, columns))
    X = np.vstack([X, rng.uniform(X.min(axis=0) - 3, X.max(axis=0) + 3, (noise, columns))])
    return X, np.repeat([1, 2, 3, 0], [100, 100, 100, noise])


def test_minus_one_is_noise_when_clusters_count_from_one():
    X, labels = blobs_in_noise(0)
    labels[300:] = -1
    expected = silhouette_score(X[:300], labels[:300])
    for rows, given in ((X, labels), (da.from_array(X, (70, 2)), da.from_array(labels, 70))):
        assert cv.silhouette(rows, given).mean == pytest.approx(expected, abs=1e-6)
        assert cv.estimate_silhouette(rows, given).coverage == pytest.approx(300 / 340)
        assert cv.agreement(given, truth=given).coverage == 300 / 340
    assert cv.indices(X, labels).k == cv.compare(X, {"a": labels}).table.loc["a", "k"] == 3
    assert cv.stability(X, labels=labels, n_resamples=3).clusters.tolist() == [1, 2, 3]


@pytest.mark.parametrize("labels", [[-1, 1], [-1.0, 1.0], [-2, -1, 0, 1, 2], [-3, -2, -1]])
def test_a_signed_scale_has_no_noise(labels):
    assert cv.agreement(labels, truth=labels).coverage == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("columns", "eps"), [(2, 0.8), (5, 2.0)])
def test_the_zero_of_dbscan_is_recognised(seed, columns, eps):
    X, _ = blobs_in_noise(seed, columns)
    found = DBSCAN(eps).fit_predict(X)
    assert scattered_zero(X, found + 1)
    assert scattered_zero(X + 1e9, found + 1.0)
    assert not scattered_zero(X, found)


@pytest.mark.parametrize("seed", range(4))
def test_a_cluster_numbered_zero_is_no_noise(seed):
    rng = np.random.default_rng(seed)
    for X in (blobs_in_noise(seed)[0], rng.lognormal(size=(300, 6)), rng.standard_t(2, (300, 3))):
        ward = AgglomerativeClustering(4).fit_predict(X)
        for labels in (cv.kmeans(X, 4).labels, ward, rng.integers(4, size=len(X))):
            assert not any(scattered_zero(X, (labels + turn) % 4) for turn in range(4))
    for sizes in ([150, 150, 150], [80, 150, 300], [300, 200, 100]):
        rings = np.arange(3).repeat(sizes)
        radii, angles = rng.normal(3 - rings, 0.1), rng.uniform(0, 2 * np.pi, len(rings))
        X = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
        assert not any(scattered_zero(X, (rings + turn) % 3) for turn in range(3))
