"""The pictures show the numbers that they were given."""

from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA

from clustervet import InputError, plots
from clustervet.plots.axes import Sheet
from clustervet.plots.colors import NO_CLUSTER, PALETTE
from clustervet.plots.export import render
from clustervet.wording import short_names

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def ax():
    return Sheet(layout="constrained").add_subplot()


def texts(ax):
    return [text.get_text() for text in ax.texts]


def points_by_color(ax):
    return {to_hex(dots.get_facecolor()[0]): dots.get_offsets() for dots in ax.collections}


def test_two_columns_are_drawn_as_they_are(ax):
    table = pd.DataFrame({"height": [1.0, 2, 3, 4], "weight": [5.0, 7, 6, 9]})
    plots.clusters(table, ["b", "a", "b", "a"], ax=ax)
    drawn = points_by_color(ax)
    assert drawn[PALETTE[0]].tolist() == [[2, 7], [4, 9]]
    assert drawn[PALETTE[1]].tolist() == [[1, 5], [3, 6]]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("height", "weight")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("width", [3, 200])
def test_principal_components_match_scikit_learn(ax, form, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, width)) / np.arange(1, width + 1) + 3
    plots.clusters(form(X), ax=ax)
    pca = PCA(2, svd_solver="full").fit(X)
    drawn = ax.collections[0].get_offsets()
    np.testing.assert_allclose(np.abs(drawn), np.abs(pca.transform(X)), atol=1e-6)
    assert ax.get_xlabel() == f"PC1 ({pca.explained_variance_ratio_[0]:.0%} of variance)"
    assert ax.get_ylabel() == f"PC2 ({pca.explained_variance_ratio_[1]:.0%} of variance)"


@pytest.mark.parametrize(
    "X", [np.arange(6.0), np.ones((6, 4)), np.eye(6) * 1e-30, np.eye(6) * 1e30, np.eye(6) + 1e8]
)
def test_odd_tables_are_drawn(X):
    _, ax = render(partial(plots.clusters, X, [0, 0, 0, 1, 1, 1]), "png")
    drawn = np.vstack(list(points_by_color(ax).values()))
    assert drawn.shape == (6, 2)
    assert np.isfinite(drawn).all()


def test_a_sample_keeps_a_tiny_cluster_and_says_so(ax):
    labels = np.zeros(1_000_000, dtype=int)
    labels[[5, 500_000, 999_999]] = 1
    plots.clusters(np.random.default_rng(0).normal(size=(len(labels), 2)), labels, ax=ax)
    drawn = points_by_color(ax)
    assert len(drawn[PALETTE[1]]) == 3
    assert texts(ax) == [f"{len(drawn[PALETTE[0]]) + 3:,} of 1,000,000 rows, sampled"]


def test_labels_of_another_length_are_refused(ax):
    with pytest.raises(InputError, match="lengths differ"):
        plots.clusters(np.eye(3), [0, 1], ax=ax)


def test_noise_is_grey_and_shifts_no_colour():
    labels = np.array([-1, 0, 0, 1, 1, 1])
    scatter, bands, bars = Sheet().subplots(3)
    plots.clusters(np.arange(12.0).reshape(6, 2), labels, ax=scatter)
    plots.silhouette([np.nan, 0.1, 0.2, 0.3, 0.4, 0.5], labels, ax=bands)
    plots.sizes([1, 2, 3], [-1, 0, 1], ax=bars)
    counts = {color: len(points) for color, points in points_by_color(scatter).items()}
    assert counts == {NO_CLUSTER: 1, PALETTE[0]: 2, PALETTE[1]: 3}
    assert list(map(to_hex, bands.collections[0].get_facecolor())) == list(PALETTE[:2])
    assert list(map(to_hex, bars.collections[0].get_facecolor())) == [NO_CLUSTER, *PALETTE[:2]]


