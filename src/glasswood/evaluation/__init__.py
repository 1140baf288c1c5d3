"""Scoring learners against each other, and choosing among them."""
