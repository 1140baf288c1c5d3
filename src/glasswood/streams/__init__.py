"""Learning from a table of any length, row by row."""
