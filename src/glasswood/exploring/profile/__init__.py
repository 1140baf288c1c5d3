"""`explore`: each column, how columns go together, and clusters of rows."""
