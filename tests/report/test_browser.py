"""The report as its reader meets it, in Chromium."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples, silhouette_score

import clustervet as cv
from clustervet import presentation
from clustervet.analysis import analyze_gap

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
VIEW = ".view:visible"


def column(page, heading):
    """The visible cells of a column of the worst-placed rows."""
    place = page.locator(f"{VIEW} .searchable th").all_inner_texts().index(heading)
    cells = page.locator(f"{VIEW} .searchable tbody tr:visible td:nth-child({place + 1})")
    return cells.all_text_contents()


def as_numbers(cells):
    return [float(cell.replace("−", "-")) for cell in cells]


def dots(page):
    """The middle of each dot of the visible scatter, in the order drawn."""
    figure = page.locator("[data-picture=clusters]:visible")
    figure.evaluate("figure => figure.scrollIntoView({block: 'center'})")
    page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return figure.locator("[clip-path] use").evaluate_all(
        """dots => dots.map(dot => dot.getBoundingClientRect())
                       .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
    )


def tip(page):
    names, values = (page.locator(f"#tip {tag}").all_text_contents() for tag in ("dt", "dd"))
    return {"row": page.locator("#tip b").text_content(), **dict(zip(names, values, strict=True))}


def test_it_opens_with_the_verdict_and_ends_with_how_to_repeat(visit, heart_report, heart_analysis):
    page = visit(heart_report)
    assert page.locator("h1").inner_text() == heart_analysis.verdict.headline
    opening = page.locator("header").inner_text()
    assert all(finding.message in opening for finding in heart_analysis.findings)
    assert page.locator("section > h2").all_inner_texts()[-2:] == [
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
        shown = page.locator(VIEW).text_content()
        assert f"{k} clusters" in shown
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
        assert shown["cluster"] == str(labels[row])
        assert as_numbers([shown["silhouette"]]) == pytest.approx([values[row]], abs=0.005)
        for name in ("age", "cholesterol", "chest pain", "disease"):
            assert shown[name] == str(heart[name][row])
    page.mouse.move(1, 1)
    assert page.locator("#tip").is_hidden()


def test_the_worst_rows_sort_and_search(visit, heart_report, heart_analysis, heart):
    page = visit(heart_report)
    worst = np.argsort(silhouette_samples(heart_analysis.data.X, heart_analysis.labels))[:200]
    assert column(page, "row") == [str(row + 1) for row in worst]
    for heading in ("cholesterol", "silhouette", "row"):
        button = page.locator(VIEW).get_by_role("button", name=heading)
        button.click()
        rising = as_numbers(column(page, heading))
        assert rising == sorted(rising)
        button.click()
        assert as_numbers(column(page, heading)) == rising[::-1]
    page.locator(f"{VIEW} input").fill("FEMALE asympt")
    matches = heart.iloc[worst].query("gender == 'female' and `chest pain` == 'asymptomatic'")
    assert sorted(map(int, column(page, "row"))) == sorted(matches.index + 1)
    assert page.locator(f"{VIEW} output").inner_text() == f"{len(matches)} of 200"
    page.locator(f"{VIEW} input").fill("")
    assert len(column(page, "row")) == 200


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


def test_in_print_nothing_is_cut_off_or_folded(visit, heart_report):
    page = visit(heart_report, viewport={"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.pdf(format="A4").count(b"/Type /Page\n") in range(2, 8)
    assert page.locator(".choices:visible, input:visible, details:not([open])").count() == 0
    assert len(column(page, "row")) == 12
    assert page.locator(".scroll:visible").evaluate_all(
        "boxes => boxes.every(b => b.scrollWidth <= b.clientWidth + 1)"
    )


def test_it_reads_without_scripts(visit, heart_report):
    page = visit(heart_report, java_script_enabled=False)
    assert page.locator("[data-picture=clusters] svg:visible").count() == 1
    assert page.locator(".searchable tbody tr:visible").count() == 200
    assert page.locator(".choices:visible, input:visible").count() == 0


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
    assert MARKUP[1] in page.locator("[data-picture=clusters]:visible text").all_text_contents()
    if job != "notebook":
        page.mouse.move(*dots(page)[0])
        assert tip(page)["row"].startswith("Row <u>")
        assert MARKUP[0] in tip(page)
        assert "</title><u>" in page.title()
        assert page.locator("pre").inner_text() == MARKUP[3]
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
    assert len(column(page, "row")) == 90
    page.get_by_role("button", name="halves").click()
    assert set(column(page, "cluster")) == {"high", "low"}


def test_fifty_clusters_scroll_inside_a_phone(visit, groups, tmp_path):
    table = groups(1500, 50, 6).assign(kind=lambda t: "a long name for a class " + t.group.map(str))
    cv.analyze(table, labels="group", truth="kind").to_html(tmp_path / "fifty.html")
    page = visit(tmp_path / "fifty.html", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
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
