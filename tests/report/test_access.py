"""The report for every reader: by axe-core's rules, on a phone, in the dark, and in Firefox."""

import json
import re
import shutil
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from drawings import LONG, drawings
from reader import PHONE, dots

from clustervet import plots
from clustervet.analysis import analyze_gap
from clustervet.render.blocks import Description, Opening, Picture, Section
from clustervet.render.page import page_html

pytestmark = pytest.mark.slow

# For each chart, what is too small, outside its frame, or on top of other text.
ILLEGIBLE = """frames => frames.flatMap(frame => {
    const room = frame.getBoundingClientRect();
    const texts = [...frame.querySelectorAll("text")].map(t => [t, t.getBoundingClientRect()]);
    const level = texts.filter(([text]) => !text.hasAttribute("transform"));
    const size = t => parseFloat(getComputedStyle(t).fontSize) * Math.hypot(t.getScreenCTM().a, t.getScreenCTM().b);
    const outside = box => box.left < room.left - 1 || box.right > room.left + frame.scrollWidth + 1
        || box.top < room.top - 2 || box.bottom > room.bottom + 2;
    const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1
        && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    return [
        ...texts.filter(([text]) => size(text) < 10).map(([text]) => "small " + text.textContent),
        ...texts.filter(([, box]) => outside(box)).map(([text]) => "outside " + text.textContent),
        ...level.filter(([, a], i) => level.slice(0, i).some(([, b]) => overlap(a, b)))
            .map(([text]) => "overlaps " + text.textContent),
    ].map(fault => `${frame.ariaLabel}: ${fault}`);
})"""  # noqa: E501


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("kind", ["analyze", "gap"])
def test_axe_finds_no_fault(visit, heart_report, blobs, tmp_path, kind, scheme):
    if kind == "gap":
        analyze_gap(blobs).to_html(tmp_path / "gap.html")
    path = heart_report if kind == "analyze" else tmp_path / "gap.html"
    page = visit(path, color_scheme=scheme, **(PHONE if scheme == "dark" else {}))
    page.get_by_role("button", name="Open everything").click()
    page.locator("input:visible").fill("12")
    page.mouse.move(*dots(page)[0])
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def test_charts_follow_the_dark_theme(visit, heart_report):
    lightness = """(element, part) => {
        const brush = new OffscreenCanvas(1, 1).getContext("2d");
        brush.fillStyle = getComputedStyle(element)[part];
        brush.fillRect(0, 0, 1, 1);
        return Math.max(...brush.getImageData(0, 0, 1, 1).data.slice(0, 3));
    }"""
    for scheme, dark in (("light", False), ("dark", True)):
        page = visit(heart_report, color_scheme=scheme)
        assert (page.locator("main").evaluate(lightness, "backgroundColor") < 60) == dark
        for mark in (".names text", "[data-picture=elbow] use"):
            assert (page.locator(mark).first.evaluate(lightness, "fill") > 160) == dark


def test_a_reports_charts_can_be_read_on_a_phone(visit, heart_report):
    page = visit(heart_report, **PHONE)
    page.get_by_role("button", name="Open everything").click()
    assert page.locator(".frame:visible").count() > 10
    assert page.locator(".frame:visible").evaluate_all(ILLEGIBLE) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(("k", "n", "pattern"), [(2, 30, LONG), (12, 300, LONG), (50, 5000, "%d")])
def test_every_plot_can_be_read_at_both_sizes(visit, tmp_path, k, n, pattern):
    pictures = [Picture(name, drawings(k, n, pattern)[name], "") for name in plots.__all__]
    description = Description(Opening("", "", [], "good"), [Section("", pictures, main=True)])
    (tmp_path / "plots.html").write_text(page_html(description), "utf-8")
    for options in (PHONE, {}):
        page = visit(tmp_path / "plots.html", **options)
        assert page.locator(".frame").evaluate_all(ILLEGIBLE) == []


IN_FIREFOX = """<script>
addEventListener("error", event => dump(`FAULT ${event.message}\\n`));
const shown = selector => document.querySelector(`.view:not([hidden]) ${selector}`);
document.querySelector(".unfold").click();
shown("input").value = "167";
shown("input").dispatchEvent(new Event("input", {bubbles: true}));
document.querySelector(".choices button[value='k = 3']").click();
shown(".dots").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
dump("SEEN " + JSON.stringify({
    title: shown("[data-picture=clusters] .title b").textContent,
    rows: [...shown(".found").querySelectorAll("td:first-child")].map(td => td.textContent),
    tip: document.querySelector("#tip b").textContent.slice(0, 4),
    illegible: (%s)([...document.querySelectorAll(".frame")].filter(f => f.checkVisibility())),
}) + "\\n");
</script>"""


def test_it_works_in_firefox(heart_report, tmp_path):
    if (firefox := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.skip("Firefox is not on PATH.")
    path = tmp_path / "report.html"
    path.write_text(heart_report.read_text("utf-8") + IN_FIREFOX % ILLEGIBLE, "utf-8")
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    options = ["--headless", "--offline", "--no-remote", "--profile", tmp_path]
    command = [firefox, *options, "--screenshot", tmp_path / "page.png", path.as_uri()]
    said = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "FAULT" not in said
    seen = json.loads(re.search(r"SEEN (.*)", said)[1])
    assert seen == {"title": "3 segments", "rows": ["167"], "tip": "Row ", "illegible": []}
