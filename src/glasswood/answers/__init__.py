"""Answering for a decision: its reasons, and the cheapest way to change it."""
