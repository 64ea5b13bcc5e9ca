"""From a file to a table, and rows back to a file."""
