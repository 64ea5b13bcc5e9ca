import gzip
import io

import numpy as np
import pandas as pd
import pytest

from clustervet import InputError, read_table
from clustervet.files import delimited, dialect

NAN = np.nan


@pytest.fixture(params=["small", "large"])
def read(request, tmp_path, monkeypatch):
    """Reads text from a file, once as small files are read and once as large ones are."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "SMALL_FILE", 0)

    def read(content, **options):
        path = tmp_path / "table.xls"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def check(table, index=None, **columns):
    expected = pd.DataFrame(columns, index=index)
    pd.testing.assert_frame_equal(table, expected.mask(expected.isna()), check_exact=True)


def notes(table):
    return " ".join(table.attrs["notes"])


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n3.25,4\n5,6\n",
        "x,y\r\n1.5,2\r\n3.25,4\r\n5,6",
        "x,y\r1.5,2\r3.25,4\r5,6\r",
        "x;y\n1,5;2\n3,25;4\n5;6\n",
        "x\ty\n1,5\t2\n3,25\t4\n5\t6\n",
        "x|y\n1.5|2\n3.25|4\n5|6\n",
        "  x      y\n  1.5    2 \n 3.25    4\n  5      6\n",
        "x y\n1,5 2\n3,25 4\n5 6\n",
        "x\ty\n1.5\t\t2\n3.25\t4\n5\t6\n",
        'x,y\n"1,5",2\n"3,25",4\n5,6\n',
        '"x", "y"\n"1.5", "2"\n"3.25", "4"\n"5", "6"\n',
        "x ,y \n 1.5 ,2\n3.25,4\n5,6\n",
        "x,y,\n1.5,2,\n3.25,4,\n5,6,\n,,\n,,\n",
        "x,y\n1.5,2,\n3.25,4,\n5,6,\n",
        ",,,\n,x,,y\n,1.5,,2\n,,,\n,3.25,,4\n   \n,5,,6\n",
        "Trial 4\n\nx,y\n1.5,2\n3.25,4\n5,6\n",
        "# made on Monday, by hand\n# unit: cm\nx,y\n1.5,2\n3.25,4\n5,6\n",
        "# x y\n1.5 2\n3.25 4\n5 6\n",
        "# it's 5\" long\n# a b c\n#\nx y\n1.5 2\n# half way\n3.25 4\n#9 9\n5 6\n# the end\n",
        "## made by a, b\n#x;y;z\nx,y\n1.5,2\n  # 7,8\n3.25,4\n5,6\n",
        "# run 4\r\n# x y\r\n# - -\r\n1.5 2\r\n3.25 4\r\n5 6\r\n",
        "x,y\n1.5,2\n3.25,4\n5,6\n\0",
        "x,y\nHow tall are you?,How many do you own?\n1.5,2\n3.25,4\n5,6\n",
        "# x,y\n1.5,2\n3.25,4\n5,6\n",
        "Heart data from Ohio\nx y\n1.5 2\n3.25 4\n5 6\n",
        "x,y\n1.5,2\nx,y\n3.25,4\n5,6\n",
        "sep=;\nx;y\n1,5;2\n3,25;4\n5;6\n",
        "```csv\nx,y\n1.5,2\n3.25,4\n5,6\n```\n",
        "x,y\n(cm),(kg)\n1.5,2\n3.25,4\n5,6\n",
        "x,y\ncm,kg\n1.5,2\n3.25,4\n5,6\n",
        "x,y\nx,kg\n1.5,2\n3.25,4\n5,6\n",
        "x,y\n-,-\n1.5,2\n3.25,4\n5,6\n",
        "| x | y |\n|---:|:---|\n| 1.5 | 2 |\n| 3.25 | 4 |\n| 5 | 6 |\n",
        "x\ty\ncontinuous\tc\n\tclass\n1.5\t2\n3.25\t4\n5\t6\n",
        "x\ty\nc\tc\n\t\n1.5\t2\n3.25\t4\n5\t6\n",
        '"x,y"\n"1.5,2"\n"3.25,4"\n"5,6"\n',
        "x;y\n1,50;2\n3,25;4\n5,-;6\n",
        "size,\nx,y\n1.5,2\n3.25,4\n5,6\n",
        "x,y\n1.5e0,2E0\n325e-2,4\n+5,6.0\n",
        "x,y\n$1.50,2 kg\n$3.25,4 kg\n$5,6 kg\n",
        "x,y\n1.5,2\n3.25,4\n5,6\n\nSource: our own survey\n",
        "x,y\n1.5,2\n3.25,4\n5,6\n9.75,12\n",
    ],
)
def test_ways_of_writing_one_table(read, text):
    check(read(text), x=[1.5, 3.25, 5], y=[2, 4, 6])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read, encoding):
    table = read("café;prix €\nSète;1,5\nNîmes;2\nŒuvre;3\n".encode(encoding))
    check(table, **{"café": ["Sète", "Nîmes", "Œuvre"], "prix €": [1.5, 2, 3]})
    assert encoding in notes(table)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_far_down(read, encoding):
    table = read(("town,x\n" + "Paris,1.5\n" * 60_000 + "Sète,2\n").encode(encoding))
    assert table["town"].iloc[-1] == "Sète"


@pytest.mark.parametrize(
    ("encoding", "name", "words"),
    [
        ("cp1251", "Город", ["Омск", "Тула"]),
        ("cp1251", "рост", ["a", "b"]),
        ("gb18030", "城市", ["北京", "上海"]),
        ("gb18030", "年龄", ["a", "b"]),
        ("cp932", "都市", ["東京", "大阪"]),
        ("cp932", "売上高", ["a", "b"]),
        ("big5", "性別", ["台北", "高雄"]),
        ("euc_jp", "都市", ["東京", "大阪"]),
        ("cp866", "Город", ["Омск", "Тула"]),
        ("cp1252", "Größe", ["a", "b"]),
        ("cp1252", "région", ["a", "b"]),
        ("cp1252", "name", ["José", "Ann"]),
    ],
)
def test_a_few_letters_among_many_numbers_tell_the_code_page(read, encoding, name, words):
    table = pd.DataFrame({name: words * 200, "x": np.random.default_rng(0).random(400).round(4)})
    check(read(table.to_csv(index=False).encode(encoding)), **table)


def test_an_accent_that_straddles_what_is_examined(read, monkeypatch):
    text = "town,x\nParis,1.5\nSète,2\nNîmes,3\n"
    for size in 5, text.index("è") + 1:
        monkeypatch.setattr(dialect, "_DETECTED_BYTES", size)
        assert read(text)["town"].tolist() == ["Paris", "Sète", "Nîmes"]


@pytest.mark.parametrize("row", [2, 900])
def test_a_run_of_nuls_is_damage(read, row):
    rows = ["1.25,2.5\n"] * 1000
    rows[row] = "1.2" + "\0" * 9 + "5,2.5\n"
    with pytest.raises(InputError, match=r"damaged.*NUL"):
        read("x,y\n" + "".join(rows))


def test_comments_that_hold_numbers_or_as_many_words_as_a_row(read, tmp_path):
    X = np.random.default_rng(0).integers(0, 50, (40, 6))
    np.savetxt(tmp_path / "t", X, "%d", header="Fields\n1 size 2 mass 3 age\n4 hue", footer="end")
    table = read((tmp_path / "t").read_text())
    np.testing.assert_array_equal(table, X)
    assert "Skipped 4 comment lines" in notes(table)


def test_cells_and_names_that_start_with_a_hash_stay(read):
    assert len(read("order,x\n" + "".join(f"# {n},1.5\n" for n in range(9)) + "9,2\n10,3\n")) == 11
    assert list(read("# x y\n1 1.5 2\n2 3 4\n3 5 7\n")) == ["#", "x", "y"]
    assert list(read("# Source: lab, Oslo\nname,kind\na,u\nb,v\n")) == ["name", "kind"]
    check(read("#,x\n#1,1.5\n#2,2\n#3,4\n"), **{"#": ["#1", "#2", "#3"], "x": [1.5, 2, 4]})
    check(read("# of cars,x\n1,5\n#N/A,2\n3,4\n"), **{"# of cars": [1, NAN, 3], "x": [5, 2, 4]})
    check(read("#OTU ID\ts1\na\t1\nb\t5\n"), **{"#OTU ID": ["a", "b"], "s1": [1, 5]})
    check(
        read('t,x\n"hi\n# all",1\n#fff,2\nb,4\nc,3\n'),
        t=["hi\n# all", "#fff", "b", "c"],
        x=[1, 2, 4, 3],
    )


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("answers", [[1, 5, 3, 4], ["Agree", "Disagree", "Agree", "Agree"]])
def test_qualtrics_names_stay_and_its_questions_go(read, ids, answers):
    columns = {"StartDate": ["2024-03-01"] * 4, "ResponseId": list("abcd"), "Q1_1": answers}
    extra = [["Start Date", "Response ID", "How far, if at all,\ndo you agree?"]]
    extra += [[f'{{"ImportId":"{name}"}}' for name in columns]] * ids
    table = pd.concat([pd.DataFrame(extra, columns=list(columns)), pd.DataFrame(columns)])
    check(read(table.to_csv(index=False)), **columns)


def test_durations_are_told_from_times_of_day(read):
    table = read("start,duration,t\n9:00:00,0:45:10,25:00:00\n9:30:00,NA,0:00:01.5\n")
    assert table["start"].tolist() == ["9:00:00", "9:30:00"]
    np.testing.assert_array_equal(table["duration"].dt.total_seconds(), [2710, NAN])
    assert table["t"].dt.total_seconds().tolist() == [90_000, 1.5]


def test_a_b_alone_is_no_billion(read):
    assert read("base,x\n1B,1\n2B,2\n3B,4\n")["base"].tolist() == ["1B", "2B", "3B"]


def test_a_named_encoding_is_used_and_checked(read):
    content = "город,x\nОмск,1\nТула,2\n".encode("cp1251")
    assert read(content, encoding="cp1251")["город"].tolist() == ["Омск", "Тула"]
    with pytest.raises(InputError, match=r"not utf-8 text.*encoding="):
        read(content, encoding="utf-8")
    with pytest.raises(InputError, match="Unknown encoding"):
        read(content, encoding="klingon")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12,000", "7"], [1234.5, 12000, 7]),
        (["1.234,5", "12.000", "7"], [1234.5, 12000, 7]),
        (["1 234,5", "12\u202f000", "7"], [1234.5, 12000, 7]),
        (["1'234.5", "12’000", "7"], [1234.5, 12000, 7]),
        (["1,234,567", "12,000", "7"], [1234567, 12000, 7]),
        (["1,23,456", "12,000", "7"], [123456, 12000, 7]),
        (["0,123", "12,000", "7"], [0.123, 12, 7]),
        (["1.234", "12.345", "7.001"], [1.234, 12.345, 7.001]),
        (["−1.5", "(2.5)", "3.5-"], [-1.5, -2.5, -3.5]),
        (["12%", "7.5%", "１２%"], [12, 7.5, 12]),
        (["1,5E+03", "2,5", "3"], [1500, 2.5, 3]),
        (["887.7K", "5.2M", "950"], [887_700, 5_200_000, 950]),
        (["$1.1B", "$30k", "$2M"], [1_100_000_000, 30_000, 2_000_000]),
        (["5,2 M€", "887 k€", "12 €"], [5_200_000, 887_000, 12]),
        (["1e30", "1e-30", "1.5"], [1e30, 1e-30, 1.5]),
    ],
)
def test_numbers_as_people_write_them(read, cells, expected):
    rows = "".join(f"{name}\t{cell}\n" for name, cell in zip("abc", cells, strict=True))
    check(read("name\tx\n" + rows), name=list("abc"), x=expected)


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("x;y\n1,234;1\n2,345;2\n", ",", [1.234, 2.345]),
        ('x,y\n"1,234",1\n"2,345",2\n', ".", [1234, 2345]),
        ("x;y\n1.234;1\n2.345;2\n", ",", [1234, 2345]),
        ("x,y\n1.234,1\n875,2\n", ",", [1234, 875]),
    ],
)
def test_an_ambiguous_mark_is_asked_about(read, text, decimal, expected):
    with pytest.raises(InputError, match=r"'x' has '1[.,]234' in row 2.*decimal="):
        read(text)
    assert read(text, decimal=decimal)["x"].tolist() == expected


def test_another_column_settles_the_mark(read):
    check(read("x;y\n1,234;0,5\n2,345;2\n"), x=[1.234, 2.345], y=[0.5, 2])
    check(read("x;y\n1.234;0,5\n2.345;2\n"), x=[1234, 2345], y=[0.5, 2])


def test_thousands_that_first_appear_far_down_are_not_fractions(read):
    with pytest.raises(InputError, match=r"'1\.234' in row 502"):
        read("x;y\n" + "875;1\n" * 500 + "1.234;2\n")


def test_missing_markers_and_a_category_called_none(read):
    table = read("x,pet\n1.5,None\nNA,cat\n?,NA\n#N/A,\n,dog\n-,None\nNA,NA\n2,?\n")
    pets = ["None", "cat", None, None, "dog", "None", None, None]
    check(table, x=[1.5, *[NAN] * 6, 2], pet=pets)
    assert not notes(table)


def test_a_row_of_markers_stays_and_an_empty_one_goes(read):
    table = read("x,y\n1.5,2.5\nNA,NA\n,\n\n3,4\n5,6\n")
    check(table, x=[1.5, NAN, 3, 5], y=[2.5, NAN, 4, 6])


@pytest.mark.parametrize("place", [0, 3, 400])
@pytest.mark.parametrize("word", ["about 5", "inf", "True"])
def test_a_stray_word_is_reported_with_its_row(read, place, word):
    rows = [f"{i}.5,{i % 7}" for i in range(500)]
    rows[place] = f"{word},1"
    table = read("Title\n\nx,y\n" + "\n".join(rows))
    assert table["x"].isna().tolist() == [i == place for i in range(500)]
    assert f"{word!r} in row {place + 4}" in notes(table)


def test_a_repeated_word_among_few_numbers_is_a_category(read):
    children = ["0", "1", "2", "0", "1"] * 8 + ["3+"] * 3
    table = read("children,x\n" + "".join(f"{cell},1.5\n" for cell in children))
    assert table["children"].tolist() == children


def test_another_unit_is_not_taken_as_the_same(read):
    table = read("w,x\n5 kg,1\n7 kg,2\n300 g,3\n6 kg,4\n")
    check(table, w=[5, 7, NAN, 6], x=[1, 2, 3, 4])
    assert "'300 g' in row 4" in notes(table)


def test_codes_stay_text(read):
    table = read("zip,id,x\n01234,12345678901234567,1\n75001,,2\n00501,12345678901234569,3\n")
    ids = ["12345678901234567", None, "12345678901234569"]
    check(table, zip=["01234", "75001", "00501"], id=ids, x=[1, 2, 3])


@pytest.mark.parametrize(
    "text",
    [
        '"","x","y"\n"a",1.5,2\n"b",3,4\n',
        '"x" "y"\n"a" 1.5 2\n"b" 3 4\n',
        "x\ty\na\t1.5\t2\nb\t3\t4\n",
        '"";"x";"y"\n"a";1,5;2\n"b";3;4\n',
    ],
)
def test_row_names_become_the_index(read, text):
    check(read(text), index=["a", "b"], x=[1.5, 3], y=[2, 4])


def test_no_header(read):
    check(read("1.5,?,a\n2,3,b\n4,5,a\n"), V1=[1.5, 2, 4], V2=[NAN, 3, 5], V3=list("aba"))
    check(read("p,x\ne,x\np,b\ne,b\n"), V1=list("pepe"), V2=list("xxbb"))
    check(read("1,2,3\n4,5,6\n7,8,9\n"), V1=[1, 4, 7], V2=[2, 5, 8], V3=[3, 6, 9])


@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("country,2019,2020", "c{},1.5,2.5"),
        ("0,1,2", "{}.5,0.25,0.75"),
        ("shop,1,2,3", "s{0},1{0},2{0}0,3{0}00"),
        ("0,1,cluster", "{}.5,0.25,1"),
        ("id,400,402.5,405", "{},0.5,0.25,0.75"),
        ("gene,0 h,6 h,24 h", "g{},0.5,0.25,0.75"),
        ("5M,10M", "{}.5,0.25"),
        ("400nm,500nm", "{}.5,0.25"),
        ("gene,1043,877,2210", "g{},0.5,0.25,0.75"),
    ],
)
def test_a_header_of_numbers(read, names, row):
    table = read("\n".join([names, *(row.format(i) for i in range(16))]))
    assert (list(table.columns), len(table)) == (names.split(","), 16)


def test_a_first_row_that_counts_up_is_data_below_names(read):
    check(read("x,y\n0,1\n0.5,0.25\n1.5,2.5\n"), x=[0, 0.5, 1.5], y=[1, 0.25, 2.5])
    check(read("x,y\n1999,2000\n50,25\n15,25\n"), x=[1999, 50, 15], y=[2000, 25, 25])
    check(read("0\n0.5\n1.5\n"), V1=[0, 0.5, 1.5])


def test_a_stray_word_in_the_first_row_is_no_header(read):
    check(read("name,x\nAnn,oops\nBo,1\nCy,2\n"), name=["Ann", "Bo", "Cy"], x=[NAN, 1, 2])


def test_two_tables_are_not_run_together(read):
    with pytest.raises(InputError, match="second table starts in row 6"):
        read("x,y\n1,2\n3,4\n5,6\n\nu,v\n" + "7,8\n" * 20)


def test_named_columns_that_no_row_reaches(read):
    table = read("x,y,remark\n" + "1.5,2\n" * 300 + "oops,3\n")
    assert table.isna().sum().tolist() == [1, 0, 301]


def test_the_header_can_be_stated(read):
    check(read("5,3\n1,2\n3,4\n", header=True), **{"5": [1, 3], "3": [2, 4]})
    check(read("a,b\nc,d\ne,f\n", header=False), V1=list("ace"), V2=list("bdf"))


def test_export_details_that_look_like_rows(read):
    rows = "".join(f"n{i},{i}.5\n" for i in range(20))
    table = read("Exported by,lab\nRows,20\n\nname,x\n" + rows)
    assert (list(table.columns), len(table)) == (["name", "x"], 20)


def test_repeated_names_are_numbered(read):
    table = read("x,x,x_2,\n1,2,3,4\n5,6,7,8\n")
    assert list(table.columns) == ["x", "x_3", "x_2", "V4"]


def test_a_totals_row_goes_and_a_company_called_total_stays(read):
    rows = "firm,x,y\nEni,1,20\nBP,2,30\nShell,4,10\n"
    assert len(read(rows + "Total,7,60\n")) == 3
    assert len(read(rows + "Total,3,45\n")) == 4


@pytest.mark.parametrize(
    "lines",
    [
        "{a}{b}Gesamtergebnis;12;90",
        "{a}{b}All four firms;12;90",
        "{a}{b}Moyenne;3;22,5\nÉcart-type;1,8;9,6",
        "Total;12;90\n{a}{b}",
        "{a}North Total;3;50\n{b}South Total;9;40\nGrand Total;12;90",
        "Subtotal;3;50\n{a}Subtotal;9;40\n{b}",
    ],
)
def test_totals_go_wherever_they_are(read, lines):
    table = read("firm;x;y\n" + lines.format(a="Eni;1;20\nBP;2;30\n", b="Shell;4;10\nOMV;5;30\n"))
    check(table, firm=["Eni", "BP", "Shell", "OMV"], x=[1, 2, 4, 5], y=[20, 30, 10, 30])
    assert "totals" in notes(table)


def test_a_category_called_total_stays_where_it_adds_up_by_chance(read):
    assert len(read("knee,x,y\npart,1,2\ntotal,1,2\npart,3,1\ntotal,5,4\npart,2,2\n")) == 5


def test_names_merged_over_several_columns(read):
    table = read("id,Sepal,,Petal,\n,len,wid,len,wid\n" + "a,1,2,3,4\n" * 6)
    assert list(table.columns) == ["id", "Sepal len", "Sepal wid", "Petal len", "Petal wid"]
    assert len(table) == 6


def test_r_names_beside_numbered_rows(read):
    rows = '"1","y","n"\n"2","n","n"\n"3","y","y"\n"4","y","n"\n'
    check(read('"","V1","V2"\n' + rows), index=[1, 2, 3, 4], V1=list("ynyy"), V2=list("nnyn"))


def test_row_numbers_that_start_again_are_no_feature(read):
    table = read(",x\n" + "".join(f"{i % 10},{i}.5\n" for i in range(20)))
    assert (list(table.columns), list(table.index)) == (["x"], [*range(10)] * 2)


def test_none_among_few_numbers_is_a_category(read):
    cars = ["1", "None", "2", "1", "None", "2"]
    assert read("cars,x\n" + "".join(f"{n},1.5\n" for n in cars))["cars"].tolist() == cars


def test_french_and_german_error_cells_are_missing(read):
    table = read("x;y\n1,5;1\n#VALEUR!;2\n#WERT!;3\n#BEZUG!;4\n2;5\n")
    check(table, x=[1.5, NAN, NAN, NAN, 2], y=[1, 2, 3, 4, 5])


def test_decimal_commas_between_commas_are_refused(read):
    with pytest.raises(InputError, match=r"2 names but the rows have 4 fields.*decimal commas"):
        read("x,y\n1,5,2,25\n3,1,4,75\n5,8,6,5\n")


def test_text_that_looks_like_syntax(read):
    table = read('name,x\n#1,1\n"a,b",2\n"two\nlines",3\nO\'Neil,4\n5" nail,5\n')
    assert table["name"].tolist() == ["#1", "a,b", "two\nlines", "O'Neil", '5" nail']


def test_a_header_over_two_lines(read):
    check(read('"x\n(cm)",y\n1.5,2\n3,4\n'), **{"x\n(cm)": [1.5, 3], "y": [2, 4]})


def test_one_column(read):
    check(read("height\n1,82\n1,65\n2\n"), height=[1.82, 1.65, 2])
    check(read("body height\n1.82\n1.65\n"), **{"body height": [1.82, 1.65]})


@pytest.mark.parametrize("before", [3, 300])
@pytest.mark.parametrize(
    ("separator", "bad", "message"),
    [
        (",", "Doe, J,1,2", "Row {} has 4 fields where the table has 3"),
        (",", '"Doe,1,2', "quote .* row {}"),
        (",", '"Doe,1,2\nRoe,3,4\nPoe",5,6', "quote .* row {}"),
        (" ", "Doe 2", "Row {} has 2 fields where the table has 3"),
    ],
)
def test_shifted_and_swallowed_cells_are_refused(read, before, separator, bad, message):
    good = separator.join(["Ann", "1.5", "2\n"])
    text = separator.join(["name", "x", "y\n"]) + good * before + bad + "\n" + good * 30
    with pytest.raises(InputError, match=message.format(before + 2)):
        read(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n\n", "no rows"),
        (b"x,y\n", "no rows"),
        (bytes(range(256)) * 9, "not a table"),
        (b"<html><table><tr><td>1</td></tr></table>", "HTML"),
        (b'[{"x": 1, "y": 2},\n{"x": 3, "y": 4}]', "JSON"),
        (gzip.compress(b"x,y\n1,2\n")[:-6], "damaged gzip"),
    ],
)
def test_what_is_no_table(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_gzip_open_files_and_standard_input(read, monkeypatch):
    text = "x;y\n1,5;2\n3;4\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(text.encode()))))
    tables = read(gzip.compress(text.encode())), read_table(io.StringIO(text)), read_table("-")
    for table in tables:
        check(table, x=[1.5, 3], y=[2, 4])


def test_a_missing_file_names_the_nearest(tmp_path):
    (tmp_path / "heart.csv").touch()
    with pytest.raises(InputError, match=r"not found.*Did you mean.*heart\.csv"):
        read_table(tmp_path / "haert.csv")
    with pytest.raises(InputError, match="Cannot open"):
        read_table(tmp_path)


def test_arff(read):
    table = read(
        "% Iris, in part\n@RELATION r\n@attribute 'petal size' real\n@ATTRIBUTE café string\n"
        "@attribute class {0,1}\n@data\n1.234,'a, b',0\n% aside\n?,'l\\'été',1\n2.345, c ,?\n"
    )
    columns = {"petal size": [1.234, NAN, 2.345], "café": ["a, b", "l'été", "c"]}
    check(table, **columns, **{"class": ["0", "1", None]})
    with pytest.raises(InputError, match="Sparse ARFF"):
        read("@relation r\n@attribute x real\n@data\n{0 1}\n")


def test_arff_is_split_as_weka_splits_it(read):
    table = read(r"""@relation r
        @attribute x real % in cm
        @attribute kind {NA,'?',"it's, so",'a\tb','5%'}
        @attribute "b c" string
        @data
        1,NA,u % the first
        2,'?','v, w',{2.5}
        4 "it's, so" 'x, y' {3} % both
        8,'a\tb',two words
        9,'5%',z
        7,?,z
    """)
    kinds, texts = ["NA", "?", "it's, so", "a\tb", "5%", None], ["u", "v, w", "x, y", "two words"]
    check(table, x=[1, 2, 4, 8, 9, 7], kind=kinds, **{"b c": [*texts, "z", "z"]})
    assert "weights are not used" in notes(table)


@pytest.mark.slow
def test_a_file_large_enough_for_threads_reads_as_pandas_reads_it(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80_000, 4)), columns=list("abcd"))
    table["kind"] = ["u", "v"] * 40_000
    table.loc[70_000, "a"] = NAN
    table.to_csv(tmp_path / "large.csv", index=False, sep=";", decimal=",", na_rep="NA")
    pd.testing.assert_frame_equal(read_table(tmp_path / "large.csv"), table, rtol=1e-12)


def test_a_comment_with_a_word_for_each_column(read):
    table = read("id\tx\ty\n#q2:types\tnumeric\tnumeric\na\t1\t2\n#b\tNA\tNA\nc\t5\t6\nd\t7\t8\n")
    assert table["id"].tolist() == ["a", "#b", "c", "d"]


@pytest.mark.parametrize("between", ",;\t")
def test_cells_of_many_lines_do_not_decide_the_separator(read, between):
    cells = [f'say "{n}"\n' + "1 2 3 4\n" * 40 + "end" for n in range(12)]
    table = pd.DataFrame({"a": cells, "x": np.arange(12) / 4, "b": cells})
    check(read(table.to_csv(index=False, sep=between)), **table)
