"""After a merge, Dask orders rows differently each time. Results must not notice."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples

import clustervet as cv

COLUMNS = ["x", "y"]
PLANS = {
    "merge": lambda a, b, _: a.merge(b, on="id"),
    "named method": lambda a, b, method: a.merge(b, on="id", shuffle_method=method),
    "broadcast": lambda a, b, _: a.merge(
        b.repartition(npartitions=2), "left", "id", broadcast=True
    ),
    "shuffle": lambda a, b, method: a.merge(b, on="id").shuffle("x", True, shuffle_method=method),
    "index with ties": lambda a, b, _: a.merge(b, on="id").set_index("shop"),
    "sort with ties": lambda a, b, _: a.merge(b, on="id").sort_values("shop", ignore_index=True),
    "duplicates": lambda a, b, _: a.merge(b, on="id").drop_duplicates().query("id >= 0"),
    "group": lambda a, b, _: a.merge(b, on="id").groupby("id").max(split_out=3).reset_index(),
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=900)
    table = pd.DataFrame(rng.normal(size=(900, 2)) + 9 * np.eye(3, 2)[group], columns=COLUMNS)
    table = table.assign(id=table.index, shop=rng.integers(40, size=900), group=group)
    return table.assign(kind=2 - group, exact=silhouette_samples(table[COLUMNS], group))


@pytest.fixture
def halves(table):
    labels = table[["id", "group"]].sample(frac=1, random_state=0)
    return dd.from_pandas(table.drop(columns="group"), 5), dd.from_pandas(labels, 4, sort=False)


@pytest.fixture(params=["disk", pytest.param("p2p", marks=pytest.mark.slow)])
def method(request):
    if request.param == "p2p":
        request.getfixturevalue("client")
    with dask.config.set(num_workers=4):
        yield request.param


@pytest.mark.slow
@pytest.mark.parametrize("plan", PLANS)
def test_columns_stay_aligned(table, halves, method, plan):
    merged = PLANS[plan](*halves, method)
    result = cv.silhouette(merged[COLUMNS], merged["group"])
    assert result.mean == pytest.approx(table["exact"].mean(), abs=1e-6)
    assert cv.agreement(merged["group"], truth=merged["kind"]).adjusted_rand == 1
    assert cv.agreement(result.labels, truth=merged["kind"]).adjusted_rand == 1


@pytest.mark.slow
def test_passes_see_one_order(table, halves, method):
    merged = PLANS["merge"](*halves, method)
    fit = cv.kmeans(merged[COLUMNS], 3, n_init=3)
    assert cv.agreement(fit.labels, truth=merged["group"]).adjusted_rand == 1
    assert cv.agreement(fit.predict(merged[["y", "x"]]), truth=fit.labels).purity == 1
    estimate = cv.estimate_silhouette(merged[COLUMNS], fit.labels, tolerance=0.05)
    nearest = np.abs(estimate.values[:, None] - table["exact"].to_numpy()).min(axis=1)
    assert nearest.max() < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("as_series", [False, True])
def test_analyze(table, halves, method, as_series):
    merged = PLANS["merge"](*halves, method)
    labels, truth = (merged[name] if as_series else name for name in ("group", "kind"))
    result = cv.analyze(merged, labels=labels, truth=truth, columns=COLUMNS, scale="none")
    assert result.silhouette.mean == pytest.approx(table["exact"].mean(), abs=1e-6)
    assert result.agreement.adjusted_rand == 1


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
def test_to_frame_keeps_the_index(table, metric):
    table = table.set_axis(pd.Index([f"row {n:03}" for n in table.index], name="name"))
    frame, table = dd.from_pandas(table, 4).query("id > 300"), table.query("id > 300")
    found = cv.silhouette(frame[COLUMNS], frame["group"], metric=metric).to_frame()
    expected = silhouette_samples(table[COLUMNS], table["group"], metric=metric)
    assert found.index.name == "name"
    assert found.compute().index.tolist() == table.index.tolist()
    np.testing.assert_allclose(found["silhouette"].compute(), expected, atol=1e-6)


@pytest.mark.slow
def test_what_was_taken_out_in_an_order_of_its_own_is_refused(halves, method):
    merged = PLANS["merge"](*halves, method)
    for labels in (merged["group"].compute(), merged["group"].values):
        for X in (merged[COLUMNS], merged[COLUMNS].values):
            with pytest.raises(cv.InputError, match="persist"):
                cv.silhouette(X, labels)
    planned = merged.optimize(fuse=False)
    with pytest.raises(cv.InputError, match="persist"):
        cv.silhouette(planned[COLUMNS], planned["group"])
    for fixed in (merged.persist(), merged.set_index("id")):
        assert cv.agreement(fixed["group"], truth=fixed["kind"].compute()).adjusted_rand == 1
    both = merged[["group", "kind"]].to_dask_array(lengths=True)
    assert cv.agreement(both[:, 0], truth=both[:, 1]).adjusted_rand == 1
