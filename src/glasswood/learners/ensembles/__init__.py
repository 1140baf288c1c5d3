"""Ensembles of trees, grown by scikit-learn on bins and frozen in the user's own columns."""
