"""The gap statistic on a GPU, beside the CPU and k-means in PyTorch. Needs CuPy and PyTorch."""

import time

import numpy as np
import torch
from harness import blobs

import clustervet as cv

REFERENCES, STARTS, K_MAX = 5, 10, 10


def torch_wss(X, k):
    """The best of all starts, run as one batch: k-means++ seeds, then Lloyd's iterations."""
    norms = X.square().sum(1)

    def squares(centers):
        products = (centers.flatten(0, 1) @ X.T).unflatten(0, centers.shape[:2])
        return products.mul_(-2).add_(norms).add_(centers.square().sum(2, keepdim=True))

    centers = X[torch.randint(len(X), (STARTS, 1))]
    for _ in range(k - 1):
        drawn = torch.multinomial(squares(centers).amin(1).clamp_min(0), 1)
        centers = torch.cat([centers, X[drawn]], 1)
    before = torch.inf
    for _ in range(300):
        least, labels = squares(centers).min(1)
        costs = least.sum(1)
        if (before - costs <= 1e-4 * costs).all():
            break
        members = (labels[:, None] == torch.arange(k, device="cuda")[:, None]).float()
        centers, before = members @ X / members.sum(2, keepdim=True).clamp_min(1), costs
    return costs.min().item()


def torch_gap(X):
    def curve(rows):
        rows = rows - rows.mean(0)
        return np.log([torch_wss(rows, k) for k in range(1, K_MAX + 1)])

    X = torch.as_tensor(X, dtype=torch.float32).cuda()
    widths = X.amax(0) - X.amin(0)
    return np.mean([curve(torch.rand_like(X) * widths) for _ in range(REFERENCES)], 0) - curve(X)


def our_gap(X, device="cpu", threads=None):
    with cv.use_workers(threads):
        return cv.gap_statistic(X, n_refs=REFERENCES, reference="uniform", device=device).gap


def main():
    contestants = {
        "clustervet, CPU": our_gap,
        "clustervet, GPU": lambda X: our_gap(X, "cuda"),
        "clustervet, GPU and 2 threads": lambda X: our_gap(X, "cuda", 2),
        "PyTorch": torch_gap,
    }
    print(torch.cuda.get_device_name())
    for rows, columns in [(20_000, 16), (1_000_000, 16), (200_000, 128)]:
        X, gaps = blobs(rows, columns, 5, spread=3)[0], []
        for name, contestant in contestants.items():
            contestant(X[:20_000])
            start = time.perf_counter()
            gaps.append(contestant(X))
            seconds, apart = time.perf_counter() - start, np.abs(gaps[-1] - gaps[0]).max()
            print(f"{rows:,} × {columns}, {name}: {seconds:.2f} s, off by {apart:.0e}", flush=True)


if __name__ == "__main__":
    main()
