"""Model files of every format, against what they said when they were written."""

import json
from pathlib import Path

import numpy as np
import pytest

import clustervet as cv
from clustervet.model import archive

STORED = Path(__file__).with_name("stored")
SAID = json.loads((STORED / "saved.json").read_text())


@pytest.mark.parametrize("name", SAID)
def test_a_stored_model_assigns_as_it_did(name):
    said = SAID[name]
    arrivals = cv.read_table(STORED / said.get("arrivals", "arrivals.csv"))
    new = cv.load_model(STORED / f"{name}.cvm").assign(arrivals)
    assert new.labels.tolist() == said["labels"]
    np.testing.assert_allclose(new.confidence, said["confidence"], atol=1e-4)
    assert np.flatnonzero(new.unusual).tolist() == said["unusual"]
    assert new.drift.shifted == said["shifted"]


def test_every_format_has_stored_files():
    assert {int(name.rpartition("-")[2]) for name in SAID} == set(range(1, archive.VERSION + 1))
