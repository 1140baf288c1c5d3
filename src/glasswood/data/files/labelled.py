"""SPSS, Stata and SAS files, with their dates and their value labels applied."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyreadstat

from glasswood.data.decimals import short_decimal_near
from glasswood.data.files.grid import written
from glasswood.data.files.reading import TEXT_KINDS, Reading, kind_option, listing
from glasswood.data.files.stored_times import sas_times, spss_times, stata_times
from glasswood.data.storage import native
from glasswood.errors import GlasswoodError

BYTES_OF_A_DOUBLE = 8


class Format(NamedTuple):
    name: str
    parse: Callable[..., tuple[Any, Any]]
    times: Callable[[np.ndarray, str], np.ndarray | None]


_SPSS = Format("an SPSS file", pyreadstat.read_sav, spss_times)
FORMATS = {
    ".sav": _SPSS,
    ".zsav": _SPSS,
    ".dta": Format("a Stata file", pyreadstat.read_dta, stata_times),
    ".sas7bdat": Format("a SAS file", pyreadstat.read_sas7bdat, sas_times),
    ".xpt": Format("a SAS transport file", pyreadstat.read_xport, sas_times),
}


def load(reading: Reading) -> pd.DataFrame:
    suffix = reading.path.suffix.lower()
    form = FORMATS[suffix]
    parse = form.parse
    # SAS keeps value labels in a file of their own.
    if suffix == ".sas7bdat" and (catalogue := _catalogue(reading)):
        parse = partial(_with_labels_of, catalogue)
    with reading.parsing(form.name):
        frame, meta = parse(str(reading.path), encoding=reading.encoding, disable_datetime_conversion=True)
    # Stata's integers come as Python objects when some are missing.
    columns = dict(frame.infer_objects().items())
    for name, values in columns.items():
        is_number = meta.readstat_variable_types[name] != "string"
        if is_number and values.dtype == object:  # Every cell is missing.
            values = values.astype(float)
        display = meta.original_variable_types.get(name) or ""
        if is_number and (times := _times(values, display, form, reading)) is not None:
            columns[name] = times
            continue
        if meta.readstat_variable_types[name] == "float":
            values = native(values.astype(np.float32))
        elif is_number and suffix == ".sas7bdat":
            values = as_typed(values, meta.variable_storage_width[name])
        labels = meta.variable_value_labels.get(name)
        if labels and reading.kinds.get(name) not in ("number", "date"):
            values = _labelled(name, values, labels, meta.variable_measure.get(name), reading)
        columns[name] = values
    return pd.DataFrame(columns)


def as_typed(values: pd.Series, n_bytes: int) -> pd.Series:
    """SAS shortens a number by dropping its last bytes, so that 0.4 becomes 0.39999998. This gives 0.4 back."""
    if not 0 < n_bytes < BYTES_OF_A_DOUBLE:
        return values
    stored = values.to_numpy(float)
    # The spacing has the number's sign, and what was dropped lies on that side.
    half_lost = np.spacing(stored) * 256.0 ** (BYTES_OF_A_DOUBLE - n_bytes) / 2
    shortest = short_decimal_near(stored + half_lost, np.abs(half_lost))
    return values.where(stored % 1 == 0, shortest)


def _catalogue(reading: Reading) -> str | None:
    beside = (reading.path.with_suffix(".sas7bcat"), reading.path.with_name("formats.sas7bcat"))
    return next((str(path) for path in beside if path.is_file()), None)


def _with_labels_of(catalogue: str, path: str, **options: Any) -> tuple[Any, Any]:
    frame, meta = pyreadstat.read_sas7bdat(path, **options)
    by_format = pyreadstat.read_sas7bcat(catalogue, encoding=options["encoding"])[1].value_labels
    meta.variable_value_labels = {name: by_format.get(own, {}) for name, own in meta.variable_to_label.items()}
    return frame, meta


def _times(values: pd.Series, display: str, form: Format, reading: Reading) -> pd.Series | None:
    name = str(values.name)
    try:
        times = form.times(values.to_numpy(float), display)
    except OverflowError:
        if reading.kinds.get(name) == "number":
            return None
        raise GlasswoodError(
            f"Column {name!r} has the format {display}, but {written(float(values.iloc[values.abs().argmax()]))} is "
            f"no date or time. Correct the cell, or read the stored numbers with {kind_option('number', name)}."
        ) from None
    # Asked for as a number, a date is the number that is stored. A duration is an amount as it is.
    if times is None or (times.dtype.kind == "M" and reading.kinds.get(name) == "number"):
        return None
    return pd.Series(times)


def _labelled(name: str, codes: pd.Series, labels: dict[Any, str], measure: str | None, reading: Reading) -> pd.Series:
    seen = sorted(set(codes.dropna()) - {""})
    if pd.api.types.is_numeric_dtype(codes):
        reading.labels[name] = [(float(code), text) for code, text in labels.items() if not isinstance(code, str)]
    explained = [code for code in seen if code in labels]
    are_levels = len(explained) == len(seen) or (measure == "nominal" and 2 * len(explained) > len(seen))
    if pd.api.types.is_numeric_dtype(codes) and not are_levels and reading.kinds.get(name) not in TEXT_KINDS:
        if explained:
            reading.note(
                f"only some values have labels ({listing(f'{written(code)} = {labels[code]}' for code in explained)}), "
                f"so all were kept as numbers; to use the labels, use {kind_option('category')}.",
                name,
            )
        return codes
    texts = {code: labels.get(code, "").strip() or written(code) for code in {*labels, *seen}}
    uses = Counter(texts.values())
    texts = {code: text if uses[text] == 1 else f"{text} ({written(code)})" for code, text in texts.items()}
    if name in reading.labels:
        reading.labels[name] = [(float(code), text) for code, text in texts.items() if not isinstance(code, str)]
    levels = [texts[code] for code in seen]
    return pd.Series(pd.Categorical.from_codes(pd.Index(seen).get_indexer(codes), levels, ordered=measure == "ordinal"))
