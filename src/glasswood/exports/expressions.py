"""The small language in which a model is exported. A blank compares as false, and nothing is ever negated."""

import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched, count
from typing import Any, NamedTuple

TERMS_AT_ONCE = 64
"""Parsers limit how deep an expression may be, and a long sum is as deep as it is long."""
MOST_COMMENTED_ROWS = 100
"""In Python and JavaScript each row nests the next, so a longer block is written as a flat list."""
LARGEST_SHORT_NUMBER = 10**6
"""SQL's integers have 32 bits, which a sum of a thousand of these still fits."""
LONGEST_IDENTIFIER = 40
"""PostgreSQL cuts names at 63 bytes."""


class Call(NamedTuple):
    """An operation that each printer has a pattern for. Any other value in an expression is a literal."""

    name: str
    arguments: tuple[Any, ...]


def call(name: str, *arguments: Any) -> Call:
    return Call(name, arguments)


BLANK = call("blank")


def encoded(value: float) -> Any:
    return BLANK if math.isnan(value) else value


def chain(operator: str, parts: Iterable[Any], empty: Any) -> Any:
    parts = list(parts)
    while len(parts) > TERMS_AT_ONCE:
        parts = [chain(operator, batch, empty) for batch in batched(parts, TERMS_AT_ONCE, strict=False)]
    return Call(operator, tuple(parts)) if len(parts) > 1 else parts[0] if parts else empty


def first(choices: Iterable[tuple[Any, Any]], otherwise: Any) -> Any:
    """The value beside the first condition that holds."""
    choices = tuple(choices)
    return call("first", choices, otherwise) if choices else otherwise


def rows(branches: Sequence[tuple[Any, Any, str]]) -> Any:
    """As `first`, with a line and a comment for each condition and value. The last applies if no other does."""
    *tested, (_, otherwise, _) = branches
    if all(value == otherwise for _, value, _ in tested):
        return otherwise
    if len(branches) > MOST_COMMENTED_ROWS:
        return first(((test, value) for test, value, _ in tested), otherwise)
    return call("rows", *branches)


def pick(key: Any, choices: Iterable[tuple[Any, Any]], otherwise: Any) -> Any:
    """The value beside the literal that equals the key."""
    choices = tuple(choices)
    return call("pick", key, choices, otherwise) if choices else otherwise


def among(value: Any, literals: Sequence[Any], *, negated: bool = False) -> Call:
    return call("not_in" if negated else "in", value, Call("list", tuple(literals)))


def array(values: Iterable[Any]) -> Call:
    """Only a script has these."""
    return call("array", call("list", *values))


def short(number: float) -> float:
    """A whole number as an integer, so that it is written as the card prints it."""
    return int(number) if abs(number) <= LARGEST_SHORT_NUMBER and number == int(number) else float(number)


def identifier(prefix: str, words: str) -> str:
    """A name that every language takes bare. The prefix makes it unique, and the user's words make it readable."""
    return "_".join([prefix, *re.findall("[a-z0-9]+", words.lower())])[:LONGEST_IDENTIFIER]


def distinct_names(names: Iterable[str], taken: Iterable[str] = (), most_bytes: int | None = None) -> list[str]:
    """Names for a system that ignores case and may cut a name short. One that is taken gets a number."""
    seen = {name.casefold() for name in taken}
    found = []
    for name in names:
        for number in count(1):
            suffix = f"_{number}" if number > 1 else ""
            stem = name.encode()[: most_bytes and most_bytes - len(suffix)].decode(errors="ignore")
            if (stem + suffix).casefold() not in seen:
                break
        found.append(stem + suffix)
        seen.add(found[-1].casefold())
    return found


@dataclass
class Program:
    title: str
    stages: list[dict[str, Any]] = field(default_factory=list)
    """Named values, each of which reads only those of earlier stages. Only the first reads the case."""
    outputs: dict[str, Any] = field(default_factory=dict)
    cells: dict[int, Call] = field(default_factory=dict)
    """The encoded columns. No other number can be blank."""
    tables: dict[str, Mapping[str, float]] = field(default_factory=dict)
    """What a script looks spellings up in."""
    precomputed: list[str] = field(default_factory=list)
    """Columns that the case must hold though the user's table does not."""
    reads_text: bool = False
    comments: dict[str, str] = field(default_factory=dict)
    """What stands above some of the named values."""

    @property
    def steps(self) -> list[tuple[str, Any]]:
        """Every named value, in an order in which they can be worked out."""
        return [step for stage in self.stages for step in stage.items()]

    def named(self, name: str) -> Call:
        return call("name", name, next(depth for depth, stage in enumerate(self.stages) if name in stage))

    def value_of(self, named: Call) -> Any:
        name, depth = named.arguments
        return self.stages[depth][name]

    def table(self, name: str, entries: Mapping[str, float]) -> Call:
        self.tables[name] = entries
        return call("table", name)

    def needed(self, wanted: Iterable[Any], given: Container[str]) -> set[str]:
        """The named values that these expressions read, directly or through others that are not `given`."""
        names = set(names_in(tuple(wanted)))
        for name, value in reversed(self.steps):
            if name in names and name not in given:
                names.update(names_in(value))
        return names

    def name(self, name: str, value: Any, comment: str = "", not_before: int = 0) -> Call:
        """Put a value in the earliest stage that it can be in."""
        depth = max(earliest_stage(value), not_before)
        self.stages += [{} for _ in range(depth + 1 - len(self.stages))]
        self.stages[depth][name] = value
        if comment:
            self.comments[name] = comment
        return call("name", name, depth)


def names_in(value: Any) -> Iterator[str]:
    if isinstance(value, Call) and value.name == "name":
        yield value.arguments[0]
    elif isinstance(value, tuple):
        for part in value:
            yield from names_in(part)


def branches(choice: Call) -> tuple[Sequence[tuple[Any, Any]], Any]:
    """The conditions and values of a `first` or of `rows`, and the value otherwise."""
    if choice.name == "first":
        return choice.arguments[0], choice.arguments[1]
    *tested, (_, otherwise, _) = choice.arguments
    return [(test, value) for test, value, _ in tested], otherwise


def earliest_stage(value: Any) -> int:
    if isinstance(value, Call) and value.name == "name":
        return value.arguments[1] + 1
    return max(map(earliest_stage, value), default=0) if isinstance(value, tuple) else 0
