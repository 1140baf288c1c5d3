"""The result of `evaluate`."""
