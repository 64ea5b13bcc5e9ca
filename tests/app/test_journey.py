"""The app as a newcomer meets it: in Chromium, against the real server."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import clustervet as cv
from clustervet.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
HEART, CUSTOMERS = EXAMPLES / "heart.csv", EXAMPLES / "customers.csv"
_DROP = """([name, text, target]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const event = (kind) => new DragEvent(kind, { dataTransfer, bubbles: true, cancelable: true });
    document.body.dispatchEvent(event("dragover"));
    const zone = document.querySelector(`[data-drop=${target}]`);
    if (zone.checkVisibility()) zone.dispatchEvent(event("drop"));
}"""


class Tab:
    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.locator("#view:not([aria-busy=true])").wait_for()
        self.page.locator("[data-partial]").wait_for(state="detached")
        return self

    def drop(self, path, target="open"):
        self.page.evaluate(_DROP, [path.name, path.read_text(), target])
        return self.settled()

    def pick(self, path, button="Open a file…"):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button).click()
        chooser.value.set_files(path)
        return self.settled()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=isinstance(name, str)).first.click()
        return self.settled()

    def choose(self, label, words):
        self.page.get_by_label(label, exact=True).locator("visible=true").select_option(label=words)
        return self.settled()

    def role(self, column):
        return (
            self.page.get_by_label(f"Role of {column}", exact=True).locator(":checked").inner_text()
        )

    def download(self, name, folder, menu=True):
        if menu:
            self.click("Download")
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=re.compile(f"^{name}")).click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def text(self, selector):
        return self.page.locator(selector).first.text_content().strip()

    @property
    def headline(self):
        return self.text("#result h1")

    @property
    def command(self):
        return self.text("#command")


@pytest.fixture
def new_tab(browser, server):
    """The test fails on any script error, breach of the policy, dialog or request elsewhere."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 640}, permissions=["clipboard-read", "clipboard-write"]
    )
    # The first analysis may have to compile.
    context.set_default_timeout(240_000)
    trouble = []

    def new_tab(at=server):
        page, own = context.new_page(), (f"http://127.0.0.1:{at.port}/", "data:", "blob:")
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(own) or trouble.append(sent.url))
        page.goto(at.address)
        return Tab(page).settled()

    yield new_tab
    context.close()
    assert trouble == []


@pytest.fixture
def tab(new_tab):
    return new_tab()


def blobs(rows=150, columns=2):
    rng = np.random.default_rng(0)
    X = 12 * np.eye(3, columns)[np.arange(rows) % 3] + rng.normal(size=(rows, columns))
    return pd.DataFrame(X.round(3)).add_prefix("x")


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


def assert_repeats(tab, table, folder, monkeypatch):
    """The command and the Python call that the page offers give the rows that it offers."""
    offered = tab.download("Rows as CSV", folder)
    monkeypatch.chdir(folder)
    if table.parent != folder:
        shutil.copy(table, folder)
    assert main([*shlex.split(tab.command)[1:], "-o", "again.csv"]) == 0
    assert Path("again.csv").read_bytes() == offered.read_bytes()
    exec(tab.text("#python"), names := {})
    expected = cv.read_table(offered)["silhouette"]
    np.testing.assert_allclose(names["result"].to_frame()["silhouette"], expected, atol=1e-4)


def test_a_dropped_file_gets_its_verdict_with_no_further_step(tab, tmp_path):
    assert (
        tab.drop(saved(blobs(), tmp_path / "three.csv")).headline == "There are 3 distinct groups."
    )
    assert tab.command == "clustervet analyze three.csv"
    tab.page.get_by_text("Are there groups, and how many?").click()
    for name in "gap", "elbow":
        expect(tab.page.locator(f"[data-picture={name}] svg").first).to_be_visible()


@pytest.mark.parametrize("example", ["Wines", "Irises", "One crowd"])
def test_an_example_can_be_repeated_at_the_command(tab, example, tmp_path, monkeypatch):
    tab.click(re.compile(example))
    assert ("no distinct groups" in tab.headline) == (example == "One crowd")
    assert_repeats(tab, tab.download("The example's table", tmp_path), tmp_path, monkeypatch)


def test_the_file_named_at_the_start_is_open(new_tab, start):
    tab = new_tab(start(HEART, "--no-browser"))
    assert tab.headline == cv.analyze(cv.read_table(HEART)).verdict.headline
    expect(tab.page.locator("#undo")).to_be_hidden()


