"""The result of `network`."""
