"""Options and habits that several commands share."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from glasswood.cli.destinations import protect_inputs
from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

TableFile = Annotated[Path, Argument(metavar="FILE", help="A CSV, Excel, Parquet, ARFF, SPSS, Stata or SAS table.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A saved model, such as results/model.gw.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Kinds = Annotated[
    list[str] | None,
    Option(help="COLUMN=number, category, ordered, date, text or identifier; or COLUMN=low<middle<high."),
]
Exclude = Annotated[list[str] | None, Option(help="Columns to leave out.")]
Seed = Annotated[int, Option(help="Fixes all that is drawn at random.")]
Reference = Annotated[list[str] | None, Option(help="A group to compare with. [default: the highest rate]")]
_READING = {
    "sheet": Annotated[str | None, Option(help="A workbook's sheet: its name, or its position from 1.")],
    "header_row": Annotated[int | None, Option(help="The row of column names, from 1; 0 if there is none.")],
    "last_row": Annotated[int | None, Option(help="The last row of data, counted from the top of the file.")],
    "separator": Annotated[str | None, Option(help="The character between fields, or 'tab'.")],
    "encoding": Annotated[str | None, Option(help="A text file's encoding, such as cp1250.")],
    "decimal": Annotated[str | None, Option(help="The decimal mark: a point or a comma.")],
    "day_first": Annotated[
        bool | None, Option("--day-first/--month-first", help="The order in dates like 01/02/2024.")
    ],
    "first_year": Annotated[int | None, Option(help="Two-digit years are in the hundred from this one, such as 1930.")],
    "as_number": Annotated[
        list[str] | None,
        Option(help="WORD=NUMBER or WORD=blank: what it means among numbers. COLUMN:WORD=... is for one column."),
    ],
}


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `gw.read`, last in its help. It receives them as `reading`, a dict."""

    @wraps(command)
    def with_reading(**given: Any) -> None:
        reading = {name: given.pop(name) for name in _READING}
        words = assignments(reading["as_number"] or [], "--as-number", "some=0.5")
        reading["as_number"] = {word: None if value == "blank" else number(value) for word, value in words.items()}
        if given.get("model"):
            reading["as_number"] = _as_in_training(given["model"], reading["as_number"])
        command(**given, reading=reading)

    flags = {name: Flag(annotation) for name, annotation in _READING.items()}
    return with_flags(with_reading, command, "reading", flags)


class Flag(NamedTuple):
    annotation: Any
    default: Any = None


def with_flags(
    wrapper: Callable[..., None], command: Callable[..., None], parameter: str, flags: dict[str, Flag]
) -> Callable[..., None]:
    """The wrapper, declaring the command's parameters to Typer, with these flags in place of one of them."""
    own = [each for name, each in inspect.signature(command).parameters.items() if name != parameter]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=flag.default, annotation=flag.annotation)
        for name, flag in flags.items()
    ]
    # Typer reads both.
    wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in own + added}
    return wrapper


def _as_in_training(model: Path, stated: dict[str, float | None]) -> dict[str, float | None]:
    """A code such as 999 means to a model what it meant in training, unless the command says otherwise."""
    from glasswood.data.files.stated import Remembered, as_key
    from glasswood.models.file import load
    from glasswood.models.settings_text import stated_text

    record = load(model).record
    overridden = set(map(as_key, stated))
    stored = record.as_number if record else {}
    kept: dict[str, float | None] = {
        Remembered(word): stored[word] for word in stored if as_key(word) not in overridden
    }
    if kept:
        tell(f"Read as in training: {stated_text(kept)}. To change that, give --as-number.")
    return kept | stated


def kinds(texts: Iterable[str] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """What --kind says: the kinds for `gw.read`, and those for learning, in which a stated order is a list."""
    stated = {
        name: [level.strip() for level in kind.split("<")] if "<" in kind else kind
        for name, kind in assignments(texts or [], "--kind", "zip=category").items()
    }
    return {name: "ordered" if isinstance(kind, list) else kind for name, kind in stated.items()}, stated


def assignments(texts: Iterable[str], flag: str, example: str) -> dict[str, str]:
    """NAME=VALUE pairs, split at the last equals sign, since a class may be called <=50K."""
    pairs = [text.rpartition("=") for text in texts]
    for name, sign, value in pairs:
        if not (name and value):
            raise GlasswoodError(f"{flag} {name}{sign}{value} is not of the form {flag} {example}.")
    return {name: value for name, _, value in pairs}


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GlasswoodError(f"{text!r} is not a number. Give one such as 2 or 0.5.") from None


def names(texts: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """Names given one by one or with commas between them. A known name may itself hold a comma."""
    whole = set(known)
    return [name for text in texts for name in ([text] if text in whole else map(str.strip, text.split(","))) if name]


def require_writable_folder(folder: Path) -> None:
    """Checked before a long run rather than after it."""
    nearest = next(each for each in (folder.absolute(), *folder.absolute().parents) if os.path.exists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise GlasswoodError(f"Cannot write in {folder}: {nearest} is not a writable folder. Choose another --out.")


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2))


def show(result: Any, as_json: bool) -> None:
    """Flushed, so that remarks which follow it do follow it."""
    if as_json:
        print_json(result.to_dict())
    else:
        print(result, flush=True)


def refuse_both(first: str, second: str, both_given: object) -> None:
    if both_given:
        raise GlasswoodError(f"{first} and {second} contradict each other. Give one of them.")


def check_out_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    require_writable_folder(folder)
    protect_inputs([folder / name for name in names], inputs)


def print_content(content: bytes) -> None:
    """A file's content: exact down a pipe, and without control characters on a terminal."""
    from glasswood.models.phrases import printable

    if sys.stdout.isatty():
        print(*map(printable, content.decode().rstrip("\n").split("\n")), sep="\n")
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def read_and_tell(file: Path, kinds: dict[str, Any], reading: dict[str, Any]) -> "pd.DataFrame":
    """For a command whose result does not itself list how the file was read."""
    from msgspec.structs import replace

    from glasswood.data.files.dispatch import read
    from glasswood.data.history import history_of, with_history

    table = read(file, kinds=kinds, **reading)
    history = history_of(table)
    for note in history.notes:
        tell(note)
    return with_history(table, replace(history, notes=()))


def tell(message: str) -> None:
    """A remark that is no part of the result."""
    from glasswood.models.phrases import printable

    print(printable(message), file=sys.stderr)
