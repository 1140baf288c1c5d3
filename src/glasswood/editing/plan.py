"""A written card, checked against a table: which rows it has, which points are written, and which are fixed."""

import re
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replaced

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import as_spelt_in, level_text
from glasswood.editing.entries import Entry
from glasswood.editing.levels import position_of
from glasswood.editing.margins import Band, Margin, code_in, read_margin
from glasswood.editing.new_blocks import proposed_bands
from glasswood.editing.written import WITH, Written, columns_of
from glasswood.errors import GlasswoodError, suggest
from glasswood.models import phrases

DIRECTIONS = {"": 0, "free": 0, "none": 0, "up": 1, "down": -1}
SHAPE_FIELDS = ("low", "high", "levels", "with_low", "with_high", "with_levels")
"""The exact fields that may be edited in place of a band's words."""
_QUOTED = re.compile(r'"([^"]+)"')
FEWEST_CASES_OF_NEW_LEVEL = 10
SAME_DIGITS = 1e-13
"""A spreadsheet keeps fifteen."""


@dataclass(frozen=True)
class Part:
    """A block or a grid. Its cells are in the order of `np.ndindex` over its margins' rows."""

    title: str
    margins: tuple[Margin, ...]
    entries: tuple[Entry, ...]
    """For each cell."""
    points: np.ndarray
    """(cells, scores), with NaN where none are written."""
    is_fixed: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(margin.rows) for margin in self.margins)


@dataclass(frozen=True)
class Scale:
    worth: float
    """Of a point, in log-odds or in the target's units."""
    zero_total: float = 0.0
    side: int = 1
    """-1 where high totals speak for the first of two classes."""


@dataclass(frozen=True)
class Plan:
    parts: list[Part]
    start: np.ndarray
    is_start_fixed: bool
    cuts: np.ndarray
    """An ordered target's, if they are written."""
    scale: Scale | None
    """None for a typed card, whose totals have no stated meaning."""
    directions: dict[int, int]
    """By column."""

    @property
    def has_all_points(self) -> bool:
        return not any(np.isnan(part.points).any() for part in self.parts)


def fitted_to_card(data: Dataset, written: Written) -> Dataset:
    """With the computed columns and levels that the card speaks of. A quoted level need not be in the table."""
    computed = [
        each for each in written.known.values() if each.derived and each.derived.source in data.schema.positions
    ]
    data = data.with_derived(computed)
    columns = list(data.schema.columns)
    quoted: dict[str, list[str]] = {}
    for entries in written.parts.values():
        first, *others = columns_of(entries[0], data.schema.names)
        if not others:
            quoted[first] = [
                name for entry in entries if not written.before(entry) for name in _QUOTED.findall(entry["band"])
            ]
    for index, column in enumerate(columns):
        if column.kind == "category":
            spoken = [
                *(written.known[column.name].levels if column.name in written.known else ()),
                *quoted.get(column.name, ()),
            ]
            absent = [name for name in dict.fromkeys(spoken) if position_of(name, column) is None]
            columns[index] = replaced(column, levels=(*column.levels, *absent))
    return replace(data, schema=replaced(data.schema, columns=tuple(columns)))


def with_card_codes(data: Dataset, written: Written) -> Dataset:
    """A number's codes are those that the card has rows for."""
    codes: dict[int, set[float]] = {}
    for entries in written.parts.values():
        for index, bands in _bands(written, entries, data):
            codes.setdefault(index, set()).update(code for band in bands if (code := code_in(band)) is not None)
    columns = [
        replaced(column, codes=tuple(sorted(codes.get(index, ())))) if column.kind == "number" else column
        for index, column in enumerate(data.schema.columns)
    ]
    return replace(data, schema=replaced(data.schema, columns=tuple(columns)))


def with_new_blocks(written: Written, data: Dataset) -> Written:
    """A column that is named without a band gets some."""
    entries = []
    for entry in written.entries:
        if entry["band"] or entry.is_start:
            entries.append(entry)
            continue
        indices = _indices(entry, data)
        if entry.has_points or len(indices) > 1 or len(written.parts[entry["column"]]) > 1:
            raise entry.error("band", "this row has no band. Write one, such as 'yes' or '60+', or delete the row.")
        entries += [replace(entry, cells=entry.cells | {"band": band}) for band in proposed_bands(data, indices[0])]
    return written.edited(entries)


