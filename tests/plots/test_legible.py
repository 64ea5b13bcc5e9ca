"""Every plot, at the extremes: its text is inside the picture, apart, and large enough."""

from functools import cache, partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from scipy.cluster import hierarchy

from clustervet import plots
from clustervet.plots.export import render

pytestmark = pytest.mark.filterwarnings("error")

LONG = "Clientèle à $5^{ ou $10 très fidèle depuis longtemps n° %02d"


@cache
def drawings(k, n, pattern):
    rng = np.random.default_rng(k)
    codes = rng.choice(k, n, p=rng.dirichlet(np.ones(k)))
    codes[:k] = range(k)
    width = 2 if k == 2 else 5
    centers = 5 * rng.normal(size=(k, width))
    X = centers[codes] + rng.normal(size=(n, width))
    names = np.array([pattern % i for i in range(k)], dtype=object)
    columns = [pattern % j for j in range(width)]
    ks = np.arange(1, k + 5)
    wss = 5000 / np.minimum(ks, k) ** 1.5 / ks**0.3
    tree = hierarchy.linkage(X[:500], "ward")
    cuts = [hierarchy.fcluster(tree, j, "maxclust") for j in ks]
    counts = rng.integers(n // k, size=(k, k))
    depth, shares = rng.random((k, k)), rng.random(k)
    return {
        "clusters": partial(plots.clusters, X, names[codes], columns=columns, centers=centers),
        "shuffled": partial(plots.shuffled, X, rng.permuted(X, axis=0), columns=columns),
        "silhouette": partial(plots.silhouette, 1 - 1.4 * rng.beta(3, 5, n), names[codes]),
        "curve": partial(plots.curve, ks, 1 / ks, name="support", k=k, alternatives=[1]),
        "elbow": partial(plots.elbow, wss, k=k),
        "gap": partial(plots.gap, -np.log(wss * ks), 0.1 / ks, k=k, reference="permutation"),
        "log_wss": partial(plots.log_wss, wss, np.log(wss[0] / ks), k=k),
        "contingency": partial(
            plots.contingency, counts, names, names, entropy=shares, purity=shares
        ),
        "profiles": partial(plots.profiles, centers / 5, names, columns),
        "stability": partial(plots.stability, shares, names),
        "separation": partial(plots.separation, depth, depth > 0.3, names, name="depth"),
        "splits": partial(plots.splits, cuts, k=k),
        "dendrogram": partial(plots.dendrogram, tree, labels=cuts[k - 1]),
        "measures": partial(plots.measures, columns, 10.0 ** np.arange(width)),
        "ranking": partial(plots.ranking, names, shares - 0.2, measure="silhouette"),
        "sizes": partial(plots.sizes, np.bincount(codes), names),
    }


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
