"""Do the rows thin out between these sets? The tests, the search and `separation`."""
