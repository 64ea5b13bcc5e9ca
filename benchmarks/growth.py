"""Time and memory of every public function and feature as the rows and the columns grow."""

import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path

import pandas as pd
from harness import Timed, blobs, cells, counts, duration, measure, memory, nested, timed

import clustervet as cv

SIZES = (100, 10_000, 100_000, 1_000_000)
COLUMNS, CLUSTERS = 16, 8
WIDE = 10_000, 10 * COLUMNS


def silhouette(metric, X, labels):
    return cv.silhouette(X, labels, metric=metric)


def analyze(X, _, **options):
    return cv.analyze(X, **options)


def analyze_made(make, X, _):
    """`make(rows, columns)` gives another kind of input, of this size."""
    return timed(cv.analyze, make(*X.shape)[0])


def after_analysis(step, X, _):
    table = pd.DataFrame(X).add_prefix("x")
    result = cv.analyze(table, k=CLUSTERS)
    with tempfile.TemporaryDirectory() as folder:
        return timed(step, result, table, Path(folder))


def workbook(X, _):
    """The whole command, in this process."""
    from clustervet.cli import main

    with (
        tempfile.TemporaryDirectory() as folder,
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()),
    ):
        pd.DataFrame(X).add_prefix("x").to_parquet(source := f"{folder}/in.parquet")
        run = timed(main, ["analyze", source, "-o", f"{folder}/out.xlsx"])
    assert run.answer == 0
    return run


# name: how the job itself grows, the most rows tried, and the call
CALLS = {
    "silhouette": ("n²", 100_000, partial(silhouette, "euclidean")),
    "silhouette, Manhattan": ("n log n", SIZES[-1], partial(silhouette, "manhattan")),
    "silhouette, cosine": ("n", SIZES[-1], partial(silhouette, "cosine")),
    "estimate_silhouette": ("n", SIZES[-1], lambda X, labels: cv.estimate_silhouette(X, labels)),
    "agreement, all measures": (
        "n",
        SIZES[-1],
        lambda _, labels: cv.agreement(labels, truth=labels % 3).to_dict(),
    ),
    "indices, all six": ("n²", 100_000, lambda X, labels: cv.indices(X, labels).to_dict()),
    "compare, three partitions": (
        "n²",
        100_000,
        lambda X, labels: cv.compare(X, {k: labels % k for k in (2, 3, CLUSTERS)}),
    ),
    "hopkins": ("n", SIZES[-1], lambda X, _: cv.hopkins(X)),
    "separation": ("n", SIZES[-1], lambda X, labels: cv.separation(X, labels)),
    "kmeans": ("n", SIZES[-1], lambda X, _: cv.kmeans(X, CLUSTERS)),
    "pam": ("n²", 10_000, lambda X, _: cv.pam(X, CLUSTERS)),
    "stability": ("n", SIZES[-1], lambda X, _: cv.stability(X, CLUSTERS)),
    "gap_statistic": ("n", 100_000, lambda X, _: cv.gap_statistic(X)),
    "shuffle_columns": ("n", SIZES[-1], lambda X, _: cv.shuffle_columns(X)),
    "choose_k": ("n", SIZES[-1], lambda X, _: cv.choose_k(X)),
    "hierarchy, Ward": ("n²", 100_000, lambda X, _: cv.hierarchy(X)),
    "analyze": ("n", SIZES[-1], analyze),
    "analyze, levels": ("n", SIZES[-1], partial(analyze_made, nested)),
    "analyze, gmm": ("n", SIZES[-1], partial(analyze, k=CLUSTERS, method="gmm")),
    "analyze, k = 2…8": ("n", SIZES[-1], partial(analyze, k=range(2, 9), method="kmeans")),
    "analyze, sparse (125 times the columns)": (
        "n",
        SIZES[-1],
        partial(analyze_made, lambda rows, columns: counts(rows, 125 * columns)),
    ),
    "analyze, AnnData": ("n", SIZES[-1], partial(analyze_made, cells)),
    "analyze to a workbook": ("n", 100_000, workbook),
    "rules": ("n", SIZES[-1], partial(after_analysis, lambda result, *_: result.profiles.rules)),
    "report": (
        "n",
        SIZES[-1],
        partial(after_analysis, lambda result, _, folder: result.to_html(folder / "report.html")),
    ),
    "model, then assign": (
        "n",
        SIZES[-1],
        partial(after_analysis, lambda result, table, _: result.model.assign(table)),
    ),
}


def _discarding(call, X, labels):
    """Results stay in the measuring process."""
    run = call(X, labels)
    return replace(run, answer=None) if isinstance(run, Timed) else None


def print_table(names):
    shapes = [WIDE, *((rows, COLUMNS) for rows in SIZES)]
    wide, *tables = (blobs(*shape, CLUSTERS, spread=2.0) for shape in shapes)
    sizes = " | ".join(f"{rows:,} rows" for rows in SIZES)
    print(f"| {COLUMNS} columns, {CLUSTERS} groups | job | {sizes} | {WIDE[0]:,} × {WIDE[1]} |")
    print("|---" * (3 + len(SIZES)) + "|")
    for name in names:
        job, most, call = CALLS[name]
        # Loading the kernels here keeps it out of the figures.
        call(*tables[0])
        runs = (
            len(t[0]) <= most and measure(partial(_discarding, call), t) for t in (*tables, wide)
        )
        figures = [duration(run.seconds) + memory(run) if run else "" for run in runs]
        print("|", " | ".join([name, job, *figures]), "|", flush=True)
