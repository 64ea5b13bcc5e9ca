"""The report as its reader meets it, in Chromium."""

import numpy as np
import pandas as pd
import pytest
from reader import PHONE, VIEW, as_numbers, column, dots, search, tip, unfold
from sklearn.metrics import silhouette_samples, silhouette_score

import clustervet as cv
from clustervet import presentation
from clustervet.analysis import analyze_gap
from clustervet.plots.colors import PALETTE
from clustervet.presentation.occasion import Occasion
from clustervet.render.page import asset, body_html

pytestmark = pytest.mark.slow


def test_it_opens_with_the_verdict_and_ends_with_how_to_repeat(visit, heart_report, heart_analysis):
    page = visit(heart_report)
    assert page.locator("h1").inner_text() == heart_analysis.verdict.headline
    opening = page.locator("header").inner_text()
    assert all(finding.message in opening for finding in heart_analysis.findings)
    page.get_by_role("button", name="Open everything").click()
    assert page.locator("section h2").all_inner_texts()[-2:] == [
        "What was done to the data",
        "To repeat this",
    ]
    done, repeat = page.locator("section").all_inner_texts()[-2:]
    assert all(note in done for note in heart_analysis.data.notes)
    assert "clustervet analyze heart.csv --truth disease -k 2" in repeat
    assert "The seed is 0." in repeat


def test_switching_k_changes_the_pictures_and_figures(visit, heart_report, heart_analysis):
    page = visit(heart_report)
    X = heart_analysis.data.X
    for k in (4, 3, 2):
        page.get_by_role("button", name=f"k = {k}").click()
        labels = next(c.clusters for c in heart_analysis.candidates if c.k == k)
        shown = page.locator(VIEW).inner_text()
        assert f"{k} segments" in shown
        assert f"Silhouette, mean {silhouette_score(X, labels):.2f}" in shown
        assert ("The verdict is about k = 2" in shown) == (k != 2)
        assert page.locator("[aria-pressed=true]").inner_text().startswith(f"k = {k}")
        assert len(dots(page)) == 303


def test_pointing_at_a_dot_shows_its_row(visit, heart_report, heart_analysis, heart):
    page = visit(heart_report)
    page.get_by_role("button", name="k = 3").click()
    labels = next(c.clusters for c in heart_analysis.candidates if c.k == 3)
    values = silhouette_samples(heart_analysis.data.X, labels)
    places, rows = np.array(dots(page)), np.argsort(labels, kind="stable")
    for outermost in {*places.argmin(axis=0), *places.argmax(axis=0)}:
        page.mouse.move(*places[outermost])
        row, shown = rows[outermost], tip(page)
        assert shown["row"] == f"Row {row + 1}"
        assert shown["segment"] == str(labels[row])
        assert as_numbers([shown["silhouette"]]) == pytest.approx([values[row]], abs=0.005)
        for name in ("age", "cholesterol", "chest pain", "disease"):
            assert shown[name] == str(heart[name][row])
    page.mouse.move(1, 1)
    assert page.locator("#tip").is_hidden()


def test_it_leads_with_the_profiles_and_folds_the_rest(visit, heart_report):
    page = visit(heart_report, viewport={"width": 1280, "height": 800})
    assert page.evaluate("document.documentElement.scrollHeight") < 2500
    table = page.locator(f"{VIEW} table").first
    assert table.bounding_box()["y"] < 800
    assert "max HR" in table.inner_text()
    # Above and below are told by a sign as well as by a colour.
    sign = "cell => getComputedStyle(cell, '::before').content"
    assert "▲" in table.locator(".above").first.evaluate(sign)
    assert "▼" in table.locator(".below").first.evaluate(sign)
    assert page.locator("details[open]").count() == 0


def test_the_keyboard_reaches_every_dot(visit, groups, tmp_path):
    table = groups(40, 2, 2)
    table.loc[1] = table.loc[3]
    cv.analyze(table, labels="group").to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    while not page.evaluate("document.activeElement.matches('.dots')"):
        page.keyboard.press("Tab")
    for key, values in (("ArrowRight", table["x0"]), ("ArrowUp", table["x1"])):
        rows = []
        for _ in range(40):
            page.keyboard.press(key)
            rows.append(int(tip(page)["row"].removeprefix("Row ")) - 1)
        assert sorted(rows) == list(range(40))
        assert np.diff(values[rows]).min() > -0.002 * np.ptp(values)
        assert page.locator("#tip").is_visible()
        page.keyboard.press("Escape")
        assert page.locator("#tip, .ring").filter(visible=True).count() == 0
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Tab")
    assert page.locator("#tip").is_hidden()
    page.mouse.move(*dots(page)[0])
    assert page.locator("#tip").is_visible()
    page.keyboard.press("Escape")
    assert page.locator("#tip").is_hidden()


