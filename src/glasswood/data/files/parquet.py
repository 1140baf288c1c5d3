"""Parquet files, and folders of them such as Spark, DuckDB and Arrow write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from glasswood.data.files.column import BOOLEANS
from glasswood.data.files.layout import head_rows, unique_names
from glasswood.data.files.reading import Reading, listing
from glasswood.data.inference import PLAIN_NUMBER
from glasswood.data.storage import from_arrow
from glasswood.errors import GlasswoodError

BUFFER_BYTES = 1 << 16
BYTES_OF_A_CELL = 8
_SUFFIXES = (".parquet", ".pq", ".parq")
_BLANK_KEY = "__HIVE_DEFAULT_PARTITION__"
# These keep the files of deleted rows, and only their logs tell which those are.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


def load(reading: Reading) -> pd.DataFrame:
    with reading.parsing("Parquet"):
        parts = _Parts(reading.path)
        tables = []
        for index, path in enumerate(parts.files):
            with path.open("rb") as file:
                tables.append(parts.completed(pyarrow.parquet.ParquetFile(file).read(), index))
        frame = from_arrow(pa.concat_tables(tables))
    return _with_plain_columns(frame, reading)


def frames(reading: Reading, n_first: int, n_bytes: int) -> Iterator[pd.DataFrame]:
    """The first `n_first` rows, or fewer of a wide table; then about `n_bytes` at a time."""
    with reading.parsing("Parquet"):
        parts = _Parts(reading.path)
        schema = parts.schema
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        counter = next((each for each in indexes if isinstance(each, dict) and each["name"]), None)
        n_wanted = head_rows(n_first, len(schema))
        n_later = max(n_bytes // (BYTES_OF_A_CELL * len(schema)), 1)
        waiting = schema.empty_table()
        n_done = 0
        for batch in chain(parts.batches(n_later), [None]):
            if batch is not None:
                waiting = pa.concat_tables([waiting, batch])
            while len(waiting) >= (1 if batch is None or n_done else n_wanted):
                count = len(waiting) if n_done else n_wanted
                frame = from_arrow(waiting.slice(0, count), use_threads=False)
                waiting = waiting.slice(count)
                if counter:  # pandas stores an evenly spaced index as its ends alone.
                    whole = pd.RangeIndex(counter["start"], counter["stop"], counter["step"], name=counter["name"])
                    if len(whole) == parts.n_rows:
                        frame.index = whole[n_done : n_done + len(frame)]
                n_done += len(frame)
                yield _with_plain_columns(frame, reading)


def files_of(path: Path) -> list[Path]:
    """The file itself, or a folder's parts in order. Writers mark other files with a leading point or underscore."""
    if not path.is_dir():
        return [path]
    for pattern, system in _LOGS.items():
        if any(path.glob(pattern)):
            raise GlasswoodError(f"{path} is a {system} table, which may hold deleted rows. Export it as Parquet.")
    files = []
    for folder, folders, names in path.walk():
        folders[:] = [name for name in folders if "=" in name or name[0] not in "._"]
        files += [folder / name for name in names if name[0] not in "._"]
    # Hive and Athena give their parts no suffix.
    parts = [file for file in files if file.suffix.lower() in _SUFFIXES] or list(filter(_is_marked, files))
    if not parts:
        raise GlasswoodError(f"{path} is a folder with no Parquet files. Name a file in it.")
    return sorted(parts, key=_in_natural_order)


def _is_marked(path: Path) -> bool:
    if path.suffix or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _in_natural_order(path: Path) -> list[str | int]:
    """part-2 before part-10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", str(path)))]


class _Parts:
    """The files of one table. Folders named like year=2024 give their files' rows another column."""

    def __init__(self, root: Path) -> None:
        self.files = files_of(root)
        self.n_rows = 0
        schemas = []
        for path in self.files:
            with path.open("rb") as file:
                source = pyarrow.parquet.ParquetFile(file)
                schemas.append(source.schema_arrow)
                self.n_rows += source.metadata.num_rows
        keys = [_keys(path.relative_to(root)) for path in self.files]
        names = [{*schema.names, *own} for schema, own in zip(schemas, keys, strict=True)]
        for path, own in zip(self.files, names, strict=True):
            if own != names[0]:
                raise GlasswoodError(
                    f"{self.files[0]} and {path} are not parts of one table: only one has "
                    f"{listing(sorted(own ^ names[0]))}. Name one file, or keep each table in a folder of its own."
                )
        self.keys = {name: _typed([own[name] for own in keys]) for name in keys[0] if name not in schemas[0].names}
        self.stored = schemas[0] if len(schemas) == 1 else pa.unify_schemas(schemas, promote_options="permissive")
        added = [pa.field(name, values.type) for name, values in self.keys.items()]
        self.schema = pa.schema([*self.stored, *added], self.stored.metadata)

    def completed(self, rows: pa.Table, index: int) -> pa.Table:
        """Rows of the file at this position, with the whole table's columns and types."""
        if rows.schema != self.stored:
            rows = rows.select(self.stored.names).cast(self.stored)
        for name, values in self.keys.items():
            rows = rows.append_column(name, pa.repeat(values[index], len(rows)))
        return rows

    def batches(self, n_rows: int) -> Iterator[pa.Table]:
        for index, path in enumerate(self.files):
            with path.open("rb") as file:
                # Unless told otherwise, Arrow reads a whole row group ahead, however large.
                source = pyarrow.parquet.ParquetFile(file, buffer_size=BUFFER_BYTES, pre_buffer=False)
                for batch in source.iter_batches(n_rows, use_threads=False):
                    yield self.completed(pa.Table.from_batches([batch]), index)


def _keys(path: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    # The second is DuckDB's blank.
    return {unquote(name): None if value in (_BLANK_KEY, "NULL") else unquote(value) for name, value in pairs}


def _typed(keys: list[str | None]) -> pa.Array:
    """A folder's name has no type. Codes such as 007 stay text, where Arrow's own reader would make them numbers."""
    texts = pa.array(keys, pa.large_string())
    are_numbers = all(key is None or PLAIN_NUMBER.fullmatch(key) for key in keys)
    are_booleans = all(key is None or key.lower() in BOOLEANS for key in keys)
    choices = [pa.int64(), pa.float64()] if are_numbers else [pa.bool_()] if are_booleans else [pa.timestamp("us")]
    for choice in choices:
        with suppress(pa.ArrowInvalid):
            return texts.cast(choice)
    return texts


def _with_plain_columns(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    # A named index is a column that its writer set aside; an unnamed one only counts rows.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    frame.columns = unique_names(dict(enumerate(map(str, frame.columns))), reading)
    return frame
