"""Refusing a file whose table would be far larger than the file itself, before it is built."""

from glasswood.errors import GlasswoodError

MOST_COLUMNS = 1_000_000
MOST_SHEET_CELLS = 100_000_000
"""As in calamine, which counts from the first filled cell, where we count from A1."""
MOST_PADDED_CELLS = 100_000_000
MOST_SPARSE_CELLS = 500_000_000


def require_columns_within_limit(n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise GlasswoodError(
            f"A row has {n_columns:,} fields; the limit is {MOST_COLUMNS:,} columns. "
            "Check that each row ends with a line break, or export fewer columns."
        )


def require_cells_within(limit: int, n_rows: int, n_columns: int, subject: str, remedy: str) -> None:
    if n_rows * n_columns > limit:
        raise GlasswoodError(
            f"{subject} spans {n_rows:,} rows by {n_columns:,} columns; the limit is {limit:,} cells. {remedy}"
        )
