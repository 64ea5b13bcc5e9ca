"""Arrays in, matplotlib Axes out.

Every function draws on `ax`, or on a new figure sized for its content. None calls `show` or
changes a global setting. A cluster's colour is set by its place among the sorted labels.
"""

from clustervet.plots.bars import measures, ranking, sizes, stability
from clustervet.plots.curves import curve, elbow, gap, log_wss
from clustervet.plots.dendrograms import dendrogram
from clustervet.plots.grids import contingency, profiles, separation
from clustervet.plots.heat import consensus, heat_map
from clustervet.plots.scatter import clusters, shuffled
from clustervet.plots.silhouettes import silhouette
from clustervet.plots.trees import splits

__all__ = [
    "clusters",
    "consensus",
    "contingency",
    "curve",
    "dendrogram",
    "elbow",
    "gap",
    "heat_map",
    "log_wss",
    "measures",
    "profiles",
    "ranking",
    "separation",
    "shuffled",
    "silhouette",
    "sizes",
    "splits",
    "stability",
]
