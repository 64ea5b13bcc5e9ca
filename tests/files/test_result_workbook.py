"""A result's workbook: the named tables, formatted, and then the rows."""

import io
from functools import partial
from math import nan

import numpy as np
import openpyxl
import pandas as pd
import pytest

from clustervet import analyze, read_table
from clustervet.files.output_columns import OUTPUT_COLUMNS
from clustervet.files.read import load
from clustervet.files.write import write_table
from clustervet.render.blocks import Description, Fold, Opening, Section, Table, TableColumn
from clustervet.render.workbook import add_sheets, number_format

NAMES = ["=1+1", "<r>x</r>", "https://example.org", "007"]
PROFILES = Table(
    [
        TableColumn("", NAMES, "name"),
        TableColumn(
            "=A1",
            ["1,235", "12%", "3 of 4", "–"],
            color=0,
            shades=[1, -1, 0, nan],
            values=[1234.56, 0.1234, 3, nan],
        ),
    ],
    "=caption",
    name="Profiles",
)
RULES = Table([TableColumn("rule", ["x > 1"], "prose")], name="Rules")
OPENING = Opening("subject", "=headline", ["One.", "Two."], "fair", doubts=[("Doubt.", "Cure.")])


def written(path, *blocks, rows=3):
    loaded = load(io.StringIO("x,y\n" + "".join(f"{n % 7},{n % 5}.5\n" for n in range(rows))))
    added = pd.DataFrame(dict.fromkeys(OUTPUT_COLUMNS, range(rows)))
    description = Description(OPENING, [Section("", blocks)])
    write_table(path, loaded, added, front=partial(add_sheets, description=description))
    return openpyxl.load_workbook(path)


@pytest.fixture
def book(tmp_path):
    unnamed = Table([TableColumn("a", ["b"])])
    return written(tmp_path / "out.xlsx", RULES, unnamed, Fold("more", [PROFILES]))


def test_it_opens_on_the_profiles_under_the_verdict(book):
    assert (book.active.title, book.sheetnames) == ("Profiles", ["Profiles", "Rules", "rows"])
    assert [cell.value for cell in book.active["A"] if cell.value] == [
        *("subject", "=headline", "One. Two.", "Doubt."),
        *NAMES,
        *("=caption", "What to distrust", "Doubt. Cure."),
    ]
    assert (book.active.freeze_panes, book.active.print_title_rows) == ("B7", "$6:$6")
    assert book.active.sheet_properties.pageSetUpPr.fitToPage


def test_figures_are_whole_numbers_shown_as_on_the_page(book):
    cells = book.active["B"][6:10]
    assert [cell.value for cell in cells] == [1234.56, 0.1234, "3 of 4", "–"]
    assert [cell.number_format for cell in cells[:2]] == ["#,##0", "0%"]
    above, below, *plain = (cell.fill.fgColor.rgb for cell in cells)
    assert len({above, below, *plain}) == 3


def test_text_stays_text(book):
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert [cell.value for cell in cells if cell.data_type == "f" or cell.hyperlink] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("−0.25", "0.00"),
        ("1.8×", '0.0"×"'),
        ("+3.5", "+0.0;-0.0"),
        ("<1%", '[<0.010000000000]"<1%";0%'),
        ("1.23e+12", "0.00E+00"),
        ("12% (9–15%)", None),
    ],
)
def test_number_formats(text, expected):
    assert number_format(text) == expected


@pytest.mark.parametrize("rows", [3, 40])
def test_reading_finds_the_rows_behind_a_larger_table_of_numbers(rows, tmp_path):
    figures = [float(n * n % 17) for n in range(60)]
    columns = [TableColumn(name, ["1"] * 60, values=figures) for name in "abc"]
    written(tmp_path / "out.xlsx", Table(columns, name="Profiles"), rows=rows)
    table = read_table(tmp_path / "out.xlsx")
    assert (list(table), len(table)) == (["x", "y", *OUTPUT_COLUMNS], rows)


def test_a_sheet_of_the_users_own_called_rows_is_not_preferred(tmp_path):
    with pd.ExcelWriter(tmp_path / "own.xlsx") as writer:
        for name in "data", "rows":
            table = pd.DataFrame({name: [n * n % 17 for n in range(20)], "y": 1.5})
            table.to_excel(writer, sheet_name=name, index=False)
    assert list(read_table(tmp_path / "own.xlsx")) == ["data", "y"]


def test_a_workbook_of_the_first_release_opens_on_its_rows(tmp_path):
    rows = pd.DataFrame({name: [n * n % 17 for n in range(20)] for name in ("x", *OUTPUT_COLUMNS)})
    with pd.ExcelWriter(tmp_path / "old.xlsx") as writer:
        rows.to_excel(writer, sheet_name="rows", index=False)
        rows.add_prefix("mean ").to_excel(writer, sheet_name="profiles", index=False)
    assert list(read_table(tmp_path / "old.xlsx")) == list(rows)


def test_an_analysis_gives_its_clusters_means_and_can_be_judged_again(tmp_path):
    groups = np.repeat([0, 1, 2], [60, 50, 40])
    X = np.array([[0, 0], [14, 1], [3, 13]])[groups] + np.random.default_rng(0).normal(
        size=(150, 2)
    )
    table = pd.DataFrame(X, columns=["=x", "y"])
    analyze(table, names=["=a", "b", "c"]).to_excel(tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    lines = {line[0]: line[1:4] for line in book.active.values}
    assert lines["cluster"] == ("=a", "b", "c")
    assert lines["=x, mean"] == pytest.approx(table["=x"].groupby(groups).mean().tolist())
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]
    again = analyze(read_table(tmp_path / "out.xlsx"), labels="cluster")
    assert (again.k, again.data.used) == (3, ["=x", "y"])
