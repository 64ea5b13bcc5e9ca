"""Several processes that compile into one cache."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from clustervet.first_run import USUAL_KERNELS

pytestmark = pytest.mark.slow

KERNEL = """
from clustervet.compute.compiled import kernel

@kernel
def half(x):
    return x / 2
"""
CLAIM = """
import sys, numba, own
with own.half._cache.claimed((numba.int64,)):
    print("claimed", flush=True)
    sys.stdin.read()
"""
# Tells the processes that it starts, and pretends to have this many cores.
AHEAD = """
import subprocess, sys
from clustervet import first_run
first_run.available_cores, started = lambda: {cores}, []
class Popen(subprocess.Popen):
    def __enter__(self):
        started.append(self)
        return self
subprocess.Popen = Popen
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "own.py").write_text(KERNEL)
    running = []

    def start(code, *arguments):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-Bc", code, *map(str, arguments)]
        running.append(subprocess.Popen(command, cwd=tmp_path, env=env, **pipes))
        return running[-1]

    yield start
    for process in running:
        with process:
            process.kill()


def said(process):
    words = process.communicate(timeout=300)[0].split()
    assert process.returncode == 0
    return words


def test_a_signature_never_gets_anothers_code(start, tmp_path):
    said(start("import own; own.half(3), own.half(3.0)"))
    one, other = tmp_path.rglob("*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0]), one.write_bytes(contents[1])
    code = "import own; print(own.half(3), own.half(5.0), len(own.half.stats.cache_hits))"
    assert said(start(code)) == ["1.5", "2.5", "0"]


def test_processes_that_want_one_kernel_compile_it_once(start):
    code = "from own import half; input('\\n'); print(half(3), len(half.stats.cache_misses))"
    processes = [start(code) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert sorted(map(said, processes)) == [["1.5", "0"], ["1.5", "0"], ["1.5", "1"]]


def test_a_claim_ends_with_its_process(start):
    code = """if True:
        import own
        from clustervet.compute.kernel_cache import ClaimedError, without_waiting
        try:
            with without_waiting():
                print(own.half(3))
        except ClaimedError:
            print("taken")
    """
    holder = start(CLAIM)
    holder.stdout.readline()
    assert said(start(code)) == ["taken"]
    holder.kill(), holder.wait()
    assert said(start(code)) == ["1.5"]


def test_a_stalled_process_is_not_awaited_for_ever(start):
    start(CLAIM).stdout.readline()
    code = "from clustervet.compute import kernel_cache; kernel_cache._LONGEST_WAIT = 0.1"
    assert said(start(code + "; import own; print(own.half(3))")) == ["1.5"]


@pytest.mark.parametrize(
    ("cores", "threads", "count"), [(1, None, 0), (8, 1, 0), (2, None, 1), (8, 3, 2), (64, None, 3)]
)
def test_only_spare_cores_compile_and_only_once(start, cores, threads, count):
    code = f"""
for _ in range(2):
    with first_run.compiling_ahead({threads}):
        print(len(started))
print(all(process.poll() is not None for process in started))
"""
    assert said(start(AHEAD.format(cores=cores) + code)) == [str(count), str(count), "True"]


def test_a_run_that_fails_leaves_the_cache_cold(start):
    code = """
import contextlib
with contextlib.suppress(KeyError), first_run.compiling_ahead():
    raise KeyError
print(first_run.is_cold(), started[0].poll() is not None)
"""
    assert said(start(AHEAD.format(cores=2) + code)) == ["True", "True"]


def test_with_nowhere_to_write_nothing_starts_and_kernels_work(start):
    code = """
import tempfile
def refuse(**_):
    raise PermissionError
tempfile.TemporaryFile = refuse  # how Numba tries a folder
import own
with first_run.compiling_ahead():
    print(len(started), own.half(3))
"""
    assert said(start(AHEAD.format(cores=2) + code)) == ["0", "1.5"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_command_takes_its_compilers_along(start, tmp_path):
    code = "with first_run.compiling_ahead():\n print(started[0].pid, flush=True); input()"
    command = start(AHEAD.format(cores=2) + code)
    status = Path("/proc", command.stdout.readline().strip(), "status")

    def is_running():
        try:
            return "zombie" not in status.read_text()
        except OSError:
            return False

    while not list(tmp_path.rglob("*.nbc")):
        assert is_running()
        time.sleep(0.05)
    command.kill()
    for _ in range(300):
        if not is_running():
            break
        time.sleep(0.01)
    assert not is_running()
    assert len(list(tmp_path.rglob("*.nbc"))) < USUAL_KERNELS / 2, "it did not just finish"


def test_the_tiny_jobs_compile_all_that_the_examples_need(start, tmp_path):
    code = """
import contextlib, io
from clustervet.compute.kernel_cache import COMPILED, MISSING, listening_for
compiled, missed = [], []
with listening_for(COMPILED, lambda: compiled.append(1)), first_run.compiling_ahead():
    statuses = [process.wait() for process in started]
from clustervet.cli import main
with listening_for(MISSING, lambda: missed.append(1)), contextlib.redirect_stdout(io.StringIO()):
    statuses += [main(["analyze", file, "--report", "report.html"]) for file in sys.argv[1:]]
print(sum(map(abs, statuses)), len(missed), len(compiled))
"""
    examples = Path(__file__).parents[2] / "examples"
    files = [examples / name for name in ("heart.csv", "blobs.xlsx", "customers.csv")]
    failures, missed, compiled = map(int, said(start(AHEAD.format(cores=3) + code, *files)))
    assert (failures, missed) == (0, 0)
    assert compiled == pytest.approx(USUAL_KERNELS, abs=4)
