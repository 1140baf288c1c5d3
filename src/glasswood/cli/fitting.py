"""What the commands that make a model share: its target, and a table that knows where it came from."""

import hashlib
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

Target = Annotated[str | None, Option(help="The column to predict from all others.")]
Formula = Annotated[str | None, Option(help="In place of --target, such as 'y ~ x + log(z)' or 'y ~ . - id'.")]
_NO_PART_OF_THE_MODEL = ("file", "out", "n_jobs", "scheduler", "as_json")


def wanted(target: str | None, formula: str | None) -> str:
    if (target is None) == (formula is None):
        raise GlasswoodError("Say what to predict with either --target COLUMN or --formula 'y ~ x + z'.")
    return str(target if formula is None else formula)


def read(context: Context, file: Path, kinds: dict[str, Any], reading: dict[str, Any]) -> "pd.DataFrame":
    """The table, with its file and this command, for the model's record."""
    from msgspec.structs import replace

    import glasswood as gw
    from glasswood.data.history import Origin, history_of, with_history

    table = gw.read(file, kinds=kinds, **reading)
    origin = Origin(_encodable(str(file)), _digest(file.expanduser()), _encodable(_command(context)))
    return with_history(table, replace(history_of(table), as_number=reading["as_number"], origin=origin))


def _digest(path: Path) -> str:
    """Of a folder, that of its parts' names and digests."""
    if path.is_dir():
        from glasswood.data.files.parquet import files_of

        lines = [f"{_digest(part)}  {part.relative_to(path).as_posix()}\n" for part in files_of(path)]
        return hashlib.sha256(_encodable("".join(lines)).encode()).hexdigest()
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _command(context: Context) -> str:
    """For a POSIX shell. Without --out, it gives the same bytes wherever they go, and replaces no file."""
    files = [
        str(context.params[each.name or ""]) for each in context.command.params if each.param_type_name == "argument"
    ]
    words = ["glasswood", str(context.info_name), *(f"./{file}" if file.startswith("-") else file for file in files)]
    for option in (each for each in context.command.params if each.param_type_name != "argument"):
        value = context.params.get(option.name or "")
        if option.name in _NO_PART_OF_THE_MODEL or value is None or (value == option.default and option.name != "seed"):
            continue
        if isinstance(value, bool):
            words.append((option.opts if value else option.secondary_opts)[0])
        else:
            words += [word for each in (value if option.multiple else [value]) for word in (option.opts[0], str(each))]
    return shlex.join(words)


def _encodable(text: str) -> str:
    """A file's name may hold bytes that are no text."""
    return text.encode(errors="backslashreplace").decode()
