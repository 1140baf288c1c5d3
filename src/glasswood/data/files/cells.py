"""A table of text into a typed frame: columns of plain numbers in bulk, the others one by one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glasswood.data.files.column import DECIMAL_COMMA_NOTE, TextColumn, narrowed, note_placeholders
from glasswood.data.files.grid import TEXT, Table, as_numpy, blocks
from glasswood.data.files.numbers import could_be_lists, marks_shown, parse_number
from glasswood.data.files.raw_cells import LEAST_CELLS, RawCells
from glasswood.data.files.reading import Reading, kind_option
from glasswood.data.inference import FEW_LEVELS, name_words

SAMPLED_CELLS = 4_000
SAMPLED_COLUMNS = 200
LONGEST_PLAIN = 1e15
MOST_LOOSE_COLUMNS = 50
"""pandas warns of a fragmented frame at 100."""
# R's blank is the one placeholder that large, clean files are full of.
BLANKS = pa.array(["", "NA"], TEXT)
# As serial dates: 1927 to 2064 under a name that speaks of a date, and otherwise 2000 to 2039.
NAMED_SERIALS = (10_000, 60_000)
UNNAMED_SERIALS = (36_526, 51_135)
TYPES = {"i": "number", "f": "number", "M": "date", "m": "duration", "b": "boolean"}
DATE_WORDS = {"date", "dob", "born", "birthday", "timestamp", "datum", "fecha"}


def type_cells(table: Table, reading: Reading) -> pd.DataFrame:
    if not reading.rows_before:
        reading.file_mark = reading.decimal or _file_mark(table)
    mark = reading.file_mark
    plain = {} if reading.as_number else dict(_plain_numbers(table, mark, reading))
    columns = {
        name: plain[name] if name in plain else TextColumn(name, table, reading).typed(mark) for name in table.columns
    }
    for name, values in columns.items():
        if name in reading.kinds or reading.held[name].type:
            continue
        reading.held[name].type = TYPES.get(values.dtype.kind, "words")
        if _could_be_serial_dates(name, values):
            reading.note(f"the numbers could be a spreadsheet's dates; to read dates, use {kind_option('date')}.", name)
    # pandas joins the columns as it copies them, which only a wide table needs.
    is_long = len(table.row_numbers) >= LEAST_CELLS and len(columns) < MOST_LOOSE_COLUMNS
    if is_long:
        columns = {
            name: np.require(own, requirements="W") if isinstance(own, np.ndarray) else own
            for name, own in columns.items()
        }
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table.row_numbers)), copy=not is_long)


def _could_be_serial_dates(name: str, values: Any) -> bool:
    if values.dtype.kind not in "if" or not NAMED_SERIALS[0] <= (lowest := np.fmin.reduce(values)):
        return False
    is_named = not DATE_WORDS.isdisjoint(name_words(name))
    low, high = NAMED_SERIALS if is_named else UNNAMED_SERIALS
    return bool(low <= lowest and np.fmax.reduce(values) <= high and (is_named or len(np.unique(values)) > FEW_LEVELS))


def _file_mark(table: Table) -> str | None:
    """The decimal mark, if a sample of the columns that hold only numbers agrees on one."""
    columns = list(table.columns.values())[:SAMPLED_COLUMNS]
    shown = set()
    for column in columns:
        texts = {text.strip() for text in column[: SAMPLED_CELLS // len(columns)].to_pylist()}
        numbers = [parse_number(text) for text in texts if text and text not in table.source.stored_numbers]
        # Semicolons go with a decimal comma. Elsewhere, 1,2 may be two answers, and other columns must show which.
        if 2 * numbers.count(None) < len(numbers) and (table.source.separator == ";" or not could_be_lists(texts)):
            shown |= marks_shown(numbers)
    if len(shown) > 1:
        return "." if table.source.separator == "," else None
    return next(iter(shown), None)


def _plain_numbers(table: Table, mark: str | None, reading: Reading) -> Iterator[tuple[str, np.ndarray]]:
    def could_be_plain(name: str) -> bool:
        held = reading.held[name]
        is_number = reading.kinds.get(name, held.type) in (None, "number")
        return is_number and held.marks <= {mark} and "%" not in held.units

    names = list(filter(could_be_plain, table.columns))
    convert = partial(_convert, height=len(table.row_numbers), mark=mark)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        converted = [
            each for block in pool.map(convert, blocks([table.columns[name] for name in names])) for each in block
        ]
    for name, (values, has_na, has_mark) in zip(names, converted, strict=True):
        if values is None:
            continue
        if has_na:
            note_placeholders(name, ["NA"], reading)
        if has_mark and mark:
            reading.held[name].marks.add(mark)
        if "" not in reading.held[name].units and (is_amount := (values > 0) | (values < 0)).any():
            row = is_amount.argmax()
            reading.held[name].units[""] = f"{table.columns[name][row].as_py()!r} in row {table.row_numbers[row]:,}"
        if has_mark and mark == "," and not reading.decimal:
            reading.note(DECIMAL_COMMA_NOTE, name)
        yield name, values


def _are_plain(cells: pa.Array, mark: str | None) -> pa.Array:
    fraction = rf"([{mark}]\d+)?" if mark else ""
    return pc.match_substring_regex(cells, rf"^-?(0|[1-9]\d{{0,14}}){fraction}([eE][-+]?\d\d?)?$")


def _convert_long(cells: pa.Array, mark: str | None) -> tuple[np.ndarray, bool, bool] | None:
    """As `_convert`, with Arrow's parser as the judge. None where it takes more than we do: 007, inf or a long key."""
    raw = RawCells.of(cells)
    has_point = raw.holds(".")
    has_na = raw.holds("N")
    is_number = raw.is_filled & as_numpy(pc.not_equal(cells, "NA")) if has_na else raw.is_filled
    if not is_number.any() or (has_point and mark != "."):
        return None
    if not is_number.all():
        known = pa.py_buffer(np.packbits(np.pad(is_number, (cells.offset, 0)), bitorder="little"))
        cells = pa.Array.from_buffers(TEXT, len(cells), [known, *cells.buffers()[1:]], offset=cells.offset)
    try:
        parsed = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    numbers = parsed.to_numpy(zero_copy_only=False)
    if np.count_nonzero(np.abs(numbers) < LONGEST_PLAIN) != np.count_nonzero(is_number):
        return None
    if ((raw.at(raw.starts) == ord("0")) & (numbers >= 1)).any():
        return None
    return narrowed(numbers), has_na, has_point


