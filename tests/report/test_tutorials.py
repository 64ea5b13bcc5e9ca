"""The tutorials run, and print what they say that they print."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from manual import ROOT, run_examples

pytestmark = pytest.mark.slow

# The figures that each page's first command must print too.
PAGES = {
    "tutorial-heart.md": ["178", "125", "0.690", "0.815", "0.698", "0.541", "0.395"],
    "tutorial-blobs.md": ["k = 3", "565.3"],
    "tutorial-customers.md": [],
    "model.md": [],
    "plots.md": ["0.815"],
}


@pytest.mark.parametrize(
    "name",
    [
        *PAGES,
        *("analysis.md", "preparing.md", "inputs.md", "profiles.md"),
        *("tutorial-texts.md", "tutorial-cells.md"),
    ],
)
def test_python_examples_print_and_draw_what_the_page_shows(name, tmp_path):
    if name == "tutorial-cells.md":
        pytest.importorskip("scanpy")
    page = ROOT / "docs" / name
    outcome = run_examples(page, tmp_path)
    assert outcome.attempted >= 5
    assert outcome.failed == 0
    for picture in re.findall(r"]\(images/(.*?)\)", page.read_text("utf-8")):
        assert (tmp_path / picture).exists()
        assert (page.parent / "images" / picture).exists()


@pytest.mark.parametrize("name", PAGES)
def test_commands_run_and_agree_with_the_page(name, tmp_path):
    """Each line of a `text` block must be in what the command before it printed."""
    program, printed = Path(sys.executable).with_name("clustervet"), []
    page = (ROOT / "docs" / name).read_text("utf-8")
    for line, shown in re.findall(r"(?m)^clustervet (.*)|^```text\n([^`]*)", page):
        if shown:
            output = " ".join(printed[-1].split())
            assert [s for s in shown.splitlines() if " ".join(s.split()) not in output] == []
            continue
        words = [str(ROOT / w) if w.startswith("examples/") else w for w in shlex.split(line)]
        done = subprocess.run([program, *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        printed.append(done.stdout)
        for written in re.findall(r" -(?:o|-report|-plots|-save) (\S+)", line):
            assert (tmp_path / written).exists()
    assert [figure for figure in PAGES[name] if figure not in printed[0]] == []


def test_the_manual_lists_every_finding():
    sources = (path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    raised = {code for text in sources for code in re.findall(r'Finding\(\s*"(\w+)"', text)}
    section = (ROOT / "docs" / "analysis.md").read_text("utf-8").split("## Findings")[1]
    assert set(re.findall(r"(?m)^\| `(\w+)`", section.split("##")[0])) == raised
