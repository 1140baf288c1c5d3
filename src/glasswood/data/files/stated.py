"""What the user says that a word or a code stands for among numbers: in every column, or in one, as "age:999"."""

import re
import unicodedata
from collections.abc import Mapping
from numbers import Real
from typing import Any

from glasswood.errors import GlasswoodError

Meanings = Mapping[str, float | None]


class Remembered(str):
    """A word that comes from a model's record. It was checked in training, and this table may lack its column."""

    __slots__ = ()


def folded(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(text)).casefold().split())


def as_word(text: object) -> str:
    """One key for "Some" and "some", and for 999 and 999.0."""
    return re.sub(r"(?<=\d)[.,]00?$", "", folded(text))


def as_key(text: object) -> str:
    """As `as_word`, but a column's name stays as it is."""
    column, colon, word = str(text).rpartition(":")
    return f"{column}{colon}{as_word(word)}"


def flattened(as_number: Mapping[Any, Any]) -> dict[str, float | None]:
    """With {"age": {999: None}} as {"age:999": None}, which is how the command line and a model's record hold it."""
    meanings = {}
    for key, given in as_number.items():
        own = (
            {f"{key}:{word}": number for word, number in given.items()} if isinstance(given, Mapping) else {key: given}
        )
        for word, number in own.items():
            if not (number is None or isinstance(number, Real)):
                raise GlasswoodError(f"as_number gives {number!r} for {word!r}. Give a number, or None for a blank.")
            meanings[Remembered(as_key(word)) if isinstance(word, Remembered) else as_key(word)] = number
    return meanings  # type: ignore[return-value]


def stated_for(name: str, meanings: Meanings) -> dict[str, float | None]:
    """The words that were stated for this column alone."""
    prefix = f"{name}:"
    return {key.removeprefix(prefix): number for key, number in meanings.items() if key.startswith(prefix)}


def blanks_for(name: str, meanings: Meanings) -> list[str]:
    """The words that were stated to be blank in this column alone."""
    return [word for word, meaning in stated_for(name, meanings).items() if meaning is None]


def holding_in(name: str, meanings: Meanings) -> dict[str, float | None]:
    """All the words that hold in this column. Its own come before those for every column."""
    return {as_word(key): number for key, number in meanings.items()} | stated_for(name, meanings)
