"""`embed`: rows drawn in a few dimensions, and how faithful the drawing is."""
