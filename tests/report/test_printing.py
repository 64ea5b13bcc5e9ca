"""The text of the report as Chromium prints it."""

import re
from io import BytesIO
from unicodedata import normalize

import pytest
from pypdf import PdfReader
from reader import search

import clustervet as cv

pytestmark = pytest.mark.slow


def printed(page):
    sheets = PdfReader(BytesIO(page.pdf(format="A4"))).pages
    return normalize("NFKC", "\n".join(sheet.extract_text() for sheet in sheets)), len(sheets)


def nothing_is_cut_off(page):
    # A4, less its margins.
    page.set_viewport_size({"width": 703, "height": 1000})
    page.emulate_media(media="print")
    return page.locator(".scroll:visible, .printed:visible").evaluate_all(
        "boxes => boxes.length > 5 && boxes.every(b => b.scrollWidth <= b.clientWidth + 1)"
    )


def test_print_unfolds_and_keeps_no_filter(visit, heart_report, heart_analysis, heart):
    page = visit(heart_report, color_scheme="dark")
    search(page, "167")
    text, sheets = printed(page)
    assert sheets <= 11
    assert page.locator("details[open]:visible").count() == 1
    for part in ("Simple matching", "The seed is 0.", "whatever was searched for"):
        assert part in " ".join(text.split())
    listing = text[text.index("The rows f") : text.index("whatever was")]
    assert all(word in listing for name in heart for word in name.split())
    for _, row in heart_analysis.worst_rows(12).iterrows():
        own = heart.loc[int(row["row"]) - 1]
        lines = " ".join(re.findall(rf"(?m)^ *{row['row']} .*", listing)).split()
        assert {str(own[name]) for name in ("age", "cholesterol", "rest SBP")} <= set(lines)
    assert nothing_is_cut_off(page)
    assert page.locator(".choices:visible, input:visible, button:visible").count() == 0
    assert page.locator("main").evaluate("m => getComputedStyle(m).backgroundColor") == (
        "rgb(255, 255, 255)"
    )


def test_thirty_clusters_across_are_all_printed_whole(visit, groups, tmp_path):
    table = groups(1500, 30, 6)
    table["x0"] = 1000 * table["x0"] + 50_000
    cv.analyze(table, labels="group", scale="standard").to_html(tmp_path / "thirty.html")
    page = visit(tmp_path / "thirty.html")
    words = set(printed(page)[0].replace("▲", " ").replace("▼", " ").split())
    assert {f"{mean:,.0f}" for mean in table.groupby("group")["x0"].mean()} <= words
    assert nothing_is_cut_off(page)
