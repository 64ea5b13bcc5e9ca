import glob
import os
import socket

import pandas as pd
import pyarrow
import pytest
from sklearn.metrics import silhouette_samples, silhouette_score

import clustervet as cv


@pytest.fixture
def parts(three_groups, tmp_path):
    files = [tmp_path / f"part{number}.parquet" for number in range(3)]
    for file, rows in zip(files, [slice(0, 45), slice(45, 45), slice(45, 120)], strict=True):
        three_groups[rows].to_parquet(file, index=False)
    return files


def test_scores_on_a_cluster(command, parts, three_groups, cluster):
    job = "score", *parts, "--labels", "cluster", "--truth", "poor"
    on_cluster = *job, "--scheduler", cluster.scheduler_address
    data = command(*on_cluster, "--json", "-o", "out.parquet").json
    expected = silhouette_samples(three_groups[["x", "y"]], three_groups["cluster"])
    assert data["silhouette"]["mean"] == pytest.approx(expected.mean(), abs=1e-6)
    assert data["agreement"]["pairs"] == command(*job, "--json").json["agreement"]["pairs"]
    rows = pd.read_parquet("out.parquet")
    assert rows["silhouette_2"].to_numpy() == pytest.approx(expected, abs=1e-6)
    assert "Not computed" in command(*on_cluster).out


def test_gap_shares_its_work_with_the_same_result(command, examples, cluster):
    job = "gap", examples / "blobs.xlsx", "--refs", "4", "--json"
    assert command(*job, "--scheduler", cluster.scheduler_address).json == command(*job).json


@pytest.mark.slow
def test_a_local_cluster_listens_on_loopback_only_and_is_frugal():
    import psutil

    from clustervet.cli.dask_cluster import connected
    from clustervet.cli.options import Options
    from clustervet.compute.parallel import current_client, use_workers

    with use_workers(1), connected(Options(scheduler="local", worker_memory="1GB")):
        [worker] = current_client().scheduler_info()["workers"].values()
        pools = current_client().run(lambda: pyarrow.default_memory_pool().backend_name)
        processes = [psutil.Process(), *psutil.Process().children()]
        sockets = [found for process in processes for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}
    assert worker["memory_limit"] == 10**9
    assert list(pools.values()) == ["system"]


def test_a_scheduler_that_does_not_answer(command, parts, monkeypatch):
    monkeypatch.setattr("clustervet.cli.dask_cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        run = command("score", *parts, "--labels", "cluster", "--scheduler", address, status=2)
    [error] = run.notes
    assert f"Cannot reach a Dask scheduler at '{address}'" in error


def test_rows_are_not_gathered_for_a_csv(command, parts):
    options = "--labels", "cluster", "--scheduler", "local", "-o", "out.csv"
    assert "stay on the workers" in command("score", *parts, *options, status=2).notes[0]


@pytest.mark.parametrize("layout", ["partitioned", "indexed", "numbered"])
def test_parquet_folders_in_memory_streamed_and_on_a_cluster(
    layout, command, three_groups, cluster
):
    table = three_groups.drop(columns="poor")
    os.mkdir("t")
    if layout == "partitioned":
        table.to_parquet("t", partition_cols=["cluster"], index=False)
    else:
        rows = table.set_index("cluster") if layout == "indexed" else table
        for part in range(12):
            rows[10 * part : 10 * part + 10].to_parquet(f"t/part.{part}.parquet")
    files = sorted(glob.glob("t/*")) if layout == "numbered" else ["t"]
    job = "score", *files, "--labels", "cluster", "--json"
    expected = silhouette_score(table[["x", "y"]], table["cluster"])
    here = command(*job, "-o", "here.parquet", "--save", "m.cvm")
    there = command(*job, "-o", "there.parquet", "--scheduler", cluster.scheduler_address)
    command("assign", "m.cvm", *files, "-o", "assigned.parquet")
    for run in here, there:
        assert run.json["silhouette"]["mean"] == pytest.approx(expected)
    for name in "here", "there", "assigned":
        out = cv.read_table(f"{name}.parquet").reset_index()
        assert out[list(table)].to_dict("list") == table.to_dict("list")
