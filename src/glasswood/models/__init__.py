"""Frozen models: their forms, prediction, text and file."""
