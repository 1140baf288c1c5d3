"""What a model knows about the columns that it reads and the one that it predicts."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

Kind = Literal["number", "category", "ordered", "date", "text", "identifier"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Label = str | bool | int | float
How = Literal["log", "log1p", "power", "year", "month", "weekday", "word", "sentiment"]


class Derived(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a column is computed from one of the user's own."""

    source: str
    how: How
    argument: float | str | None = None


class Column(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """For categories, sorted; for ordered categories, lowest first. A value is encoded as its position here."""
    derived: Derived | None = None
    codes: tuple[float, ...] = ()
    """For a number, the values that stand for something other than an amount, such as -7 for "no file". Ascending."""

    @property
    def word(self) -> str | None:
        """What a text must mention for this column to be "present"."""
        return str(self.derived.argument) if self.derived and self.derived.how == "word" else None

    @cached_property
    def positions(self) -> dict[str, int]:
        return {level: index for index, level in enumerate(self.levels)}

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")

    @property
    def is_usable(self) -> bool:
        return self.kind not in ("text", "identifier")


class Schema(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    columns: tuple[Column, ...]
    named: bool = True
    """False for a model fitted on an array, whose columns are then matched by position."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def given(self) -> list[Column]:
        """The user's own columns. Derived ones follow them."""
        return [column for column in self.columns if not column.derived]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: index for index, column in enumerate(self.columns)}

    def source(self, index: int) -> int:
        """The user's own column behind this one."""
        derived = self.columns[index].derived
        return self.positions[derived.source] if derived else index

    def extended(self, columns: Iterable[Column]) -> Schema:
        """With these derived columns at the end, each renamed if its name is taken."""
        taken = set(self.positions)
        added = []
        for column in columns:
            while column.name in taken:
                column = replace(column, name=f"{column.name} (derived)")
            taken.add(column.name)
            added.append(column)
        return replace(self, columns=(*self.columns, *added))


class Target(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    classes: tuple[Label, ...] = ()
    """Empty for a numeric target."""
    order: tuple[int, ...] = ()
    """The positions of the classes that have an order, lowest first. Any others are outside it."""

    @property
    def is_ordinal(self) -> bool:
        """Of only two classes, an order changes no model and no score."""
        return len(self.order) >= 2 and len(self.classes) > 2

    @property
    def outside(self) -> list[int]:
        return [index for index in range(len(self.classes)) if index not in self.order]

    @property
    def ranked(self) -> list[int]:
        """Every class's position, in the order in which to show them."""
        return [*self.order, *self.outside]

    @property
    def order_note(self) -> str | None:
        """It holds the user's labels as they are."""
        if not self.is_ordinal:
            return None
        note = f"{self.name} is ordered: {' < '.join(str(self.classes[index]) for index in self.order)}."
        if others := ", ".join(str(self.classes[index]) for index in self.outside):
            note += f" Outside that order, and still predicted: {others}."
        return note

    def among(self, kept: list[int]) -> Target:
        """With only the classes at these positions."""
        order = tuple(kept.index(index) for index in self.order if index in kept)
        return Target(self.name, tuple(self.classes[index] for index in kept), order)

    @property
    def is_numeric(self) -> bool:
        return not self.classes

    @property
    def n_outputs(self) -> int:
        return max(len(self.classes), 1)
