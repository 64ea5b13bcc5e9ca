"""Every row that a page holds can be found, and nothing else is found with it."""

import re

import numpy as np
import pandas as pd
import pytest
from reader import VIEW, as_numbers, column, search, unfold
from sklearn.metrics import silhouette_samples

import clustervet as cv

pytestmark = pytest.mark.slow


def each_found(page, queries):
    """For each query in turn, the numbers of the rows listed."""
    unfold(page, "The rows")
    return page.locator(".rows:visible").evaluate(
        """(block, queries) => queries.map(query => {
            const input = block.querySelector("input");
            input.value = query;
            input.dispatchEvent(new Event("input", {bubbles: true}));
            return [...block.querySelectorAll(".found td:first-child")].map(td => +td.textContent);
        })""",
        list(queries),
    )


def opened(visit, tmp_path, analysis, show_rows=True):
    analysis.to_html(tmp_path / "report.html", show_rows=show_rows)
    return visit(tmp_path / "report.html")


def test_every_row_is_found_by_its_number(visit, heart_report):
    page = visit(heart_report)
    assert each_found(page, map(str, range(1, 305))) == [[row] for row in range(1, 304)] + [[]]
    assert each_found(page, ["Row 167", " #167 ", "0167"]) == [[167]] * 3
    assert "its place in the table, from 1" in page.locator(".rows:visible").inner_text()


def test_words_match_whole_and_a_cluster_filters(visit, heart_report, heart, heart_analysis):
    page, men = visit(heart_report), heart["gender"] == "male"
    for query, wanted in {
        "male": men,
        "FEMALE asympt": ~men & (heart["chest pain"] == "asymptomatic"),
        "typical ang": heart["chest pain"] == "typical ang",
        "male absent": men & (heart["disease"] == "absent"),
        "ale": men & ~men,
    }.items():
        assert sorted(search(page, query)) == list(heart.index[wanted] + 1), query
    page.locator(f"{VIEW} select").select_option("1")
    wanted = heart.index[men & (heart_analysis.labels == 1)] + 1
    assert sorted(search(page, "male")) == list(wanted)
    assert page.locator(f"{VIEW} output").inner_text() == f"{len(wanted)} of 303 rows"
    assert search(page, str(np.argmin(heart_analysis.labels) + 1)) == []
    assert "1 elsewhere" in page.locator(f"{VIEW} output").inner_text()


def test_the_worst_come_first_and_headings_sort(visit, heart_report, heart_analysis):
    page = visit(heart_report)
    scores = silhouette_samples(heart_analysis.data.X, heart_analysis.labels)
    assert scores[np.array(search(page, "")) - 1] == pytest.approx(np.sort(scores), abs=0.001)
    search(page, "female")
    for heading in ("cholesterol", "silhouette", "row"):
        button = page.locator(VIEW).get_by_role("button", name=heading).first
        button.click()
        rising = as_numbers(column(page, heading))
        assert rising == sorted(rising)
        button.click()
        assert as_numbers(column(page, heading)) == rising[::-1]


def test_names_are_found_exactly_and_rows_left_out_shift_no_other(visit, groups, tmp_path):
    names = [f"Zoë {'of the very long family name ' * 2}{i}" for i in range(60)]
    table = groups(60, 2, 3).round(3).set_axis(names)
    table.iloc[:5, :3] = np.nan
    page = opened(visit, tmp_path, cv.analyze(table, labels="group"))
    assert each_found(page, names) == [[]] * 5 + [[row] for row in range(6, 61)]
    assert each_found(page, [names[7].upper().replace("Ë", "E")]) == [[8]]
    rows = np.array(search(page, "")) - 1
    assert column(page, "name") == list(table.index[rows])
    for heading, name in {"x0": "x0", "x2": "x2", "cluster": "group"}.items():
        assert as_numbers(column(page, heading)) == table[name].iloc[rows].tolist()


@pytest.mark.parametrize("show_rows", [False, True])
def test_a_row_is_its_place_even_where_there_are_ids(visit, groups, tmp_path, show_rows):
    table = groups(60, 2, 3)
    table.insert(0, "customer_id", np.random.default_rng(0).permutation(60) + 31)
    place = pd.Index(table["customer_id"]).get_loc
    page = opened(visit, tmp_path, cv.analyze(table, labels="group"), show_rows)
    assert each_found(page, ["row 40", "40", "ID 40", "80"]) == (
        [[40], [40, place(40) + 1], [place(40) + 1], [place(80) + 1]]
        if show_rows
        else [[40], [40], [], []]
    )
    typical = page.get_by_text("Most typical rows").first.text_content()
    assert bool(re.search(r"rows: ID \d+, ID \d+", typical)) == show_rows


def test_a_large_table_lists_the_rows_it_draws_or_names_and_the_worst(visit, tmp_path):
    X = np.random.default_rng(0).normal(size=(6000, 2))
    labels = (X[:, 0] > 0).astype(int)
    page = opened(visit, tmp_path, cv.analyze(X, labels=labels), show_rows=False)
    typical = re.findall(r"\d+", page.get_by_text("Most typical rows").first.text_content())
    worst = (np.argsort(silhouette_samples(X, labels))[:20] + 1).tolist()
    wanted = [*map(int, typical), *worst]
    assert each_found(page, [f"{row:,}" for row in wanted]) == [[row] for row in wanted]
    assert re.search(r"holds 3,\d\d\d of the 6,000 rows", page.locator(".rows").inner_text())
