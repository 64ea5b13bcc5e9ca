"""How many cores this process may use."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _cpu_quota() or cores)


@cache
def _cpu_quota(folder: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The cores' worth of time that a container gets. joblib knows too, but is slow to import."""
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):  # No limit is "max" in version 2, and −1 in version 1.
            quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None
