"""The merged cells of an OpenDocument sheet, which calamine does not give."""

import zipfile
from pathlib import Path
from xml.parsers import expat

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "
_CONTENT = "content.xml"

type Range = tuple[tuple[int, int], tuple[int, int]]


def is_ods(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _CONTENT in archive.namelist()


def merged_ranges(path: Path, sheet: str) -> list[Range]:
    """Each by its first and last cell, as row and column."""
    ranges: list[Range] = []
    is_wanted = False
    row = 0
    next_row = 0
    column = 0

    def at_start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_wanted, row, next_row, column

        def count(name: str) -> int:
            return int(attributes.get(f"{_TABLE}number-{name}", 1))

        match tag.removeprefix(_TABLE):
            case "table":
                is_wanted = attributes.get(f"{_TABLE}name") == sheet
                next_row = 0
            case "table-row":
                row = next_row
                next_row += count("rows-repeated")
                column = 0
            case "table-cell" | "covered-table-cell" if is_wanted:
                last = (row + count("rows-spanned") - 1, column + count("columns-spanned") - 1)
                if last != (row, column):
                    ranges.append(((row, column), last))
                column += count("columns-repeated")

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = at_start
    with zipfile.ZipFile(path) as archive, archive.open(_CONTENT) as file:
        parser.ParseFile(file)
    return ranges
