"""k-means, PAM, hierarchies and the adapter for other clusterers."""
