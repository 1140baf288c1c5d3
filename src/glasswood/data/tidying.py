"""A frame that another reader made, with the two slips mended that would change a column's kind or its classes."""

from collections.abc import Container
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from glasswood.data.encoding import PLACEHOLDERS, distinct_levels
from glasswood.data.files.column import note_placeholders
from glasswood.data.files.grid import TEXT
from glasswood.data.files.reading import Reading
from glasswood.data.files.spellings import merge_spellings
from glasswood.data.inference import PLAIN_NUMBER


def tidied(frame: pd.DataFrame, stated: Container[str]) -> tuple[pd.DataFrame, list[str]]:
    """Also a note for each change. Columns of a `stated` kind stay as they are, and so does what `read` made."""
    if "notes" in frame.attrs:
        return frame, list(frame.attrs["notes"])
    reading, mended = Reading(Path()), {}
    for name in (each for each, dtype in frame.dtypes.items() if dtype.kind == "O" and each not in stated):
        values = frame[name]
        if infer_dtype(values) not in ("string", "mixed", "mixed-integer"):
            continue
        codes, texts = distinct_levels(values)
        absent = {text for text in texts if text.strip().lower() in PLACEHOLDERS}
        numbers = [text for text in texts if text.strip() and text not in absent]
        if absent and numbers and all(map(PLAIN_NUMBER.fullmatch, numbers)):
            note_placeholders(name, absent, reading)
            mended[name] = pd.to_numeric(values.astype(object), errors="coerce").array
        elif texts and infer_dtype(values) == "string":
            usual = merge_spellings(name, pa.array(texts, TEXT), np.bincount(codes[codes >= 0]), reading).to_pylist()
            if usual != texts:
                mended[name] = np.array([*usual, None], object)[codes]
    return frame.assign(**mended) if mended else frame, reading.notes
