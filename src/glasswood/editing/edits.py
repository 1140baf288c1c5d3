"""What an analyst changed in a card, in words."""

from collections.abc import Iterator

from glasswood.editing.entries import Entry
from glasswood.editing.plan import SHAPE_FIELDS, has_changed
from glasswood.editing.written import WITH, Written
from glasswood.models.record import Edit

SCALE_FIELDS = ("point_worth", "zero_total")


def find_edits(written: Written, reason: str | None) -> list[Edit]:
    """A reason beside a block's rows is that of its edits. `reason` is for those without, such as a dropped column."""
    original = written.original
    if original is None or written.source is None:
        return []
    _require_dropped_everywhere(written, original)
    found: list[tuple[str, list[Entry]]] = []
    found += [(f"Dropped {title}.", []) for title in original.parts if title not in written.parts]
    for title, entries in written.parts.items():
        if title in original.parts:
            found += [(text, entries) for text in _changes(written, title, entries, original.parts[title])]
        else:
            found.append((f"Added {title}, as {_listed(entries)}.", entries))
    for entry in filter(None, [written.start, *written.cuts]):
        found += [(text, [entry]) for text in _set_by_hand(written, entry)]
    fingerprint = written.source.fingerprint
    return [Edit(text, _reason(entries) or reason, fingerprint) for text, entries in found]


def _changes(written: Written, title: str, entries: list[Entry], before: list[Entry]) -> Iterator[str]:
    bands = {entry["band"] for entry in entries}
    gone = [entry for entry in before if entry["band"] not in bands]
    new = [entry for entry in entries if not written.before(entry)]
    if gone and new:
        yield f"{title}: replaced {_listed(gone)} with {_listed(new)}."
    elif gone or new:
        yield f"{title}: {'removed' if gone else 'added'} {_listed(gone or new)}."
    directions = [
        next((each["direction"].casefold() for each in rows if each["direction"]), "") for rows in (before, entries)
    ]
    if directions[0] != directions[1]:
        yield f"{title}: set the direction to {directions[1] or 'none'}."
    for entry in entries:
        yield from _set_by_hand(written, entry)


def _set_by_hand(written: Written, entry: Entry) -> Iterator[str]:
    before = written.before(entry)
    row = f"{entry['column']} [{entry['band']}]" if entry["column"] else entry["band"]
    points = [field for field in entry.cells if field.startswith("points")]
    changed = [
        field for field in (*points, *SHAPE_FIELDS, *SCALE_FIELDS) if before and has_changed(entry, before, field)
    ]
    for field in changed:
        assert before
        yield f"{row}: set {field} to {entry[field]}, from {before[field]}."
    if entry.is_fixed and not set(changed) & set(points):
        yield f"{row}: fixed its points at {', '.join(entry[field] for field in points)}."


def _require_dropped_everywhere(written: Written, original: Written) -> None:
    """A column that is dropped, as one that lawyers dislike, must not live on in a grid."""
    for title in original.parts.keys() - written.parts.keys():
        for grid, entries in written.parts.items():
            if grid.startswith(title + WITH) or grid.endswith(WITH + title):
                raise entries[0].error(
                    "column",
                    f"{title!r} is dropped, but the grid {grid!r} still reads it. Delete the grid's rows too, or keep "
                    f"one row of {title!r} with the band 'any other'.",
                )


def _listed(entries: list[Entry]) -> str:
    return " ".join(f"[{entry['band']}]" for entry in entries)


def _reason(entries: list[Entry]) -> str:
    return "; ".join(dict.fromkeys(entry["reason"] for entry in entries if entry["reason"]))
