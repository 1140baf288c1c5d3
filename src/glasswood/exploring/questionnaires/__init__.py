"""`scales` and `factors`: items, their reliability and their common factors."""
