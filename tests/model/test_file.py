"""The model file: what it refuses, and that nothing but a refusal comes of damage."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from zips import rewrite

import clustervet as cv
from clustervet.model import archive


@pytest.fixture(scope="module")
def result(customers):
    return cv.analyze(customers(120, 0), k=3, method="kmeans", categories="use")


@pytest.fixture
def path(result, tmp_path):
    result.model.save(tmp_path / "model.cvm")
    return tmp_path / "model.cvm"


def npy(array, **options):
    stream = io.BytesIO()
    np.save(stream, array, **options)
    return lambda _: stream.getvalue()


def edited(**changes):
    def edit(text):
        document = json.loads(text)
        for name, value in changes.items():
            (document if name in document else document["model"])[name] = value
        return json.dumps(document)

    return edit


def test_it_is_strict_json_and_arrays_and_always_the_same(result, path):
    first = path.read_bytes()
    cv.load_model(path).save(path)
    assert path.read_bytes() == first
    with zipfile.ZipFile(path) as file:
        document = json.loads(file.read("model.json"), parse_constant=pytest.fail)
        centers = np.load(file.open(document["model"]["rule"]["points"]))
    assert (document["format"], document["version"]) == ("clustervet model", 2)
    means = [result.data.X[result.labels == cluster].mean(axis=0) for cluster in range(3)]
    np.testing.assert_allclose(centers, means, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", edited(version=3), "newer format.*Upgrade"),
        ("model.json", edited(format="other"), "not a clustervet model"),
        ("model.json", edited(version="one"), "damaged"),
        ("model.json", edited(clusters=[0]), "damaged"),
        ("model.json", edited(temperature=0), "damaged"),
        ("model.json", edited(cuts="absent.npy"), "damaged"),
        ("model.json", edited(rule={"type": "os.system"}), "damaged"),
        ("model.json", lambda _: "[" * 100_000, "damaged"),
        ("model.json", lambda _: " " * (archive.MAX_DOCUMENT_BYTES + 1), "too large"),
        ("rule/points.npy", npy(np.array([print], object), allow_pickle=True), "damaged"),
        ("rule/points.npy", npy(np.zeros((3, 2))), "damaged"),
        ("rule/points.npy", lambda old: old[:-8] + np.float64("nan").tobytes(), "damaged"),
        ("rule/points.npy", lambda old: old.replace(b"(3, 7)", b"(3, 7000000000000)"), "damaged"),
        ("rule/owners.npy", npy(np.array([0, 2, 2])), "damaged"),
        ("support/centers.npy", npy(np.zeros((3, 1))), "damaged"),
    ],
)
def test_changed_files_are_refused(path, name, change, message):
    rewrite(path, name, change)
    with pytest.raises(cv.InputError, match=message):
        cv.load_model(path)


def test_other_files_are_refused(result, path):
    for content in (b"", b"a,b\n1,2\n", pickle.dumps(result.model)):
        path.write_bytes(content)
        with pytest.raises(cv.InputError, match="not a clustervet model"):
            cv.load_model(path)
    with pytest.raises(cv.InputError, match="Cannot open"):
        cv.load_model(path.parent)


def test_cut_or_flipped_bytes_give_a_refusal_or_the_same_model(path, customers):
    whole, new, rng = path.read_bytes(), customers(30, 1), np.random.default_rng(0)
    expected, refused = cv.load_model(path).assign(new).to_frame(), 0
    for at in rng.integers(len(whole), size=150):
        flipped = whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :]
        path.write_bytes(flipped if at % 4 else whole[:at])
        try:
            assert cv.load_model(path).assign(new).to_frame().equals(expected)
        except cv.InputError:
            refused += 1
    assert refused > 75


def test_a_failed_save_keeps_the_old_file(result, path, monkeypatch):
    before = path.read_bytes()
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(cv.InputError, match="too large"):
        result.model.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_function_is_no_metric_for_a_file(customers, tmp_path):
    table = customers(40, 0)
    result = cv.analyze(table, k=3, metric=lambda a, b: np.abs(a - b).max())
    assert result.predict(table).tolist() == result.labels.tolist()
    with pytest.raises(cv.InputError, match="own distance function"):
        result.model.save(tmp_path / "model.cvm")
