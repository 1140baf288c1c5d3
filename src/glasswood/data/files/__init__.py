"""Files in: a table as someone saved it, out as a typed frame with a note for each decision taken on the way."""

from glasswood.data.files.dispatch import read, read_with_text

__all__ = ["read", "read_with_text"]
