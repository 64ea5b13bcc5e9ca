"""How many threads there are, and what they leave alone."""

from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest

from clustervet.compute import parallel
from clustervet.compute.cores import _cpu_quota
from clustervet.plots.export import render


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({}, None),
    ],
)
def test_a_containers_quota(files, cores, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert _cpu_quota(tmp_path) == cores


def test_the_quota_limits_the_threads(monkeypatch):
    monkeypatch.setattr("clustervet.compute.cores._cpu_quota", lambda: 1)
    assert parallel.thread_count() == 1


@pytest.mark.slow
def test_drawing_from_several_threads_leaves_the_callers_style():
    def drawing(ax):
        ax.plot([0, 1])
        return ax

    with matplotlib.rc_context({"font.size": 31}), ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(lambda _: render(drawing, "svg")[0], range(12)))
        assert (matplotlib.rcParams["font.size"], len(pictures)) == (31, 1)
