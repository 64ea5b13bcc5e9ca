"""choose_k, beside the usual way to pick k: a sweep of k-means, scored by the silhouette."""

from harness import Case, blobs

import clustervet as cv


def best_silhouette(X):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    def score(k):
        return silhouette_score(X, KMeans(k, n_init=10, random_state=0).fit_predict(X))

    return max(range(2, 11), key=score)


def choice_case(rows, columns, k):
    return Case(
        f"choose_k, {rows:,} × {columns}, " + (f"{k} groups" if k > 1 else "no groups"),
        lambda: (blobs(rows, columns, k, spread=0.5)[0],),
        lambda X: cv.choose_k(X).k,
        {"scikit-learn": best_silhouette},
        # The silhouette cannot answer 1, so the two need not agree.
        agree=None,
    )


CASES = [
    choice_case(300, 2, 1),
    choice_case(300, 2, 5),
    choice_case(300, 100, 1),
    choice_case(300, 100, 5),
    choice_case(20_000, 2, 5),
    choice_case(20_000, 16, 1),
]