def test_silhouette_sorts_rows_and_gives_sizes_and_means(ax):
    plots.silhouette([0.2, -0.4, 0.8, 0.5, 0.7], list("aaabb"), ax=ax)
    assert texts(ax) == ["rows", "3", "2", "mean", "0.20", "0.60"]
    assert ax.get_title("left") == "Silhouette, mean 0.36"
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert sorted({0.8, 0.2, -0.4}, key=lambda value: y[x == value].min()) == [0.8, 0.2, -0.4]


def test_silhouette_of_a_sample_shows_the_true_figures(ax):
    plots.silhouette([0.2, 0.4], [0, 1], sizes=[9000, 1000], means=[0.3, 0.5], mean=0.32, ax=ax)
    assert {"9,000", "0.30", "2 scored rows stand for 10,000"} <= set(texts(ax))


def test_gap_has_error_bars_and_marks_k(ax):
    plots.gap([0, 0.3, 0.6, 0.2], [0, 0.01, 0.04, 0.02], k=3, ax=ax)
    bars = np.array(ax.collections[2].get_segments())
    np.testing.assert_allclose(bars[2], [[3, 0.56], [3, 0.64]])
    assert texts(ax) == ["k = 3"]


def test_curves_start_at_one_and_survive_a_wss_of_zero():
    _, ax = render(partial(plots.log_wss, [8.0, 2.0, 0.0], [2.1, 1.5, 1.0]), "png")
    np.testing.assert_allclose(
        ax.collections[0].get_segments()[0][:2], [[1, np.log(8)], [2, np.log(2)]]
    )


def test_contingency_shows_counts_entropy_and_purity(ax):
    plots.contingency([[9, 1], [0, 5]], "xy", "ab", entropy=[0.469, 0], purity=[0.9, 1], ax=ax)
    assert texts(ax) == ["9", "1", "5", "entropy", "0.47", "0.00", "purity", "0.90", "1.00"]


def test_a_million_labels_are_cut_to_the_largest(ax):
    counts = sparse.diags_array(np.arange(1.0, 1_000_001))
    names = np.arange(1_000_000)
    plots.contingency(counts, names, names, ax=ax)
    assert ax.get_yticklabels()[-1].get_text() == "999999"
    assert "60 of 1,000,000 clusters; 60 of 1,000,000 classes" in texts(ax)


