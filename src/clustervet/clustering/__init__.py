"""k-means, PAM and the adapter for other clusterers."""
