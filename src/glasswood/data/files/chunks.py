"""A table of any length, a chunk at a time. Its first rows decide how it is read, and the rest are held to that."""

import gzip
import os
import sys
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from glasswood.data.encoding import LARGEST_NUMBER
from glasswood.data.files.ahead import ahead
from glasswood.data.files.dispatch import load_table, reader_of, text_frame, typed_frame, with_expected_names
from glasswood.data.files.grid import Table, joined
from glasswood.data.files.layout import find_table
from glasswood.data.files.parts import tables_of
from glasswood.data.files.reading import Reading, UndecidedError
from glasswood.data.schema import Kind
from glasswood.errors import GlasswoodError

STANDARD_INPUT = "-"
FIRST_ROWS = 20_000
CHUNK_BYTES = 1 << 22
PIPE_BYTES = 1 << 16
# Rows that trickle are handed on this often, and the first chunk waits this long to fill.
TRICKLE_SECONDS = 0.2
FIRST_SECONDS = 2.0

type Chunk = Table | pd.DataFrame


class Chunks:
    """Iterate for the chunks, and give each in turn to `typed`. Takes the options of `read`.

    CSV, Parquet and standard input ("-") come in chunks; any other format, or any table if `is_whole`, as one.
    `least_first` is the number of rows that may decide in place of `n_first` when standard input is slow.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        kinds: Mapping[str, Kind],
        is_whole: bool = False,
        least_first: int = 1,
        n_first: int = FIRST_ROWS,
        n_bytes: int = CHUNK_BYTES,
        **options: Any,
    ) -> None:
        self.is_piped = os.fspath(path) == STANDARD_INPUT
        self.reading = Reading(Path("standard input" if self.is_piped else path), kinds, **options)
        self.is_whole = is_whole
        self.least_first = least_first
        self.n_first = n_first
        self.n_bytes = n_bytes
        self._format = "delimited" if self.is_piped else reader_of(self.reading)

    def __iter__(self) -> Iterator[Chunk]:
        return self._chunks(self.reading)

    def names(self, chunk: Chunk) -> list[str]:
        return list(with_expected_names(chunk, self.reading).columns)

    def typed(self, chunk: Chunk, names: Container[str]) -> pd.DataFrame:
        """These columns alone, so that nothing in the others can stop the reading."""
        named = with_expected_names(chunk, self.reading)
        searched = set()
        while True:
            try:
                frame = typed_frame(named, self.reading, names)
            except UndecidedError as doubt:
                if self.is_piped or doubt.column in searched:
                    raise
                searched.add(doubt.column)
                self._look_ahead(doubt.column)
            else:
                if not self.is_whole:
                    self._refuse_endless(frame, chunk)
                self.reading.rows_before += len(frame)
                return frame

    def text(self, chunk: Chunk) -> pd.DataFrame:
        return text_frame(chunk)

    def _refuse_endless(self, frame: pd.DataFrame, chunk: Chunk) -> None:
        """A model would refuse these too, but it knows only their place in the chunk."""
        for name, values in frame.items():
            if values.dtype.kind == "f" and (is_endless := (values.abs() > LARGEST_NUMBER).fillna(False)).any():
                at = int(is_endless.argmax())
                row = chunk.row_numbers[at] if isinstance(chunk, Table) else self.reading.rows_before + at + 1
                raise GlasswoodError(
                    f"Column {name!r} holds {str(values.iloc[at])!r} in row {row:,}, which is not a finite number "
                    f"within ±{LARGEST_NUMBER:g}. Correct that cell or leave it blank."
                )

    def _look_ahead(self, name: str) -> None:
        """Find the cell that shows a column's order of day and month, or its decimal mark."""
        other = replace(self.reading)
        held = self.reading.held[name]
        for chunk in self._chunks(other):
            with suppress(UndecidedError):
                typed_frame(with_expected_names(chunk, other), other, [name])
            if (found := other.held[name]).day_orders or found.marks:
                held.day_orders = found.day_orders
                held.marks = found.marks
                return

    def _chunks(self, reading: Reading, *, to_the_end: bool = True) -> Iterator[Chunk]:
        if self._format == "delimited" and (self.is_piped or not self.is_whole):
            yield from self._tables(reading, to_the_end)
        elif self._format == "parquet" and not self.is_whole:
            from glasswood.data.files.parquet import frames

            chunks = frames(reading, self.n_first, self.n_bytes)
            if (first := next(chunks, None)) is None or first.empty:
                raise GlasswoodError(f"{reading.path.name} has no rows of data.")
            yield first
            yield from chunks
        else:
            yield load_table(reading)

    def _tables(self, reading: Reading, to_the_end: bool) -> Iterator[Table]:
        from glasswood.data.files.decoding import texts_of
        from glasswood.data.files.delimited import grids_of

        began: float | None = None

        def is_late() -> bool:
            return self.is_piped and began is not None and time.monotonic() - began > FIRST_SECONDS

        def blocks() -> Iterator[bytes]:
            nonlocal began
            for block in _whole_lines(self._piped() if self.is_piped else self._stored(reading)):
                began = began or (time.monotonic() if block else None)
                yield block

        grids = grids_of(texts_of(blocks(), reading), reading, is_late)
        if self.is_whole:
            yield find_table(joined([grid for grid in grids if grid]), reading)
            return
        paced = (grid for grid in grids if grid or is_late())
        again = None if self.is_piped else partial(self._tables, replace(reading), False)
        yield from tables_of(paced, reading, self.n_first, self.least_first, again, to_the_end=to_the_end)

    def _stored(self, reading: Reading) -> Iterator[bytes]:
        is_packed = reading.path.suffix.lower() == ".gz"
        form = "a gzip file" if is_packed else "text"
        with reading.parsing(form), gzip.open(reading.path) if is_packed else reading.path.open("rb") as file:
            yield from iter(partial(file.read, self.n_bytes), b"")

    def _piped(self) -> Iterator[bytes]:
        """Full blocks while the input is fast. Otherwise what has come, and then an empty block to say so."""
        if sys.stdin is None:
            raise GlasswoodError("Standard input is closed. Pipe a table in, or name a file.")
        pieces = list[bytes]()
        n_held = 0
        since = time.monotonic()
        with self.reading.parsing("text"):
            source = iter(partial(os.read, sys.stdin.fileno(), min(PIPE_BYTES, self.n_bytes)), b"")
            for piece in ahead(source, CHUNK_BYTES // PIPE_BYTES):
                pieces.append(piece or b"")
                n_held += len(pieces[-1])
                if n_held >= self.n_bytes or time.monotonic() - since > TRICKLE_SECONDS:
                    yield b"".join(pieces)
                    if n_held < self.n_bytes:
                        yield b""
                    pieces = []
                    n_held = 0
                    since = time.monotonic()
        yield b"".join(pieces)


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest: list[bytes] = []
    for block in blocks:
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
        if end:
            yield b"".join([*rest, block[:end]])
            rest = []
        if block:
            rest.append(block[end:])
        else:
            yield block
    if last := b"".join(rest):
        yield last
