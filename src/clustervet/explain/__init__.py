"""From the evidence on a clustering to its verdict, findings and profiles."""
