import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from clustervet.valleys.catch_all import without_catch_alls
from clustervet.valleys.search import Piece, labels_of


@pytest.mark.parametrize("seed", range(3))
def test_no_piece_of_a_mixed_cloud_stands_with_a_negative_silhouette(seed):
    rng = np.random.default_rng(seed)
    X, dealt = rng.normal(size=(300, 12)), rng.integers(3, size=300)
    pieces = [Piece.whole(np.flatnonzero(dealt == code), 0) for code in range(3)]
    labels = labels_of(list(without_catch_alls(X, X, pieces).values()))
    if labels.any():
        widths = silhouette_samples(X, labels)
        assert min(widths[labels == code].mean() for code in np.unique(labels)) >= 0
