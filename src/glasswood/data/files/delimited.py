"""CSV and its relatives, split into a grid of cells."""

import csv
import io
import re

import pyarrow as pa
import pyarrow.csv
from clevercsv import Detector

from glasswood.data.files.decoding import text_of
from glasswood.data.files.grid import TEXT, Grid, columns_of
from glasswood.data.files.reading import Reading, option
from glasswood.errors import GlasswoodError

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
SNIFFED_CHARACTERS = 20_000
SNIFFED_LINES = 60
BLOCK_BYTES = 1 << 24


def load(reading: Reading) -> Grid:
    text = text_of(reading).rstrip("\r\n\x1a")
    if not text or text.isspace():
        raise GlasswoodError(f"{reading.path.name} is empty. Export it again.")
    separator = reading.separator or _sniff(text, reading)
    return _split_regular(text, separator) or _split_irregular(text, separator, reading)


def _sniff(text: str, reading: Reading) -> str:
    usual = "\t" if {".tsv", ".tab"} & {suffix.lower() for suffix in reading.path.suffixes} else ","
    if hint_for_excel := re.match(r"sep=([,;\t|])[\r\n]", text):
        separator = hint_for_excel[1]
    else:
        sample = "\n".join(re.split(r"\r\n?|\n", text[:SNIFFED_CHARACTERS])[:SNIFFED_LINES])
        dialect = Detector().detect(sample.replace("\0", ""), delimiters=list(SEPARATORS))
        separator = (dialect and dialect.delimiter) or usual
    if separator != usual:
        reading.note(
            f"Columns are separated by {SEPARATORS[separator]}; to change that, use {option('separator', 'X')}."
        )
    return separator


def _split_regular(text: str, separator: str) -> Grid | None:
    """Arrow's fast parser, for a file with one row to a line and the same number of fields in each."""
    if '"' in text and f'{separator} "' in text:
        return None
    first_line = re.match(r"[^\r\n]*", text)
    assert first_line
    # A stray quote would swallow the lines after it, which shows as too few rows; the extra line shows one at the end.
    content = (text + "\n" + first_line[0]).encode()
    names = [f"f{index}" for index in range(first_line[0].count(separator) + 1)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True, block_size=BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != content.count(b"\n") + 1:
        return None
    return Grid([column.chunk(0)[:-1] for column in table.combine_chunks().columns], separator=separator)


def _split_irregular(text: str, separator: str, reading: Reading) -> Grid:
    padded_quotes = separator != "\t" and f'{separator} "' in text
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded_quotes, strict=True)
    last_good_line = 0

    def counted(row: list[str]) -> list[str]:
        nonlocal last_good_line
        last_good_line = rows.line_num
        return row

    try:
        columns, widths = columns_of(map(counted, rows))
    except csv.Error as error:
        raise GlasswoodError(
            f"A quotation mark on line {last_good_line + 1:,} of {reading.path.name} is not closed at the end of its "
            f'field. Close it, and write a quotation mark inside a quoted field as "".'
        ) from error
    return Grid(columns, widths, separator)
