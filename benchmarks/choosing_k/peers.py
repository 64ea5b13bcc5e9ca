"""The established methods. Each answers with labels, −1 for noise, or None where it fails."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score

# The R methods are slow, so all peers see the first rows of larger (shuffled) tables.
MOST_ROWS = 1500


def answers(X, true_k):
    """The search goes to 10, or just past the true k where that is larger."""
    X, k_max = X[:MOST_ROWS], max(10, true_k + 2)
    return in_r(X, k_max) | {"HDBSCAN": hdbscan(X), "best silhouette": best_silhouette(X, k_max)}


def in_r(X, k_max):
    with tempfile.TemporaryDirectory() as folder:
        rows, labels = Path(folder, "rows.csv"), Path(folder, "labels.csv")
        np.savetxt(rows, X, delimiter=",")
        subprocess.run(
            ["Rscript", Path(__file__).with_name("peers.R"), rows, labels, str(k_max)], check=True
        )
        table = pd.read_csv(labels).rename(columns={"strength": "prediction strength"})
    return {
        name: None if column.isna().any() else column.to_numpy() for name, column in table.items()
    }


def hdbscan(X):
    """Clusters of at least 5% of the rows, which is right far more often than the defaults."""
    labels = HDBSCAN(max(5, len(X) // 20), min_samples=5, copy=True).fit_predict(X)
    return labels if labels.max() > 0 else np.zeros(len(X), int)


def best_silhouette(X, k_max):
    ks = range(2, min(k_max, len(np.unique(X, axis=0)) - 1) + 1)
    fits = [KMeans(k, n_init=10, random_state=0).fit_predict(X) for k in ks]
    return max(fits, key=lambda labels: silhouette_score(X, labels), default=None)
