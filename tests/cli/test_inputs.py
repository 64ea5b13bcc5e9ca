"""Distance matrices, embeddings, sparse matrices and AnnData, from their own libraries' files."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

import clustervet as cv

pytestmark = pytest.mark.slow

GROUPS = np.repeat([0, 1, 2], [40, 30, 20])
NAMES = [f"s{row}" for row in range(90)]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 5)) + 10 * np.eye(5)[GROUPS]
COUNTS = sparse.csr_array(RNG.poisson(np.where(np.arange(400) // 40 == GROUPS[:, None], 2, 0.03)))


@pytest.mark.parametrize("file", ["square.csv", "lower.csv", "lower.xlsx", "short.csv"])
def test_a_distance_matrix_is_clustered_saved_and_assigned(command, file):
    table = pd.DataFrame(cdist(X, X), NAMES, NAMES)
    table = table if file == "square.csv" else table.where(np.tri(90, k=-1, dtype=bool))
    table = table.iloc[1:, :-1] if file == "short.csv" else table
    table.to_excel(file) if file.endswith("xlsx") else table.to_csv(file)
    said = command("analyze", file, "-o", "out.csv", "--save", "m.cvm", "--json").json
    assert said["silhouette"]["mean"] == pytest.approx(silhouette_score(X, GROUPS))
    assert pd.read_csv("out.csv", index_col=0)["cluster"][NAMES].tolist() == GROUPS.tolist()
    pd.DataFrame(cdist(10 * np.eye(5)[[2, 1]], X), ["a", "b"], NAMES).to_csv("new.csv")
    command("assign", "m.cvm", "new.csv", "-o", "placed.csv")
    assert pd.read_csv("placed.csv")["cluster"].tolist() == [2, 1]


def test_labels_beside_distances_are_scored_and_earlier_output_is_passed_over(command):
    pd.DataFrame(cdist(X, X), NAMES, NAMES).assign(grp=GROUPS).to_csv("d.csv")
    command("score", "d.csv", "--labels", "grp", "-o", "out.csv", "--report", "report.html")
    said = command("score", "out.csv", "--labels", "grp", "--json").json
    assert said["silhouette"]["mean"] == pytest.approx(silhouette_score(X, GROUPS))


@pytest.mark.parametrize("output", ["out.parquet", "out.csv", "out.xlsx"])
def test_an_embedding_column_comes_out_as_it_went_in(command, output):
    vectors = np.tile(X, 250).astype(np.float32)
    pl.DataFrame({"name": NAMES, "vector": vectors}).write_parquet("in.parquet")
    command("analyze", "in.parquet", "-o", output, "--save", "m.cvm")
    written = cv.read_table(output)
    assert list(written)[:3] == ["name", "vector", "cluster"]
    np.testing.assert_allclose(cv.analyze(written, labels="cluster").data.X, vectors, rtol=1e-6)
    command("assign", "m.cvm", "in.parquet", "-o", "placed.parquet")
    assert pd.read_parquet("placed.parquet")["cluster"].tolist() == GROUPS.tolist()


def test_sparse_counts_are_clustered_scored_and_assigned(command):
    sparse.save_npz("counts.npz", COUNTS.tocsc())
    command("analyze", "counts.npz", "-o", "out.csv", "--save", "m.cvm", "--report", "r.html")
    assert pd.read_csv("out.csv")["cluster"].tolist() == GROUPS.tolist()
    command("assign", "m.cvm", "counts.npz", "-o", "placed.csv")
    assert pd.read_csv("placed.csv")["cluster"].tolist() == GROUPS.tolist()
    pd.DataFrame({"made": GROUPS}).to_csv("labels.csv", index=False)
    said = command(
        "score", "counts.npz", "--annotations", "labels.csv", "--labels", "made", "--json"
    )
    assert said.json["silhouette"]["mean"] == pytest.approx(silhouette_score(COUNTS, GROUPS))
    assert cv.analyze(cv.read_table("counts.npz")).labels.tolist() == GROUPS.tolist()


def test_numpy_archives_hold_a_table_and_its_columns(command):
    np.savez("both.npz", X=X, y=GROUPS)
    assert command("analyze", "both.npz", "--truth", "y", "--json").json["agreement"]["purity"] == 1


def test_a_sparse_file_with_positions_outside_its_shape_is_refused(command):
    parts = {"data": [1.0], "indices": [9], "indptr": [0, 1, 1], "shape": [2, 3]}
    np.savez("bad.npz", format=b"csr", **parts)
    assert "cannot be read" in " ".join(command("analyze", "bad.npz", status=2).notes)


def test_h5ad_is_scored_by_its_obs(command):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"leiden": pd.Categorical(GROUPS.astype(str)), "depth": X[:, 0]}, NAMES)
    genes = pd.DataFrame(index=[f"gene{n}" for n in range(400)])
    anndata.AnnData(sparse.csr_matrix(COUNTS), obs, genes, obsm={"X_pca": X}).write_h5ad("c.h5ad")
    options = "--labels leiden --describe depth -o out.csv --save m.cvm --json"
    said = command("score", "c.h5ad", *options.split()).json
    assert said["silhouette"]["mean"] == pytest.approx(silhouette_score(X, GROUPS))
    assert "gene" in json.dumps(said["profiles"]["markers"])
    assert pd.read_csv("out.csv", index_col=0).index.tolist() == NAMES
    command("assign", "m.cvm", "c.h5ad", "-o", "placed.csv")
    assert pd.read_csv("placed.csv")["cluster"].tolist() == GROUPS.tolist()
    assert command("analyze", "c.h5ad", "--columns", "X", "--json").json["k"] == 3
    assert cv.analyze(cv.read_table("c.h5ad")).labels.tolist() == GROUPS.tolist()
