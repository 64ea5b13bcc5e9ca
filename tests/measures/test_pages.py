"""The manual's pages on measures agree with the code."""

import re
from pathlib import Path

import pytest
from matplotlib import pyplot

from clustervet import metrics
from clustervet.measures.catalogue import MEASURES

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_table_of_ranges_is_the_catalogue():
    rows = [
        f"| {m.title} | `{m.name}` | {m.range} | {m.better} | {m.reading} |"
        for m in MEASURES.values()
    ]
    table = "|---|---|---|---|---|\n" + "\n".join(rows) + "\n\n"
    assert table in page("measures.md"), f"Paste this into docs/measures.md:\n{table}"


def test_every_scikit_learn_metric_is_listed():
    listed = re.findall(r"^\| `(\w+)` \|", page("equivalents.md"), re.M)
    assert sorted(listed) == metrics.__all__


@pytest.mark.parametrize("name", ["measures.md", "equivalents.md"])
@pytest.mark.slow
def test_the_python_runs(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    text, names = page(name), {}
    for block in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(block, names)
    for call in set(re.findall(r"`(cv\.[^`]*\([^`]*)`", text)):
        assert eval(call, names) is not None, call
    assert "cv" in names
    pyplot.close("all")
