"""Rows that come as points and not as columns: vectors, sparse counts, cells, or distances."""
