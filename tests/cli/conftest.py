import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from clustervet.cli import main


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder, on 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def command(*arguments, status=0):
        returned = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert returned == status, err
        parsed = "--json" in arguments and not status
        data = json.loads(out, parse_constant=pytest.fail) if parsed else None
        notes = [line for line in err.splitlines() if "compiling" not in line]
        return SimpleNamespace(out=out, notes=notes, json=data)

    return command


@pytest.fixture
def three_groups(tmp_path):
    """Saved as groups.csv, with the true groups and a poor clustering."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [50, 40, 30])
    points = np.array([[0, 0], [12, 0], [0, 12]])[group] + rng.normal(size=(120, 2))
    table = pd.DataFrame(points, columns=["x", "y"])
    table = table.assign(cluster=[f"cluster_{g}" for g in group], poor=rng.integers(0, 3, 120))
    table.to_csv(tmp_path / "groups.csv", index=False)
    return table
