import socket

import pandas as pd
import pyarrow
import pytest
from sklearn.metrics import silhouette_samples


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
