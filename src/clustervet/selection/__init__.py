"""The gap statistic and the choice of k."""
