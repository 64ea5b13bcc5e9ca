"""The command as a process, and what it shows on a first run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HEART = Path(__file__).parents[2] / "examples" / "heart.csv"


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["analyze", "none.csv"], 2)])
def test_the_quick_exit_keeps_the_status_the_output_and_the_tidying(arguments, status, tmp_path):
    code = """if True:
        import atexit
        from clustervet.cli import script
        atexit.register(print, "tidied", end="")
        script()
    """
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [sys.executable, "-c", code, *arguments]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)
    assert run.returncode == status
    assert run.stdout.endswith("tidied")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_sees_the_compiling_advance(tmp_path):
    ours, theirs = os.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "clustervet", "analyze", HEART]
    with subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL, env=env) as process:
        os.close(theirs)
        shown = b""
        while len(set(shares := re.findall(rb"Compiling[^%]*?(\d+)%", shown))) < 3:
            shown += os.read(ours, 4096) or pytest.fail("The bar did not advance.")
        process.kill()
    os.close(ours)
    assert list(map(int, shares)) == sorted(map(int, shares))
    assert b"Note" not in shown
