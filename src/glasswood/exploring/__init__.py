"""Structure in a table that has no target: scales and factors."""
