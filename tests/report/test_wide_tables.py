"""Tables with many clusters across, in the terminal."""

import pytest

from clustervet.render.blocks import Description, Fold, Opening, Section, Table, TableColumn
from clustervet.render.terminal import show


@pytest.mark.parametrize("width", [40, 80, 200])
def test_every_figure_is_whole_under_its_cluster(width, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    columns = [
        TableColumn(f"c{i}", [f"{1000 + i:,}", f"{i}.5"], color=i, shades=[0.9, -0.5 * (i % 2)])
        for i in range(30)
    ]
    table = Table([TableColumn("cluster", ["income", "age"], "prose"), *columns], "The caption.")
    show(Description(Opening("", "", [], "good"), [Section("All", [Fold("Folded", [table])])]))
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= width
    assert text.count("The caption.") == text.count("Folded") == 1
    lines = [line.replace("▲ ", "▲").replace("▼ ", "▼").split() for line in text.splitlines()]
    found = {
        start: [cell for line in lines if line[:1] == [start] for cell in line[1:]]
        for start in ("cluster", "income", "age")
    }
    assert found["cluster"] == [f"c{i}" for i in range(30)]
    assert found["income"] == [f"▲{1000 + i:,}" for i in range(30)]
    assert found["age"] == [f"{'▼' * (i % 2)}{i}.5" for i in range(30)]
