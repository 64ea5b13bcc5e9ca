"""Time and memory of every public function as the rows grow."""

from functools import partial

from harness import blobs, duration, measure, memory

import clustervet as cv

SIZES = (100, 10_000, 100_000, 1_000_000)
COLUMNS, CLUSTERS = 16, 8


def silhouette(metric, X, labels):
    return cv.silhouette(X, labels, metric=metric)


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
}


def _discarding(call, X, labels):
    """Results stay in the measuring process."""
    call(X, labels)


def print_table(names):
    tables = [blobs(rows, COLUMNS, CLUSTERS, spread=2.0) for rows in SIZES]
    sizes = " | ".join(f"{rows:,} rows" for rows in SIZES)
    print(f"| {COLUMNS} columns, {CLUSTERS} groups | job | {sizes} |")
    print("|---" * (2 + len(SIZES)) + "|")
    for name in names:
        job, most, call = CALLS[name]
        # Loading the kernels here keeps it out of the figures.
        call(*tables[0])
        runs = (measure(partial(_discarding, call), t) for t in tables if len(t[0]) <= most)
        cells = [duration(run.seconds) + memory(run) for run in runs]
        print("|", " | ".join([name, job, *cells, *[""] * (len(SIZES) - len(cells))]), "|")
