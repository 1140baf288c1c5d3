"""The result of `stream`."""
