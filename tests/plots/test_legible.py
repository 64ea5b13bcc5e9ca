"""Every plot, at the extremes: its text is inside the picture, apart, and large enough."""

from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from drawings import LONG, drawings
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from clustervet import plots
from clustervet.plots.export import render

pytestmark = pytest.mark.filterwarnings("error")


def drawn_texts(figure, monkeypatch):
    """Each text that is really drawn, with its box in pixels."""
    seen, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            seen[text] = Text.get_window_extent(text, renderer).frozen()

    monkeypatch.setattr(Text, "draw", record)
    FigureCanvasAgg(figure).draw()
    return seen


@pytest.mark.parametrize("name", plots.__all__)
@pytest.mark.parametrize(
    ("k", "n", "pattern"),
    [(2, 30, LONG), (12, 300, LONG), (50, 1_000_000, "%d"), (50, 5000, LONG)],
    ids=["2 long names", "12 long names", "a million rows", "50 long names"],
)
@pytest.mark.slow
def test_text_can_be_read(name, k, n, pattern, monkeypatch):
    settings = dict(matplotlib.rcParams.copy())
    file, ax = render(drawings(k, n, pattern)[name], "svg")
    ElementTree.fromstring(file)
    assert len(file) < 1_200_000
    texts = drawn_texts(ax.figure, monkeypatch)
    frame = ax.figure.bbox.padded(1)
    assert ax.bbox.width > 0.3 * frame.width
    for text, box in texts.items():
        assert text.get_fontsize() >= 5.5
        assert frame.contains(*box.min), text
        assert frame.contains(*box.max), text
    # The box of slanted text is much larger than its letters.
    upright = [(text, box) for text, box in texts.items() if text.get_rotation() % 90 == 0]
    for (first, one), (second, other) in combinations(upright, 2):
        assert not one.padded(-1).overlaps(other.padded(-1)), (first, second)
    assert dict(matplotlib.rcParams.copy()) == settings


@pytest.mark.parametrize("name", ["silhouette", "contingency", "stability", "sizes"])
@pytest.mark.slow
def test_fifty_long_names_stay_distinct(name):
    _, ax = render(drawings(50, 5000, LONG)[name], "svg")
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 50


@pytest.mark.parametrize("name", plots.__all__)
@pytest.mark.slow
def test_draws_on_the_axes_given_and_leaves_its_figure_alone(name):
    figure = matplotlib.figure.Figure(figsize=(4, 3))
    ax = figure.add_subplot()
    assert drawings(12, 300, LONG)[name](ax=ax) is ax
    FigureCanvasAgg(figure).draw()
    assert figure.axes == [ax]
    assert tuple(figure.get_size_inches()) == (4, 3)
    assert all(panel.has_data() for panel in ax.child_axes or [ax])
