"""The silhouette on a local Dask cluster. Starting Dask or Spark is not counted."""

import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
from harness import Case, Timed, blobs

import clustervet as cv

COLUMNS = [f"x{number}" for number in range(16)]


def best_of_two(work):
    runs = []
    for _ in range(2):
        start = time.perf_counter()
        answer = work()
        runs.append(time.perf_counter() - start)
    return Timed(min(runs), answer)


def on_workers(workers, work):
    from distributed import Client

    options = {"threads_per_worker": 1, "memory_limit": "1GB", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=workers, host="127.0.0.1", **options) as client:
        processes = client.run(_peak_megabytes).keys()
        run = best_of_two(work)
        peaks = client.run(_peak_megabytes)
        if peaks.keys() != processes:
            raise RuntimeError("A worker ran out of memory and was replaced.")
        return Timed(run.seconds, run.answer, max(peaks.values()))


def _peak_megabytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024


def parquet_files(files=40, rows=500_000):
    folder = tempfile.TemporaryDirectory()
    rng = np.random.default_rng(0)
    centres = rng.uniform(-10, 10, (10, len(COLUMNS)))
    for number in range(files):
        labels = rng.integers(0, len(centres), rows)
        table = pd.DataFrame(centres[labels] + rng.normal(0, 4, (rows, 16)), columns=COLUMNS)
        table.assign(cluster=labels).to_parquet(f"{folder.name}/{number:02}.parquet")
    return (folder,)


def from_parquet(folder):
    def work():
        import dask.dataframe

        table = dask.dataframe.read_parquet(folder.name)
        return cv.silhouette(table[COLUMNS], table["cluster"], metric="sqeuclidean").mean

    return on_workers(2, work)


def spark(folder):
    from pyspark.ml.evaluation import ClusteringEvaluator
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.driver.memory", "2g")
    builder = builder.config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1")
    with builder.config("spark.ui.showConsoleProgress", False).getOrCreate() as session:

        def work():
            assembler = VectorAssembler(inputCols=COLUMNS, outputCol="features")
            table = assembler.transform(session.read.parquet(folder.name))
            return ClusteringEvaluator(predictionCol="cluster").evaluate(table)

        return best_of_two(work)


def exact(workers, X, labels):
    def work():
        import dask.array

        rows = dask.array.from_array(X, (10_000, -1)).persist()
        return cv.silhouette(rows, dask.array.from_array(labels, 10_000)).mean

    return on_workers(workers, work)


CASES = [
    Case(
        "squared Euclidean silhouette, 20,000,000 × 16 from Parquet, two 1 GB workers",
        parquet_files,
        from_parquet,
        {"Spark": spark},
        2,
    ),
    Case(
        "silhouette, 200,000 × 16, two single-thread workers",
        partial(blobs, 200_000, 16, 8),
        partial(exact, 2),
        {"one worker": partial(exact, 1)},
        1.7,
    ),
]
