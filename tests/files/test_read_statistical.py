"""SPSS, Stata and SAS files, written by pyreadstat, pandas and ReadStat."""

import gzip
import shutil
import subprocess
from ctypes import CDLL, CFUNCTYPE, c_double, c_size_t, c_ssize_t, c_void_p, string_at
from ctypes.util import find_library

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from clustervet import InputError, read_table

NAN = np.nan
AGREE = {1: "No way", 2: "Perhaps", 3: "Gladly", 9: "Don't know"}
REGIONS = {1: "Süd", 2: "Nord", 3: "Ost"}
CODES = pd.DataFrame(
    {
        "age": [31.0, 47, -1, 58],
        "region": [2.0, 1, 3, 1],
        "trust": [1.0, 4, 7, 5],
        **{name: [3.0, 1, 9, 2] for name in ("q1", "q2", "q3")},
        "town": ["Köln", "", "Ulm", "Ulm"],
    }
)
LABELS = {"region": REGIONS, "trust": {1: "None", 7: "Full"}, "q1": AGREE, "q2": AGREE, "q3": AGREE}


def check_labelled(table):
    np.testing.assert_array_equal(table["age"], [31, 47, NAN, 58])
    assert table["region"].tolist() == ["Nord", "Süd", "Ost", "Süd"]
    assert not table["region"].cat.ordered
    assert table["trust"].tolist() == [1, 4, 7, 5]
    assert table["q2"].cat.ordered
    assert table["q2"].cat.categories.tolist() == ["No way", "Perhaps", "Gladly"]
    assert table["q2"].cat.codes.tolist() == [2, 0, -1, 1]
    assert table["town"].isna().tolist() == [False, True, False, False]
    assert "Don't know" in table.attrs["notes"][1]


@pytest.mark.parametrize("compress", [False, True])
def test_spss(compress, tmp_path):
    missing = {"age": [{"lo": -9, "hi": -1}]}
    options = {"variable_value_labels": LABELS, "missing_ranges": missing, "compress": compress}
    pyreadstat.write_sav(CODES, tmp_path / "s", **options)
    check_labelled(read_table(tmp_path / "s"))
    (tmp_path / "s.gz").write_bytes(gzip.compress((tmp_path / "s").read_bytes()))
    check_labelled(read_table(tmp_path / "s.gz"))


def test_a_declared_order_is_kept(tmp_path):
    options = {"variable_value_labels": LABELS, "variable_measure": {"region": "ordinal"}}
    pyreadstat.write_sav(CODES, tmp_path / "s", **options)
    region = read_table(tmp_path / "s")["region"].cat
    assert (region.ordered, region.categories.tolist()) == (True, ["Süd", "Nord", "Ost"])


def test_stata_with_a_lettered_missing_value(tmp_path):
    codes = CODES.assign(age=[31, 47, "a", 58])
    options = {"variable_value_labels": LABELS, "missing_user_values": {"age": ["a"]}}
    pyreadstat.write_dta(codes, tmp_path / "s", **options)
    check_labelled(read_table(tmp_path / "s"))


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_as_pandas_writes_it(version, tmp_path):
    days = pd.to_datetime(["2024-01-31", "1950-06-01", "2000-01-01"])
    table = pd.DataFrame({"kind": pd.Categorical(["b", None, "a"]), "n": [1, 2, 4], "day": days})
    table.to_stata(tmp_path / "s", version=version, write_index=False, convert_dates={"day": "td"})
    found = read_table(tmp_path / "s")
    pd.testing.assert_frame_equal(found, table, check_dtype=False)


@pytest.mark.parametrize("write", [pyreadstat.write_xport, pyreadstat.write_por])
def test_transport_files(write, tmp_path):
    table = pd.DataFrame({"X": [1.5, NAN, 4], "KIND": ["a", "b", "a"]})
    write(table, tmp_path / "s")
    pd.testing.assert_frame_equal(read_table(tmp_path / "s"), table)


@pytest.mark.skipif(not shutil.which("readstat"), reason="Only ReadStat writes these without SAS")
def test_sas_with_its_catalog(tmp_path):
    pyreadstat.write_sav(CODES, tmp_path / "s.sav", variable_value_labels={"region": REGIONS})
    subprocess.run(["readstat", "s.sav", "s.sas7bdat"], cwd=tmp_path, check=True)
    assert read_table(tmp_path / "s.sas7bdat")["region"].tolist() == [2, 1, 3, 1]
    (tmp_path / "formats.sas7bcat").write_bytes(catalog(b"LABELS0", {1: b"S", 2: b"N", 3: b"E"}))
    assert read_table(tmp_path / "s.sas7bdat")["region"].tolist() == ["N", "S", "E", "S"]


def catalog(name, labels):
    """ReadStat's library writes these, though its command does not."""
    library, chunks = CDLL(find_library("readstat")), []
    library.readstat_writer_init.restype = library.readstat_add_label_set.restype = c_void_p

    @CFUNCTYPE(c_ssize_t, c_void_p, c_size_t, c_void_p)
    def keep(chunk, size, _):
        chunks.append(string_at(chunk, size))
        return size

    writer, of_doubles = c_void_p(library.readstat_writer_init()), 5
    library.readstat_set_data_writer(writer, keep)
    label_set = c_void_p(library.readstat_add_label_set(writer, of_doubles, name))
    for code, label in labels.items():
        library.readstat_label_double_value(label_set, c_double(code), label)
    library.readstat_begin_writing_sas7bcat(writer, None)
    library.readstat_end_writing(writer)
    return b"".join(chunks)


@pytest.mark.parametrize(
    "write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport]
)
def test_a_file_cut_short_is_refused(write, tmp_path):
    write(CODES, tmp_path / "s")
    content = (tmp_path / "s").read_bytes()
    for size in 90, len(content) // 2 + 1, len(content) - 100:
        (tmp_path / "s").write_bytes(content[:size])
        with pytest.raises(InputError, match="cannot be read as"):
            read_table(tmp_path / "s")


def test_a_scale_is_shared_though_the_ways_of_not_answering_differ(tmp_path):
    labels = LABELS | {"q2": AGREE | {8: "Нет ответа", "a": "Lost in the post"}}
    options = {"variable_value_labels": labels, "missing_user_values": {"q2": ["a"]}}
    pyreadstat.write_dta(CODES, tmp_path / "s", **options)
    table = read_table(tmp_path / "s")
    assert [table[name].cat.ordered for name in ("q1", "q2", "q3")] == [True] * 3
