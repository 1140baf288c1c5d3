"""The classical table of a linear or logistic model."""
