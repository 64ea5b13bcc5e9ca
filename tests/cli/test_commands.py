import io
import os
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, rand_score, silhouette_samples, silhouette_score

import clustervet

ADDED = [
    "cluster",
    "silhouette",
    "silhouette_a",
    "silhouette_b",
    "neighbor",
    "confidence",
    "outlier",
]

COMMANDS = ("analyze", "score", "gap", "assign", "app")


def test_the_heart_job(command, examples, heart):
    job = "analyze", examples / "heart.csv", "--truth", "disease", "-k", "2"
    text = command(*job, "--output", "out.csv").out
    rows = pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(rows[heart.columns], heart)
    assert list(rows.columns[14:]) == ADDED
    for cluster, counts in pd.crosstab(rows["cluster"], rows["disease"]).iterrows():
        purity = counts.max() / counts.sum()
        assert re.search(rf"{cluster} +{counts.absent} +{counts.present} +\S+ +{purity:.3f}", text)
    assert re.search(
        rf"Simple matching \(Rand\) +{rand_score(rows.disease, rows.cluster):.3f}", text
    )
    assert re.search(rf"all +303 +{rows['silhouette'].mean():.3f}", text)
    assert (
        sum(int(n.replace(",", "")) for n in re.findall(r"f[01]{2} = ([\d,]+)", text)) == 303 * 151
    )
    assert "Filled 6 missing cells" in text
    assert max(map(len, text.splitlines())) <= 80

    data = command(*job, "--json").json
    assert (data["k"], data["data"]["rows"], list(data["data"]["skipped"])) == (2, 303, ["disease"])
    expected = adjusted_rand_score(rows["disease"], rows["cluster"])
    assert data["agreement"]["adjusted_rand"] == pytest.approx(expected)
    assert text.split()[:4] == data["verdict"]["headline"].split()[:4]


def test_the_gap_job(command, examples):
    blobs = pd.read_excel(examples / "blobs.xlsx", engine="openpyxl")
    total = ((blobs - blobs.mean()) ** 2).to_numpy().sum()
    text = command("gap", examples / "blobs.xlsx").out
    assert "k = 3" in text.splitlines()[0]
    assert re.search(rf"X1 +300 +{blobs['X1'].mean():.3f} +{blobs['X1'].std():.3f}", text)
    assert len(re.findall(rf"\n +1 +{total:,.1f} +{np.log(total):.3f}", text)) == 2
    gaps = command("gap", examples / "blobs.xlsx", "--json").json["gap"]
    assert {name: gap["k"] for name, gap in gaps.items()} == {"permutation": 3, "pca": 3}
    assert gaps["pca"]["wss"][0] == pytest.approx(total)


def test_gap_options(command, examples):
    options = "--reference uniform pca --k-max 5 --refs 4 --starts 2 --rule first_max --json"
    gaps = command("gap", examples / "blobs.xlsx", *options.split()).json["gap"]
    assert list(gaps) == ["uniform", "pca"]
    assert (len(gaps["uniform"]["gap"]), gaps["uniform"]["rule"]) == (5, "first_max")


def test_score_ranks_and_keeps_the_labels(command, three_groups):
    run = command("score", "groups.csv", "--labels", "poor", "CLUSTER", "-o", "out.xlsx")
    assert re.search(r"1 +cluster .*\n +2 +poor", run.out)
    rows = pd.read_excel("out.xlsx", sheet_name="rows", engine="openpyxl")
    expected = silhouette_samples(three_groups[["x", "y"]], three_groups["cluster"])
    np.testing.assert_allclose(rows["silhouette_2"], expected, atol=1e-6)
    assert rows["cluster"].tolist() == three_groups["cluster"].tolist()
    sheets = openpyxl.load_workbook("out.xlsx").sheetnames
    assert (sheets[0], sheets[-1]) == ("Profiles", "rows")


def test_score_options(command, three_groups):
    options = "--labels poor --columns x,y --metric manhattan --noise 2 --truth cluster --json"
    data = command("score", "groups.csv", *options.split()).json
    kept = three_groups[three_groups["poor"] != 2]
    expected = silhouette_score(kept[["x", "y"]], kept["poor"], metric="manhattan")
    assert data["silhouette"]["mean"] == pytest.approx(expected, abs=1e-6)


def test_preparation_options(command, examples):
    options = "--ignore age thal --log cholesterol --scale minmax --missing drop --truth last -k 2"
    data = command("analyze", examples / "heart.csv", *options.split(), "--json").json["data"]
    assert {"age", "thal", "disease"} <= set(data["skipped"])
    assert (data["logged"], data["scale"], data["rows_used"]) == (["cholesterol"], "minmax", 299)


