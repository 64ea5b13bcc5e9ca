"""Reports and plot files, for every kind of analysis."""

import html
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import image

import clustervet as cv
from clustervet import presentation
from clustervet.analysis import analyze_gap
from clustervet.measures.catalogue import MEASURES
from clustervet.plots.colors import PALETTE
from clustervet.selection.gap.rules import RULES

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.slow]


def report(analysis, folder):
    analysis.to_html(folder / "report.html", show_rows=True)
    return (folder / "report.html").read_text("utf-8")


def pictures_in(page):
    return set(re.findall(r'data-picture="(.*?)"', page))


def test_every_measure_comes_with_how_to_read_it(heart_report):
    page = html.unescape(heart_report.read_text("utf-8"))
    for measure in MEASURES.values():
        assert f"<dt>{measure.title}</dt>" in page
        assert measure.reading in page


def test_the_page_names_no_other_file(heart_report):
    page = heart_report.read_text("utf-8")
    # The name of SVG's namespace is no address to fetch.
    plain = re.sub(r'(?m)^ *// .*|"data:image/png;[^"]*"|"http://www.w3.org/2000/svg"', "", page)
    assert "//" not in plain
    assert {link[0] for link in re.findall(r'(?:href="|src="|url\()(?!data:)(.*?)[")]', page)} == {
        "#"
    }


