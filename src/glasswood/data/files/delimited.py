"""CSV and its relatives, split into a grid of cells."""

import csv
import io
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from clevercsv import Detector

from glasswood.data.files.decoding import content_of, is_plain_ascii, text_of
from glasswood.data.files.grid import TEXT, CellGrid, columns_of
from glasswood.data.files.limits import MOST_COLUMNS
from glasswood.data.files.r_tables import are_spaced, habits_of, with_doubled_quotes, without_bare_blanks
from glasswood.data.files.reading import Reading, option
from glasswood.errors import GlasswoodError

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
SNIFFED_CHARACTERS = 20_000
SNIFFED_LINES = 60
BLOCK_BYTES = 1 << 20
"""Small enough for the processor's cache. A wide table gets more, since each column of each block has a cost."""
BLOCK_BYTES_A_COLUMN = 1 << 13
LARGE_BYTES = 1 << 18
LONGEST_ROW = 1 << 26
LONGEST_FIELD = 2**31 - 1
"""The most that the csv module takes on every platform."""
_FIELD_LIMIT_LOCK = threading.Lock()
LINE_ENDS = "\r\n\x1a"


def load(reading: Reading) -> CellGrid:
    content = content_of(reading)
    if len(content) > LARGE_BYTES and is_plain_ascii(content, reading):
        # Each copy of a large text costs a tenth of the parse, so Arrow gets the file's own bytes if it can.
        splitter = _Splitter(content[: SNIFFED_CHARACTERS + 1].decode(), reading)
        if grid := splitter.split_as_stored(content):
            return grid
    text = text_of(content, reading).rstrip(LINE_ENDS)
    del content
    if not text or text.isspace():
        raise GlasswoodError(f"{reading.path.name} is empty. Export it again.")
    return _Splitter(text, reading).split(text, is_last=True)[0]


def grids_of(texts: Iterable[str], reading: Reading, is_late: Callable[[], bool]) -> Iterator[CellGrid | None]:
    """The rows of a text that comes in pieces, as soon as each is whole.

    An empty piece is a pause, which is passed on as None. `is_late` ends the wait for a full sample of the dialect.
    """
    splitter = None
    rest = ""
    n_rows = 0
    n_tried = 0
    for piece in chain(texts, [None]):
        rest += piece or ""
        if piece == "":
            yield None
        if piece is not None:
            if (
                not splitter
                and len(rest) < SNIFFED_CHARACTERS
                and not (not piece and is_late() and "\n" in rest.strip())
            ):
                continue
            if piece and len(rest) < 2 * n_tried:  # Or a quotation mark left open would take for ever.
                continue
        # The end of the last line waits with the next, since it may be half of a pair or the end of the file.
        text = rest[: None if piece is None else max(rest.rfind("\n"), rest.rfind("\r"), 0)].rstrip(LINE_ENDS)
        if not text or (not splitter and text.isspace()):
            continue
        splitter = splitter or _Splitter(text, reading)
        start = (2 if text.startswith("\r\n") else 1) if n_rows else 0
        grid, unfinished = splitter.split(text[start:], is_last=piece is None or len(text) > LONGEST_ROW)
        n_tried = len(unfinished)
        if grid.columns:
            done = text[: len(text) - n_tried]
            rest = rest[len(done) - (n_tried and (2 if done.endswith("\r\n") else 1)) :]
            grid.rows_above = n_rows
            n_rows += grid.height
            yield grid
    if not n_rows:
        raise GlasswoodError(f"{reading.path.name} is empty. Export it again.")


def _first_lines(text: str) -> list[str]:
    lines = re.split(r"\r\n?|\n", text[:SNIFFED_CHARACTERS])
    is_last_cut = len(text) > SNIFFED_CHARACTERS and len(lines) > 1
    return (lines[:-1] if is_last_cut else lines)[:SNIFFED_LINES]


def _sniff(text: str, reading: Reading) -> str:
    lines = _first_lines(text)
    usual = "\t" if {".tsv", ".tab"} & {suffix.lower() for suffix in reading.path.suffixes} else ","
    if hint_for_excel := re.match(r"sep=([,;\t|])[\r\n]", text):
        separator = hint_for_excel[1]
    elif are_spaced(lines, ".csv" if ".csv" in reading.path.name.lower() else reading.path.suffix):
        separator = " "
    else:
        dialect = Detector().detect("\n".join(lines).replace("\0", ""), delimiters=list(SEPARATORS))
        separator = (dialect and dialect.delimiter) or usual
    if separator != usual:
        marks = SEPARATORS.get(separator, "spaces")
        reading.note(f"Columns are separated by {marks}; to change that, use {option('separator', 'X')}.")
    return separator


