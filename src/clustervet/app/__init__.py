"""`clustervet app`: a local page that calls `analyze`, and shows the report's blocks."""
