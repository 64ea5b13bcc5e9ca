"""Redraw the manual's pictures: `python docs/make_pictures.py`. Needs Chromium on PATH."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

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
    for page in DOCS.glob("tutorial-*.md"):
        run_examples(page, folder)
    for picture in folder.glob("*.png"):
        keep(picture, DOCS / "images" / picture.name)


def report(folder: Path) -> None:
    heart = cv.read_table(DOCS.parent / "examples" / "heart.csv")
    write_report(cv.analyze(heart, truth="disease", k=2), folder / "heart.html", source="heart.csv")
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1000, "height": 1400})
        page.goto((folder / "heart.html").as_uri())
        bottom = page.locator("figcaption:visible").first.bounding_box()["y"]
        clip = {"x": 0, "y": 0, "width": 1000, "height": bottom}
        page.screenshot(path=folder / "report.png", clip=clip)
    keep(folder / "report.png", DOCS / "report.png")


if __name__ == "__main__":
    for draw in (tutorials, report):
        with TemporaryDirectory() as scratch:
            draw(Path(scratch))
