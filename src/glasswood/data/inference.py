"""Deciding each column's kind from its name and values. The target plays no part."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.data.encoding import (
    PLACEHOLDERS,
    distinct_levels,
    encode,
    encode_levels,
    encode_numbers,
    level_text,
    parsed_dates,
)
from glasswood.data.frames import require_columns
from glasswood.data.schema import KINDS, Column, Kind
from glasswood.data.storage import has_long_integers, native
from glasswood.errors import GlasswoodError, suggest

Kinds = Mapping[str, Kind | Sequence[Any]]
"""A kind for each named column, or the levels of an ordered column, lowest first."""

MANY_VALUES = 20
NEARLY_ALL = 0.9
MOST_STOCK_PHRASES = 255
# Words this rare, among numbers this varied, are slips to correct. Any others are levels, as in 0, 1, 2, "3 or more".
SLIP_SHARE = 0.05
FEW_LEVELS = 10
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "caseid", "userid", "rowid", "idno", "ssn", "mrn"}
# These also name plain counts and categories, so they need nearly every value to be distinct.
_SERIAL_WORDS = {"no", "nr", "num", "number", "key", "index", "row", "rownames", "serial", "ref", "code"}
_UNIT_WORDS = {
    *("account", "applicant", "borrower", "client", "customer", "employee", "household", "member"),
    *("participant", "patient", "person", "respondent", "student", "subject", "user"),
}
_MEASURE_WORDS = {"age", "year", "month", "week", "day", "days", "hour", "time", "period", "dose", "rank", "x"}
_TEXT_WORDS = {
    *("answer", "comment", "complaint", "description", "feedback", "message", "note", "remark", "response"),
    *("review", "text", "verbatim"),
}
PLAIN_NUMBER = re.compile(r"\s*[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?\s*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OBJECT_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "date"),
}


def kinds_of(frame: pd.DataFrame, kinds: Kinds | None = None) -> dict[str, Kind]:
    columns, _ = infer(frame, kinds, counters=True)
    return {column.name: column.kind for column in columns}


def infer(
    frame: pd.DataFrame, kinds: Kinds | None = None, *, counters: bool = False
) -> tuple[tuple[Column, ...], np.ndarray]:
    """The columns, and their encoded values as one row of a matrix each.

    With `counters`, a column that merely numbers the rows is an identifier whatever its name.
    """
    kinds = kinds or {}
    require_columns(frame, list(kinds), "given a kind")
    matrix = np.empty(frame.shape[::-1])
    columns = []
    for index, (name, values) in enumerate(frame.items()):
        if name in kinds:
            column, matrix[index] = _stated(values, kinds[name])
        elif name == "column 1" and "column 2" not in frame:  # The row names that R and pandas write with no heading.
            column, matrix[index] = _inferred(values.rename("rownames"), counters)
            column = replace(column, name=name)
        else:
            column, matrix[index] = _inferred(values, counters)
        columns.append(column)
    return tuple(columns), matrix


def _stated(values: pd.Series, kind: Kind | Sequence[Any]) -> tuple[Column, np.ndarray | float]:
    name = values.name
    if isinstance(kind, str) and kind not in KINDS:
        raise GlasswoodError(f"Column {name!r} cannot be of kind {kind!r}. {suggest(kind, KINDS)}")
    if kind == "category":
        return _category(name, *distinct_levels(values))
    if kind == "ordered" or not isinstance(kind, str):
        return _ordered(values, own_order(values) if isinstance(kind, str) else kind)
    column = Column(name, kind)  # type: ignore[arg-type]
    return column, encode(values, column) if column.is_usable else np.nan


def own_order(values: pd.Series) -> Sequence[Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.categories.tolist()
    try:
        return sorted((text for text in distinct_levels(values)[1] if text.strip()), key=float)
    except ValueError:
        raise GlasswoodError(
            f"The order of column {values.name!r} is not known. List its levels from lowest to highest: "
            f'--kind "{values.name}=low<middle<high" (Python: kinds={{{values.name!r}: ["low", "middle", "high"]}}).'
        ) from None


def _ordered(values: pd.Series, levels: Sequence[Any]) -> tuple[Column, np.ndarray]:
    column = Column(values.name, "ordered", tuple(dict.fromkeys(map(level_text, levels))))
    codes, texts = distinct_levels(values)
    for text, position in zip(texts, encode_levels(np.arange(len(texts)), texts, column), strict=True):
        if text.strip() and np.isnan(position):
            raise GlasswoodError(f"Column {column.name!r} holds {text!r}, which its stated order lacks. Add it there.")
    return column, encode_levels(codes, texts, column)


def _category(name: str, codes: np.ndarray, texts: list[str]) -> tuple[Column, np.ndarray]:
    column = Column(name, "category", tuple(sorted({text for text in texts if text.strip()})))
    return column, encode_levels(codes, texts, column)


def _inferred(values: pd.Series, counters: bool) -> tuple[Column, np.ndarray | float]:
    values = native(values)
    name = values.name
    dtype = values.dtype
    declared = isinstance(dtype, pd.CategoricalDtype)
    if declared and dtype.ordered:
        return _stated(values, "ordered")
    held = _OBJECT_KINDS.get(pd.api.types.infer_dtype(values)) if dtype.kind == "O" else None
    if dtype.kind == "M" or held == "date":
        return _stated(values, "date")
    if (dtype.kind in "fiucm" or held == "number") and not has_long_integers(values):
        numbers = encode_numbers(values)
        kind = _kind_of_numbers(name, numbers, counters)
        return (Column(name, kind), numbers) if kind == "number" else _stated(values, kind)

    codes, texts = distinct_levels(values)
    if texts and not declared:
        if _are_dates(texts, codes):
            return _stated(values, "date")
        if len(texts) > MANY_VALUES and all(PLAIN_NUMBER.fullmatch(text) or not text.strip() for text in texts):
            return _inferred(pd.Series(encode_numbers(values), name=name), counters)
    kind = _kind_of_texts(name, texts, codes)
    return _category(name, codes, texts) if kind == "category" else (Column(name, kind), np.nan)


def _are_dates(texts: list[str], codes: np.ndarray) -> bool:
    """But for slips, which the encoding then refuses by their rows."""
    if not any(map(_ISO_DATE.match, texts[:MANY_VALUES])):
        return False
    is_filled = np.array([text.strip().lower() not in PLACEHOLDERS and bool(text.strip()) for text in texts])
    is_date = parsed_dates(pd.Series(texts)).notna().to_numpy()
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    n_strays = counts[is_filled & ~is_date].sum()
    return not n_strays or are_slips(n_strays, counts[is_date].sum(), int(is_date.sum()))


def are_rare(n_strays: int, n_found: int) -> bool:
    return bool(n_strays <= max(1, SLIP_SHARE * n_found) and n_found > 3 * n_strays)


def are_slips(n_strays: int, n_found: int, n_distinct: int) -> bool:
    """Whether the cells that are no numbers, or no dates, are slips to correct. Otherwise all are levels."""
    return are_rare(n_strays, n_found) and n_distinct > min(FEW_LEVELS, n_found / 2)


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)] or [""]


def is_named_as_id(name: str) -> bool:
    words = name_words(name)
    return words[-1] in _ID_WORDS or words[0] == "id"


def is_named_as_measure(name: str) -> bool:
    return not _MEASURE_WORDS.isdisjoint(name_words(name))


def _is_named_as_unit(words: list[str]) -> bool:
    return words[0] in _UNIT_WORDS and all(word in _SERIAL_WORDS or word == "name" for word in words[1:])


def _kind_of_numbers(name: str, numbers: np.ndarray, counters: bool) -> Kind:
    words = name_words(name)
    as_id = is_named_as_id(name)
    as_unit = _is_named_as_unit(words)
    as_serial = words[-1] in _SERIAL_WORDS or words[0] == "unnamed" or name.strip() in ("", "#")
    counts_rows = (
        counters
        and len(numbers) >= MANY_VALUES
        and numbers[0] in (0, 1)
        and (np.diff(numbers) == 1).all()
        and not is_named_as_measure(name)
    )
    if counts_rows:
        return "identifier"
    if not (as_id or as_unit or as_serial):
        return "number"
    known = numbers[~np.isnan(numbers)]
    if (known != np.round(known)).any():
        return "number"
    n_distinct = len(np.unique(known))
    if as_id:
        return "identifier" if n_distinct > min(MANY_VALUES, len(known) / 2) else "category"
    enough = 0 if as_unit else NEARLY_ALL * len(known)
    return "identifier" if n_distinct >= max(MANY_VALUES, enough) else "number"


def _kind_of_texts(name: str, texts: list[str], codes: np.ndarray) -> Kind:
    words = name_words(name)
    if len(texts) < MANY_VALUES:
        return "identifier" if is_named_as_id(name) and len(texts) > max(2, len(codes) / 2) else "category"
    if is_named_as_id(name) or _is_named_as_unit(words):
        return "identifier"
    distinct_share = len(texts) / np.count_nonzero(codes >= 0)
    sample = texts[:200]
    least_words = 4 if _TEXT_WORDS.isdisjoint(word.removesuffix("s") for word in words) else 2
    is_varied = distinct_share > 0.3 or len(texts) > MOST_STOCK_PHRASES
    if is_varied and sum(len(text.split()) for text in sample) >= least_words * len(sample):
        return "text"
    return "identifier" if distinct_share >= NEARLY_ALL else "category"
