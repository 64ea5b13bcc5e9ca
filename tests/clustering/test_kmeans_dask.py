import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from direct_clustering import groups, same_partition, wss
from distributed import get_task_stream

import clustervet as cv
from clustervet.clustering.kmeans import kmeans_sweep


def uneven(X):
    """Empty and tiny partitions; with sorted rows, clusters are absent from most."""
    third = len(X) // 3
    return da.from_array(X, chunks=((0, third, 1, 0, 2, len(X) - third - 3, 0), -1))


def test_equals_the_fit_in_memory_and_labels_stay_distributed(client):
    X = groups(3001, 4, 4)[0] + 1e8
    fit, local = cv.kmeans(uneven(X), 4), cv.kmeans(X, 4)
    assert isinstance(fit.labels, da.Array)
    labels = fit.labels.compute()
    assert same_partition(labels, local.labels)
    assert fit.wss == pytest.approx(local.wss, rel=1e-6)
    assert fit.sizes.tolist() == np.bincount(labels).tolist() == local.sizes.tolist()
    np.testing.assert_array_equal(fit.predict(uneven(X)).compute(), labels)


def test_rows_never_come_to_the_caller(client, monkeypatch):
    sizes, compute = [], dask.compute

    def watched(*parts, **options):
        from dask.sizeof import sizeof

        results = compute(*parts, **options)
        sizes.append(sizeof(results))
        return results

    monkeypatch.setattr(dask, "compute", watched)
    X = groups(100_000, 4)[0]
    with get_task_stream(client) as stream:
        cv.gap_statistic(uneven(X), k_max=3, n_refs=2, n_init=2, reference="permutation")
    assert len({task["worker"] for task in stream.data}) == 2
    assert max(sizes) < X.nbytes / 50


def test_a_frame_without_groups_repeats_and_is_as_good_as_in_memory(client):
    X = np.random.default_rng(0).random((2000, 3))
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abc")), npartitions=3)
    fit = cv.kmeans(frame, 5)
    with dask.config.set(scheduler="sync"):
        np.testing.assert_array_equal(cv.kmeans(frame, 5).centers, fit.centers)
    assert fit.wss == pytest.approx(wss(X, fit.labels.compute()), rel=1e-8)
    assert fit.wss < 1.005 * cv.kmeans(X, 5).wss
    assert list(fit.to_frame().columns) == ["size", "a", "b", "c"]


def test_fewer_distinct_rows_than_k():
    X = np.repeat([[0.1, 0.7], [3.3, 0.2], [1.7, 9.1]], [50, 30, 20], axis=0)
    fit = cv.kmeans(uneven(X), 5)
    assert (fit.wss, fit.sizes.tolist()) == (0, [50, 30, 20])


@pytest.mark.slow
def test_wss_never_rises_with_k():
    X = np.random.default_rng(0).standard_t(1.5, size=(60, 2))
    for seed in range(4):
        curve = [fit.wss for fit in kmeans_sweep(uneven(X), range(1, 25), n_init=1, rng=seed)]
        assert (np.diff(curve) <= 0).all()


@pytest.mark.parametrize("reference", ["pca", "uniform", "permutation"])
def test_gap_agrees_with_memory_on_sorted_rows(client, reference):
    X, truth = groups(24_000, 3)
    options = {"k_max": 4, "n_refs": 3, "n_init": 4, "reference": reference}
    gap, local = cv.gap_statistic(uneven(X), **options), cv.gap_statistic(X, **options)
    np.testing.assert_allclose(gap.wss[:3], local.wss[:3], rtol=1e-6)
    np.testing.assert_allclose(gap.gap, local.gap, atol=0.04)
    assert gap.k == local.k
    assert same_partition(gap.labels_at(3).compute(), truth)


def test_references_and_resamples_spread_over_a_client_unchanged(client):
    X = groups(600)[0]

    def results():
        stability = cv.stability(X, 4)
        ward = cv.gap_statistic(X, n_refs=3, clusterer="ward")
        gap = cv.gap_statistic(X)
        return gap.reference_wss, ward.gap, stability.confidence, stability.prediction_strength

    with cv.use_workers(client), get_task_stream(client) as stream:
        remote = results()
    assert len(stream.data) > 10
    np.testing.assert_equal(remote, results())


def test_bad_dask_input_is_refused():
    X = groups(30)[0]
    with pytest.raises(cv.InputError, match="only 30 rows"):
        cv.kmeans(uneven(X), 31)
    with pytest.raises(cv.InputError, match="empty"):
        cv.kmeans(da.zeros((0, 2)), 2)
    with pytest.raises(cv.InputError, match="k-means only"):
        cv.gap_statistic(uneven(X), clusterer="ward")
    for function in cv.pam, cv.stability:
        with pytest.raises(cv.InputError, match="Dask"):
            function(uneven(X), 2)
    X[20, 1] = np.nan
    with pytest.raises(cv.InputError, match="missing value"):
        cv.kmeans(uneven(X), 2)
