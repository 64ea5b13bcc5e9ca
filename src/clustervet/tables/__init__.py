"""Files to tables, tables to features, and tables back to files."""
