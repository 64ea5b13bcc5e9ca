"""AnnData: the library's own where it is installed, and an object of the same shape anywhere."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustervet as cv

TYPES = np.repeat([0, 1, 2, 3], [90, 80, 70, 60])
GENES = pd.Index([f"gene{n}" for n in range(300)])
RNG = np.random.default_rng(0)
# Each type has ten genes of its own. The types come in two far families.
RATES = np.where(np.arange(300) // 10 == TYPES[:, None], 12, 0.3) * RNG.lognormal(0, 0.3, (300, 1))
COUNTS = sparse.csr_matrix(RNG.poisson(RATES).astype(np.float32))
PCA = RNG.normal(size=(300, 6)) + np.array([[0, 0], [0, 9], [50, 0], [50, 9]])[TYPES] @ np.eye(2, 6)
OBS = pd.DataFrame(
    {
        "type": pd.Categorical(np.array(list("BTNM"))[TYPES]),
        "depth": RATES.sum(axis=1) + 50 * TYPES,
        "coarse": pd.Categorical((TYPES // 2).astype(str)),
        "right": pd.Categorical(TYPES.astype(str)),
        "fine": pd.Categorical(np.where((TYPES == 0) & (PCA[:, 2] > 0), 4, TYPES).astype(str)),
    },
    [f"cell{n}" for n in range(300)],
)


@pytest.fixture(params=["alike", "anndata"])
def make(request):
    def cells(X=COUNTS, **obsm):
        names = GENES[: X.shape[1]]
        if request.param == "alike":
            return SimpleNamespace(X=X, obs=OBS, obsm=obsm, var_names=names)
        anndata = pytest.importorskip("anndata")
        return anndata.AnnData(X, OBS.copy(), pd.DataFrame(index=names), obsm=obsm)

    return cells


def test_the_components_are_clustered_and_the_genes_mark_them(make):
    cells = make(X_pca=PCA)
    result = cv.analyze(cells, labels="right", truth="type", describe="depth")
    assert result.silhouette.mean == pytest.approx(silhouette_score(PCA, TYPES))
    assert result.agreement.adjusted_rand == 1
    assert result.to_frame().index.equals(OBS.index)
    assert list(result.to_frame(with_table=True))[:6] == [*OBS, "cluster"]
    assert set(result.profiles.markers["2"]) == set(GENES[20:30])
    assert "high gene3" in result.profiles.summary["3"]
    assert "high depth" in result.profiles.summary["3"]
    assert result.model.assign(cells).to_frame()["cluster"].to_dict() == OBS["right"].to_dict()


def test_another_matrix_can_be_named(make):
    cells = make(X_pca=PCA, X_umap=PCA[:, :2])
    assert cv.analyze(cells, labels="right", columns="X_umap").data.X.shape == (300, 2)
    assert cv.analyze(cells, labels="right", columns=GENES[:5]).data.used == list(GENES[:5])
    assert cv.analyze(cells, labels="right", columns="gene0:gene4").data.used == list(GENES[:5])
    assert cv.analyze(cells, labels="right", columns="gene?").data.used == list(GENES[:10])
    with pytest.raises(cv.InputError, match="X_umap"):
        cv.analyze(cells, columns="X_umpa")


@pytest.mark.slow
@pytest.mark.parametrize("X", [COUNTS, COUNTS.toarray(), COUNTS[:, :40]], ids=type)
def test_without_components_the_genes_are_clustered(make, X):
    result = cv.analyze(make(X))
    assert adjusted_rand_score(TYPES, result.labels) > 0.98
    assert "high gene1" in result.profiles.summary[1]
    assert result.to_frame().index.equals(OBS.index)
    assert result.predict(make(X)).tolist() == result.labels.tolist()


@pytest.mark.slow
def test_resolutions_are_ranked_by_their_borders(make, tmp_path):
    result = cv.analyze(make(X_pca=PCA), labels=["coarse", "fine", "right"])
    table = result.comparison.table
    assert table["silhouette"].idxmax() == "coarse"
    assert table["groups"].to_dict() == {"right": 4, "fine": 4, "coarse": 2}
    assert result.comparison.best == result.labels_name == "right"
    assert result.comparison.merges["fine"] == [["0", "4"]]
    result.to_html(tmp_path / "report.html")
    assert "In fine, merge 0 and 4." in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_resolutions_in_a_table_are_known_by_their_names():
    labels = {"RNA_snn_res.0.1": TYPES // 2, "RNA_snn_res.0.8": TYPES}
    assert cv.analyze(PCA, labels=labels).comparison.best == "RNA_snn_res.0.8"


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        lambda X: cv.silhouette(X, OBS["right"]).mean,
        lambda X: cv.estimate_silhouette(X, OBS["right"]).mean,
        lambda X: cv.metrics.silhouette_score(X, TYPES),
        lambda X: cv.metrics.davies_bouldin_score(X, TYPES),
        lambda X: cv.indices(X, TYPES).dunn,
        lambda X: cv.separation(X, TYPES).all_separated,
        lambda X: cv.choose_k(X).predict(X).tolist(),
        lambda X: cv.kmeans(X, 4).predict(X).tolist(),
        lambda X: cv.pam(X, 4).cost,
        lambda X: cv.hopkins(X).statistic,
        lambda X: cv.stability(X, 2, n_resamples=5).mean,
        lambda X: cv.gap_statistic(X, k_max=3, n_refs=2).gap.tolist(),
        lambda X: cv.shuffle_columns(X).tolist(),
        lambda X: cv.AutoKMeans().fit(X).predict(X).tolist(),
        lambda X: cv.AutoCluster().fit(X).predict(X).tolist(),
    ],
)
def test_other_calls_measure_the_components(make, call):
    assert call(make(X_pca=PCA)) == call(PCA)


def test_what_cannot_take_cells_says_so(make):
    with pytest.raises(cv.InputError, match="analyze"):
        cv.compare(make(X_pca=PCA), OBS[["coarse", "fine"]])
    with pytest.raises(cv.InputError, match="is an AnnData"):
        cv.agreement(make(), truth=TYPES)
