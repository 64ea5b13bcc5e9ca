"""Tables of genes by samples, sample sheets, and columns named by range or pattern."""

import io

import numpy as np
import pandas as pd
import pytest

import clustervet as cv
from clustervet.features.columns import find_columns
from clustervet.features.prepare import prepare
from clustervet.files.annotations import annotated
from clustervet.files.read import load

GROUP = np.repeat(["ctrl", "drugA", "drugB"], 8)
SAMPLES = [f"{group}-{n}" for n, group in enumerate(GROUP)]


@pytest.fixture
def counts(tmp_path):
    """Saved as counts.tsv: each drug raises its own 60 genes."""
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(4, 1.5, (300, 1))) * np.ones(24)
    means[:60, 8:16] *= 6
    means[60:120, 16:] *= 6
    counts = pd.DataFrame(rng.poisson(means * rng.gamma(20, 0.05, means.shape)), columns=SAMPLES)
    counts.index = [f"ENSG{n:011d}" for n in range(300)]
    counts.to_csv(tmp_path / "counts.tsv", sep="\t", index_label="Geneid")
    return counts


def joined(table, sheet):
    return annotated(load(io.StringIO(table)), load(io.StringIO(sheet)), "sheet")[0].table


@pytest.mark.slow
def test_samples_are_clustered_and_compared_with_their_sheet(command, counts):
    assert "--transpose" in command("analyze", "counts.tsv").out
    sheet = pd.DataFrame({"sample": SAMPLES, "drug": GROUP, "rin": np.arange(24) * 1e3})
    sheet.loc[0, "sample"] = "Lostsample"
    sheet.sample(frac=1, random_state=0).to_excel("sheet.xlsx", index=False)
    job = "analyze", "counts.tsv", "--annotations", "sheet.xlsx", "--truth", "drug"
    assert "add --transpose" in command(*job, status=2).notes[0]
    run = command(*job, "--transpose", "--json", "-o", "out.csv", "--report", "r.html")
    assert (run.json["k"], run.json["agreement"]["adjusted_rand"]) == (3, 1)
    assert "rin" not in run.json["data"]["used"]
    assert "genes_in_rows" not in str(run.json["findings"])
    assert all(text in " ".join(run.notes) for text in ("23 of 24", "'ctrl-0'", "'Lostsample'"))
    with open("r.html", encoding="utf-8") as page:
        assert "Lostsample" not in page.read()
    out = pd.read_csv("out.csv", index_col=0)
    pd.testing.assert_frame_equal(out.iloc[:, :300], counts.T)
    assert out["drug"].tolist()[1:] == GROUP.tolist()[1:]


def test_labels_saved_apart_are_judged_and_other_annotations_only_if_named(command, three_groups):
    three_groups.index = [f"r{n}" for n in range(120)]
    three_groups[["x"]].to_csv("x.csv")
    three_groups[["y", "cluster"]][::-1].to_csv("more.csv")
    job = "score", "x.csv", "--annotations", "more.csv", "--labels", "cluster", "--json"
    assert command(*job).json["data"]["used"] == ["x"]
    data = command(*job, "--describe", "y").json["data"]
    assert (data["used"], data["described"]) == (["x"], ["y"])
    expected = cv.silhouette(three_groups[["x", "y"]], three_groups["cluster"]).mean
    assert command(*job, "--columns", "x", "y").json["silhouette"]["mean"] == pytest.approx(
        expected
    )
    assert "replace the input" in command(*job, "-o", "more.csv", status=2).notes[0]


def test_transposing_leaves_out_what_describes_the_genes(counts, tmp_path):
    about = counts.assign(Chr="chr1", Length=900).iloc[:, ::-1]
    about.to_csv(tmp_path / "t.csv")
    table = cv.read_table(tmp_path / "t.csv", transpose=True)
    pd.testing.assert_frame_equal(table, counts.T[::-1], check_dtype=False)
    assert "Length and Chr" in table.attrs["notes"][-1]


def test_rows_of_words_become_columns_of_words():
    text = (
        "gene;s1;s2;s3\nkind;a;a;b\n"
        + "TP53;1,5;NA;3\n"
        + "".join(f"g{n};1;2;{n}\n" for n in range(9))
    )
    table = cv.read_table(io.StringIO(text), transpose=True)
    assert (list(table.index), table["kind"].tolist()) == (["s1", "s2", "s3"], ["a", "a", "b"])
    np.testing.assert_array_equal(table["TP53"], [1.5, np.nan, 3])
    people = cv.read_table(io.StringIO(",Ann,Bo,Cy\nsex,f,m,m\nage,31,47,58\n"), transpose=True)
    assert people.to_dict("list") == {"sex": ["f", "m", "m"], "age": [31, 47, 58]}