def _split_regular(content: bytes, separator: str, has_bare_blanks: bool) -> CellGrid | None:
    """Arrow's fast parser, for a file with one row to a line and the same number of fields in each."""
    first_line = re.match(rb"[^\r\n]*", content)
    assert first_line
    n_fields = first_line[0].count(separator.encode()) + 1
    if n_fields > MOST_COLUMNS:  # Some may be quoted: the exact parser counts.
        return None
    tail = content[-SNIFFED_CHARACTERS:]
    rows: Any = memoryview(content)[: len(content) - len(tail) + len(tail.rstrip(LINE_ENDS.encode()))]
    has_quotes = b'"' in content
    # A stray quote would swallow the lines after it, which shows as too few rows; the extra line shows one at the end.
    if has_quotes:
        rows = b"\n".join([rows, first_line[0]])
    names = [f"f{index}" for index in range(n_fields)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(rows)),
            pyarrow.csv.ReadOptions(
                autogenerate_column_names=True, block_size=max(BLOCK_BYTES, BLOCK_BYTES_A_COLUMN * n_fields)
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                check_utf8=False,
                null_values=["NA"],
                strings_can_be_null=has_bare_blanks,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and len(table) != np.count_nonzero(np.frombuffer(rows, np.uint8) == ord("\n")) + 1:
        return None
    pieces = table.columns[::-1]
    del table  # So that each joined column can take the memory of the pieces before it.
    columns = [pieces.pop().combine_chunks()[: -1 if has_quotes else None] for _ in range(len(pieces))]
    return CellGrid([each.fill_null("") if each.null_count else each for each in columns], separator=separator)


@contextmanager
def _fields_of_any_length() -> Iterator[None]:
    """The csv module has one limit for the whole process, so readers take turns and put it back."""
    with _FIELD_LIMIT_LOCK:
        before = csv.field_size_limit(LONGEST_FIELD)
        try:
            yield
        finally:
            csv.field_size_limit(before)


class _Splitter:
    def __init__(self, start: str, reading: Reading) -> None:
        self.separator = reading.separator or _sniff(start, reading)
        self.habits = habits_of(_first_lines(start), self.separator)
        self.reading = reading
        self.n_lines = 0
        self.has_padded_quotes = False

    def split_as_stored(self, content: bytes) -> CellGrid | None:
        """A whole file, if nothing in it must be rewritten first."""
        has_padded_quotes = b'"' in content and f'{self.separator} "'.encode() in content
        if has_padded_quotes or self.habits.has_backslashes or self.habits.has_row_names:
            return None
        return _split_regular(content, self.separator, self.habits.has_bare_blanks)

    def split(self, text: str, *, is_last: bool) -> tuple[CellGrid, str]:
        """The rows, and the text of a last one whose quotation mark is still open."""
        # These keep the length of what follows the first line, by which the caller finds the unfinished row.
        if self.habits.has_backslashes:
            text = with_doubled_quotes(text)
        if self.habits.has_row_names and not self.n_lines and self.reading.header_row in (None, 1):
            text = f'""{self.separator}{text}'
        self.has_padded_quotes |= '"' in text and f'{self.separator} "' in text
        if not self.has_padded_quotes and (
            grid := _split_regular(text.encode(), self.separator, self.habits.has_bare_blanks)
        ):
            self.n_lines += grid.height
            return grid, ""
        if self.habits.has_bare_blanks:
            text = without_bare_blanks(text, self.separator)
        lines = io.StringIO(text, newline="")
        skips = self.has_padded_quotes and self.separator != "\t"
        n_lines = n_characters = 0

        def whole_rows() -> Iterator[list[str]]:
            nonlocal n_lines, n_characters
            rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=skips, strict=True)
            try:
                for row in rows:
                    n_lines = rows.line_num
                    n_characters = lines.tell()
                    yield row or [""]
            except csv.Error as error:
                if is_last or lines.tell() < len(text):
                    raise GlasswoodError(
                        f"A quotation mark on line {self.n_lines + n_lines + 1:,} of {self.reading.path.name} is not "
                        "closed at the end of its field. Close it, and write a quotation mark inside a quoted "
                        'field as "".'
                    ) from error

        with _fields_of_any_length():
            columns, widths = columns_of(whole_rows())
        self.n_lines += n_lines
        return CellGrid(columns, widths, self.separator), text[n_characters:]