def with_new_values(written: Written, data: Dataset) -> Written:
    """Blanks and levels that the card's model never saw get rows, so that a refit does not bend others to fit them."""
    if written.source is None:
        return written
    added = []
    for part in read_plan(written, with_card_codes(data, written)).parts:
        margin = part.margins[0]
        column = data.schema.columns[margin.column]
        if len(part.margins) > 1 or column.name not in written.known or column.word:
            continue
        cells = data.matrix[margin.column]
        bands = ["blank"] if margin.rows[-1].kind != "blank" and np.isnan(cells).any() else []
        if column.kind == "category":
            named = {level for row in margin.rows if row.kind == "levels" for level in row.levels}
            counts = np.bincount(cells[~np.isnan(cells)].astype(np.intp), minlength=len(column.levels))
            for level in set(np.flatnonzero(counts >= FEWEST_CASES_OF_NEW_LEVEL).tolist()) - named:
                if position_of(column.levels[level], written.known[column.name]) is None:
                    bands.append(phrases.level(column, level))
        cells_of_block = {"column": part.title, "reason": "new in this table"}
        added += [replace(part.entries[-1], cells=cells_of_block | {"band": band}) for band in sorted(bands)]
    return written.edited(written.entries + added)


def read_plan(written: Written, data: Dataset) -> Plan:
    """`data` has been through `fitted_to_card` and `with_card_codes`."""
    names = point_fields(data)
    parts = [_part(written, entries, data, names) for entries in written.parts.values()]
    _require_one_part_each(parts)
    start = written.start
    points = np.nan_to_num([_points(written, start, name) for name in names]) if start else np.zeros(len(names))
    # A score that starts from nothing should still do so. For two classes, its chances can move in its place.
    is_start_fixed = len(data.target.classes) == 2 and (not points.any() or _is_fixed(written, start, names))
    cuts = np.array([entry.number("points") for entry in written.cuts])
    return Plan(parts, points, is_start_fixed, cuts, _scale(start, data), _directions(parts, data))


def point_fields(data: Dataset) -> list[str]:
    target = data.target
    by_class = [f"points_{level_text(label)}" for label in target.classes]
    if target.is_ordinal:
        return ["points", *(by_class[index] for index in target.outside)]
    return by_class if len(by_class) > 2 else ["points"]


def has_changed(entry: Entry, before: Entry, field: str) -> bool:
    """An emptied cell has not."""
    if not entry[field] or entry[field] == before[field]:
        return False
    if field.endswith("levels"):
        return entry.names(field) != before.names(field)
    return not np.isclose(entry.number(field), before.number(field), SAME_DIGITS, 0)


def fixed_offsets(written: Written, data: Dataset) -> list[Entry]:
    """The fixed rows that a refit must be free to move: cut points, and the start where nothing can stand in for it."""
    has_stand_in = len(data.target.classes) == 2 or data.target.is_ordinal
    entries = written.cuts if has_stand_in or written.start is None else [written.start]
    return [entry for entry in entries if _is_fixed(written, entry, point_fields(data))]


def _points(written: Written, entry: Entry, field: str) -> float:
    """To the last digit, where a spreadsheet has only rounded the original's."""
    before = written.before(entry)
    points = (before if before and entry[field] and not has_changed(entry, before, field) else entry).number(field)
    if np.isinf(points):
        raise entry.error(field, f"{entry[field]!r} is not a number of points. Write one such as -12.")
    return points


def _is_fixed(written: Written, entry: Entry | None, names: list[str]) -> bool:
    """Points that were typed over the model's own are meant to stay."""
    if entry is None:
        return False
    before = written.before(entry)
    return entry.is_fixed or bool(before and any(has_changed(entry, before, name) for name in names))


def _indices(entry: Entry, data: Dataset) -> list[int]:
    indices = [data.schema.positions[name] for name in columns_of(entry, data.schema.names)]
    for column in (data.schema.columns[index] for index in indices):
        if not column.is_usable:
            raise entry.error("column", f"{column.name!r} is read as {column.kind}. State its kind with --kind.")
    return indices


