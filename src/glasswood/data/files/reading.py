"""One reading of a file: what the user asked for, and what we decided and must tell them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glasswood.data.files.stated import Remembered, flattened, folded
from glasswood.data.history import ValueLabels
from glasswood.data.schema import KINDS, Kind
from glasswood.errors import GlasswoodError, suggest

TEXT_KINDS = ("category", "ordered", "text", "identifier")
LISTED = 4
DAY_ORDER_OPTIONS = "--day-first or --month-first (Python: day_first=True or False)"


class UndecidedError(GlasswoodError):
    """The rows at hand could be read in two ways, and later ones may show which."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


@dataclass
class Held:
    """What a column's rows have settled so far, and to which the rest of a file that is read in chunks is held."""

    type: str | None = None
    """Of a column with no stated kind: "number", "date", "duration", "boolean" or "words"."""
    marks: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    """For each unit, a cell that has it. Likewise for each order of day and month."""
    day_orders: dict[bool, str] = field(default_factory=dict)
    placeholders: set[str] = field(default_factory=set)
    spellings: dict[str, str] | None = None
    """The usual spelling of each level, in a column whose spellings are merged."""
    respelt: dict[str, str] = field(default_factory=dict)
    are_initials: bool = False
    stated: dict[str, bool] = field(default_factory=dict)
    """For each word from `as_number` that the column holds: whether it is a number like the column's others."""


@dataclass
class Reading:
    path: Path
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    sheet: str | int | None = None
    header_row: int | None = None
    last_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    as_number: Mapping[str, Any] = field(default_factory=dict)
    first_year: int | None = None
    labels: ValueLabels = field(default_factory=dict, init=False)
    rows_before: int = field(default=0, init=False)
    """The rows of data in earlier chunks."""
    file_mark: str | None = field(default=None, init=False)
    held: defaultdict[str, Held] = field(default_factory=lambda: defaultdict(Held), init=False)
    _notes: dict[tuple[str, str | None], str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for name, kind in self.kinds.items():
            if kind not in KINDS:
                raise GlasswoodError(f"{kind!r}, given for column {name!r}, is not a kind. {suggest(kind, KINDS)}")
        self.as_number = flattened(self.as_number)
        if self.decimal not in (None, ".", ","):
            raise GlasswoodError(f'The decimal mark is "." or ",", not {self.decimal!r}.')
        if self.first_year is not None and self.first_year not in range(1000, 9900):
            raise GlasswoodError(f"The first year is {self.first_year!r}. Give four digits, such as 1930.")
        if self.separator in ("tab", r"\t"):
            self.separator = "\t"
        if self.separator is not None and not (self.separator.isascii() and len(self.separator.strip('"\r\n')) == 1):
            raise GlasswoodError(f'The separator is one character, such as ";", or "tab"; not {self.separator!r}.')

    def note(self, sentence: str, column: str | None = None, topic: str = "") -> None:
        """Record a decision, in place of any on the same topic. The same one about many columns makes one sentence."""
        self._notes[topic or sentence, column] = sentence

    def respelt(self, names: Iterable[str]) -> dict[str, str]:
        """For each name that differs from an expected one only in case or spacing, and is alone in that: the latter."""
        present = dict.fromkeys(names)
        absent = [name for name in self.kinds if name not in present]
        spare = [name for name in present if name not in self.kinds] if absent else []
        n_absent = Counter(map(folded, absent))
        n_spare = Counter(map(folded, spare))
        expected = {folded(name): name for name in absent}
        return {name: expected[folded(name)] for name in spare if n_absent[folded(name)] == n_spare[folded(name)] == 1}

    def check_stated(self, names: Collection[str]) -> None:
        """After a whole table has been typed: what `as_number` says must not fall on the wrong column, or on none."""
        for key in self.as_number:
            if isinstance(key, Remembered):
                continue
            holders = {name: held.stated[folded(key)] for name, held in self.held.items() if folded(key) in held.stated}
            if ":" in key and not holders and (column := key.rpartition(":")[0]) not in names:
                raise GlasswoodError(f"The table has no column {column!r} (in --as-number). {suggest(column, names)}")
            holders = {name: is_usual for name, is_usual in holders.items() if f"{name}:{key}" not in self.as_number}
            usual = [name for name in holders if holders[name]]
            if usual and (apart := [name for name in holders if not holders[name]]):
                raise GlasswoodError(
                    f"{key} stands apart in {listing(apart)}, but in {listing(usual)} it is a value like the others. "
                    f"Name each column in which it is a code: {number_option(key, apart[0])}."
                )

    def remedy(self, name: str, aim: str, kind: Kind) -> str:
        """A note's ending: how to undo the decision, unless it follows from a kind that was given."""
        return "." if name in self.kinds else f"; to {aim}, use {kind_option(kind)}."

    @property
    def notes(self) -> list[str]:
        columns_by_note: dict[str, list[str]] = {}
        for (_, column), sentence in self._notes.copy().items():
            columns_by_note.setdefault(sentence, []).extend([] if column is None else [column])
        return [
            f"In {listing(columns)}, {sentence.replace('COLUMN', columns[0]) if len(columns) == 1 else sentence}"
            if columns
            else sentence
            for sentence, columns in columns_by_note.items()
        ]

    @contextmanager
    def parsing(self, form: str) -> Iterator[None]:
        """Around a library's parser, which raises anything at all on a damaged file."""
        try:
            yield
        except GlasswoodError, MemoryError:
            raise
        except Exception as error:
            raise GlasswoodError(
                f"{self.path.name} cannot be read as {form}: it is damaged, locked with a password or of another "
                f"format ({str(error).splitlines()[0] if str(error) else type(error).__name__}). Save it again."
            ) from error


def kept_as_written(kinds: Mapping[str, object]) -> list[str]:
    """The columns in which a stated kind forbids merging spellings. An order's levels are matched loosely."""
    return [name for name, kind in kinds.items() if isinstance(kind, str) and kind != "ordered"]


def option(name: str, value: str | int) -> str:
    """An option as typed at the command line and in Python. "N" stands for a row's number."""
    written = f'"{value}"' if isinstance(value, str) and value != "N" else value
    return f"--{name.replace('_', '-')} {written} (Python: {name}={written})"


def kind_option(kind: Kind, column: str = "COLUMN") -> str:
    return f'--kind "{column}={kind}" (Python: kinds={{"{column}": "{kind}"}})'


def number_option(word: str, column: str = "") -> str:
    if column:
        return f'--as-number "{column}:{word}=blank" (Python: as_number={{"{column}": {{"{word}": None}}}})'
    return f'--as-number "{word}=N" or "{word}=blank" (Python: as_number={{"{word}": N or None}})'


def listing(values: Iterable[object]) -> str:
    shown = [repr(value) for value in values]
    if len(shown) > LISTED + 1:
        shown[LISTED:] = [f"{len(shown) - LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
