"""The result of `map`."""
