"""The drawn graph that a map and a network share."""
