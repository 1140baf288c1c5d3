"""The result of `compare`."""