def test_a_report_is_drawn_without_matplotlib(tmp_path):
    code = (
        "import sys, clustervet as cv; table = cv.read_table(sys.argv[1]); "
        "cv.analyze(table, truth='disease').to_html(sys.argv[2]); "
        "print('matplotlib' in sys.modules)"
    )
    heart = Path(__file__).parents[2] / "examples" / "heart.csv"
    run = [sys.executable, "-c", code, heart, tmp_path / "report.html"]
    assert subprocess.run(run, capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize("rule", RULES)
def test_the_gap_report_gives_its_rule_in_words_and_ln_wss(rule, blobs, tmp_path):
    analysis = analyze_gap(blobs, rule=rule, references=["pca"])
    page = re.sub(r"(?s)<pre>.*?</pre>", "", report(analysis, tmp_path))
    assert rule not in page
    assert "the answer is the " in page
    assert all(f"<td>{np.log(wss):.3f}</td>" in page for wss in analysis.gap["pca"].wss)


def test_the_same_analysis_gives_the_same_file(blobs, tmp_path):
    first, second = (report(analyze_gap(blobs), tmp_path) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("job", [cv.analyze, analyze_gap])
def test_the_python_call_at_the_end_repeats_the_result(job, heart, tmp_path):
    first = job(heart, columns=["age", "max HR"], scale="minmax", rng=7)
    code = html.unescape(re.search(r"(?s)<pre><code>(.*?)</code>", report(first, tmp_path))[1])
    names = {"table": heart}
    exec(code, names)
    assert names["result"].to_dict() == first.to_dict()


def test_ignored_columns_stay_out_of_the_page(blobs, tmp_path):
    table = blobs.assign(salary=987654 + np.arange(300) % 40)
    assert "9876" not in re.sub(
        r"(?s)<svg.*?</svg>", "", report(cv.analyze(table, ignore="salary"), tmp_path)
    )


def test_a_named_noise_label_takes_no_colour(groups, tmp_path):
    table = groups(90, 3, 2).assign(group=lambda t: np.array(["Noise", "a", "b"])[t.group])
    page = report(cv.analyze(table, labels="group", noise="Noise"), tmp_path)
    assert [color in page for color in PALETTE[:3]] == [True, True, False]


def test_a_cluster_with_no_known_class_shifts_no_colour(groups, tmp_path):
    table = groups(90, 3, 2).assign(kind=lambda t: t.group.map({1: "a", 2: "b"}))
    page = report(cv.analyze(table, labels="group", truth="kind"), tmp_path)
    picture = re.search(r'(?s)data-picture="classes".*?</figure>', page)[0]
    assert [color in picture for color in PALETTE[:3]] == [False, True, True]


def test_a_million_rows_stay_under_five_megabytes(groups, tmp_path):
    table = groups(1_000_000, 50, 4)
    table["other"], table["third"] = np.roll(table["group"], 1), table["group"] % 49
    analysis = cv.analyze(table, labels=["group", "other", "third"], truth=table["group"])
    page = report(analysis, tmp_path)
    assert len(page.encode()) < 5_000_000
    assert re.search(r"random sample of 3,\d\d\d of the 1,000,000 rows", page)
    assert "Estimated from a sample of rows: Silhouette" in page


def test_long_cells_cannot_swell_the_page(tmp_path):
    rng = np.random.default_rng(0)
    levels = np.array([f"{i}" + "<猫>" * 15 for i in range(3)])
    table = pd.DataFrame(levels[rng.integers(3, size=(4000, 20))]).add_prefix("q")
    assert len(report(cv.analyze(table, k=3), tmp_path).encode()) < 3_000_000


ODD = {
    "one column": lambda heart: cv.analyze(heart[["age"]]),
    "one category": lambda heart: cv.analyze(heart[["gender"]], k=2),
    "five rows": lambda heart: cv.analyze(np.array([[0, 1], [1, 3.5], [2, 0], [9, 9], [8, 9.5]])),
    "one cluster": lambda heart: cv.analyze(heart, truth="disease", k=1),
    "gower": lambda heart: cv.analyze(heart[:80], k=2, method="pam", metric="gower"),
    "hdbscan": lambda heart: cv.analyze(heart[["age", "max HR"]], method="hdbscan"),
    "100 clusters": lambda heart: cv.analyze(heart, labels=np.arange(303) % 100, truth="disease"),
    "gap of one": lambda heart: analyze_gap(np.random.default_rng(0).random((60, 3))),
    "gap still climbing": lambda heart: analyze_gap(heart, references=["permutation"], k_max=2),
}


@pytest.mark.parametrize("case", ODD)
def test_odd_analyses_have_a_report(case, heart, tmp_path):
    analysis = ODD[case](heart)
    page = report(analysis, tmp_path)
    assert analysis.verdict.headline in html.unescape(page)
    assert "clusters" in pictures_in(page)
    assert not re.search(r"\b(nan|NaN|None)\b(?! of the)", page)


def test_distributed_rows_are_not_gathered(groups, tmp_path):
    import dask.dataframe

    table = dask.dataframe.from_pandas(groups(600, 3, 3).assign(kind=lambda t: t.group % 2), 3)
    page = report(cv.analyze(table, labels="group", truth="kind"), tmp_path)
    assert "The rows stayed on the Dask workers" in page
    assert pictures_in(page) >= {"silhouette", "classes"}
    assert "clusters" not in pictures_in(page)


def test_png_files_of_an_analysis(groups, tmp_path, monkeypatch):
    # Without pyplot, no window can open and no figure is left behind.
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    analysis = cv.analyze(groups(90, 3, 3), truth="group", method="ward")
    paths = presentation.save_plots(analysis, tmp_path / "new" / "folder")
    assert sorted(paths) == sorted((tmp_path / "new" / "folder").iterdir())
    assert {path.stem for path in paths} == {
        *("clusters", "silhouette", "classes", "profiles", "choice", "shuffled", "splits"),
        *(
            "heat-map",
            "consensus",
            "dendrogram",
            "gap",
            "log-wss",
            "elbow",
            "separation",
            "stability",
        ),
    }
    assert all(image.imread(path)[..., :3].std() > 0.02 for path in paths)


def test_svg_files_of_a_gap_analysis(blobs, tmp_path):
    paths = presentation.save_plots(analyze_gap(blobs), tmp_path, format="svg")
    texts = {path.name: list(ElementTree.parse(path).getroot().itertext()) for path in paths}
    for name in ("elbow", "gap-pca", "gap-permutation", "log-wss-pca", "log-wss-permutation"):
        assert "k = 3" in texts[f"{name}.svg"]
    assert "Columns shuffled" in texts["shuffled.svg"]


def test_places_that_cannot_be_written_get_a_message(heart_analysis, tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(cv.InputError, match="Cannot write"):
        heart_analysis.to_html(tmp_path / "missing" / "report.html")
    with pytest.raises(cv.InputError, match="folder"):
        presentation.save_plots(heart_analysis, tmp_path / "file")
    with pytest.raises(cv.InputError, match="plot format 'gif'"):
        presentation.save_plots(heart_analysis, tmp_path, format="gif")
    assert (tmp_path / "file").read_text() == "kept"
