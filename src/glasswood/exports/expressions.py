"""The small language in which a model is exported. A blank compares as false, and nothing is ever negated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any, NamedTuple

TERMS_AT_ONCE = 64
"""Parsers limit how deep an expression may be, and a long sum is as deep as it is long."""


class Call(NamedTuple):
    """An operation that each printer has a pattern for. Any other value in an expression is a literal."""

    name: str
    arguments: tuple[Any, ...]


def call(name: str, *arguments: Any) -> Call:
    return Call(name, arguments)


def chain(operator: str, parts: Iterable[Any], empty: Any) -> Any:
    parts = list(parts)
    while len(parts) > TERMS_AT_ONCE:
        parts = [chain(operator, batch, empty) for batch in batched(parts, TERMS_AT_ONCE, strict=False)]
    return Call(operator, tuple(parts)) if len(parts) > 1 else parts[0] if parts else empty


def first(choices: Iterable[tuple[Any, Any]], otherwise: Any) -> Any:
    """The value beside the first condition that holds."""
    choices = tuple(choices)
    return call("first", choices, otherwise) if choices else otherwise


def pick(key: Any, choices: Iterable[tuple[Any, Any]], otherwise: Any) -> Any:
    """The value beside the literal that equals the key."""
    choices = tuple(choices)
    return call("pick", key, choices, otherwise) if choices else otherwise


def among(value: Any, literals: Sequence[Any], *, negated: bool = False) -> Call:
    return call("not_in" if negated else "in", value, Call("list", tuple(literals)))


@dataclass
class Program:
    title: str
    stages: list[dict[str, Any]] = field(default_factory=list)
    """Named values, each of which reads only those of earlier stages. Only the first reads the case."""
    outputs: dict[str, Any] = field(default_factory=dict)
    precomputed: list[str] = field(default_factory=list)
    """Columns that the case must hold though the user's table does not."""
    reads_text: bool = False

    def named(self, name: str) -> Call:
        return call("name", name, next(depth for depth, stage in enumerate(self.stages) if name in stage))

    def name(self, name: str, value: Any) -> Call:
        """Put a value in the earliest stage that it can be in."""
        depth = _depth(value)
        self.stages += [{} for _ in range(depth + 1 - len(self.stages))]
        self.stages[depth][name] = value
        return call("name", name, depth)


def _depth(value: Any) -> int:
    if isinstance(value, Call) and value.name == "name":
        return value.arguments[1] + 1
    return max(map(_depth, value), default=0) if isinstance(value, tuple) else 0
