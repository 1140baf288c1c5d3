"""From a path to a frame, by way of the reader that its suffix names."""

from collections.abc import Container, Mapping
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from glasswood.data.files.cells import type_cells
from glasswood.data.files.declared import apply_kinds, frame_as_text
from glasswood.data.files.grid import Table
from glasswood.data.files.layout import find_table
from glasswood.data.files.reading import TEXT_KINDS, Reading, kept_as_written, listing
from glasswood.data.history import History, packed, plain_codes, with_history
from glasswood.data.schema import Kind
from glasswood.errors import GlasswoodError

# Each module has `load(reading)`, and is imported only for its own formats, as are the libraries that it needs.
READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "spreadsheet"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arff", ".arff.gz"], "arff"),
    **dict.fromkeys([".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"], "labelled"),
}


def read(
    path: str | PathLike[str],
    *,
    kinds: Mapping[str, Kind] | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    last_row: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    as_number: Mapping[str, Any] | None = None,
    first_year: int | None = None,
    as_text: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, ARFF, SPSS, Stata or SAS file, or a folder of Parquet files.

    Each decision that is not the obvious one is a sentence in `frame.attrs["notes"]`. A file that could be read
    in two ways raises a GlasswoodError that names the option which settles it.

    Args:
        kinds: What is known about some columns. Numbers and dates must parse; other kinds are kept as text.
            A column whose name differs only in case or spacing takes the name given here.
        sheet: A sheet's name, or its position counted from 1.
        header_row: The row of column names, counted from 1; 0 if there is none.
        last_row: The last row of data, counted from the top of the file.
        separator: One character, or "tab".
        encoding: A codec's name, such as "cp1252".
        decimal: "." or ",".
        day_first: Whether 01/02/2024 is in February.
        as_number: What a word or a code stands for among numbers, such as {"some": 0.5}; None for a blank.
            For one column alone, {"age": {999: None}}.
        first_year: Where the hundred years begin that two digits can stand for. With 1930, 40 is 1940 and 03 is 2003.
        as_text: Give the same rows and columns, with every cell as the text that the file holds.
    """
    reading = Reading(
        Path(path),
        kinds or {},
        sheet,
        header_row,
        last_row,
        separator,
        encoding,
        decimal,
        day_first,
        as_number or {},
        first_year,
    )
    table = load_table(reading)
    frame = text_frame(table) if as_text else typed_frame(with_expected_names(table, reading), reading)
    if not as_text:
        reading.check_stated(frame.columns)
    frame = _with_its_history(frame, reading)
    frame.attrs["notes"] = reading.notes
    return frame


def read_with_text(
    path: str | PathLike[str], *, kinds: Mapping[str, Kind], **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From one parse: the columns in `kinds`, typed, and every column as text. Takes the options of `read`.

    The other columns are never typed, so nothing in them can stop the reading.
    """
    reading = Reading(Path(path), kinds, **options)
    table = load_table(reading)
    typed = typed_frame(with_expected_names(table, reading), reading, kinds)
    return _with_its_history(typed, reading), text_frame(table)


def _with_its_history(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    as_written = tuple(name for name in kept_as_written(reading.kinds) if reading.kinds[name] in TEXT_KINDS)
    codes = plain_codes(reading.as_number)
    return with_history(frame, History(tuple(reading.notes), codes, as_written, packed_labels=packed(reading.labels)))


def reader_of(reading: Reading) -> str:
    """The module for a file that can be opened."""
    path = reading.path = reading.path.expanduser()
    try:
        if path.is_dir():
            return "parquet"
        with path.open("rb") as file:
            if not file.read(1):
                raise GlasswoodError(f"{path.name} is empty. Export it again.")
    except OSError as error:
        raise GlasswoodError(f"Cannot open {path}: {error.strerror}.") from error
    module = next((module for suffix, module in READERS.items() if path.name.lower().endswith(suffix)), None)
    if module is None:
        raise GlasswoodError(f"The format of {path.name} is not known. Its name must end in {', '.join(READERS)}.")
    return module


def load_table(reading: Reading) -> Table | pd.DataFrame:
    """A table of text, or a frame if the format declares its own types."""
    loaded = import_module(f"{__package__}.{reader_of(reading)}").load(reading)
    if not isinstance(loaded, pd.DataFrame):
        return find_table(loaded, reading)
    if loaded.empty:
        raise GlasswoodError(f"{reading.path.name} has no rows of data.")
    return loaded


def with_expected_names(table: Table | pd.DataFrame, reading: Reading) -> Table | pd.DataFrame:
    names = reading.respelt(table.columns)
    if not names:
        return table
    reading.note(
        f"Names were matched without regard to case or spacing: {listing(names)} as {listing(names.values())}."
    )
    return table.rename(columns=names)


def typed_frame(table: Table | pd.DataFrame, reading: Reading, names: Container[str] | None = None) -> pd.DataFrame:
    if names is not None:
        table = table.select(names) if isinstance(table, Table) else table[[name for name in table if name in names]]
    return type_cells(table, reading) if isinstance(table, Table) else apply_kinds(table, reading)


def text_frame(table: Table | pd.DataFrame) -> pd.DataFrame:
    return table.as_text() if isinstance(table, Table) else frame_as_text(table)