def test_profiles_put_the_telling_feature_first(ax):
    plots.profiles([[0.1, -1.5], [-0.1, 2.0]], [0, 1], ["dull", "telling"], ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["telling", "dull"]
    assert texts(ax) == ["−1.5", "+2.0", "+0.1", "−0.1"]


def test_separation_shows_each_pair_once(ax):
    depth = np.array([[np.nan, 0.9, 0.1], [0.9, np.nan, np.nan], [0.1, np.nan, np.nan]])
    plots.separation(depth, depth > 0.5, "abc", ax=ax)
    assert texts(ax) == ["0.90", "none"]
    legend = ax.get_legend()
    meaning = {
        to_hex(key.get_markerfacecolor()): text.get_text()
        for key, text in zip(legend.get_lines(), legend.get_texts(), strict=True)
    }
    cells = ax.collections[0].get_array()[np.tril_indices(2)]
    assert [meaning[to_hex(tuple(c))] for c in cells] == ["a valley", "no valley", "not tested"]


def test_splits_carry_every_row_in_its_cluster_colour(ax):
    plots.splits([[0] * 6, [0, 0, 0, 0, 1, 1], [0, 0, 0, 2, 1, 1]], k=2, ax=ax)
    ribbons = ax.collections[0]
    flows = [
        (xy[0, 0], to_hex(color), round(np.ptp(xy[(xy[:, 0] == xy[0, 0]), 1])))
        for path, color in zip(ribbons.get_paths(), ribbons.get_facecolor(), strict=True)
        for xy in [path.vertices]
    ]
    blue, orange = PALETTE[:2]
    assert sorted(flows) == [
        (0, blue, 4),
        (0, orange, 2),
        (1, blue, 1),
        (1, blue, 3),
        (1, orange, 2),
    ]


def test_dendrogram_colours_branches_and_cuts_between_merges(ax):
    tree = hierarchy.linkage([[0], [1], [10], [12]], "single")
    plots.dendrogram(tree, labels=[1, 1, 0, 0], ax=ax)
    links = ax.collections[0]
    colors = {
        link[1, 1]: to_hex(color)
        for link, color in zip(links.get_segments(), links.get_color(), strict=True)
    }
    assert (colors[1], colors[2]) == (PALETTE[1], PALETTE[0])
    assert colors[9] not in PALETTE
    assert ax.lines[0].get_ydata()[0] == 5.5


def test_measures_have_their_own_scales(ax):
    ranges = [(-1, 1), (0, 1), (0, np.inf), (0, 1)]
    plots.measures(list("abcd"), [-0.5, 0.8, np.inf, np.nan], ranges=ranges, ax=ax)
    spans = [bar.get_extents().intervalx for bar in ax.collections[1].get_paths()]
    np.testing.assert_allclose(spans, [[0.25, 0.5], [0, 0.8], [0, 1], [0, 0]])


def test_names_stay_text_in_svg():
    names = ["$a$ & $\\b", "<script>x</script>", "_é\x00\n猫"]
    file, _ = render(partial(plots.clusters, np.eye(3), names), "svg")
    written = {node.text for node in ElementTree.fromstring(file).findall(".//{*}text")}
    assert {"$a$ & $\\b", "<script>x</script>", "_é  猫"} <= written


def test_names_that_differ_only_in_the_middle_stay_distinct():
    names = [f"{'a' * 30} {i} {'z' * 30}" for i in range(3)]
    assert len(set(short_names(names, 12))) == 3


@pytest.mark.parametrize("limit", [8, 12, 24, 48])
def test_long_names_never_become_one(limit):
    rng = np.random.default_rng(limit)
    words = ["How", "satisfied", "are", "you", "with", "the", "price", "delivery", "of", "it"]
    for _ in range(200):
        stem = rng.choice(words, 20)
        names = [" ".join(np.where(rng.random(20) < 0.07, rng.choice(words), stem)) for _ in words]
        names += ["age", "age"]
        short = short_names(names, limit)
        assert max(map(len, short)) <= limit
        assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))


def test_alike_names_show_the_word_that_parts_them():
    topics = {"How satisfied are you": ("price", "staff"), "How likely are you to": ("buy", "sell")}
    pairs = [(start, word) for start, words in topics.items() for word in words]
    names = [f"{start}, all things considered, as to {word} at our shops?" for start, word in pairs]
    for short, (_, word) in zip(short_names(names, 24), pairs, strict=True):
        assert word in short


def test_loadings_match_scikit_learn(ax, heart):
    table = heart[["age", "cholesterol", "max HR"]].apply(lambda c: c / c.std())
    plots.clusters(table, ax=ax)
    tips = {text.get_text(): text.xy for text in ax.texts}
    weights = PCA(2).fit(table).components_.T
    ratios = np.array([tips[name] for name in table]) / weights
    np.testing.assert_allclose(ratios, np.broadcast_to(ratios[0], (3, 2)))
    assert abs(ratios[0, 0]) == pytest.approx(abs(ratios[0, 1]))
    # A line points to where its column is high.
    along = ax.collections[0].get_offsets() @ np.array(tips["age"])
    assert np.corrcoef(along, table["age"])[0, 1] > 0.7


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize(("count", "distance"), [(12, 15), (50, 7)])
def test_colours_differ_for_the_colour_blind(vision, count, distance):
    linear = ((np.array([to_rgb(color) for color in PALETTE[:count]]) + 0.055) / 1.055) ** 2.4
    seen = np.clip(linear @ np.transpose(VISIONS[vision]), 0, 1)
    to_xyz = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
    x, y, z = np.cbrt(to_xyz @ seen.T)
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > distance