def test_the_whole_journey(tab, tmp_path, monkeypatch):
    page = tab.pick(CUSTOMERS).page
    assert [tab.role(name) for name in ("customer_id", "age")] == ["ignore", "use"]
    for column, role in {"age": "describe", "weight": "weights", "left": "known classes"}.items():
        tab.choose(f"Role of {column}", role)
    page.get_by_label("log: orders").check()
    tab.settled().choose("Scale", "standardise").choose("Method", "k-means").click("3")
    assert tab.headline.startswith("Here are 3 ")
    page.get_by_text("Name the clusters").click()
    page.locator("#name-0").fill("Loyal, rich")
    page.locator("#name-1").fill("-New")
    suggested = page.locator("#name-2").get_attribute("placeholder")
    tab.click("Use these names")
    assert_repeats(tab, CUSTOMERS, tmp_path, monkeypatch)

    model = cv.load_model(tab.download("Model", tmp_path))
    assert set(model.predict(cv.read_table(CUSTOMERS))) == {"Loyal, rich", "-New", suggested}
    first = str(cv.read_table(CUSTOMERS)["customer_id"][0])
    assert first not in tab.download("Report to send", tmp_path).read_text()
    assert first in tab.download("Report with rows", tmp_path).read_text()
    assert len(cv.read_table(tab.download("Workbook", tmp_path))) == 676

    tab.click("Download").click("Copy the command")
    expect(page.locator("#announcer")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == tab.command
    page.keyboard.press("Escape")

    new = cv.read_table(EXAMPLES / "new_customers.csv")
    tab.drop(EXAMPLES / "new_customers.csv", "assign")
    assigned = cv.read_table(tab.download("Download as Excel", tmp_path, menu=False))
    assert assigned["cluster"].tolist() == model.predict(new).tolist()
    tab.drop(saved(new.assign(basket=new["basket"] * 10), tmp_path / "cents.csv"), "assign")
    assert tab.text("#assigned h2").startswith("The new rows have drifted")
    assert "basket" in tab.text("#assigned .bullets")
    expect(tab.click("Close").page.locator("#assigned")).to_have_count(0)


def test_columns_show_their_values_and_gaps(tab):
    card = tab.drop(HEART).page.locator("[data-column='major vessels colored']")
    assert "0 to 3, 4 missing" in card.inner_text()
    counts = pd.read_csv(HEART)["major vessels colored"].value_counts().sort_index()
    tops = [float(bar.get_attribute("y")) for bar in card.locator("rect").all()]
    np.testing.assert_allclose(tops, 0.94 * (1 - counts / counts.max()), atol=0.006)


def test_a_skipped_column_can_be_used_and_labels_judged(tab, tmp_path, monkeypatch):
    table = blobs(columns=4).assign(side=["left", "right"] * 75, made=np.arange(150) % 3)
    path = saved(table.rename(columns={"x3": "-x, 3"}), tmp_path / "t.csv")
    tab.drop(path).choose("Role of made", "labels to judge")
    assert tab.command == "clustervet score t.csv --labels made"
    assert tab.role("side") == "describe"
    assert tab.choose("Role of side", "use").role("side") == "use"
    assert "5 columns used" in tab.text("#result .subject")
    assert_repeats(tab, path, tmp_path, monkeypatch)


def test_an_automatic_log_can_be_undone(tab, tmp_path):
    table = blobs().assign(income=np.exp(2 * np.random.default_rng(1).normal(size=150)) * 1000)
    box = tab.drop(saved(table, tmp_path / "t.csv")).page.get_by_label("log: income")
    expect(box).to_be_checked()
    box.uncheck()
    assert tab.settled().command == "clustervet analyze t.csv --scale standard"
    expect(box).not_to_be_checked()


def test_a_remedy_takes_one_click_and_can_be_undone(tab):
    before = tab.drop(HEART).headline
    assert tab.click("Set the role “known classes” for disease").role("disease") == "known classes"
    assert tab.command == "clustervet analyze heart.csv --truth disease"
    tab.click("← Undo")
    expect(tab.page.locator("#command")).to_have_text("clustervet analyze heart.csv")
    assert (tab.headline, tab.role("disease")) == (before, "use")


def test_any_row_of_a_large_table_can_be_looked_up(tab, tmp_path):
    table = blobs(12_000).assign(name=[f"shop {n}" for n in range(12_000)])
    page = tab.drop(saved(table, tmp_path / "shops.csv")).page
    labels = cv.analyze(table).labels
    for query, row in ("11,999", 11_998), ("Shop 7", 7), ("op 10321", 10_321):
        page.get_by_label("Look up a row").fill(query)
        cells = page.locator("#rows-found .scroll td:nth-child(-n + 3)")
        expect(cells).to_have_text([str(row + 1), f"shop {row}", str(labels[row])])


def test_an_ambiguous_file_comes_with_the_control_that_settles_it(tab, tmp_path, monkeypatch):
    path = saved(blobs() + 20, tmp_path / "marks.csv", sep=";", decimal=",", float_format="%.3f")
    assert "“Decimal mark" in tab.drop(path).text("#problem p")
    expect(tab.page.locator("#retry-decimal")).to_be_focused()
    assert tab.choose("Decimal mark", "comma (1,5)").headline == "There are 3 distinct groups."
    assert tab.text("#problem") == ""
    assert_repeats(tab, path, tmp_path, monkeypatch)


def test_another_sheet_and_the_columns_as_rows(tab, tmp_path, monkeypatch):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        blobs(40).to_excel(book, sheet_name="first", index=False)
        blobs(90, 5).rename("s{}".format).T.to_excel(book, sheet_name="turned")
    assert "40 rows" in tab.pick(path).text("#result .subject")
    tab.choose("Sheet", "turned").choose("Things to cluster", "the columns")
    assert "90 rows" in tab.text("#result .subject")
    assert_repeats(tab, path, tmp_path, monkeypatch)


def test_a_bad_file_or_setting_leaves_the_last_result(tab, tmp_path):
    before = tab.drop(HEART).headline
    (tmp_path / "bad.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    (tmp_path / "empty.csv").write_bytes(b"")
    for name in "bad.xlsx", "empty.csv":
        assert name in tab.pick(tmp_path / name).text("#problem p")
        assert (tab.headline, tab.text("#file-name")) == (before, "heart.csv")
    assert "age" in tab.drop(saved(blobs(), tmp_path / "other.csv"), "assign").text("#problem p")
    assert "thal" in tab.choose("Role of thal", "weights").text("#problem p")
    assert (tab.headline, tab.role("thal")) == (before, "use")
    assert tab.click("Dismiss").text("#problem") == ""


def test_a_reload_keeps_the_state_and_two_tabs_keep_their_own(new_tab, tmp_path):
    first, second = new_tab().drop(HEART).click("4"), new_tab()
    expect(second.page.locator("#welcome")).to_be_visible()
    second.drop(saved(blobs(), tmp_path / "three.csv")).choose("Method", "Ward's linkage")
    for tab, end in (first, "heart.csv -k 4"), (second, "three.csv --method ward"):
        tab.page.reload()
        assert tab.settled().command == f"clustervet analyze {end}"


def test_long_work_shows_progress_and_a_new_choice_replaces_it(tab, tmp_path):
    page = tab.drop(saved(blobs(60_000, 8), tmp_path / "long.csv")).page
    page.get_by_label("Method").select_option(label="Ward's linkage")
    expect(page.locator("#progress")).to_be_visible()
    page.get_by_role("button", name="5", exact=True).click()
    assert tab.choose("Method", "k-means").command.endswith("-k 5 --method kmeans")
    page.get_by_label("Method").select_option(label="Ward's linkage")
    tab.click("Stop")
    expect(page.get_by_label("Method")).to_have_value('"kmeans"')


def test_users_text_stays_text(tab, tmp_path):
    markup = "\"'><img src=x onerror=alert(1)></script><b id=mine>"
    table = blobs().rename(columns={"x0": markup}).assign(kind=[markup, "b", "c"] * 50)
    page = tab.drop(saved(table, tmp_path / "<b id=mine>.csv")).page
    tab.choose("Role of kind", "known classes").choose(f"Role of {markup}", "describe")
    page.get_by_label("Look up a row").fill("1")
    expect(page.locator("#rows-found td").first).to_have_text("1")
    page.get_by_text("Name the clusters").click()
    page.locator("#name-0").fill(markup)
    tab.click("Use these names").choose("Role of kind", "weights")
    assert tab.text("#file-name") == "<b id=mine>.csv"
    assert page.locator("#mine, img[src=x]").count() == 0


def test_it_works_by_keyboard(tab):
    keys, focused = tab.page.keyboard, lambda: tab.page.locator(":focus")

    def tab_to(selector):
        for _ in range(150):
            keys.press("Tab")
            if tab.page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"{selector} cannot be reached")

    tab_to("[data-example=wine]")
    keys.press("Enter")
    tab.settled()
    tab_to("#k-4")
    keys.press("Enter")
    assert tab.settled().command.endswith("-k 4")
    expect(focused()).to_have_id("k-4")
    tab_to("#role-alcohol")
    keys.press("i")
    assert "--ignore alcohol" in tab.settled().command
    expect(focused()).to_have_id("role-alcohol")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 1024), ("light", 600)])
