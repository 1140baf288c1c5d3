"""The result of `explore`."""
