"""What a model knows about the columns that it reads and the one that it predicts."""

from typing import Literal, get_args

from msgspec import Struct

Kind = Literal["number", "category", "ordered", "date", "text", "identifier"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Label = str | bool | int | float


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """For categories, sorted; for ordered categories, lowest first. A value is encoded as its position here."""

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")

    @property
    def is_usable(self) -> bool:
        return self.kind not in ("text", "identifier")


class Schema(Struct, frozen=True, forbid_unknown_fields=True):
    columns: tuple[Column, ...]
    named: bool = True
    """False for a model fitted on an array, whose columns are then matched by position."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


class Target(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    classes: tuple[Label, ...] = ()
    """Empty for a numeric target."""

    @property
    def is_numeric(self) -> bool:
        return not self.classes

    @property
    def n_outputs(self) -> int:
        return max(len(self.classes), 1)
