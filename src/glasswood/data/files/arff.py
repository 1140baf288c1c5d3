"""ARFF files, dense or sparse."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.files.column import narrowed
from glasswood.data.files.decoding import content_of, text_of
from glasswood.data.files.layout import unique_names
from glasswood.data.files.limits import MOST_SPARSE_CELLS, require_cells_within
from glasswood.data.files.reading import Reading
from glasswood.errors import GlasswoodError

# Repeats are possessive, so that a long line is gone over once.
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]++)\s*+(\{{.*\}}|\w+)\s*(.*)", re.IGNORECASE)
FIELD = re.compile(rf"\s*((?:\d+\s+)?(?:{QUOTED})|(?:[^\S\t]*+[^,\s]++)*+)\s*(?:[,\t]|$)")
# Weka parts values at spaces as at commas. Other writers leave a value with spaces unquoted, so commas are tried first.
SPACED_FIELD = re.compile(rf"{QUOTED}|[^,\s]++")
BEFORE_COMMENT = re.compile(rf"""(?:{QUOTED}|\\['"]|[^%])*+""")
WEIGHT = re.compile(r",\s*\{[-+.\deE]+\}$")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
NUMERIC = ("numeric", "real", "integer")
# Dates are declared in the letters of Java's SimpleDateFormat.
DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "EEE": "%a"}
DATE_LETTERS = dict(zip("yMdHhmsSaZXz", ["%" + letter for letter in "YmdHIMSfpzzZ"], strict=True))


class Attribute(NamedTuple):
    name: str
    type: str
    levels: list[str]
    date_format: str

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving this attribute out."""
        return "0" if self.type in NUMERIC else self.levels[0] if self.levels else "?"


def load(reading: Reading) -> pd.DataFrame:
    lines = _lines(text_of(content_of(reading), reading))
    attributes = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            attributes.append(_attribute(number, line))
    omitted = [attribute.omitted for attribute in attributes]
    data = dict(lines)
    n_sparse = sum(line[0] == "{" for line in data.values())
    remedy = "Keep fewer attributes or rows."
    require_cells_within(MOST_SPARSE_CELLS, n_sparse, len(omitted), f"The sparse data of {reading.path.name}", remedy)
    rows = {number: _row(number, line, omitted, reading) for number, line in data.items()}
    names = unique_names({index: attribute.name for index, attribute in enumerate(attributes)}, reading)
    columns = zip(names, attributes, zip(*rows.values(), strict=True), strict=False)
    line_numbers = list(rows)
    return pd.DataFrame({name: _column(attribute, cells, line_numbers) for name, attribute, cells in columns})


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if content := (next(BEFORE_COMMENT.finditer(line))[0] if "%" in line else line).strip():
            yield number, content


def _fields(text: str) -> list[str]:
    """The fields of a line, still in their quotes."""
    if "'" in text or '"' in text or "\t" in text:
        return FIELD.findall(text)[:-1]
    return [field.strip() for field in text.split(",")]


def _unquoted(field: str) -> str:
    if len(field) < 2 or field[0] not in "'\"" or field[-1] != field[0]:
        return field
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), field[1:-1])


def _attribute(number: int, line: str) -> Attribute:
    match = ATTRIBUTE.fullmatch(line)
    if not match or not (match[2][0] == "{" or match[2].lower() in (*NUMERIC, "string", "date")):
        raise GlasswoodError(
            f"Line {number:,} ({line[:60]!r}) is neither @data nor an ARFF attribute that is numeric, nominal, "
            "a string or a date. Correct or remove it."
        )
    name, declared, rest = match.groups()
    if declared[0] == "{":
        listed = declared[1:-1].strip()
        levels = _fields(listed)
        if not re.search(r"[,\t]", re.sub(QUOTED, "", listed)):
            levels = SPACED_FIELD.findall(listed)
        return Attribute(_unquoted(name), "nominal", levels, "")
    return Attribute(_unquoted(name), declared.lower(), [], _unquoted(rest))


def _row(number: int, line: str, omitted: list[str], reading: Reading) -> list[str]:
    if line.endswith("}") and (weight := WEIGHT.search(line)):
        reading.note("The weights that the file gives its rows were left out.")
        line = line[: weight.start()].rstrip()
    if not line.startswith("{"):
        if len(row := _fields(line.rstrip(","))) != len(omitted):
            if len(spaced := SPACED_FIELD.findall(line)) == len(omitted) and "," not in re.sub(QUOTED, "", line):
                return spaced
            raise GlasswoodError(
                f"Line {number:,} has {len(row):,} values for {len(omitted):,} attributes. Correct it."
            )
        return row
    row = omitted.copy()
    for entry in filter(None, _fields(line[1:].removesuffix("}").strip())):
        index, _, value = entry.partition(" ")
        if not (index.isdecimal() and int(index) < len(row) and value and line.endswith("}")):
            raise GlasswoodError(
                f"Line {number:,} has {entry!r}, where a sparse row needs {{index value, ...}} "
                f"with indices below {len(row):,}. Correct it."
            )
        row[int(index)] = value.strip()
    return row


def _column(attribute: Attribute, cells: tuple[str, ...], line_numbers: list[int]) -> Any:
    codes, fields = pd.factorize(np.array(cells, dtype=object))
    texts = pd.Series([None if field == "?" else _unquoted(field) for field in fields], dtype=object)
    if attribute.type == "string":
        return texts.to_numpy()[codes]
    if attribute.type == "nominal":
        levels = pd.Index(list(dict.fromkeys(map(_unquoted, attribute.levels))))
        values = pd.Series(pd.Categorical.from_codes(levels.get_indexer(texts), levels))
        expected = "one of its declared values"
    elif attribute.type == "date":
        form = _strptime_format(attribute.date_format) or "ISO8601"
        try:
            values = pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_convert(None).dt.as_unit("us")
        except (ValueError, re.error) as error:
            raise GlasswoodError(f"Column {attribute.name!r} has an unusable date format: {error}.") from error
        expected = f"a date in the form {attribute.date_format or 'yyyy-MM-dd'}"
    else:
        # to_numeric finds what is not a number, but only float() rounds exactly.
        values = texts.where(pd.to_numeric(texts, errors="coerce").notna()).astype(float)
        expected = "a number"
    if (is_unread := values.isna() & texts.notna() & (texts != "NaN")).any():
        level = is_unread.argmax()
        raise GlasswoodError(
            f"Column {attribute.name!r} has {texts[level]!r} on line {line_numbers[np.argmax(codes == level)]:,}, "
            f"which is not {expected}. Correct it, or write ? for a missing value."
        )
    return narrowed(values.to_numpy()[codes]) if attribute.type in NUMERIC else values.array.take(codes)


def _strptime_format(java_format: str) -> str:
    def translate(match: re.Match[str]) -> str:
        return match[1] if match[2] is None else DATE_FIELDS.get(match[0], DATE_LETTERS.get(match[2], match[0]))

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", translate, java_format)
