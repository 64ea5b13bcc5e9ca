"""Times clustervet beside its peers, each in a process of its own, and compares their answers.

A file in cases/ lists `CASES`. Import clustervet's names and the peers inside the functions (or
through `cv.name`), so that listing the cases loads nothing.
"""

import ctypes
import json
import multiprocessing
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numba.core import event

REPEAT_SECONDS = 1.0
# A run this long dwarfs imports and cache loading, so it is repeated only if it compiled.
LONG_SECONDS = 4.0


def close(tolerance):
    """Answers agree when no number differs by more than `tolerance`."""
    return lambda ours, theirs: np.allclose(ours, theirs, rtol=0, atol=tolerance, equal_nan=True)


@dataclass(frozen=True)
class Case:
    """`ours` and each peer are called with the tuple that `data()` makes, and return an answer.

    target: the least ratio of the fastest peer's time to ours.
    agree: `agree(our answer, a peer's)`; None where the answers are not comparable.
    work: (kind, amount) for the machine's limit; the kinds are those of limits.py:
        "flop32", "flop64", "sqrt32" and "bytes". Several pairs add up.
    """

    name: str
    data: Callable
    ours: Callable
    peers: dict[str, Callable]
    target: float = 1.0
    agree: Callable | None = field(default=close(1e-6))
    work: tuple = ()


@dataclass(frozen=True)
class Timed:
    """Return this from a function that times itself, as `in_r` and `in_process` do."""

    seconds: float
    answer: object
    megabytes: float = float("nan")


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def memory(run):
    return f", {run.megabytes:,.0f} MB" if run.megabytes >= 0.5 else ""


def blobs(rows, columns, k, *, spread=1.0, lopsided=False, seed=0):
    """Gaussian groups with centres in a box of ±10, and their labels, in random order."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, k + 1) ** 2 if lopsided else np.ones(k)
    labels = rng.choice(k, rows, p=shares / shares.sum())
    labels[:k] = np.arange(k)
    X = rng.normal(scale=spread, size=(rows, columns))
    X += rng.uniform(-10, 10, (k, columns))[labels]
    return X, labels


def nested(rows, columns):
    """Three far families of three groups each, and the groups' labels."""
    rng = np.random.default_rng(0)
    families = np.repeat(rng.normal(scale=160, size=(3, columns)), 3, axis=0)
    centres = (families + rng.normal(scale=16, size=(9, columns))) / np.sqrt(columns)
    labels = rng.integers(9, size=rows)
    return centres[labels] + rng.normal(size=(rows, columns)), labels


def counts(rows, columns, k=6, words=100):
    """Sparse counts of the words of texts on `k` topics, and the topics."""
    from scipy.sparse import csr_matrix

    rng = np.random.default_rng(0)
    labels, drawn = rng.integers(k, size=rows), np.empty((rows, words), np.int32)
    odds = np.exp(rng.normal(size=columns) + rng.normal(scale=1.5, size=(k, columns)))
    for topic, own in enumerate(odds):
        chosen = labels == topic
        drawn[chosen] = rng.choice(columns, (chosen.sum(), words), p=own / own.sum())
    stored = np.ones(drawn.size, "f4"), drawn.ravel(), np.arange(rows + 1) * words
    X = csr_matrix(stored, (rows, columns))
    X.sum_duplicates()
    return X, labels


def cells(rows, components, k=6):
    """An AnnData of 2,000 genes with principal components, and the cells' types."""
    from anndata import AnnData

    X, labels = counts(rows, 2000, k)
    rng = np.random.default_rng(0)
    points = rng.normal(scale=2, size=(k, components))[labels] + rng.normal(size=(rows, components))
    return AnnData(X, obsm={"X_pca": points.astype("f4")}), labels


def in_r(expression, *, setup="", **arrays):
    """Time an R expression over named arrays (2-D ones are matrices). R's start is not counted."""
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, array in arrays.items():
            array, path = np.asarray(array, float), Path(folder, name)
            array.T.tofile(path)
            lines.append(f'{name} <- readBin("{path}", "double", {array.size})')
            if array.ndim == 2:
                lines.append(f"dim({name}) <- c{array.shape}")
        lines += [
            setup,
            f"""best <- Inf; began <- Sys.time()
            repeat {{
              start <- Sys.time(); answer <- {{ {expression} }}; end <- Sys.time()
              best <- min(best, as.numeric(end - start, units = "secs"))
              if (as.numeric(end - began, units = "secs") > {REPEAT_SECONDS}) break
            }}
            cat("\\n", jsonlite::toJSON(list(best, answer), digits = NA, auto_unbox = TRUE))""",
        ]
        script = Path(folder, "peer.R")
        script.write_text("\n".join(lines))
        run = in_process("Rscript", script)
    seconds, answer = json.loads(run.answer.splitlines()[-1])
    return Timed(seconds, answer, run.megabytes)


def in_process(*command, env=None):
    """Time a whole process. The answer is what it prints."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # GNU time, since a child's own count starts from the memory of this process.
        measured = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        run = subprocess.run(measured, capture_output=True, text=True, env=env)
        seconds = time.perf_counter() - start
        if run.returncode:
            raise RuntimeError(f"{command[0]} failed: {run.stderr[-500:]}")
        return Timed(seconds, run.stdout, int(peak.read()) / 1024)


def _megabytes(counter):
    return int(re.search(rf"{counter}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _once(function, arguments, *, watch_memory):
    if watch_memory:
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    start = time.perf_counter()
    answer = function(*arguments)
    seconds = time.perf_counter() - start
    if isinstance(answer, Timed):
        return answer
    return Timed(seconds, answer, _megabytes("VmHWM") - before)


def timed(function, *arguments):
    """For a contestant to leave its own setting up out of the time."""
    return _once(function, arguments, watch_memory=True)


_job = None


def _measure_here():
    function, arguments = _job
    with event.install_recorder("numba:compile") as compiled:
        first = timed(function, *arguments)
    if first.seconds > LONG_SECONDS and not compiled.buffer:
        return first
    start = time.perf_counter()
    warm = timed(function, *arguments)
    best = min(first.seconds, warm.seconds)
    while time.perf_counter() - start < REPEAT_SECONDS:
        best = min(best, _once(function, arguments, watch_memory=False).seconds)
    return Timed(best, warm.answer, warm.megabytes)


def measure(function, arguments):
    """The best time of a function in a forked process, and its peak memory beyond the input."""
    global _job
    _job = function, arguments
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(_measure_here).result()
