"""What `advise` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Method:
    key: str
    title: str
    why: str
    command: str | None = None
    """None for a method that does not suit."""


@dataclass(frozen=True)
class Plan:
    aim: str
    title: str
    lead: str
    start: list[str]
    """What to run first, a line each."""
    suited: list[Method]
    others: list[Method] = field(default_factory=list)
    """Those that would run, though nothing in the table's shape speaks for them."""
    unsuited: list[Method] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Suggestions:
    n_rows: int
    kinds: dict[str, int]
    """How many columns there are of each kind, besides the target."""
    plans: list[Plan]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from glasswood.report.suggestions import suggestions_text

        return suggestions_text(self)
