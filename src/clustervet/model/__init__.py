"""What is kept of an analysis to place new rows: recipe, metric and rule. It holds no rows."""
