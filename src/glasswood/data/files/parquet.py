"""Parquet files."""

import pandas as pd
import pyarrow.parquet

from glasswood.data.files.layout import unique_names
from glasswood.data.files.reading import Reading


def load(reading: Reading) -> pd.DataFrame:
    with reading.parsing("Parquet"), reading.path.open("rb") as file:
        frame = pyarrow.parquet.ParquetFile(file).read().to_pandas()
    # A named index is a column that its writer set aside; an unnamed one only counts rows.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    frame.columns = unique_names(dict(enumerate(map(str, frame.columns))), reading)
    return frame