def test_every_screen_fits_and_axe_finds_no_fault(tab, tmp_path, scheme, width):
    def check():
        results = Axe().run(tab.page)
        assert results.violations_count == 0, results.generate_report()
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    tab.page.emulate_media(color_scheme=scheme)
    tab.page.set_viewport_size({"width": width, "height": 600})
    check()
    tab.drop(HEART).drop(HEART, "assign")
    tab.page.evaluate("document.querySelectorAll('#side details').forEach((d) => (d.open = true))")
    check()
    tab.drop(saved(pd.DataFrame({"a;b": ["1,234;5,678"] * 9}), tmp_path / "t.csv", sep="|"))
    tab.click("Download")
    check()


def test_the_verdict_comes_first_and_the_rest_follows_even_after_a_refusal(tab):
    page, held = tab.drop(HEART).page, []
    page.route(re.compile("/report[?]"), lambda route: held.append(route), times=1)
    with page.expect_request(re.compile("/report[?]")):
        page.get_by_role("button", name="3", exact=True).click()
    assert tab.headline.startswith("Here are 3 ")
    assert page.locator("[data-picture]").count() == 0
    assert "thal" in tab.choose("Role of thal", "weights").text("#problem p")
    assert page.locator("[data-picture=clusters]").count() == 1


def test_the_readers_place_is_kept_and_no_old_section_stays(tab):
    page = tab.drop(HEART).page
    page.get_by_text("Are there groups, and how many?").click()
    page.evaluate("scrollTo(0, 900)")
    tab.choose("Scale", "from 0 to 1")
    assert page.evaluate("scrollY") == 900
    assert page.locator("[inert]").count() == 0
    expect(page.locator("[data-picture=gap] svg").first).to_be_visible()


