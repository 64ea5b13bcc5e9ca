from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustervet as cv

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def visit(browser):
    """Opens a file. The test then fails on any console message, script error, dialog or request."""
    pages, trouble = [], []

    def visit(path, beside=(), **options):
        page, url = browser.new_page(**options), path.as_uri()
        pages.append(page)
        allowed = (url, "data:", *((path.parent / name).as_uri() for name in beside))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(allowed) or trouble.append(sent.url))
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture(scope="session")
def heart_analysis():
    return cv.analyze(cv.read_table(EXAMPLES / "heart.csv"), truth="disease", k=2)


@pytest.fixture(scope="session")
def heart_report(heart_analysis, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "heart.html"
    command = "clustervet analyze heart.csv --truth disease -k 2"
    heart_analysis.to_html(path, command=command, show_rows=True)
    return path


@pytest.fixture(scope="session")
def blobs():
    return cv.read_table(EXAMPLES / "blobs.xlsx")


@pytest.fixture
def groups():
    """Makes a table of k round groups, whose numbers are in the column `group`."""

    def groups(n, k, width):
        rng = np.random.default_rng(0)
        codes = np.arange(n) % k
        X = 8 * rng.normal(size=(k, width))[codes] + rng.normal(size=(n, width))
        return pd.DataFrame(X).add_prefix("x").assign(group=codes)

    return groups