def test_switching_k_keeps_the_search_and_the_place(visit, heart_report):
    page = visit(heart_report, viewport={"width": 1280, "height": 600})
    unfold(page, "Against the known classes")
    assert search(page, "167") == [167]
    box = page.locator(f"{VIEW} input")
    box.evaluate("box => scrollBy(0, box.getBoundingClientRect().top - 100)")
    before = box.bounding_box()["y"]
    for k in (4, 3):
        button = page.get_by_role("button", name=f"k = {k}").bounding_box()
        page.mouse.click(button["x"] + 9, button["y"] + 9)
        assert f"{k} segments" in page.locator(VIEW).inner_text()
        assert (box.input_value(), column(page, "row")) == ("167", ["167"])
        assert box.bounding_box()["y"] == pytest.approx(before, abs=2)
        assert page.locator("[data-picture=classes]:visible").count() == 1


def test_switching_k_keeps_numbers_and_colours_and_takes_the_dendrogram(visit, tmp_path):
    rng, centres = np.random.default_rng(0), np.array([[0, 0], [40, 0], [0, 25], [9, 25]])
    X = centres.repeat([20, 30, 14, 16], axis=0) + rng.normal(size=(80, 2))
    cv.analyze(X, method="ward", k=3).to_html(tmp_path / "ward.html")
    page, seen = visit(tmp_path / "ward.html"), set()
    for k in (3, 4):
        page.get_by_role("button", name=f"k = {k}").click()
        tree = page.locator("[data-picture=dendrogram]:visible")
        assert f"cuts the tree into {k} clusters" in tree.inner_text()
        assert [color in tree.inner_html() for color in PALETTE[:4]] == [True] * 3 + [k == 4]
        for row in (1, 21):
            search(page, str(row))
            color = page.locator(f"{VIEW} .found circle").first.get_attribute("color")
            seen.add((row, *column(page, "cluster"), color))
    assert len(seen) == 2


def test_back_restores_the_view_and_the_search(visit, heart_report):
    page = visit(heart_report)
    page.get_by_role("button", name="k = 3").click()
    search(page, "female")
    page.locator(f"{VIEW} select").select_option("1")
    found = column(page, "row")
    page.goto("about:blank")
    page.go_back()
    assert page.locator("[aria-pressed=true]").inner_text() == "k = 3"
    assert page.locator(f"{VIEW} input").input_value() == "female"
    assert page.locator(f"{VIEW} select").input_value() == "1"
    assert 0 < len(found) < 97
    assert column(page, "row") == found


