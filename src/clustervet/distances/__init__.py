"""Metrics, and the one tiled pass over pairs of rows."""