@pytest.mark.parametrize("method", ["auto", "pam", "ward", "gmm", "hdbscan"])
def test_each_method_finds_clear_groups(command, three_groups, method):
    options = "--columns", "x", "y", "--truth", "cluster", "--method", method
    assert re.search(r"Adjusted Rand +1\.000", command("analyze", "groups.csv", *options).out)


def test_threads_change_nothing(command, examples):
    job = "gap", examples / "blobs.xlsx", "--json"
    assert command(*job, "--threads", 1).out == command(*job, "--threads", 2).out
    assert command(*job, "--seed", 1).out != command(*job).out


def test_several_files_are_one_table(command, three_groups):
    os.mkdir("parts")
    three_groups[:70].to_parquet("parts/a.parquet", index=False)
    three_groups[70:].to_parquet("parts/b.parquet", index=False)
    for files in "parts", "parts/*.parquet":
        command("score", files, "--labels", "cluster", "-o", "out.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").iloc[:, :4], three_groups)


def test_a_label_is_the_same_in_files_that_type_it_differently(command, three_groups):
    table = three_groups[["x", "y"]].assign(made=["1"] * 50 + ["2"] * 40 + ["other"] * 30)
    table[:60].to_csv("a.csv", index=False)
    table[60:].to_csv("b.csv", index=False)
    run = command("score", "a.csv", "b.csv", "--labels", "made", "--json", "-o", "out.parquet")
    assert run.json["k"] == 3
    assert pd.read_parquet("out.parquet")["made"].tolist() == table["made"].tolist()


def test_a_note_on_a_row_names_its_file(command, three_groups):
    table = three_groups[["x", "y", "poor"]].astype(object)
    table.loc[70, "x"] = "oops"
    table[:60].to_csv("a.csv", index=False)
    table[60:].to_csv("b.csv", index=False)
    notes = command("score", "a.csv", "b.csv", "--labels", "poor").notes
    assert any("b.csv" in note and "'oops' in row 12" in note for note in notes)


def test_match_case(command, three_groups):
    known = three_groups["cluster"].map({"cluster_0": "yes", "cluster_1": "YES", "cluster_2": "no"})
    three_groups.assign(known=known).to_csv("known.csv", index=False)
    job = "score", "known.csv", "--labels", "cluster", "--truth", "known", "--json"
    assert command(*job, "--match-case").json["agreement"]["adjusted_rand"] == 1
    assert command(*job).json["agreement"]["adjusted_rand"] < 0.7


def test_gap_keeps_the_classes_out(command, examples):
    options = "--truth last --ignore age --refs 2 --json"
    data = command("gap", examples / "heart.csv", *options.split()).json["data"]
    assert set(data["skipped"]) == {"age", "disease"}


def test_every_option_that_a_message_names_exists(command):
    helps = "".join(command(name, "--help").out for name in COMMANDS)
    option = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*")
    sources = Path(clustervet.__file__).parent.rglob("*.py")
    source = "".join(path.read_text("utf-8") for path in sources)
    keywords = set(re.findall(r"\boption\(\s*['\"]([a-z_]+)", source)) - {"k"}
    named = {*option.findall(source), *(f"--{word.replace('_', '-')}" for word in keywords)}
    assert named - set(option.findall(helps)) == {"--help"}


def test_standard_input_with_notes_on_stderr(command, three_groups, monkeypatch):
    saved = three_groups[["x", "y"]].astype(object)
    saved.loc[5, "x"] = "oops"
    piped = io.BytesIO(saved.to_csv(index=False, sep=";").encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    run = command("analyze", "-", "--json", "-o", "out.csv")
    assert any("'oops' in row 7" in note for note in run.notes)
    assert pd.read_csv("out.csv", sep=";")["x"][5] == "oops"


def test_our_own_output_can_be_analysed_again(command, three_groups):
    command("analyze", "groups.csv", "--ignore", "cluster", "poor", "-o", "out.csv")
    run = command("analyze", "out.csv", "--ignore", "cluster", "poor", "--json")
    assert run.json["data"]["used"] == ["x", "y"]


@pytest.mark.slow
@pytest.mark.parametrize("job", [["analyze"], ["gap", "--refs", "3"]])
def test_report_and_plots(command, three_groups, tmp_path, job):
    options = "--columns x y --report r.html --plots figures --plot-format svg"
    command(job[0], "groups.csv", *job[1:], *options.split())
    assert f"clustervet {job[0]} groups.csv" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("figures/*.svg"))) >= 3


