"""Statistics of a plain table, with each count as the unit."""
