"""A card as it was written: its start, and the rows of each block and grid. No table has been consulted yet."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from glasswood.data.schema import Column
from glasswood.editing.entries import Entry, read_entries
from glasswood.errors import suggest
from glasswood.models.card_source import Source, unpacked
from glasswood.models.model import Model

WITH = ", with "


@dataclass(frozen=True)
class Written:
    entries: list[Entry]
    source: Source | None
    """Of the model that the card came from. A typed card has none."""
    original: Written | None
    """The card before any edit. That itself has a source, but no original."""

    @classmethod
    def read(cls, card: Any) -> Written:
        """From a model, a result that stands for one, a DataFrame or a file."""
        is_model = isinstance(getattr(card, "model_", card), Model)
        entries = read_entries(card.card() if is_model else card)
        holder = next((entry for entry in entries if entry["source"]), None)
        if holder is None:
            return cls(entries, None, None)
        try:
            source = unpacked(holder["source"])
        except ValueError:
            raise holder.error(
                "source", "the note of its model is damaged. Export the card again, or empty it."
            ) from None
        return cls(entries, source, cls(read_entries(pd.DataFrame(source.rows)), source, None))

    def edited(self, entries: list[Entry]) -> Written:
        return Written(entries, self.source, self.original)

    @cached_property
    def known(self) -> dict[str, Column]:
        """By name, the columns that the card's model read."""
        return {column.name: column for column in self.source.columns.values()} if self.source else {}

    @cached_property
    def start(self) -> Entry | None:
        starts = [entry for entry in self.entries if entry.is_start]
        if len(starts) > 1:
            raise starts[1].error("band", f"the card has a start already, in {starts[0].where()}. Keep one.")
        return starts[0] if starts else None

    @property
    def cuts(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_cut]

    @cached_property
    def parts(self) -> dict[str, list[Entry]]:
        """By their titles."""
        parts: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if not (entry.is_start or entry.is_cut):
                parts.setdefault(entry["column"], []).append(entry)
        return parts

    @cached_property
    def _by_band(self) -> dict[tuple[str, str], Entry]:
        return {(entry["column"], entry["band"]): entry for entry in self.entries}

    def before(self, entry: Entry) -> Entry | None:
        """The same row of the original, if its words have not changed."""
        return (self.original or self)._by_band.get((entry["column"], entry["band"])) if self.source else None


def columns_of(entry: Entry, names: Iterable[str]) -> tuple[str, ...]:
    """The one column that a row's title names, or a grid's two."""
    names = list(names)
    title = entry["column"]
    if found := _spelt(title, names):
        return (found,)
    pieces = title.split(WITH)
    for split in range(1, len(pieces)):
        first = _spelt(WITH.join(pieces[:split]), names)
        second = _spelt(WITH.join(pieces[split:]), names)
        if first and second:
            return first, second
    raise entry.error("column", f"the table has no column {title!r}. {suggest(title, names)}")


def _spelt(title: str, names: list[str]) -> str | None:
    """Capitals, and spaces for underscores, do not matter where only one column fits."""

    def plain(name: str) -> list[str]:
        return name.casefold().replace("_", " ").split()

    alike = [title] if title in names else [name for name in names if plain(name) == plain(title)]
    return alike[0] if len(alike) == 1 else None