def _bands(written: Written, entries: list[Entry], data: Dataset) -> list[tuple[int, list[Band]]]:
    """For each column of a part, its words in each entry."""
    indices = _indices(entries[0], data)
    sides: list[list[Band]] = [[] for _ in indices]
    for entry in entries:
        texts = entry["band"].split(WITH, len(indices) - 1)
        if len(texts) < len(indices):
            raise entry.error("band", f"a grid's cell needs a band for each column, such as 'over 4,000{WITH}none'.")
        stored = written.before(entry)
        if stored:
            edited = {field: entry[field] for field in SHAPE_FIELDS if has_changed(entry, stored, field)}
            stored = replace(entry, cells=stored.cells | edited | ({"edited": "yes"} if edited else {}))
        for side, text, prefix in zip(sides, texts, ("", "with_"), strict=False):
            side.append(Band(text.strip(), entry, stored, prefix))
    return list(zip(indices, sides, strict=True))


def _part(written: Written, entries: list[Entry], data: Dataset, names: list[str]) -> Part:
    sides = _bands(written, entries, data)
    by_words: dict[tuple[str, ...], Entry] = {}
    for cell_bands in zip(*(bands for _, bands in sides), strict=True):
        entry = cell_bands[0].entry
        if (twin := by_words.setdefault(tuple(band.text for band in cell_bands), entry)) is not entry:
            raise entry.error("band", f"{entry['band']!r} is written twice; see {twin.where()}. Keep one.")
    margins = []
    for index, bands in sides:
        distinct: dict[str, Band] = {}
        for band in sorted(bands, key=lambda band: band.stored is None):
            distinct.setdefault(band.text, band)
        margins.append(
            read_margin(list(distinct.values()), data, index, written.known.get(data.schema.columns[index].name))
        )
    cells = []
    for places in np.ndindex(*(len(margin.rows) for margin in margins)):
        words = tuple(margin.bands[place] for margin, place in zip(margins, places, strict=True))
        if words not in by_words:
            raise entries[-1].error("band", f"the grid has no cell {WITH.join(words)!r}. Add a row for it.")
        cells.append(by_words[words])
    points = np.array([[_points(written, entry, name) for name in names] for entry in cells])
    is_fixed = np.array([_is_fixed(written, entry, names) for entry in cells])
    is_empty = is_fixed & np.isnan(points).any(axis=1)
    if is_empty.any():
        problem = "this row is fixed, but has no points. Write them, or empty 'fixed'."
        raise cells[is_empty.argmax()].error(names[0], problem)
    return Part(entries[0]["column"], tuple(margins), tuple(cells), points, is_fixed)


def _require_one_part_each(parts: list[Part]) -> None:
    seen: dict[tuple[int, ...], Part] = {}
    for part in parts:
        other = seen.setdefault(tuple(sorted(margin.column for margin in part.margins)), part)
        if other is not part:
            raise part.entries[0].error("column", f"{part.title!r} is {other.title!r} again. Spell it one way.")


def _directions(parts: list[Part], data: Dataset) -> dict[int, int]:
    directions: dict[int, int] = {}
    for part in parts:
        index = part.margins[0].column
        for entry in (each for each in part.entries if each["direction"]):
            word = entry["direction"].casefold()
            if word not in DIRECTIONS or len(part.margins) > 1:
                raise entry.error("direction", f"write up, down or nothing here, in a block; not {word!r}.")
            if DIRECTIONS[word] and (data.schema.columns[index].kind == "category" or part.points.shape[1] > 1):
                raise entry.error("direction", "a direction needs a column with an order, and one column of points.")
            if directions.setdefault(index, DIRECTIONS[word]) != DIRECTIONS[word]:
                raise entry.error("direction", f"{part.title!r} has another direction on another row. Keep one.")
    return {index: direction for index, direction in directions.items() if direction}


def _scale(start: Entry | None, data: Dataset) -> Scale | None:
    if start is None or not start["point_worth"]:
        return None
    worth = start.number("point_worth")
    if not 0 < worth < np.inf:
        raise start.error("point_worth", "a point's worth is a number above 0.")
    if len(data.target.classes) != 2:
        return Scale(worth)
    classes = [level_text(label) for label in data.target.classes]
    outcome = as_spelt_in(start["outcome"], classes)
    if outcome not in classes:
        raise GlasswoodError(
            f"The card's totals speak for {start['outcome']!r} ({start.where('outcome')}), which is no class of "
            f"{data.target.name!r}. {suggest(outcome, classes)}"
        )
    return Scale(worth, float(np.nan_to_num(start.number("zero_total"))), 1 if classes.index(outcome) else -1)