def test_it_fits_a_phone_and_answers_a_tap(visit, heart_report):
    page = visit(heart_report, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    overflow = page.locator("figure:visible .scroll").evaluate_all(
        "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    )
    assert max(overflow) == 0
    page.touchscreen.tap(*dots(page)[0])
    box = page.locator("#tip").bounding_box()
    assert 0 <= box["x"] <= 360 - box["width"]
    assert 0 <= box["y"] <= 740 - box["height"]


def test_it_reads_without_scripts(visit, heart_report):
    page = visit(heart_report, java_script_enabled=False)
    assert page.locator("[data-picture=clusters] .plot:visible").count() == 1
    unfold(page, "The rows")
    assert page.locator(".rows tbody tr:visible").count() == 12
    assert page.locator(".choices:visible, input:visible, button:visible").count() == 0


def test_a_body_can_be_swapped_in_under_a_strict_policy(visit, heart_analysis, groups, tmp_path):
    for kind in ("css", "js"):
        (tmp_path / f"report.{kind}").write_text(asset(kind), "utf-8")
    (tmp_path / "app.html").write_text(
        '<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; script-src 'self'; style-src 'self'; img-src data:\">"
        '<link rel="stylesheet" href="report.css"><body><script src="report.js"></script>'
    )
    page = visit(tmp_path / "app.html", beside=["report.css", "report.js"])
    for result, last in ((heart_analysis, 303), (cv.analyze(groups(50, 2, 3), labels="group"), 50)):
        body = body_html(result.describe(Occasion(report=True, switch=False)))
        page.evaluate("body => { document.body.innerHTML = body; clustervet.setUp() }", body)
        assert search(page, str(last)) == [last]
        assert page.locator(".view").count() == 1
        page.mouse.move(*dots(page)[0])
        assert tip(page)["row"].startswith("Row ")


# If any of this became markup, it would add a <u> to the page or raise a dialog.
MARKUP = [
    "</script><u>",
    "</svg><u>$a^{$",
    '"><u><!--',
    "<script>alert(1)</script>",
    "{{7*7}}é\u2028&lt;",
]


@pytest.fixture
def marked_up(groups):
    table = groups(90, 5, 2).set_axis(MARKUP[:3], axis=1)
    names = np.array(MARKUP)[table[MARKUP[2]]]
    table[MARKUP[2]], table[MARKUP[3]], table["__proto__"] = names, np.roll(names, 1), names
    return table.set_axis(pd.Index([f"<u>{i}</u>" for i in range(90)]))


@pytest.mark.parametrize("job", ["analyze", "score", "gap", "notebook"])
def test_users_text_stays_text(visit, marked_up, tmp_path, job):
    path, columns = tmp_path / "report.html", MARKUP[:2]
    if job == "gap":
        result = analyze_gap(marked_up, columns=columns)
    else:
        labels = None if job == "analyze" else MARKUP[2:4]
        result = cv.analyze(marked_up, labels=labels, truth="__proto__", columns=columns)
    if job == "notebook":
        path.write_text(f"<!doctype html><meta charset=utf-8>{result._repr_html_()}", "utf-8")
    else:
        presentation.write_report(
            result, path, command=MARKUP[3], source="</title><u>", show_rows=True
        )
    page = visit(path)
    assert MARKUP[1] in page.locator("[data-picture=clusters]:visible .axis").all_text_contents()
    if job != "notebook":
        page.mouse.move(*dots(page)[0])
        assert tip(page)["name"].startswith("<u>")
        assert MARKUP[0] in tip(page)
        assert "</title><u>" in page.title()
        assert page.locator("pre").text_content() == MARKUP[3]
        assert search(page, "<u>7</u>") == [8]
    assert page.locator("u").count() == 0


def test_several_labellings_can_be_switched(visit, groups, tmp_path):
    table = groups(120, 3, 3)
    table["halves"] = np.where(table["x0"] > table["x0"].median(), "high", "low")
    table["with noise"] = np.where(np.arange(120) < 30, -1, table["group"])
    cv.analyze(table, labels=["halves", "with noise", "group"]).to_html(tmp_path / "score.html")
    page = visit(tmp_path / "score.html")
    assert page.locator(".marked td").nth(1).inner_text() == "group"
    page.get_by_role("button", name="with noise").click()
    assert "no cluster" in page.locator(f"{VIEW} [data-picture=clusters]").text_content()
    unfold(page, "The rows")
    page.locator(f"{VIEW} select").select_option("none")
    assert sorted(map(int, column(page, "row"))) == list(range(1, 31))
    page.get_by_role("button", name="halves").click()
    assert set(column(page, "cluster")) == {"high", "low"}


def test_long_names_that_start_alike_stay_apart(visit, groups, tmp_path):
    topics = ["price", "staff", "range"]
    names = [
        f"How satisfied are you, on the whole, with the {x} of our many shops?" for x in topics
    ]
    table = groups(90, 3, 3).set_axis([*names, "group"], axis=1)
    cv.analyze(table, labels="group").to_html(tmp_path / "survey.html", show_rows=True)
    page = visit(tmp_path / "survey.html")
    page.get_by_role("button", name="Open everything").click()
    for place in (".found th", "[data-picture=profiles] text", "[data-picture=clusters] text"):
        labels = page.locator(place).all_text_contents()
        assert [sum(topic in label for label in labels) for topic in topics] == [1, 1, 1], place
    assert max(map(len, page.locator(f"{VIEW} th").all_text_contents())) <= 48


def test_fifty_clusters_scroll_inside_a_phone(visit, groups, tmp_path):
    table = groups(1500, 50, 6).assign(kind=lambda t: "a long name for a class " + t.group.map(str))
    cv.analyze(table, labels="group", truth="kind").to_html(tmp_path / "fifty.html")
    page = visit(tmp_path / "fifty.html", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    table = page.locator(f"{VIEW} .table .scroll").first
    table.evaluate("box => box.scrollBy(2000, 0)")
    # The names of the table's lines stay in sight.
    assert 0 < table.locator("tbody td").first.bounding_box()["x"] < 20
    ids = page.locator("[id]").evaluate_all("found => found.map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_a_notebook_cell_styles_only_itself(visit, heart_analysis, tmp_path):
    outside = "<!doctype html><meta charset=utf-8><h1>a</h1><table><tr><td>b</table><p>c</p>"
    styles = []
    for cell in ("", heart_analysis._repr_html_()):
        (tmp_path / "cell.html").write_text(outside + cell, "utf-8")
        styles.append(
            visit(tmp_path / "cell.html")
            .locator("body > h1, body > p, body > table td")
            .evaluate_all(
                "all => all.map(getComputedStyle).map(s => s.font + s.margin + s.padding)"
            )
        )
    assert styles[0] == styles[1]
