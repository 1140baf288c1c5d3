"""Parquet files."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd
import pyarrow.parquet

from glasswood.data.files.layout import head_rows, unique_names
from glasswood.data.files.reading import Reading

BUFFER_BYTES = 1 << 16
BYTES_OF_A_CELL = 8


def load(reading: Reading) -> pd.DataFrame:
    with reading.parsing("Parquet"), reading.path.open("rb") as file:
        frame = pyarrow.parquet.ParquetFile(file).read().to_pandas()
    return _with_plain_columns(frame, reading)


def frames(reading: Reading, n_first: int, n_bytes: int) -> Iterator[pd.DataFrame]:
    """The first `n_first` rows, or fewer of a wide table; then about `n_bytes` at a time."""
    with reading.parsing("Parquet"), reading.path.open("rb") as file:
        # Unless told otherwise, Arrow reads a whole row group ahead, however large.
        source = pyarrow.parquet.ParquetFile(file, buffer_size=BUFFER_BYTES, pre_buffer=False)
        schema = source.schema_arrow
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        counter = next((each for each in indexes if isinstance(each, dict) and each["name"]), None)
        n_wanted = head_rows(n_first, len(schema))
        n_later = max(n_bytes // (BYTES_OF_A_CELL * len(schema)), 1)
        waiting = schema.empty_table()
        n_done = 0
        for batch in chain(source.iter_batches(n_later, use_threads=False), [None]):
            if batch is not None:
                waiting = pyarrow.concat_tables([waiting, pyarrow.Table.from_batches([batch])])
            while len(waiting) >= (1 if batch is None or n_done else n_wanted):
                count = len(waiting) if n_done else n_wanted
                frame = waiting.slice(0, count).to_pandas(use_threads=False)
                waiting = waiting.slice(count)
                if counter:  # pandas stores an evenly spaced index as its ends alone.
                    whole = pd.RangeIndex(counter["start"], counter["stop"], counter["step"], name=counter["name"])
                    if len(whole) == source.metadata.num_rows:
                        frame.index = whole[n_done : n_done + len(frame)]
                n_done += len(frame)
                yield _with_plain_columns(frame, reading)


def _with_plain_columns(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    # A named index is a column that its writer set aside; an unnamed one only counts rows.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    frame.columns = unique_names(dict(enumerate(map(str, frame.columns))), reading)
    return frame
