"""Redraw the manual's pictures: `python docs/make_pictures.py [NAME...]`. Needs Chromium."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import clustervet as cv
from clustervet.presentation import write_report

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests"))

from chromium import launched  # noqa: E402
from manual import run_examples  # noqa: E402


def keep(picture: Path, target: Path) -> None:
    """With a palette, the file is a third of the size."""
    Image.open(picture).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        target, optimize=True
    )


def tutorials(folder: Path) -> None:
    for page in [*DOCS.glob("tutorial-*.md"), DOCS / "hierarchy.md"]:
        if "](images/" in page.read_text():
            run_examples(page, folder)
    for picture in folder.glob("*.png"):
        keep(picture, DOCS / "images" / picture.name)


def three_answers(folder: Path) -> None:
    """Above, the rows. Below, how many lie at each place from left to right."""
    rng, figure = np.random.default_rng(3), Figure((9, 4), layout="constrained")
    grid = np.argwhere(np.ones((3, 3))).repeat(110, axis=0)
    tables = {
        "distinct: deep valleys": 7 * grid[::3, :1] * [1, 0] + rng.normal(size=(330, 2)),
        "overlapping: many shallow dips": 3.1 * grid + rng.normal(size=grid.shape),
        "none: skewed, but no dip": rng.gamma(4, size=(900, 2)),
    }
    panels = figure.subplots(2, 3, sharex="col", height_ratios=[3, 1])
    for (above, below), (title, X) in zip(panels.T, tables.items(), strict=True):
        choice = cv.choose_k(X)
        assert title.startswith(choice.kind)
        above.scatter(*X.T, s=7, c=choice.labels, cmap="tab10", vmin=0, vmax=9, linewidths=0)
        below.hist(X[:, 0], 30, color="#8895a3")
        above.set_title(title, fontsize=11)
        above.set_axis_off()
        below.set_axis_off()
    figure.savefig(folder / "answers.png", dpi=110)
    keep(folder / "answers.png", DOCS / "images" / "three-answers.png")


def report(folder: Path) -> None:
    heart = cv.read_table(DOCS.parent / "examples" / "heart.csv")
    write_report(cv.analyze(heart, truth="disease", k=2), folder / "heart.html", source="heart.csv")
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 2000})
        page.goto((folder / "heart.html").as_uri())
        bottom = page.locator(".fold:visible").first.bounding_box()["y"]
        clip = {"x": 0, "y": 0, "width": 1100, "height": bottom}
        page.screenshot(path=folder / "report.png", clip=clip)
    keep(folder / "report.png", DOCS / "report.png")


def app(folder: Path) -> None:
    table = DOCS.parent / "examples" / "customers.csv"
    command = [sys.executable, "-m", "clustervet", "app", str(table), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with launched() as browser:
                page = browser.new_page(viewport={"width": 1280, "height": 760})
                page.goto(server.stdout.readline().strip())
                page.locator("main footer").wait_for(timeout=300_000)
                page.screenshot(path=folder / "app.png")
        finally:
            server.terminate()
    keep(folder / "app.png", DOCS / "app.png")


if __name__ == "__main__":
    drawings = {draw.__name__: draw for draw in (tutorials, three_answers, report, app)}
    for name in sys.argv[1:] or drawings:
        with TemporaryDirectory() as scratch:
            drawings[name](Path(scratch))
