"""What leaves with a report, a picture, JSON or a model."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustervet as cv

pytestmark = pytest.mark.slow


@pytest.fixture
def people(tmp_path):
    """Saved in a folder. Each kind of secret has a spelling of its own."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1], [70, 50])
    table = pd.DataFrame(
        {
            "name": [f"Namesake {row}" for row in range(120)],
            "email": [f"hidden{row}@example.org" for row in range(120)],
            "salary": [*(98_760_000 + rng.integers(999, size=119)), "hidden by HR"],
            **{name: (rng.normal(700 + 90 * group, 9) + 0.1234).round(4) for name in "abc"},
        }
    ).astype({"c": object})
    table.loc[3, "c"] = "Strayword's note " * 9
    (tmp_path / "Clientfolder").mkdir()
    table.to_csv(tmp_path / "Clientfolder" / "people.csv", index=False)
    return table


def text_of(path):
    """Without the coordinates in pictures, which can spell any number."""
    return re.sub(r'\b(d|x|y|transform)="[^"]*"', "", Path(path).read_text("utf-8"))


@pytest.mark.parametrize("job", ["analyze", "gap"])
def test_by_default_a_row_is_only_its_number(command, people, tmp_path, job):
    folder = tmp_path / "Clientfolder"
    command(job, folder / "people.csv", "--ignore", "email", "salary", f"--report={folder}/r.html")
    page = text_of(folder / "r.html")
    assert not re.search("Namesake|hidden[ 0-9]by|example.org|9876|Strayword|Clientfolder", page)
    assert not [cell for cell in people["a"] if f"{cell:.6g}" in page and len(f"{cell:.6g}") > 6]
    assert "holds summaries and row numbers" in page
    assert f"clustervet {job} people.csv" in page


@pytest.mark.parametrize("ignored", [["email", "salary"], ["email", "salary", "name"]])
def test_ignored_cells_appear_nowhere(command, people, ignored):
    options = "--report r.html --show-rows --plots plots --plot-format svg --save m.cvm --json"
    run = command("analyze", "Clientfolder/people.csv", "--ignore", *ignored, *options.split())
    page, model = text_of("r.html"), zipfile.ZipFile("m.cvm").read("model.json").decode()
    everything = "".join([page, model, run.out, *map(text_of, Path("plots").iterdir())])
    assert not re.search(
        r"hidden by|example\.org|9876\d{4}\b|Clientfolder", everything.replace("0.9876", "")
    )
    assert ("Namesake" in page) == ("Namesake" in everything) == ("name" not in ignored)
    assert f"{people['a'][0]:.6g}" in page
    assert "names and cells. Take care" in page


def test_a_cluster_of_one_row_does_not_give_its_cells_away(people, tmp_path):
    table = people[["a", "b"]].copy()
    table.loc[0] = 54321, 700
    cv.analyze(table, labels=[2] + [0] * 69 + [1] * 50).to_html(tmp_path / "r.html")
    assert "54,321" not in text_of(tmp_path / "r.html")


def test_profiles_name_no_person(people, tmp_path):
    table = people[["a", "b"]].assign(c=people["b"] * people["a"] % 7, source="web")
    table["agent name"] = np.repeat(["Zedra Quux", "Ann Other"], [70, 50])
    table.loc[:50, "source"], table.loc[99, "source"] = "shop", "Dr Jane Roe"
    result = cv.analyze(table, k=2, categories="describe")
    for show_rows in (False, True):
        result.to_html(tmp_path / "r.html", show_rows=show_rows)
        page = text_of(tmp_path / "r.html")
        assert "source=web" in page
        assert ("Ann Other" in page, "Jane Roe" in page) == (show_rows, show_rows)
