import datetime
import decimal
import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import opendocument
from odf import table as odf_table

from clustervet import InputError, read_table


def save_xlsx(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def save_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(table), *table.to_numpy(dtype=object).tolist()]):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell)
    book.save(path)


SAVERS = {
    "xlsx": lambda table, path: table.to_excel(path, index=False, engine="openpyxl"),
    "ods": lambda table, path: table.to_excel(path, index=False, engine="odf"),
    "xls": save_xls,
    "parquet": lambda table, path: table.to_parquet(path),
    "csv": lambda table, path: table.to_csv(path, index=False),
}


@pytest.mark.parametrize("kind", SAVERS)
@pytest.mark.slow
def test_the_content_decides_the_format(kind, heart, tmp_path):
    SAVERS[kind](heart, tmp_path / f"heart.{kind}")
    content = (tmp_path / f"heart.{kind}").read_bytes()
    for stored in content, gzip.compress(content):
        (tmp_path / "heart.dat").write_bytes(stored)
        pd.testing.assert_frame_equal(read_table(tmp_path / "heart.dat"), heart)


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls", "parquet"])
def test_a_file_cut_short_is_refused(kind, heart, tmp_path):
    path = tmp_path / f"heart.{kind}"
    SAVERS[kind](heart.head(100), path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"cannot be read|damaged"):
        read_table(path)


def test_a_numbered_list_of_variables_is_not_the_table(tmp_path):
    about = [["no", "variable"], *([i + 1, f"v{i}"] for i in range(12))]
    data = [["x", "y"], *([i * i, i / 2] for i in range(30))]
    assert list(read_table(save_xlsx(tmp_path / "b.xlsx", about=about, data=data))) == ["x", "y"]


def test_a_cell_merged_over_rows_in_ods(tmp_path):
    index = pd.MultiIndex.from_arrays([list("AAABB"), [3, 1, 4, 1, 5]], names=["group", "x"])
    table = pd.DataFrame({"y": [1.5, 2, 4, 9, 7]}, index)
    table.to_excel(tmp_path / "b.ods", engine="odf", startrow=2, startcol=1)
    assert read_table(tmp_path / "b.ods").to_dict("list") == table.reset_index().to_dict("list")


def test_a_cell_merged_over_rows_is_the_value_of_each(tmp_path):
    rows = [
        [],
        [None, "group", "x"],
        [None, "A", 1],
        [None, None, 2],
        [None, "B", 4],
        [None, None, 9],
    ]
    book = openpyxl.load_workbook(save_xlsx(tmp_path / "b.xlsx", data=rows))
    book.active.merge_cells("B3:B4")
    book.active.merge_cells("B5:B9")
    book.save(tmp_path / "b.xlsx")
    assert read_table(tmp_path / "b.xlsx").to_dict("list") == {
        "group": list("AABB"),
        "x": [1, 2, 4, 9],
    }


def test_a_csv_file_that_opened_in_one_column(tmp_path):
    path = save_xlsx(tmp_path / "b.xlsx", data=[["x,y"], ["1.5,2"], ["3,4"]])
    assert read_table(path).to_dict("list") == {"x": [1.5, 3], "y": [2, 4]}


def test_the_first_sheet_with_a_table_is_read(tmp_path):
    data = [["x", "y"], *([i, i / 2] for i in range(12))]
    about = [["About"], ["Version", 2], ["Owner", "lab"]]
    path = save_xlsx(tmp_path / "b.xlsx", empty=[], about=about, Data=data, more=[["z"], [1], [2]])
    table = read_table(path)
    assert table["y"].tolist() == [i / 2 for i in range(12)]
    assert "Read sheet 'Data'" in table.attrs["notes"][0]
    assert list(read_table(path, sheet=" MORE")) == list(read_table(path, sheet=4)) == ["z"]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, sheet="Dta")


def test_cells_of_every_type(tmp_path):
    day = datetime.datetime(2024, 1, 31)
    rows = [
        [],
        [None, "day", "ok", "x", "code", 2020],
        [None, day, True, "1,5", "007", 1],
        [None, None, False, "#DIV/0!", "010", "oops"],
        [None, day, True, 2.25, "123", 3],
        [None, day, True, 3, "124", 4],
    ]
    table = read_table(save_xlsx(tmp_path / "b.xlsx", data=rows), header=True)
    assert table["day"].dropna().tolist() == [day] * 3
    assert table["ok"].tolist() == ["TRUE", "FALSE", "TRUE", "TRUE"]
    assert table["code"].tolist() == ["007", "010", "123", "124"]
    np.testing.assert_array_equal(table["x"], [1.5, np.nan, 2.25, 3])
    np.testing.assert_array_equal(table["2020"], [1, np.nan, 3, 4])
    assert "'oops' in row 4" in " ".join(table.attrs["notes"])


