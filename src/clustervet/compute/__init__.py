"""How work is compiled and shared out: kernels, vectors, threads, Dask blocks, progress."""
