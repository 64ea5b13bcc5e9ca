"""Every result draws itself and renders in a notebook."""

from html.parser import HTMLParser
from io import BytesIO

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes

import clustervet as cv
from clustervet.analysis import analyze_gap
from clustervet.results import Result

NAMES = np.array(["<u>é</u>", "$a^{$", "a long name " * 9])
LABELS = NAMES[np.arange(90) % 3]
X = pd.DataFrame(
    np.random.default_rng(0).normal(size=(90, 2)) + 9 * np.eye(3, 2)[np.arange(90) % 3],
    columns=NAMES[:2],
)
RESULTS = {
    "KMeansResult": lambda: cv.kmeans(X, 3),
    "PamResult": lambda: cv.pam(X, 3),
    "Silhouette": lambda: cv.silhouette(X, LABELS),
    "SilhouetteEstimate": lambda: cv.estimate_silhouette(X, LABELS),
    "Agreement": lambda: cv.agreement(LABELS, truth=np.sort(LABELS)),
    "Hierarchy": lambda: cv.hierarchy(X.set_axis(LABELS)),
    "Gap": lambda: cv.gap_statistic(X),
    "Indices": lambda: cv.indices(X, LABELS),
    "Hopkins": lambda: cv.hopkins(X),
    "Separation": lambda: cv.separation(X, LABELS),
    "Stability": lambda: cv.stability(X, labels=LABELS),
    "Choice": lambda: cv.choose_k(X),
    "Comparison": lambda: cv.compare(X, {NAMES[0]: LABELS, NAMES[1]: np.sort(LABELS)}),
    "Analysis": lambda: cv.analyze(X, truth=LABELS),
    "GapAnalysis": lambda: analyze_gap(X),
    "Assignment": lambda: cv.analyze(X, labels=LABELS).model.assign(X),
    "Profiles": lambda: cv.analyze(X, labels=LABELS).profiles,
}


class Tags(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.found = set()
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.found.add(tag)


def test_no_result_is_missing_from_this_list():
    public = [getattr(cv, name) for name in cv.__all__]
    kinds = [leaf for kind in Result.__subclasses__() for leaf in kind.__subclasses__() or [kind]]
    results = {kind.__name__ for kind in kinds}
    assert cv.Silhouette in public
    assert results == set(RESULTS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", RESULTS)
@pytest.mark.slow
def test_plot_and_notebook_html(kind, monkeypatch):
    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda *_, **__: pytest.fail("show() was called"))
    result, settings = RESULTS[kind](), dict(matplotlib.rcParams)
    assert type(result).__name__ == kind

    made, given = result.plot(), pyplot.subplots()[1]
    assert isinstance(made, Axes)
    assert result.plot(ax=given) is given
    for ax in (made, given):
        assert ax.has_data()
        ax.figure.savefig(BytesIO())
        pyplot.close(ax.figure)

    tags = Tags(result._repr_html_()).found
    assert tags & {"table", "svg"}
    assert not tags & {"u", "script"}
    assert pyplot.get_fignums() == []
    assert dict(matplotlib.rcParams) == settings