def test_a_styled_cell_far_away_does_no_harm(tmp_path):
    book = openpyxl.load_workbook(save_xlsx(tmp_path / "b.xlsx", data=[["x"], [1], [2]]))
    book.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "b.xlsx")
    assert read_table(tmp_path / "b.xlsx")["x"].tolist() == [1, 2]


def test_another_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "x\n1\n")
    with pytest.raises(InputError, match="Unzip it"):
        read_table(tmp_path / "data.zip")


def test_npy(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1.5, 2], [3, 4]], dtype=">f8"))
    assert read_table(tmp_path / "a.npy").to_dict("list") == {"V1": [1.5, 3], "V2": [2, 4]}
    for array in np.zeros((2, 2, 2)), np.array([{}, {}]):
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(InputError, match=r"Reshape|numeric array"):
            read_table(tmp_path / "a.npy")


def test_parquet_decimals_are_numbers(tmp_path):
    prices = pd.DataFrame({"price": [decimal.Decimal("1.50"), None]}, index=["a", "b"])
    prices.to_parquet(tmp_path / "p.parquet")
    table = read_table(tmp_path / "p.parquet")
    pd.testing.assert_frame_equal(table, pd.DataFrame({"price": [1.5, np.nan]}, index=["a", "b"]))


@pytest.mark.slow
def test_without_pyarrow(heart, tmp_path):
    heart.to_csv(tmp_path / "heart.csv", index=False, sep=";", decimal=",")
    heart.to_parquet(tmp_path / "heart.parquet")
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import pandas as pd
        from clustervet import InputError, read_table
        from clustervet.files.read import load
        from clustervet.files.write import write_table
        loaded = load("heart.csv")
        for name in "out.csv", "out.xlsx":
            write_table(name, loaded, pd.DataFrame({"cluster": [0] * 303}))
            pd.testing.assert_frame_equal(read_table(name).iloc[:, :-1], loaded.table)
        try:
            read_table("heart.parquet")
        except InputError as error:
            print(loaded.table["age"].sum(), error)
    """
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.stdout.startswith(b"16495 Parquet needs pyarrow"), run.stderr.decode()


def test_spilled_errors_durations_and_what_a_sheet_hides(tmp_path):
    hours = [0.5, 2, 9, 30]
    rows = [[x, datetime.timedelta(hours=h)] for x, h in zip([1.5, 0, 0, 4], hours, strict=True)]
    book = openpyxl.load_workbook(save_xlsx(tmp_path / "b.xlsx", data=[["x", "t"], *rows]))
    for cell, error in ("A3", "#SPILL!"), ("A4", "#CALC!"):
        book.active[cell] = error
        book.active[cell].data_type = "e"
    book.active.row_dimensions.group(2, 3, hidden=True)
    book.active.column_dimensions["B"].hidden = True
    book.save(tmp_path / "b.xlsx")
    table = read_table(tmp_path / "b.xlsx")
    np.testing.assert_array_equal(table["x"], [1.5, np.nan, np.nan, 4])
    assert (table["t"].dt.total_seconds() / 3600).tolist() == hours
    hidden, _ = table.attrs["notes"]
    assert "hides 2 rows and 1 column" in hidden


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_that_were_never_calculated(engine, tmp_path):
    table = pd.DataFrame({"x": [1.5, 2, 7], "twice": [f"=A{row}*2" for row in (2, 3, 4)]})
    table.to_excel(tmp_path / "b.xlsx", engine=engine, index=False)
    assert "no calculated value for 3 formulas" in read_table(tmp_path / "b.xlsx").attrs["notes"][0]


def test_formulas_with_values_need_no_note_and_nothing_but_formulas_gets_the_hint(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        for row, value in enumerate([0, 5, 2], 1):
            sheet.write_formula(row, 0, f"={value}+0", value=value)
    table = read_table(tmp_path / "b.xlsx")
    assert (table["x"].tolist(), table.attrs["notes"]) == ([0, 5, 2], [])
    with pytest.raises(InputError, match="no calculated value for 2 formulas"):
        read_table(save_xlsx(tmp_path / "c.xlsx", data=[["x"], ["=1+1"], ["=2+2"]]))


def test_hidden_rows_and_bare_formulas_in_ods(tmp_path):
    pd.DataFrame({"x": [1.5, 2, 7]}).to_excel(tmp_path / "b.ods", engine="odf", index=False)
    book = opendocument.load(tmp_path / "b.ods")
    row = book.getElementsByType(odf_table.TableRow)[2]
    row.setAttribute("visibility", "filter")
    row.addElement(odf_table.TableCell(formula="of:=[.A3]*2"))
    book.save(tmp_path / "b.ods")
    formulas, hidden = read_table(tmp_path / "b.ods").attrs["notes"]
    assert "1 formula," in formulas
    assert "hides 1 row." in hidden
