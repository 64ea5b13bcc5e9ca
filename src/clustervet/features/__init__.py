"""From a table to its features, by a recipe that new rows can follow."""
