"""Checks and conversions that every part shares."""
