"""What only a whole process shows: signals, terminals, pipes and imports."""

import os
import signal
import subprocess
import sys

import numba
import pytest

from clustervet.cli.waiting import compilation_note

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "clustervet"]


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_heavy_libraries_load_only_when_needed(examples):
    code = (
        "import sys; from clustervet.cli import main; main(sys.argv[1:]);"
        "print('loaded', *{'pandas', 'sklearn', 'matplotlib', 'dask'} & set(sys.modules))"
    )
    assert python(code, "--help").endswith("loaded\n")
    assert python(code, "gap", examples / "blobs.xlsx").endswith("loaded pandas\n")


def test_an_ascii_terminal_and_no_bars_in_a_pipe(examples):
    job = [*COMMAND, "analyze", examples / "heart.csv", "-k", "2"]
    run = subprocess.run(job, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert run.returncode == 0
    assert b"silhouette" in run.stdout
    assert b"\x1b" not in run.stdout + run.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_time_left_and_ctrl_c_stops_the_work(examples, tmp_path):
    ours, theirs = os.openpty()
    job = [*COMMAND, "gap", examples / "blobs.xlsx", "--refs", "30000", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(
        job,
        stderr=theirs,
        stdout=subprocess.PIPE,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        while b" left" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == b""
    os.close(ours)
    assert process.returncode == -signal.SIGINT
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l"), "the cursor stays visible"
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_a_reader_that_leaves_early(examples):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "gap", examples / "blobs.xlsx"], **pipes) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


def test_compiling_is_mentioned_once(capsys):
    double = numba.njit(lambda x: 2 * x)
    with compilation_note():
        double(1), double(1.5)
    with compilation_note():
        double(2)
    assert capsys.readouterr().err.count("compiling") == 1


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_signs_that_a_code_page_lacks_are_spelled_out(examples, encoding):
    job = [*COMMAND, "analyze", examples / "heart.csv", "-k", "2"]
    run = subprocess.run(job, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    text = run.stdout.decode(encoding)
    assert "-1 to 1" in text
    assert all(line.startswith(("How", "Are")) for line in text.splitlines() if "?" in line)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_full_disk_behind_stdout(examples, options):
    with open("/dev/full", "w") as full:
        job = [*COMMAND, "gap", examples / "blobs.xlsx", *options]
        run = subprocess.run(job, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2
    assert run.stderr.endswith("Cannot write the result: No space left on device.\n")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_saving_leaves_no_rows_behind(examples, tmp_path, name):
    code = f"""if True:
        import signal, sys
        from clustervet.cli import main
        from clustervet.files import write
        signal.signal(signal.{name}, signal.SIG_DFL)
        write._spelled = lambda *_: signal.raise_signal(signal.{name})
        main(sys.argv[1:])
    """
    job = [sys.executable, "-c", code, "gap", examples / "blobs.xlsx", "-o", tmp_path / "out.csv"]
    assert subprocess.run(job).returncode == 128 + getattr(signal, name)
    assert not list(tmp_path.iterdir())


def test_documented_modules_need_no_import_of_their_own():
    code = "import clustervet as cv; print(cv.plots.__name__, cv.presentation.save_plots.__name__)"
    assert python(code) == "clustervet.plots save_plots\n"
