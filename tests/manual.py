"""Run the Python examples of a page of the manual."""

import doctest
import shutil
from contextlib import chdir
from pathlib import Path

from matplotlib import pyplot

ROOT = Path(__file__).parents[1]


def run_examples(page, folder):
    """Run them in `folder`, which then holds the files they wrote. Returns doctest's counts."""
    shutil.copytree(ROOT / "examples", folder / "examples", dirs_exist_ok=True)
    pyplot.switch_backend("agg")
    with chdir(folder):
        outcome = doctest.testfile(
            str(page),
            module_relative=False,
            optionflags=doctest.NORMALIZE_WHITESPACE,
            encoding="utf-8",
        )
    pyplot.close("all")
    return outcome
