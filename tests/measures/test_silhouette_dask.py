import os
import signal
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from direct_silhouette import direct_silhouette, groups
from distributed import get_task_stream
from numpy.testing import assert_allclose, assert_array_equal

import clustervet as cv
from clustervet.compute.parallel import distribute

CHUNKS = (0, 4300, 7, 0, 1500, 4193, 0)


@pytest.fixture(scope="module")
def rows():
    """Sorted by cluster, so that every partition lacks some; the first cluster is noise."""
    X, labels = groups(sum(CHUNKS), 3, 5)
    order = np.argsort(labels)
    return X[order] + 1e6, labels[order] - 1


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine", "chebyshev"])
def test_arrays_give_the_in_memory_result(client, rows, metric):
    X, labels = rows
    weights = np.arange(len(X)) % 3
    expected = cv.silhouette(X, labels, metric=metric, sample_weight=weights)
    lazy = da.from_array(X, (CHUNKS, 2)), da.from_array(labels, 3000)
    result = cv.silhouette(*lazy, metric=metric, sample_weight=weights)
    assert result.values.chunks == (tuple(filter(None, CHUNKS)),)
    values, neighbor, given = dask.compute(result.values, result.neighbor, result.labels)
    assert_allclose(values, expected.values, atol=1e-6)
    assert_array_equal(neighbor, expected.neighbor)
    assert_array_equal(given, labels)
    assert (result.mean, result.coverage) == pytest.approx((expected.mean, expected.coverage))
    pd.testing.assert_frame_equal(result.by_cluster, expected.by_cluster, atol=1e-6)


def test_filtered_frames_with_text_labels(client):
    X, codes = groups(900, 2, 3)
    table = pd.DataFrame(X, columns=["x", "y"]).assign(group=np.array(["a", "bb", "c"])[codes])
    table["keep"] = table.index > 400
    frame, table = dd.from_pandas(table, npartitions=5).query("keep"), table.query("keep")
    result = cv.silhouette(frame[["x", "y"]], frame["group"]).to_frame().compute()
    expected = direct_silhouette(table[["x", "y"]], table["group"].to_numpy())
    assert_allclose(result["silhouette"], expected.values, atol=1e-9)
    assert list(result["neighbor"]) == list(expected.neighbor)


def test_columns_of_parquet_files_stay_aligned(client, tmp_path):
    X, labels = groups(800, 12, 3)
    table = pd.DataFrame(X).add_prefix("x").assign(cluster=labels)
    for part in range(8):
        table[100 * part : 100 * part + 100].to_parquet(tmp_path / f"{part}.parquet", index=False)
    frame = dd.read_parquet(tmp_path)
    result = cv.silhouette(frame.drop(columns="cluster"), frame["cluster"])
    assert_allclose(result.values.compute(), direct_silhouette(X, labels).values, atol=1e-9)


def test_the_estimate_draws_the_in_memory_sample(client, rows):
    X, labels = rows
    expected = cv.estimate_silhouette(X, labels, rng=3)
    estimate = cv.estimate_silhouette(da.from_array(X, (CHUNKS, 3)), labels, rng=3)
    assert_array_equal(estimate.rows, expected.rows)
    assert_allclose(estimate.values, expected.values, atol=1e-6)
    assert estimate.interval == pytest.approx(expected.interval, abs=1e-6)


def test_linear_metrics_read_each_partition_twice(client, rows, tmp_path):
    def read(block):
        with open(tmp_path / "reads", "a") as log:
            log.write(".")
        return block

    X, labels = rows
    lazy = da.from_array(X, (2500, 3)).map_blocks(read, meta=X[:0])
    estimate = cv.estimate_silhouette(lazy, labels, metric="sqeuclidean")
    assert estimate.mean == pytest.approx(cv.silhouette(X, labels, metric="sqeuclidean").mean)
    assert (tmp_path / "reads").read_text() == "." * 2 * 4
    assert dask.is_dask_collection(estimate.values)


@pytest.mark.slow
def test_many_small_partitions_make_a_small_graph():
    X, labels = groups(20_000, 2, 3)
    counts = []

    def counting(graph, keys, **options):
        counts.append(len(graph.__dask_graph__()))
        return dask.get(graph, keys, **options)

    with dask.config.set(scheduler=counting):
        result = cv.silhouette(da.from_array(X, (100, 2)), da.from_array(labels, 100))
    assert result.mean == pytest.approx(cv.silhouette(X, labels).mean, abs=1e-6)
    assert max(counts) < 10 * 200  # a task for each pair of partitions would make 40,000


def test_tiles_spread_over_a_client(client, rows):
    expected = cv.silhouette(*rows).values
    with cv.use_workers(client), get_task_stream(client) as stream:
        assert_array_equal(cv.silhouette(*rows).values, expected)
    assert len(stream.data) > 2


def test_long_tasks_reach_every_worker(client):
    def nap(seconds, item):
        time.sleep(seconds)
        return item, os.getpid()

    with cv.use_workers(client):
        items, processes = zip(*distribute(nap, 0.2, range(16)), strict=True)
    assert items == tuple(range(16))
    assert len(set(processes) - {os.getpid()}) == 2


def test_a_worker_killed_mid_run_changes_nothing(client, tmp_path):
    def distance(u, v):
        # Called first on one row against itself, to check it; then deep inside a block pair.
        if abs(u[0] - v[0]) > 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(u[0] - v[0])

    X, labels = groups(150, 1, 3)
    result = cv.silhouette(da.from_array(X, (40, 1)), labels, metric=distance)
    assert (tmp_path / "killed").exists()
    assert_allclose(result.values.compute(), direct_silhouette(X, labels).values)
    client.wait_for_workers(2)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 0, 1, 1], {"metric": "gower"}, "cannot run on Dask"),
        ([0, 0, 1], {}, "4 rows but labels has 3"),
        ([1, 1, 1, 1], {}, "single cluster"),
        ([0, 0, 1, 1], {"metric": "cosin"}, "Did you mean 'cosine'"),
    ],
)
def test_bad_input_is_named(client, labels, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.silhouette(da.arange(4, chunks=3), labels, **options)
