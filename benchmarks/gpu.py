"""The exact silhouette on a GPU, beside PyTorch's `cdist` and the CPU. Needs CuPy and PyTorch."""

import time
from functools import partial

import numpy as np
import torch
from harness import blobs

import clustervet as cv


def torch_silhouette(X, labels, dtype, rows=2048):
    points, labels = torch.as_tensor(X, dtype=dtype).cuda(), torch.as_tensor(labels).cuda()
    members = torch.nn.functional.one_hot(labels).to(dtype)
    sums = torch.cat([torch.cdist(part, points) @ members for part in points.split(rows)])
    sizes = members.sum(0)
    a = (sums * members).sum(1) / (sizes[labels] - 1)
    b = (sums / sizes).masked_fill(members > 0, torch.inf).min(1).values
    return ((b - a) / torch.maximum(a, b)).cpu().numpy()


def direct(X, labels, row):
    sums, sizes = np.bincount(labels, np.linalg.norm(X - X[row], axis=1)), np.bincount(labels)
    a, b = sums[labels[row]] / (sizes[labels[row]] - 1), np.delete(sums / sizes, labels[row]).min()
    return (b - a) / max(a, b)


def main():
    contestants = {
        "clustervet, GPU": lambda X, labels: cv.silhouette(X, labels, device="cuda").values,
        "PyTorch float32": partial(torch_silhouette, dtype=torch.float32),
        "PyTorch float64": partial(torch_silhouette, dtype=torch.float64),
        "clustervet, CPU": lambda X, labels: cv.silhouette(X, labels).values,
    }
    print(torch.cuda.get_device_name())
    for rows, columns in [(200_000, 16), (200_000, 128), (1_000_000, 128)]:
        X, labels = blobs(rows, columns, 10, spread=5)
        checked = np.arange(0, rows, rows // 10)
        expected = [direct(X, labels, row) for row in checked]
        for name, contestant in contestants.items():
            if name.endswith("CPU") and rows > 200_000:
                continue
            contestant(X[:20_000], labels[:20_000])
            start = time.perf_counter()
            values = contestant(X, labels)
            seconds, error = time.perf_counter() - start, np.abs(values[checked] - expected).max()
            print(f"{rows:,} × {columns}, {name}: {seconds:.2f} s, error {error:.0e}", flush=True)


if __name__ == "__main__":
    main()
