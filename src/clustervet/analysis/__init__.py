"""The whole job: prepare a table, cluster it or take given labels, and judge the result."""

from clustervet.analysis.again import recluster
from clustervet.analysis.gap_job import GapAnalysis, analyze_gap
from clustervet.analysis.job import analyze
from clustervet.analysis.result import Analysis

__all__ = ["Analysis", "GapAnalysis", "analyze", "analyze_gap", "recluster"]
