import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clustervet as cv
from clustervet.measures.catalogue import INTERNAL

TRUTH = np.arange(150) % 3
X = np.random.default_rng(0).normal(size=(150, 2)) + np.array([[0, 0], [14, 0], [7, 12]])[TRUTH]
ALL_ROWS = [(np.arange(150),) * 2]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("measure", INTERNAL)
@pytest.mark.parametrize("clusterer", [KMeans(random_state=0), AgglomerativeClustering()])
def test_a_search_finds_the_true_k(clusterer, measure):
    grid = {"n_clusters": [1, 5, 3, 150]}
    search = GridSearchCV(clusterer, grid, scoring=cv.Scorer(measure), cv=ALL_ROWS).fit(X)
    assert search.best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize("measure", INTERNAL)
def test_calling_the_hard_rows_noise_does_not_win(measure):
    score = cv.Scorer(measure)
    assert (DBSCAN(0.35).fit_predict(X) < 0).mean() > 0.5
    assert score(DBSCAN(3), X) > score(DBSCAN(0.35), X) > score(DBSCAN(1e-3), X)
    assert score(DBSCAN(1e-3), X) == score(DBSCAN(99), X)


def test_noise_counts_as_minus_one_or_joins_its_nearest_row():
    labels = DBSCAN(0.9).fit_predict(X)
    kept = labels >= 0
    widths = metrics.silhouette_samples(X[kept], labels[kept])
    assert 0.8 < kept.mean() < 1
    assert cv.Scorer()(DBSCAN(0.9), X) == pytest.approx((widths.sum() - (~kept).sum()) / 150)
    joined = labels[kept][cdist(X, X[kept]).argmin(axis=1)]
    expected = -metrics.davies_bouldin_score(X, joined)
    assert cv.Scorer("davies_bouldin")(DBSCAN(0.9), X) == pytest.approx(expected)


def test_peeling_off_a_far_row_is_worst():
    assert cv.Scorer()(AgglomerativeClustering(2), np.vstack([X, [900, 0]])) == -1


@pytest.mark.parametrize("last", [KMeans(3, random_state=0), AgglomerativeClustering(3)])
def test_held_out_rows_in_a_nested_pipeline(last):
    wide = X * [1, 1000]
    fitted = make_pipeline(StandardScaler(), make_pipeline(last)).fit(wide[:90])
    scaled = StandardScaler().fit(wide[:90]).transform(wide[90:])
    for transformed, rows in {True: scaled, False: wide[90:]}.items():
        score = pickle.loads(pickle.dumps(cv.Scorer(transformed=transformed)))
        expected = metrics.silhouette_score(rows, TRUTH[90:])
        assert score(fitted, wide[90:]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_other_metrics_and_sparse_rows():
    expected = pytest.approx(metrics.silhouette_score(X, TRUTH, metric="manhattan"), abs=1e-5)
    assert cv.Scorer(metric="manhattan")(DBSCAN(3), csr_array(X)) == expected
    distances = cdist(X, X, "cityblock")
    assert cv.Scorer(metric="precomputed")(DBSCAN(4, metric="precomputed"), distances) == expected
    for score in map(cv.Scorer, INTERNAL):
        assert score(DBSCAN(0.9), csr_array(X)) == pytest.approx(score(DBSCAN(0.9), X), rel=1e-4)


@pytest.mark.parametrize("arguments", [["purity"], ["dbcv", "cosine"]])
def test_what_cannot_be_measured_is_refused_before_the_search(arguments):
    with pytest.raises(cv.InputError, match=arguments[0]):
        cv.Scorer(*arguments)
