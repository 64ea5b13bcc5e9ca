"""Columns of lists, sparse matrices, and columns that only describe."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustervet as cv

TOPICS = np.repeat([0, 1, 2], [50, 40, 30])
VECTORS = np.random.default_rng(0).normal(size=(120, 16)).round(6) + 9 * np.eye(16)[TOPICS]
TEXTS = [f"note {n} is about my {['card', 'flight', 'recipe'][t]}" for n, t in enumerate(TOPICS)]
CELLS = {"text": TEXTS, "stars": np.arange(120.0) % 13 * 100, "vector": VECTORS.tolist()}
TABLES = {
    "lists": lambda: pd.DataFrame(CELLS),
    "arrays": lambda: pd.DataFrame(CELLS | {"vector": list(VECTORS)}),
    "text": lambda: pd.DataFrame(CELLS | {"vector": list(map(str, VECTORS.tolist()))}),
    "arrays in CSV": lambda: cv.read_table(io.StringIO(TABLES["arrays"]().to_csv(index=False))),
    "NumPy's numbers": lambda: pd.DataFrame(CELLS | {"vector": [str(list(v)) for v in VECTORS]}),
    "NumPy's repr": lambda: pd.DataFrame(CELLS | {"vector": list(map(repr, VECTORS))}),
    "PostgreSQL": lambda: pd.DataFrame(
        CELLS | {"vector": [f"{{{str(v)[1:-1]}}}" for v in VECTORS.tolist()]}
    ),
    "batches of one": lambda: pa.table(CELLS | {"vector": VECTORS[:, None].tolist()}),
    "arrow": lambda: pa.table(CELLS),
    "arrow in pandas": lambda: pa.table(CELLS).to_pandas(types_mapper=pd.ArrowDtype),
    "polars list": lambda: pl.DataFrame(CELLS),
    "polars array": lambda: pl.DataFrame(CELLS | {"vector": VECTORS}),
}


def documents(rows, words, topics, length, own=0.4, seed=0):
    """Counts of words with Zipf's frequencies, of which a share are a topic's `own`."""
    rng = np.random.default_rng(seed)
    topic, chances = np.arange(rows) % topics, 1 / np.arange(1, words + 1)
    row = np.repeat(np.arange(rows), rng.poisson(length, rows) + 2)
    usual = rng.choice(words, len(row), p=chances / chances.sum())
    special = words - 1 - 40 * topic[row] - rng.integers(40, size=len(row))
    word = np.where(rng.random(len(row)) < own, special, usual)
    return sparse.csr_array((np.ones(len(row)), (row, word)), (rows, words)), topic


@pytest.mark.parametrize("form", TABLES)
def test_a_column_of_lists_is_the_features(form):
    table = TABLES[form]()
    result = cv.analyze(table, labels=TOPICS)
    np.testing.assert_allclose(result.data.X, VECTORS)
    assert result.data.described == ["stars"]
    assert list(result.to_frame(with_table=True))[:4] == [*CELLS, "cluster"]
    assert result.predict(table).tolist() == result.predict(VECTORS).tolist() == TOPICS.tolist()
    expected = silhouette_score(VECTORS, TOPICS)
    assert cv.silhouette(table["vector"], TOPICS).mean == pytest.approx(expected)


def test_a_row_with_no_embedding_has_no_cluster():
    table = pd.DataFrame({"vector": [None, [], *VECTORS[2:]]})
    result = cv.analyze(table, k=3)
    assert result.labels.tolist() == result.predict(table).tolist() == [-1, -1, *TOPICS[2:]]
    assert result.predict(table.iloc[-1]).tolist() == [2]


def test_unclear_embeddings_are_refused():
    table = pd.DataFrame(CELLS)
    with pytest.raises(cv.InputError, match="Name only one"):
        cv.analyze(table.assign(other=table["vector"]))
    with pytest.raises(cv.InputError, match="Row 120 of 'vector' holds 2 numbers"):
        cv.analyze(table.assign(vector=[*VECTORS[1:], [1, 2]]))
    with pytest.raises(cv.InputError, match="Row 1 of 'vector' holds 2 numbers"):
        cv.analyze(table.assign(vector=[[1, 2], *VECTORS[1:]]))
    with pytest.raises(cv.InputError, match="saved with"):
        cv.analyze(table.assign(vector=[str(np.tile(v, 96)) for v in VECTORS]))
    with pytest.raises(cv.InputError, match="need their embedding"):
        cv.analyze(table, labels=TOPICS).predict(table[["text"]])


def test_a_short_list_among_measurements_is_passed_over():
    table = pd.DataFrame(VECTORS[:, :3]).assign(tags=[[1, 2]] * 120)
    assert cv.analyze(table, labels=TOPICS).data.X.shape == (120, 3)


def test_describing_columns_take_no_part_and_are_profiled():
    table = pd.DataFrame(VECTORS[:, :3]).assign(spend=100.0 * TOPICS + np.arange(120), text=TEXTS)
    result = cv.analyze(table, labels=TOPICS, describe=["spend", "text"])
    np.testing.assert_allclose(result.data.X, VECTORS[:, :3])
    spend = result.profiles.to_frame().query("column == 'spend'")["value"]
    np.testing.assert_allclose(spend, table["spend"].groupby(TOPICS).mean())
    assert result.profiles.markers == {0: ["“card”"], 1: ["“flight”"], 2: ["“recipe”"]}
    assert result.predict(table.iloc[:, :3]).tolist() == TOPICS.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("weigh", [lambda X: X, TfidfTransformer().fit_transform])
def test_sparse_rows_are_reduced_and_the_model_reduces_new_ones(weigh, tmp_path):
    (X, topics), (new, _) = documents(600, 3000, 4, 40), documents(600, 3000, 4, 40, seed=1)
    result = cv.analyze(weigh(X))
    assert adjusted_rand_score(topics, result.labels) == 1
    result.model.save(tmp_path / "model.cvm")
    assigned = cv.load_model(tmp_path / "model.cvm").assign(weigh(new))
    assert assigned.labels.tolist() == result.labels.tolist()
    assert not assigned.drift.drifted
    assert adjusted_rand_score(topics, cv.choose_k(weigh(X)).predict(weigh(new))) == 1
    with pytest.raises(cv.InputError, match="same vocabulary"):
        result.predict(new[:, 1:])


@pytest.mark.slow
def test_sparse_columns_of_a_frame_name_the_markers():
    X, topics = documents(300, 1000, 2, 40)
    table = pd.DataFrame.sparse.from_spmatrix(X, columns=[f"w{n}" for n in range(1000)])
    result = cv.analyze(table.assign(topic=topics), labels="topic")
    assert all(int(word[1:]) >= 960 for word in result.profiles.markers[0])
    assert result.silhouette.mean == pytest.approx(silhouette_score(X, topics))
    assert result.predict(table.iloc[:, ::-1]).tolist() == topics.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("length", [4, 10, 60])
def test_common_words_make_no_groups(length):
    assert cv.analyze(documents(1500, 2000, 1, length, own=0)[0]).choice.k == 1


@pytest.mark.slow
def test_a_large_sparse_matrix_is_never_made_dense():
    X, topics = documents(20_000, 50_000, 5, 50)
    tracemalloc.start()
    labels = cv.analyze(X).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(topics, labels) > 0.99
    assert peak < 0.05 * 8 * 20_000 * 50_000
    with pytest.raises(cv.InputError, match="reduce it first"):
        cv.kmeans(X, 5)
