import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import clustervet as cv

TRUTH = np.repeat([0, 1, 2], [150, 100, 50])
X = np.random.default_rng(0).normal(size=(300, 2)) + np.array([[0, 0], [10, 0], [0, 10]])[TRUTH]


@parametrize_with_checks([cv.AutoKMeans(), cv.AutoCluster()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline():
    table = pd.DataFrame(X * [1, 1000], columns=["small", "large"])
    pipeline = make_pipeline(StandardScaler(), cv.AutoKMeans()).set_output(transform="pandas")
    labels = pipeline.fit_predict(table)
    assert pipeline[-1].n_clusters_ == 3
    assert adjusted_rand_score(TRUTH, labels) == 1
    np.testing.assert_array_equal(pipeline.predict(table), labels)
    np.testing.assert_array_equal(pipeline.transform(table).to_numpy().argmin(axis=1), labels)
    assert pipeline.score(table) == pytest.approx(-pipeline[-1].inertia_)


@pytest.mark.parametrize("seed", [None, 1, np.random.RandomState(2)])
def test_predict_reproduces_labels_where_groups_touch(seed):
    touching = (X + np.random.default_rng(1).normal(size=X.shape) * 1.3).round()
    model = cv.AutoKMeans(random_state=seed).fit(touching)
    assert model.n_clusters_ > 1
    np.testing.assert_array_equal(model.predict(touching), model.labels_)


def test_no_groups_is_one_cluster():
    model = cv.AutoKMeans().fit(X[:150])
    assert model.n_clusters_ == 1
    np.testing.assert_allclose(model.cluster_centers_, [X[:150].mean(axis=0)])


def test_rings_stay_rings():
    rings, truth = make_circles(1000, noise=0.04, factor=0.4, random_state=0)
    pipeline = make_pipeline(StandardScaler(), cv.AutoCluster())
    assert adjusted_rand_score(truth[:600], pipeline.fit_predict(rings[:600])) == 1
    assert adjusted_rand_score(truth, pipeline.predict(rings)) == 1
    assert pipeline[-1].n_clusters_ == pipeline[-1].choice_.k == 2


def test_with_no_groups_no_segment_is_predicted():
    model = cv.AutoCluster().fit(X[:150])
    assert (model.n_clusters_, model.labels_.max(), model.predict(X).max()) == (1, 0, 0)


@pytest.mark.parametrize("kind", [cv.AutoKMeans, cv.AutoCluster])
def test_k_max_bounds_the_search(kind):
    assert kind(k_max=2).fit(X).n_clusters_ == 2


@pytest.mark.filterwarnings("ignore:.*feature names")
@pytest.mark.parametrize("names", [["a", "b"], [10, 20]])
@pytest.mark.parametrize("lazy", [False, True])
def test_predict_never_ignores_column_names(names, lazy):
    table = pd.DataFrame(X, columns=names)
    given = dd.from_pandas(table, 2) if lazy else table
    renamed = given.rename(columns={names[0]: names[0] * 3})
    fit, model = cv.kmeans(table, 3), cv.AutoKMeans().fit(table)
    np.testing.assert_array_equal(fit.predict(given[names[::-1]]), fit.labels)
    for predict in (fit.predict, model.predict):
        with pytest.raises(ValueError, match=r"same columns|feature names"):
            predict(renamed)
    try:
        found = model.predict(given[names[::-1]])
    except ValueError:
        assert names == ["a", "b"], "scikit-learn itself refuses text names in another order"
    else:
        np.testing.assert_array_equal(found, model.labels_)