def _convert(block: pa.Array, height: int, mark: str | None) -> list[tuple[np.ndarray | None, bool, bool]]:
    """For each column of a block: its numbers if all are plain, whether it has NA, whether it has the decimal mark."""

    def has_any(mask: pa.Array) -> np.ndarray:
        return np.asarray(as_numpy(mask).reshape(-1, height).any(axis=1))

    if len(block) == height >= LEAST_CELLS:
        start = block[:SAMPLED_CELLS]
        if pc.or_(_are_plain(start, mark), pc.is_in(start, BLANKS)).false_count:
            return [(None, False, False)]
        if converted := _convert_long(block, mark):
            return [converted]
    is_number = _are_plain(block, mark)
    is_blank = pc.is_in(block, BLANKS)
    is_plain = has_any(is_number) & ~has_any(pc.invert(pc.or_(is_number, is_blank)))
    if not is_plain.any():
        return [(None, False, False)] * len(is_plain)
    texts = block if is_number.false_count == 0 else pc.if_else(is_number, block, None)
    has_mark = has_any(pc.match_substring(block, mark)) if mark else np.zeros_like(is_plain)
    if mark == ",":
        texts = pc.replace_substring(texts, ",", ".")
    has_na = has_any(pc.equal(block, "NA"))
    numbers = as_numpy(texts.cast(pa.float64())).reshape(-1, height)
    values = [narrowed(row) if plain else None for row, plain in zip(numbers, is_plain, strict=True)]
    return list(zip(values, has_na, has_mark, strict=True))
