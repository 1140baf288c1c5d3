"""Mapper (Singh, Mémoli and Carlsson 2007): its graph, and a learner with a model in each node."""
