"""What the clusters are, in the table's own columns and units."""

from clustervet.explain.profiles.build import profiles
from clustervet.explain.profiles.result import Profiles

__all__ = ["Profiles", "profiles"]
