"""The parts of an analysis, each beside what a scikit-learn or R user would run for it.

Where ours is a whole `analyze`, it also searches for groups, and measures and describes the result.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, blobs, cells, counts, in_r, nested, timed

import clustervet as cv

# scikit-learn's silhouette of more rows would take minutes. Ours scores them all.
SCORED_ROWS = 20_000


def named(rows, columns, k=5, spread=4.0):
    X, labels = blobs(rows, columns, k, spread=spread)
    return pd.DataFrame(X).add_prefix("x"), labels


def best_k(X, ks):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    def score(k):
        labels = KMeans(k, n_init=10, random_state=0).fit_predict(X)
        return silhouette_score(X, labels, sample_size=min(len(X), SCORED_ROWS), random_state=0)

    return max(ks, key=score)


def sweeping(rows):
    return "scikit-learn sweep" + f" (silhouettes of {SCORED_ROWS:,} rows)" * (rows > SCORED_ROWS)


def levels_case(rows, columns):
    return Case(
        f"levels, {rows:,} × {columns}, 3 groups of 3",
        lambda: (nested(rows, columns)[0],),
        lambda X: list(cv.choose_k(X).levels),
        {sweeping(rows): partial(best_k, ks=range(2, 11))},
        agree=lambda levels, best: {3, 9, best} <= set(levels),
    )


def sweep_case(rows, columns):
    ks = range(2, 9)
    return Case(
        f"sweep of k = 2…8, {rows:,} × {columns}",
        lambda: (blobs(rows, columns, 5, spread=2.0)[0],),
        lambda X: cv.analyze(X, k=ks, method="kmeans", scale="none").k,
        {sweeping(rows): partial(best_k, ks=ks)},
    )


def mixture_case(rows, columns, k=5):
    """The answer is the BIC for each row."""

    def ours(X):
        from clustervet.clustering.adapter import as_clusterer
        from clustervet.clustering.mixtures import bic

        return bic(as_clusterer("gmm").fit(X, k, np.random.default_rng(0)).rule, X) / rows

    def scikit_learn(X):
        from sklearn.mixture import GaussianMixture

        return GaussianMixture(k, n_init=3, random_state=0).fit(X).bic(X) / rows

    def mclust(X):
        call = f'-Mclust(X, {k}, "VVV", verbose = FALSE)$bic / nrow(X)'
        return in_r(call, setup="library(mclust); set.seed(1)", X=X)

    return Case(
        f"Gaussian mixture, {rows:,} × {columns}, k = {k}, 3 starts",
        lambda: (blobs(rows, columns, k, spread=5.0)[0],),
        ours,
        {"scikit-learn": scikit_learn} | ({"mclust": mclust} if columns <= 16 else {}),
        agree=lambda mine, theirs: mine < theirs + 0.01,
    )


def rules_case(rows, columns):
    def ours(table, labels):
        result = cv.analyze(table, labels=labels, scale="standard")
        return timed(lambda: len(result.profiles.rules))

    def tree(table, labels):
        from sklearn.tree import DecisionTreeClassifier

        DecisionTreeClassifier(max_depth=4, random_state=0).fit(table, labels).score(table, labels)

    name = f"rules, {rows:,} × {columns}, k = 5"
    return Case(name, partial(named, rows, columns), ours, {"decision tree": tree}, agree=None)


def profiles_case(rows, columns):
    def ours(table, labels):
        from dataclasses import replace

        shown = cv.analyze(table, labels=labels, scale="standard").shown
        return timed(lambda: replace(shown).profiles.table.shape)

    def grouped(table, labels):
        table.groupby(labels).describe()

    name = f"profiles, {rows:,} × {columns}, k = 5"
    peers = {"pandas groupby.describe": grouped}
    return Case(name, partial(named, rows, columns), ours, peers, agree=None)


def workbook_case(rows, columns):
    def ours(table, labels):
        from clustervet.files.read import load
        from clustervet.files.write import write_table

        with tempfile.TemporaryDirectory() as folder:
            table.to_parquet(source := Path(folder, "in.parquet"))
            loaded, added = load(source), pd.DataFrame({"cluster": labels})
            return timed(write_table, Path(folder, "out.xlsx"), loaded, added)

    def by_pandas(table, labels):
        with tempfile.TemporaryDirectory() as folder:
            table.assign(cluster=labels).to_excel(Path(folder, "out.xlsx"), index=False)

    name = f"the workbook's rows, {rows:,} × {columns}"
    return Case(name, partial(named, rows, columns), ours, {"pandas": by_pandas}, agree=None)


def found_again(truth, labels):
    return cv.agreement(labels, truth=truth, noise=None).adjusted_rand


def no_worse(mine, theirs):
    return mine >= theirs - 0.02


def analyzed(X, truth):
    return found_again(truth, cv.analyze(X).labels)


def sparse_case(rows, columns):
    def latent_semantics(X, truth):
        from sklearn.cluster import KMeans
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.preprocessing import normalize

        weighted = TfidfTransformer(sublinear_tf=True).fit_transform(X)
        points = normalize(TruncatedSVD(50, random_state=0).fit_transform(weighted))
        k = best_k(points, range(2, 11))
        return found_again(truth, KMeans(k, n_init=10, random_state=0).fit_predict(points))

    name = f"analyze, {rows:,} × {columns:,} sparse counts"
    peers = {f"TruncatedSVD, then a {sweeping(rows)}": latent_semantics}
    return Case(name, partial(counts, rows, columns), analyzed, peers, agree=no_worse)


def cells_case(rows):
    def leiden(data, truth):
        import igraph
        from sklearn.neighbors import kneighbors_graph

        edges = np.transpose(kneighbors_graph(data.obsm["X_pca"], 15).nonzero())
        graph = igraph.Graph(rows, edges.tolist()).simplify()
        return found_again(truth, graph.community_leiden("modularity", n_iterations=2).membership)

    name = f"analyze, AnnData of {rows:,} cells, 2,000 genes and 50 components"
    peers = {"neighbours and igraph's Leiden": leiden}
    return Case(name, partial(cells, rows, 50), analyzed, peers, agree=no_worse)


def embeddings():
    rng = np.random.default_rng(0)
    truth = rng.integers(30, size=100_000)
    X = rng.normal(size=(30, 384)).astype("f4")[truth] + rng.standard_normal((100_000, 384), "f4")
    return X / np.linalg.norm(X, axis=1, keepdims=True), truth


def evoc(X, truth):
    from evoc import EVoC

    return found_again(truth, EVoC(random_state=0).fit_predict(X))


CASES = [
    Case(
        "analyze, 100,000 × 384 float32, 30 groups",
        embeddings,
        analyzed,
        {"EVoC": evoc},
        2,
        no_worse,
    ),
    *(levels_case(rows, 16) for rows in (1_000, 100_000)),
    *(sweep_case(rows, 16) for rows in (1_000, 100_000)),
    *(mixture_case(*shape) for shape in ((1_000, 16), (100_000, 16), (10_000, 160))),
    *(case(rows, 16) for case in (profiles_case, rules_case) for rows in (1_000, 100_000)),
    workbook_case(20_000, 16),
    *(sparse_case(rows, 20_000) for rows in (1_000, 100_000)),
    *(cells_case(rows) for rows in (1_000, 100_000)),
]
