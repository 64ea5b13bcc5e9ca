"""k-means, the gap statistic, PAM and stability."""

import numpy as np
from harness import Case, blobs, close, in_r

import clustervet as cv


def no_worse(ours, theirs):
    """A cost, or the mean of a curve's ratios, is at most 0.5% above the peer's."""
    return np.mean(np.divide(ours, theirs)) <= 1.005


def plain_kmeans():
    from sklearn.cluster import KMeans

    return KMeans


def intel_kmeans():
    from sklearnex.cluster import KMeans

    return KMeans


def kmeans_case(rows, columns, k, starts, *, spread=8.0, dtype=float, target=1.0, r=False, **shape):
    def peer(load):
        return lambda X: load()(k, n_init=starts, random_state=0).fit(X).inertia_

    def with_r(X):
        return in_r(f"kmeans(X, {k}, 300, {starts})$tot.withinss", setup="set.seed(1)", X=X)

    notes = (", float32" if dtype is np.float32 else "") + (", lopsided" if shape else "")
    notes += ", no groups" if spread >= 100 else ""
    return Case(
        f"k-means, {rows:,} × {columns:,}, k = {k:,}, starts: {starts}{notes}",
        lambda: (blobs(rows, columns, k, spread=spread, **shape)[0].astype(dtype),),
        lambda X: cv.kmeans(X, k, n_init=starts).wss,
        {"intelex": peer(intel_kmeans), "scikit-learn": peer(plain_kmeans)}
        | ({"R": with_r} if r else {}),
        target=target,
        agree=no_worse,
    )


def gap_case(rows, columns, references, target, *, r=False):
    def ours(X):
        gap = cv.gap_statistic(X, n_refs=references, reference="permutation")
        return [gap.wss, gap.reference_wss.mean(axis=0)]

    def peer(load):
        def curve(X):
            fits = [load()(k, n_init=10, random_state=0).fit(X) for k in range(2, 11)]
            return [len(X) * X.var(axis=0).sum(), *(fit.inertia_ for fit in fits)]

        def run(X):
            rng = np.random.default_rng(0)
            shuffled = [curve(rng.permuted(X, axis=0)) for _ in range(references)]
            return [curve(X), np.mean(shuffled, axis=0)]

        return run

    def with_r(X):
        return in_r(
            f"rbind(curve(X), rowMeans(replicate({references}, curve(apply(X, 2, sample)))))",
            setup="""set.seed(1); curve <- function(X) c(sum(scale(X, scale = FALSE)^2),
                sapply(2:10, function(k) kmeans(X, k, 300, 10)$tot.withinss))""",
            X=X,
        )

    return Case(
        f"gap, {rows:,} × {columns}, k ≤ 10, {references} references, 10 starts",
        lambda: (blobs(rows, columns, 3, spread=1.5)[0],),
        ours,
        {"intelex": peer(intel_kmeans), "R": with_r}
        | ({"scikit-learn": peer(plain_kmeans)} if not r else {}),
        target=target,
        agree=no_worse,
    )


def pam_case(rows, columns, k, *, precomputed=False):
    def data():
        from scipy.spatial.distance import cdist

        X = blobs(rows, columns, k, spread=3.0)[0]
        return (cdist(X, X) if precomputed else X,)

    def with_kmedoids(X):
        import kmedoids
        from scipy.spatial.distance import cdist

        distances = X if precomputed else cdist(X, X)
        return kmedoids.fasterpam(distances, k, random_state=0).loss / rows

    return Case(
        f"PAM, {rows:,} " + ("rows of distances" if precomputed else f"× {columns}") + f", k = {k}",
        data,
        lambda X: cv.pam(X, k, metric="precomputed" if precomputed else "euclidean").cost,
        {"kmedoids": with_kmedoids},
        agree=no_worse,
    )


def stability_case(rows, columns, k):
    def with_fpc(X):
        return in_r(
            f"""mean(clusterboot(X, B = 100, clustermethod = kmeansCBI, krange = {k}, runs = 10,
                count = FALSE, seed = 1)$bootmean)""",
            setup="library(fpc)",
            X=X,
        )

    return Case(
        f"stability, {rows:,} × {columns}, k = {k}, 100 resamples, 10 starts",
        lambda: (blobs(rows, columns, k, spread=2.0)[0],),
        lambda X: cv.stability(X, k).mean,
        {"fpc": with_fpc},
        target=20,
        agree=close(0.05),
    )


CASES = [
    gap_case(330, 2, 25, 50, r=True),
    gap_case(5_000, 10, 3, 10),
    kmeans_case(100, 4, 3, 10, r=True),
    kmeans_case(10_000, 16, 10, 10, lopsided=True),
    kmeans_case(500_000, 16, 10, 3, target=2),
    kmeans_case(500_000, 16, 10, 3, spread=100.0, target=2),
    kmeans_case(1_000_000, 2, 2, 3, dtype=np.float32),
    kmeans_case(10_000, 1_536, 20, 3, spread=30.0, dtype=np.float32),
    kmeans_case(50_000, 16, 1_000, 1),
    pam_case(100, 4, 3),
    pam_case(10_000, 16, 10),
    pam_case(5_000, 16, 100, precomputed=True),
    stability_case(300, 2, 3),
    stability_case(5_000, 10, 5),
]