def test_undo_during_an_analysis_undoes_only_that_change(tab):
    page = tab.drop(HEART).click("3").page
    page.route(re.compile("/view[?]"), lambda route: None, times=1)
    page.get_by_label("Method").select_option(label="k-means")
    assert tab.click("← Undo").command.endswith("heart.csv -k 3")
    assert page.evaluate("history.state.app.settings") == {"k": 3}


def test_one_download_does_not_cancel_another_and_notes_are_shown(tab, tmp_path):
    page = tab.drop(saved(blobs().assign(note="=1+1"), tmp_path / "t.csv")).page
    held = []
    page.route(re.compile("/download/model"), lambda route: held.append(route))
    tab.click("Download").page.locator("[data-download=model]").click()
    page.get_by_role("button", name="Download", exact=True).click()
    tab.download("Rows as CSV", tmp_path, menu=False)
    expect(page.locator("#problem")).to_contain_text("Put ' before 150 cells")
    with page.expect_download() as started:
        held[0].continue_()
    assert started.value.suggested_filename == "t.cvm"


def test_a_second_file_says_how_it_was_read_and_can_be_read_otherwise(tab, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "new.xlsx") as book:
        for rows in 40, 30:
            blobs(rows).to_excel(book, sheet_name=f"of {rows}", index=False)
    tab.drop(saved(blobs(), tmp_path / "t.csv")).pick(path, "Assign new rows…")
    assert "Read sheet 'of 40'" in tab.text("#assigned")
    tab.page.locator("#new-reading summary").click()
    assert "Assigned 30 rows" in tab.choose("Sheet", "of 30").text("#assigned")
