"""Which rows and cells are independent evidence of groups, and which only repeat something."""
