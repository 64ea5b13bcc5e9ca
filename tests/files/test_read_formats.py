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
import xlwt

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