@pytest.mark.parametrize(
    ("rows", "columns", "hinted"),
    [
        ("ENSG{:011d}", "c{}", True),
        ("{}_s_at", "c{}", True),
        ("{1}{0}", "c{}", True),
        ("peak {}", "WT_rep{}", True),
        ("peak {}", "GSM10{}", True),
        ("Customer{}", "month_{}", False),
        ("Cell{}", "GENE{}", False),
        ("person {}", "patient_score_{}", False),
    ],
)
def test_the_hint_needs_names_of_genes_or_samples(rows, columns, hinted):
    rng = np.random.default_rng(0)
    stems = ["".join(letters) for letters in rng.choice(list("ABCDEFGH"), (90, 3))]
    index = [rows.format(n, stem) for n, stem in enumerate(stems)]
    table = pd.DataFrame(rng.normal(size=(90, 6)), index, map(columns.format, range(6)))
    for form in table, table.reset_index():
        assert ("genes_in_rows" in [each.code for each in prepare(form).cautions]) == hinted


@pytest.mark.parametrize(
    ("table", "sheet", "expected"),
    [
        (",x\na-1,1\n2b,5\n007,2\n", "s,k\nX2b,v\n7,w\nA.1,u\n", "uvw"),
        ("id,x\n30,1\n10,5\n20,2\n", "k,ID\nv,10\nw,20\nu,30\n", "uvw"),
        (",s,x\n1,a,1\n2,b,5\n3,c,2\n", ",name,k\n1,c,w\n2,a,u\n3,b,v\n", "uvw"),
        ("cell,donor,x\nc1,d1,1\nc2,d2,5\nc3,d1,2\n", "donor,k\nd2,v\nd1,u\nd1,u\nd3,w\n", "uvu"),
        ("id,x\n1,1\n2,5\n3,2\n4,2\n", ",k\n3,v\n0,u\n1,v\n2,u\n", "uvuv"),
        ("x,y\n1.5,1\n2,5\n3,2\n4,2\n", '"","k"\n"1",u\n"2",v\n"3",v\n"4",u\n', "uvvu"),
        ("x,y\n1.5,2\n2.5,1\n4,7\n3,3\n", "k,n\nu,1.5\nv,2\nv,2.5\nu,1\n", "uvvu"),
    ],
)
def test_rows_are_matched_by_their_names(table, sheet, expected):
    assert joined(table, sheet)["k"].tolist() == list(expected)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("s,k\nd,1\ne,2\nf,1\n", "such as 'd', match none.*such as 'a'"),
        ("s,k\na,1\nb,2\nc,1\na,2\n", "different lines for 'a'"),
        ("k\n1\n1\n2\n2\n", "names no rows, and has 4 where the table has 3"),
    ],
)
def test_a_sheet_that_cannot_be_joined(sheet, message):
    with pytest.raises(cv.InputError, match=message):
        joined(",x\na,1\nb,5\nc,2\n", sheet)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("q1:Q10", ["Q1", "Q2", "a:b", "Q10"]),
        ("Q*", ["Q1", "Q2", "Q10"]),
        ("Q?", ["Q1", "Q2"]),
        ("a:b", ["a:b"]),
        ("a:b:Q10", ["a:b", "Q10"]),
        (":Q1", ["id", "Q1"]),
        ("w [kg]:last", ["w [kg]", "Why?"]),
        ("*[kg]", ["w [kg]"]),
        ("why?", ["Why?"]),
    ],
)
def test_ranges_and_patterns(typed, expected):
    table = pd.DataFrame(columns=["id", "Q1", "Q2", "a:b", "Q10", "w [kg]", "Why?"])
    assert find_columns(table, typed) == expected


def test_ranges_and_patterns_at_the_command(command, three_groups):
    three_groups.rename(columns={"cluster": "run1", "poor": "run2"}).to_csv("t.csv", index=False)
    data = command("score", "t.csv", "--labels", "run*", "--columns", "x:y", "--json").json
    assert (data["comparison"]["best"], data["data"]["used"]) == ("run1", ["x", "y"])
    assert "No column matches 'z*'" in command("gap", "t.csv", "--log", "z*", status=2).notes[0]
    assert "Unknown column 'z'" in command("gap", "t.csv", "--ignore", "x:z", status=2).notes[0]


def test_figures_about_the_genes_are_no_samples_but_a_failed_sample_is(counts):
    rng = np.random.default_rng(0)
    counts = counts.rename(columns={SAMPLES[0]: "Total_1"}).assign(
        **{"late-9": rng.poisson(1, 300)}
    )
    before = {"baseMean": counts.mean(axis=1), "log2FoldChange": rng.normal(size=300)}
    before |= {"start_position": rng.integers(10**8, size=300), "exons": rng.poisson(9, 300)}
    table = pd.concat([pd.DataFrame(before), counts], axis=1).assign(Total=counts.sum(axis=1))
    turned = cv.read_table(io.StringIO(table.to_csv()), transpose=True)
    assert turned.index.tolist() == counts.columns.tolist()
    assert "baseMean" in " ".join(turned.attrs["notes"])


def test_a_sheet_of_words_with_no_header_keeps_its_first_line(command, three_groups):
    three_groups.index = [f"r{n}" for n in range(120)]
    three_groups[["x", "y"]].to_csv("x.csv")
    ("kind " + three_groups["cluster"].astype(str) + "a").iloc[::-1].to_csv("l.csv", header=False)
    with open("l.csv", "r+", encoding="utf-8") as file:
        file.write("r119,lone")
    run = command("score", "x.csv", "--annotations", "l.csv", "--labels", "V2", "--json")
    assert run.json["data"]["rows_used"] == 120
