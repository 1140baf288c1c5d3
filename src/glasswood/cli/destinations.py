"""Whether --out may take the place of a file that is already there."""

import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from glasswood.errors import GlasswoodError
from glasswood.output import is_a_stream

SNIFFED_BYTES = 1 << 20
"""Enough for the names of a wide table, which come before that of its predictions."""
_PREDICTIONS = rb'(("[^"]*"|[^"\n])*,)?prediction[,\r\n]|\[\{.*"prediction":'
"""As CSV, whose quoted names may hold line breaks, or as JSON."""


class FileKind(NamedTuple):
    noun: str
    suffixes: tuple[str, ...]
    start: bytes = rb"(?!)"
    """A pattern for how we begin one, by which it is known under any other name."""
    member: str = ""
    """For a zip archive, the file in it that so begins."""


KINDS = {
    "model": FileKind("a model", (".gw",), rb"\{", "model.json"),
    "page": FileKind("an HTML page", (".html", ".htm"), rb"<!doctype html>"),
    "scores": FileKind("a CSV table", (".csv",)),
    "sql": FileKind("SQL", (".sql",), rb"(--.*\n)*\s*(WITH|SELECT)\b"),
    "python": FileKind("Python", (".py",), rb".* predict takes one case"),
    "javascript": FileKind("JavaScript", (".js", ".mjs", ".cjs"), rb".* predict takes one case"),
    "pmml": FileKind("PMML", (".pmml",), rb"(<\?xml.*\s*)?<PMML"),
    "svg": FileKind("an SVG drawing", (".svg",), rb"(?s:.{0,500})<svg"),
    "png": FileKind("a PNG drawing", (".png",), rb"\x89PNG"),
    # These share their suffixes with the user's own tables.
    "predictions": FileKind("predictions", (), _PREDICTIONS),
    "csv": FileKind("a card", (), rb"column,band,"),
    "xlsx": FileKind("an exported model", (), rb'(?s:.*)name="Scores".*name="Workings"', "xl/workbook.xml"),
}


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    named = [Path("/dev/stdin" if str(source) == "-" else os.path.expanduser(source)) for source in inputs]
    sources = list(filter(os.path.exists, named))
    folders = [os.path.realpath(source) for source in sources if source.is_dir()]
    # Resolved, since a path such as new/../table.csv exists only once its folder is made.
    for output in map(Path, map(os.path.realpath, outputs)):
        is_a_part = output.suffix.lower() in ("", ".parquet", ".pq") and any(map(output.is_relative_to, folders))
        if output.is_file() and (is_a_part or any(map(output.samefile, sources))):
            raise GlasswoodError(f"Writing {output} would replace this command's own input. Choose another --out.")


def check_out_file(out: Path, kind: str, inputs: Iterable[Path]) -> None:
    """Before any work is done. `kind` is a key of `KINDS`."""
    protect_inputs([out], inputs)
    there = Path(os.path.realpath(out))
    if there.is_dir():
        raise GlasswoodError(f"{out} is a folder. Give --out the name of a file.")
    is_replaced = there.is_file() and there.stat().st_size > 0 and not is_a_stream(out)
    if is_replaced and kind in KINDS and not _is_of_kind(there, KINDS[kind]):
        raise GlasswoodError(
            f"{out} is there already, and does not hold {KINDS[kind].noun}. Choose another name, or remove that file."
        )


def _is_of_kind(path: Path, kind: FileKind) -> bool:
    if path.suffix.lower() in kind.suffixes:
        return True
    try:
        place = zipfile.Path(path, kind.member) if kind.member else path
        with place.open("rb") as file:
            return bool(re.match(kind.start, file.read(SNIFFED_BYTES)))
    except OSError, KeyError, zipfile.BadZipFile:
        return False
