"""The groups of a category's levels, as people type them: car, home or education; low to high."""

import re

from glasswood.data.encoding import loose, loose_positions
from glasswood.data.schema import Column
from glasswood.editing.entries import Entry
from glasswood.errors import suggest
from glasswood.models.phrases import printable

REST_WORDS = {"any other", "other", "others", "all other", "all others", "else", "otherwise", "rest"}
BLANK_WORDS = {"blank", "missing", "empty", "n/a", "na"}
"""These and the words above have their meaning only where no level has that name."""
TRUTHS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_JOINT = re.compile(r"(\s*[,;|/]\s*(?:or |and )?| or | and )")


def position_of(name: str, column: Column) -> int | None:
    for spelling in (name, name.strip(), name.strip().removeprefix('"').removesuffix('"')):
        if spelling in column.positions:
            return column.positions[spelling]
    printed = {printable(level): position for position, level in enumerate(column.levels)}
    nearby = loose_positions(column.levels)
    spelling = loose(name.strip('"'))
    if set(column.levels) == {"False", "True"}:
        spelling = loose(TRUTHS.get(spelling, spelling))
    return printed.get(name.strip('"'), nearby.get(spelling))


def read_levels(entry: Entry, band: str, column: Column) -> tuple[list[int], set[str]]:
    """The levels' positions, and which of "other" and "blank" the band holds too."""
    pieces = _JOINT.split(band)
    positions: list[int] = []
    extras = set()
    first = 0
    while first < len(pieces):
        # A level's own name may hold a comma or an "or", so the longest run of pieces that names one counts.
        for stop in range(len(pieces), first, -2):
            if found := _named("".join(pieces[first:stop]), column):
                positions += found
                first = stop + 1
                break
        else:
            word = pieces[first].casefold()
            if word not in REST_WORDS | BLANK_WORDS:
                hint = f"{suggest(pieces[first], column.levels)} A level that this table lacks goes in quotation marks."
                raise entry.error("band", f"{column.name!r} has no level {pieces[first]!r}. {hint}")
            extras.add("other" if word in REST_WORDS else "blank")
            first += 2
    return positions, extras


def _named(text: str, column: Column) -> list[int]:
    """One level, or a run of an ordered column's."""
    if text not in ("any other", "blank") and (position := position_of(text, column)) is not None:
        return [position]
    if column.kind != "ordered" or " to " not in text:
        return []
    low, high = (position_of(name, column) for name in text.split(" to ", 1))
    return [] if low is None or high is None else list(range(low, high + 1))
