"""Options and habits that several commands share."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from glasswood.errors import GlasswoodError

TableFile = Annotated[Path, Argument(metavar="FILE", help="A CSV, TSV, Excel, Parquet, ARFF, SPSS or Stata file.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A saved model, such as results/model.gw.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Sheet = Annotated[str | None, Option(help="A workbook's sheet: its name, or its position from 1.")]
HeaderRow = Annotated[int | None, Option(help="The row of column names, from 1; 0 if there is none.")]
LastRow = Annotated[int | None, Option(help="The last row of data, counted from the top of the file.")]
Separator = Annotated[str | None, Option(help="The character between fields, or 'tab'.")]
Encoding = Annotated[str | None, Option(help="A text file's encoding, such as cp1250.")]
Decimal = Annotated[str | None, Option(help="The decimal mark: a point or a comma.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="The order in dates like 01/02/2024.")]
Reference = Annotated[list[str] | None, Option(help="A group to compare with. [default: the highest rate]")]
PROTECTED_HELP = "Groups: a column, a band such as 'Age>=40', or a set such as 'race=black|hispanic'."
_READING = ("sheet", "header_row", "last_row", "separator", "encoding", "decimal", "day_first")


def reading_options(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: parameters[name] for name in _READING}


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


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = [source for source in inputs if source.exists()]
    for output in outputs:
        if output.exists() and any(map(output.samefile, sources)):
            raise GlasswoodError(f"Writing {output} would replace this command's own input. Choose another --out.")


def require_writable_folder(folder: Path) -> None:
    """Checked before a long run rather than after it."""
    nearest = next(each for each in (folder.absolute(), *folder.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise GlasswoodError(f"Cannot write in {folder}: {nearest} is not a writable folder. Choose another --out.")


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2))


def tell(message: str) -> None:
    """A remark that is no part of the result."""
    from glasswood.models.phrases import printable

    print(printable(message), file=sys.stderr)
