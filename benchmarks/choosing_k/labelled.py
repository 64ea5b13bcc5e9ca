"""How well analyze finds the known classes of real data, beside the established methods.

python benchmarks/choosing_k/labelled.py FOLDER... --cache build/choosing_k

A folder holds CSV files whose reference partitions are the columns `class` and `class_2`, or .npz
files with the arrays `X` and `y`. A score is the adjusted Rand with the nearest reference. A method
that is told k is told each reference's in turn. The peers get the features that analyze prepares,
and each of their noise rows joins its nearest clustered row.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

import clustervet as cv
from clustervet.features.columns import as_table
from clustervet.features.prepare import prepare

RIVALS = ("best silhouette", "Leiden", "UMAP + HDBSCAN", "EVoC", "mclust")


def load(path):
    """The table, and its references as codes. A row of unknown class has −1."""
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return arrays["X"], [pd.factorize(arrays["y"])[0]]
    table = pd.read_csv(path)
    classes = table.columns.intersection(["class", "class_2"])
    return table.drop(columns=classes), [pd.factorize(table[name])[0] for name in classes]


def nearest_rand(partitions, references):
    """The best match of any partition with any reference. A method that failed scores 0."""
    pairs = ((labels, y) for labels in partitions if labels is not None for y in references)
    return max((adjusted_rand_score(y[y >= 0], labels[y >= 0]) for labels, y in pairs), default=0)


def over_all_rows(labels, data):
    placed = np.full(data.rows, -1)
    placed[data.kept] = labels
    return placed


def ours(table, ks, seed):
    result = cv.analyze(table, rng=seed)
    levels = [over_all_rows(labels, result.data) for labels in result.choice.levels.values()]
    return {
        "analyze": [result.labels],
        "best of levels": [result.labels, *levels],
        "told k: analyze": [cv.analyze(table, k=k, rng=seed).labels for k in ks],
    }


def theirs(table, ks, cache):
    data = prepare(as_table(table))

    def answer(name, k):
        if (labels := peers.answer(name, data.X, k, cache)) is None:
            return None
        if (noise := labels < 0).any():
            labels[noise] = labels[~noise][pairwise_distances_argmin(data.X[noise], data.X[~noise])]
        return over_all_rows(labels, data)

    found = {name: [answer(name, max(ks))] for name in RIVALS}
    return found | {f"told k: {name}": [answer(name, k) for k in ks] for name in peers.TOLD_K}


def scores_in(folder, options):
    scores = {}
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.npz")]):
        table, references = load(path)
        ks = sorted({int(y.max()) + 1 for y in references})
        found = {} if options.peers_only else ours(table, ks, options.seed)
        found |= theirs(table, ks, options.cache) if options.cache else {}
        scores[path.stem] = {name: nearest_rand(found[name], references) for name in found}
    return pd.DataFrame(scores).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--cache", type=Path, help="run the peers too, keeping their answers here")
    parser.add_argument("--peers-only", action="store_true", help="do not run analyze")
    parser.add_argument("--means-only", action="store_true", help="show no single set's scores")
    parser.add_argument("--seed", type=int, default=0, help="for analyze")
    options = parser.parse_args()
    means = {}
    for folder in options.folders:
        scores = scores_in(folder, options)
        means[f"{folder.name} ({len(scores)})"] = scores.mean()
        if not options.means_only:
            print(scores.to_string(float_format="%.2f"), end="\n\n", flush=True)
    print(pd.DataFrame(means).to_string(float_format="%.3f"))


if __name__ == "__main__":
    main()
