"""The customary marks by which a stability or a mean silhouette is read."""

# Hennig's (2007) marks for a cluster's bootstrap Jaccard similarity.
STABLE_JACCARD = 0.75
DISSOLVED_JACCARD = 0.5

# Kaufman and Rousseeuw's (1990) bands of the mean silhouette.
STRONG_SILHOUETTE = 0.7
CLEAR_SILHOUETTE = 0.5
WEAK_SILHOUETTE = 0.25
