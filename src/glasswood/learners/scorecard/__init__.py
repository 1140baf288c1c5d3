"""The scorecard: whole points in a block for each column, and a grid for a pair. `fit` has the outline."""
