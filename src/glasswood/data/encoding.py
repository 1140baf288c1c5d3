"""The one encoding of a column as float64, shared by training and prediction.

A blank is NaN. A date is days since 1970 in UTC. A level is its position in the column's levels;
an unseen category is one past the last, and an unseen ordered level is blank.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from glasswood.data.schema import Column
from glasswood.data.storage import is_narrow, native
from glasswood.errors import GlasswoodError

LARGEST_NUMBER = 1e100
"""Squares and sums of larger numbers overflow."""
FEW_ROWS = 8
MICROSECONDS_A_DAY = 86_400e6
# What stands for "no value" among numbers, dates or booleans. Among words, each is a level like any other.
PLACEHOLDERS = frozenset(
    "na n/a n.a. n.a <na> nan -nan nat null (null) none missing unknown (blank) \\n - -- --- – — ? . .. "  # noqa: SIM905
    "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #error! #nv #wert! #zahl! #bezug!".split()
)
TRUTH_WORDS = dict.fromkeys(("yes", "y", "t", "on"), "1.") | dict.fromkeys(("no", "n", "f", "off"), "0.")
"""What databases load as booleans, with the loose spellings of true and false."""
_PLAIN_NUMBERS = ("integer", "floating", "mixed-integer-float")
_END_OF_DAY = r"(?<=\d[T ])24(?=:00(?::00(?:\.0+)?)?\s*(?:Z|[-+][\d:]+)?\s*$)"
_NUMERAL = re.compile(r"\+?(-?)(\d+)(?:\.(\d*))?")


def level_text(value: Any) -> str:
    """One spelling for 3 and 3.0, since a blank cell turns a whole-number column into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def distinct_values(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's position among the distinct values, or -1 for a missing one."""
    if is_narrow(values.dtype):
        values = native(values)
    try:
        codes, distinct = values.array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise GlasswoodError(
            f"Column {values.name!r} holds lists or other compound values ({error}). Keep one value in each cell."
        ) from None
    if len(distinct) and isinstance(distinct[0], bytes | np.float32):
        distinct = native(pd.Series(distinct))
    return codes, distinct.tolist()


def distinct_levels(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """As `distinct_values`, with the values as text."""
    codes, distinct = distinct_values(values)
    return codes, [value if type(value) is str else level_text(value) for value in distinct]


def encode(values: pd.Series, column: Column) -> np.ndarray:
    if column.has_levels:
        return encode_levels(*distinct_levels(values), column)
    return _encode_dates(values) if column.kind == "date" else encode_numbers(values)


def encode_columns(frame: pd.DataFrame, columns: Sequence[Column]) -> list[np.ndarray]:
    """For a few rows, making each column a Series would be most of the time, so plain cells are read directly."""
    if not 0 < len(frame) <= FEW_ROWS or any(map(is_narrow, frame.dtypes.tolist())):
        return [encode(frame[column.name], column) for column in columns]
    table = dict(zip(frame.columns.tolist(), frame.to_numpy(object).T.tolist(), strict=True))
    encoded = []
    for column in columns:
        cells = table[column.name]
        if column.has_levels and all(type(cell) is str for cell in cells):
            encoded.append(encode_levels(np.arange(len(cells)), cells, column))
        elif column.kind == "number" and all(
            type(cell) in (int, float) and abs(cell) <= LARGEST_NUMBER for cell in cells
        ):
            encoded.append(np.array(cells, np.float64))
        else:
            encoded.append(encode(frame[column.name], column))
    return encoded


def encode_levels(codes: np.ndarray, texts: Sequence[str], column: Column) -> np.ndarray:
    position = column.positions
    if any(text not in position for text in texts):
        # Another reader may have turned "007" into 7, or TRUE into True.
        nearby = loose_positions(column.levels)
        position = {text: nearby[loose(text)] for text in texts if loose(text) in nearby} | position
    unseen = len(column.levels) if column.kind == "category" else np.nan
    return np.array([*(position.get(text, unseen) if text.strip() else np.nan for text in texts), np.nan])[codes]


def loose_positions(levels: Sequence[str]) -> dict[str, int]:
    """By loose spelling, the levels that have one to themselves. Yes and no also answer to true and false."""
    spellings = list(map(loose, levels))
    pairs = list(enumerate(spellings))
    truths = [(index, TRUTH_WORDS[word]) for index, word in pairs if word in TRUTH_WORDS]
    # Among other levels, one of them alone is no boolean: the f of m and f, or the n of n, e, s and w.
    if len(truths) == len(pairs) or len({truth for _, truth in truths}) == 2:
        pairs += truths
    counts = Counter(word for _, word in pairs)
    return {word: index for index, word in pairs if counts[word] == 1}


def as_spelt_in(label: Any, known: Sequence[str]) -> str:
    """The one known label that it stands for, as true does for True; or else the label as it is."""
    alike = [each for each in known if loose(each) == loose(level_text(label))]
    return alike[0] if len(alike) == 1 else level_text(label)


def loose(text: str) -> str:
    folded = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    if numeral := _NUMERAL.fullmatch(folded):
        sign, whole, fraction = numeral.groups("")
        return f"{sign}{whole.lstrip('0') or 0}.{fraction.rstrip('0')}"
    return {"true": "1.", "false": "0."}.get(folded, folded)


def encode_numbers(values: pd.Series) -> np.ndarray:
    values = native(values)
    dtype = values.dtype
    if dtype.kind == "c":
        raise GlasswoodError(f"Complex data not supported: split column {values.name!r} into two real columns.")
    if dtype.kind == "m":
        values = values.dt.total_seconds() / 86_400
    elif dtype.kind not in "fiub" and pd.api.types.infer_dtype(values) not in _PLAIN_NUMBERS:
        cells = _blanked(values)
        parsed = nearest_floats(cells)
        _refuse_unparsed(cells, parsed, "a number")
        values = parsed
    is_plain = isinstance(dtype, np.dtype) and dtype.kind != "O"
    numbers = np.asarray(values.array, np.float64) if is_plain else _filled(values)
    if dtype.kind not in "iub" and len(numbers):
        with np.errstate(invalid="ignore"):
            extreme = max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers))
        if extreme > LARGEST_NUMBER:
            _refuse(values, np.abs(numbers) > LARGEST_NUMBER, f"a finite number within ±{LARGEST_NUMBER:g}")
    return numbers


