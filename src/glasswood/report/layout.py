"""Laying out plain text."""

from collections.abc import Iterable, Sequence
from textwrap import fill

WIDTH = 100


def hanging(lead: str, text: str) -> str:
    margin = " " * len(lead)
    return fill(
        text, WIDTH, initial_indent=lead, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
    )


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """The first cell to the left, and the rest to the right."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]) for name, *cells in rows
    ]


def joined(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks if block)
