"""Results that version 0.1 pickled, against what that version said of them."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustervet as cv

STORED = Path(__file__).with_name("stored")
SAID = json.loads((STORED / "pickled.json").read_text())


@pytest.fixture
def unpacked(tmp_path):
    pytest.importorskip("pandas", "3.1", reason="0.1 needed it, and its pickles hold its arrays")

    def unpacked(name):
        path = tmp_path / f"{name}.pkl"
        path.write_bytes(gzip.decompress((STORED / f"{name}.pkl.gz").read_bytes()))
        return path

    return unpacked


@pytest.mark.parametrize("name", SAID)
def test_labels_silhouettes_and_predictions_are_the_same(name, unpacked):
    result, said = cv.migrate_pickle(unpacked(name)), SAID[name]
    new = pd.read_csv(STORED / "new.csv")
    assert type(result) is cv.Analysis
    assert result.labels.tolist() == said["labels"]
    np.testing.assert_allclose(result.to_frame()["silhouette"], said["silhouettes"], atol=1e-6)
    assert result.predict(new).tolist() == said["predicted"]
    assert result.model.assign(new).labels.tolist() == said["predicted"]
    assert pickle.loads(pickle.dumps(result)).predict(new).tolist() == said["predicted"]
    assert result.shown in result.candidates
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_ranking_keeps_its_order(unpacked):
    result = cv.migrate_pickle(unpacked("ranked"))
    assert [each.name for each in result.candidates] == list(result.comparison.table.index)
    assert result.labels_name == result.comparison.best


@pytest.mark.parametrize("name", ["rings", "ward", "given"])
def test_the_saved_model_leaves_the_rows_behind(name, unpacked, tmp_path):
    result = cv.migrate_pickle(unpacked(name))
    result.model.save(tmp_path / "model.cvm")
    model = cv.load_model(tmp_path / "model.cvm")
    stored = {
        value for array in np.load(tmp_path / "model.cvm").values() for value in _floats(array)
    }
    assert not any(set(row) <= stored for row in result.data.X.tolist())
    same = model.predict(result.data.table) == result.labels
    assert same[result.data.kept].mean() == model.reproduced


def _floats(member):
    return member.ravel().tolist() if isinstance(member, np.ndarray) else []


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a,b\n1,2\n", "Cannot read"), (pickle.dumps([1]), "holds no result"), (b"", "Cannot read")],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "other.pkl").write_bytes(content)
    with pytest.raises(cv.InputError, match=message):
        cv.migrate_pickle(tmp_path / "other.pkl")