def test_users_text_stays_text(command, three_groups):
    marked = {"cluster_0": "[red]a[/b]", "cluster_1": "\x1b[2Jb\x9b", "cluster_2": ":cat:\u202e"}
    table = three_groups.replace({"cluster": marked}).rename(columns={"x": "[/x]\x07"})
    table.assign(truth=table["cluster"]).to_csv("marked.csv", index=False)
    run = command(
        "score", "marked.csv", "--labels", "cluster", "--truth", "truth", "--encoding=utf8"
    )
    failed = command("score", "marked.csv", "--labels", "[/y]\x1b", status=2)
    for shown in "[red]a[/b]", r"\x1b[2Jb\x9b", r":cat:\u202e", r"[/x]\x07":
        assert shown in run.out
    assert all(line.isprintable() for line in [*run.out.split("\n"), *run.notes, *failed.notes])


def test_fifty_clusters_with_long_names_fit_80_columns(command):
    rng = np.random.default_rng(0)
    group = np.arange(1000) % 50
    table = pd.DataFrame(rng.uniform(0, 99, (50, 3))[group] + rng.normal(size=(1000, 3)))
    names = [f"a long and wordy cluster name {g}" for g in group]
    table.add_prefix("axis").assign(made=names, known=names).to_csv("many.csv", index=False)
    text = command("score", "many.csv", "--labels", "made", "--truth", "known").out
    assert max(map(len, text.splitlines())) <= 80
    assert len(re.findall(r"\n a lo\S*….*name \d+ +20 +2% +0\.\d{3} ", text)) == 50
    assert len(re.findall(r" 0\.000 +1\.000\n", text)) == 51


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze grups.csv", "Did you mean 'groups.csv'"),
        ("analyze groups.csv --truth clustr", "Did you mean 'cluster'"),
        ("analyze groups.csv -k many", "many"),
        ("analyze groups.csv -k 0", "-k takes a whole number from 1"),
        ("analyze groups.csv -k 500", "500"),
        ("analyze groups.csv --scale big", "standard"),
        ("analyze groups.csv --metric euclidian", "Did you mean 'euclidean'"),
        ("analyze groups.csv --thruth cluster", "--truth"),
        ("analyze groups.csv --threads 0", "threads"),
        ("analyze groups.csv --seed -1", "seed"),
        ("analyze groups.csv --sheet 2", "not a workbook"),
        ("analyze groups.csv --decimal x", "decimal mark"),
        ("analyze --columns x y groups.csv", "Name the file"),
        ("analyse groups.csv", "analyze"),
        ("score groups.csv", "--labels"),
        ("gap groups.csv --refs 0", "--refs"),
        ("gap groups.csv -o groups.csv", "would replace the input"),
        ("gap groups.csv --report ./groups.csv", "would replace the input"),
        ("gap absent.csv -o out.docx", "which format"),
        ("gap absent.csv -o nowhere/out.csv", "no folder"),
        ("gap absent.csv -o .", "not a file"),
        ("gap absent.csv --report out.pdf", ".html"),
        ("gap absent.csv --plots groups.csv/figures", "no folder"),
        ("gap groups.csv --worker-memory 1GB", "--scheduler local"),
        ("score groups.csv --labels cluster --scheduler local", "Parquet files only"),
    ],
)
def test_bad_input_gets_one_message(command, three_groups, line, message):
    run = command(*shlex.split(line), status=2)
    [error] = run.notes
    assert error.startswith("Error: ")
    assert message in error
    assert not run.out
    assert os.listdir() == ["groups.csv"]


def test_a_link_to_the_input_is_the_input(command, three_groups):
    os.link("groups.csv", "same.csv")
    assert "replace the input" in command("gap", "groups.csv", "-o", "same.csv", status=2).notes[0]


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_shows_examples_that_parse(command, name):
    from clustervet.cli.commands import cli
    from clustervet.cli.lists import with_repeated_options

    lines = re.findall(rf"\n +clustervet ({name}.+)", command(*name.split(), "--help").out)
    assert len(lines) >= 3
    for line in lines:
        words = [*with_repeated_options(shlex.split(line))]
        assert cli.parse_args(words, exit_on_error=False)[0].__name__ == line.split()[0]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
@pytest.mark.parametrize("name", ["loop", "loop/in", "n" * 300])
@pytest.mark.parametrize(
    "job", ["{}.csv", "{}", "groups.csv -o {}.csv", "groups.csv --save {}", "groups.csv --plots {}"]
)
def test_names_that_cannot_be_opened(command, three_groups, name, job):
    for link in "loop", "loop.csv":
        os.symlink(link, link)
    [message] = command("gap", *job.format(name).split(), status=2).notes
    assert re.search("symbolic links|too long", message)
