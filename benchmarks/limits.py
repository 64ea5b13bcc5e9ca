"""What this machine can do per second on all its cores: the limit shown beside each kernel."""

from functools import cache, partial

import numpy as np
from harness import measure

from clustervet.compute import parallel, simd
from clustervet.compute.compiled import kernel


@kernel
def _roots(values, rounds):
    total = simd.splat(values, 0)
    for _ in range(rounds):
        for at in range(0, len(values), simd.lanes(values)):
            total += simd.sqrt(simd.load(values, at))
    return simd.total(total)


def _product_rate(dtype, size=2048):
    square = np.ones((size, size), dtype)
    return 2 * size**3 / measure(lambda: (square @ square)[0, 0], ()).seconds


def _threaded_rate(task, amount):
    threads = range(parallel.thread_count())
    return amount * len(threads) / measure(lambda: parallel.each(task, threads), ()).seconds


def _root_rate(rounds=100_000):
    values = np.arange(2, 4098, dtype=np.float32)
    return _threaded_rate(lambda _: _roots(values, rounds), rounds * len(values))


def _read_rate():
    parts = np.ones((parallel.thread_count(), 2**25), np.int64)
    return _threaded_rate(lambda thread: parts[thread].max(), parts[0].nbytes)


RATES = {
    "flop32": ("float32 GEMM", "GFLOP/s", cache(partial(_product_rate, np.float32))),
    "flop64": ("float64 GEMM", "GFLOP/s", cache(partial(_product_rate, np.float64))),
    "sqrt32": ("float32 square roots", "G/s", cache(_root_rate)),
    "bytes": ("memory reads", "GB/s", cache(_read_rate)),
}


def least_seconds(work):
    """The time that (kind, amount) pairs take at the machine's full rate, one after the other."""
    pairs = [work] if isinstance(work[0], str) else work
    return sum(amount / RATES[kind][2]() for kind, amount in pairs)