def nearest_floats(cells: pd.Series) -> pd.Series:
    """NaN for what is no number. pandas finds those, but only float() rounds a long decimal as a file's reader does."""
    cells = cells.astype(object)
    return cells.where(pd.to_numeric(cells, errors="coerce").notna()).astype(float)


def parsed_dates(values: pd.Series) -> pd.Series:
    """ISO dates in UTC, and NaT for anything else."""
    texts = _blanked(values).map(level_text, na_action="ignore")
    moments = pd.to_datetime(texts, errors="coerce", format="ISO8601", utc=True)
    if (is_unread := moments.isna() & texts.notna()).any():  # pandas lacks 24:00, the end of a day.
        starts = texts.where(is_unread).astype("str").str.replace(re.compile(_END_OF_DAY), "00", regex=True)
        ends = pd.to_datetime(starts, errors="coerce", format="ISO8601", utc=True) + pd.Timedelta(days=1)
        moments = moments.dt.as_unit("us").where(~is_unread, ends.dt.as_unit("us"))
    return moments


def _filled(values: pd.Series) -> np.ndarray:
    return values.array.to_numpy(np.float64, na_value=np.nan)


def _encode_dates(values: pd.Series) -> np.ndarray:
    if values.dtype.kind != "M":
        cells = values
        values = parsed_dates(cells)
        if values.hasnans:
            _refuse_unparsed(_blanked(cells), values, "a date such as 2024-03-31")
    moments = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / MICROSECONDS_A_DAY)


def _blanked(values: pd.Series) -> pd.Series:
    cells = values.astype(object)
    return cells.mask(cells.isna() | cells.astype(str).str.strip().str.lower().isin({"", *PLACEHOLDERS}), None)


def _refuse_unparsed(cells: pd.Series, parsed: pd.Series, expected: str) -> None:
    failed = (cells.notna() & parsed.isna()).to_numpy()
    if failed.any():
        _refuse(cells, failed, expected)


def _refuse(values: pd.Series, wrong: np.ndarray, expected: str) -> NoReturn:
    row = int(np.argmax(wrong))
    raise GlasswoodError(
        f"Column {values.name!r} holds {str(values.iloc[row])!r} in row {row + 1}, which is not {expected}. "
        "Correct that cell or leave it blank."
    )
