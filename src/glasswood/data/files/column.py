"""The type of one column of text, decided on its distinct values."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glasswood.data.encoding import PLACEHOLDERS, encode_numbers
from glasswood.data.far_values import is_among
from glasswood.data.files.dates import SERIAL, YEAR_FIRST, ZONES, Date, parse_date, parse_period_start, parse_serial
from glasswood.data.files.durations import Duration, parse_duration
from glasswood.data.files.grid import TEXT, Table, as_numpy, trim
from glasswood.data.files.numbers import DIGITS, PAIR, WITH_A_WORD, Number, could_be_lists, marks_shown, parse_number
from glasswood.data.files.raw_cells import RawCells, are_nearly_distinct
from glasswood.data.files.reading import (
    DAY_ORDER_OPTIONS,
    TEXT_KINDS,
    Reading,
    UndecidedError,
    kind_option,
    listing,
    number_option,
    option,
)
from glasswood.data.files.spellings import composed, merge_spellings
from glasswood.data.files.stated import as_word, blanks_for, holding_in
from glasswood.data.inference import FEW_LEVELS, MANY_VALUES, are_rare, are_slips
from glasswood.data.periods import FIRST_SHORT_YEAR
from glasswood.data.schema import Kind
from glasswood.data.storage import LARGEST_EXACT
from glasswood.errors import GlasswoodError

_PLACEHOLDER_ARRAY = pa.array(sorted(PLACEHOLDERS), TEXT)
BOOLEANS = ("true", "false")
DECIMAL_COMMA_NOTE = f"a comma was read as the decimal mark; to change that, use {option('decimal', '.')}."
ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"
SAMPLED_VALUES = 200
YEARS_AHEAD = 5
"""A two-digit year that is further ahead than this could as well be a living person's year of birth."""
MOST_LEVELS_TO_ORDER = 20
MONTH_ENDS = frozenset({28, 30, 31})
YEARS_FOR_EACH_DAY = 2
"""Dates with more years than this for each day of the month may well have the two the other way round."""


def note_placeholders(name: str, found: Iterable[str], reading: Reading) -> None:
    remedy = reading.remedy(name, "keep them", "category")
    known = reading.held[name].placeholders
    known.update(found)
    reading.note(f"cells with {listing(sorted(known))} were read as blank{remedy}", name, "placeholders")


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers as integers."""
    start = numbers[:SAMPLED_VALUES]
    is_whole = (
        all((each == np.trunc(each)).all() for each in (start, numbers)) and np.abs(numbers).max() <= LARGEST_EXACT
    )
    return numbers.astype(np.int64) if is_whole else numbers


def _tidy_levels(cells: pa.Array) -> tuple[pa.Array, np.ndarray, bool]:
    """The values, each cell's place among them, and whether none was changed. Keys are not searched for twins."""
    if are_nearly_distinct(cells):
        levels = composed(trim(cells))
        return levels, np.arange(len(cells)), levels is cells
    written = cells.dictionary_encode()
    levels = composed(trim(written.dictionary))
    if levels.equals(written.dictionary):
        return levels, as_numpy(written.indices), True
    tidied = levels.dictionary_encode()
    return tidied.dictionary, as_numpy(tidied.indices)[as_numpy(written.indices)], False


class TextColumn:
    def __init__(self, name: str, table: Table, reading: Reading) -> None:
        self.name = name
        self.table = table
        self.reading = reading
        self.held = reading.held[name]
        self.kind = reading.kinds.get(name) or self.held.type
        self.levels, self.codes, self.is_as_written = _tidy_levels(table.columns[name])
        self.counts = np.bincount(self.codes)
        self.is_blank = ~RawCells.of(self.levels).is_filled
        if table.source.stored_errors:
            is_error = as_numpy(pc.is_in(self.levels, pa.array(list(table.source.stored_errors), TEXT)))
            self.is_blank |= is_error
            if errors := sorted(set(self.levels.filter(is_error).to_pylist())):
                self._note(f"failed formulas ({listing(errors)}) were read as blank; correct them in the workbook.")
        self.stated: dict[str, float | None] = {}
        if reading.as_number and self.kind in (None, "number"):
            meanings = holding_in(name, reading.as_number)
            self.stated = {
                text: meanings[as_word(text)] for text in self.levels.to_pylist() if as_word(text) in meanings
            }

    @cached_property
    def is_missing(self) -> np.ndarray:
        return self.is_blank | as_numpy(pc.is_in(pc.ascii_lower(self.levels), _PLACEHOLDER_ARRAY))

    def first_values(self, count: int) -> list[str]:
        """Up to so many, without looking at the rest of a long column."""
        texts = self.levels[: count + len(PLACEHOLDERS)].to_pylist()
        pairs = zip(texts, self.is_blank, strict=False)
        return [text for text, is_blank in pairs if not is_blank and text.lower() not in PLACEHOLDERS][:count]

    def typed(self, file_mark: str | None) -> Any:
        """The column's values. `file_mark` is the decimal mark that the rest of the file shows."""
        if self.kind == "words":
            return self.texts()
        if self.kind == "boolean":
            return self.booleans()
        if self.kind == "date":
            return self.dates()
        if self.kind == "duration":
            return self.durations()
        if self.kind == "number" and self._shows_durations():
            # In days, as every chunk of a file must give one type, whether or not it holds any.
            return encode_numbers(pd.Series(self.durations()))
        if self.kind == "number" or (not self.kind and self.is_blank.all()):
            return self.numbers(file_mark)
        if self.stated and (values := self.numbers(file_mark)) is not None:
            return values
        if self.kind not in TEXT_KINDS and not self.is_missing.all():
            attempts: list[Callable[[], Any]] = [self.booleans, self.dates, self.durations]
            if not self.stated:
                attempts.append(partial(self.numbers, file_mark))
            for attempt in attempts:
                if (values := attempt()) is not None:
                    return values
        return self.texts()

    def texts(self) -> pd.Series:
        # Among words, only what is stated for this very column counts.
        if blanks := blanks_for(self.name, self.reading.as_number):
            self.is_blank = self.is_blank | [as_word(text) in blanks for text in self.levels.to_pylist()]
        levels = merge_spellings(self.name, self.levels, self.counts, self.reading)
        if self.is_as_written and not self.is_blank.any() and levels.equals(self.levels):
            return self.table.columns[self.name].to_pandas()
        return levels.take(pa.array(self.codes, mask=self.is_blank[self.codes])).to_pandas()

    def booleans(self) -> Any:
        if not self.kind and any(text.lower() not in BOOLEANS for text in self.first_values(1)):
            return None
        words = pc.utf8_lower(self.levels)
        fits = as_numpy(pc.is_in(words, pa.array(BOOLEANS, TEXT))) | self.is_missing
        if not fits.all():
            if self.kind:
                raise self._error(
                    f"{self._cell(int(fits.argmin()))}, where earlier rows are true or false. Correct or empty the "
                    f"cell, or read the column as text with {kind_option('category', self.name)}."
                )
            return None
        self._note_placeholders()
        values = as_numpy(pc.equal(words, "true"))[self.codes]
        is_missing = self.is_missing[self.codes]
        return pd.arrays.BooleanArray(values, is_missing) if is_missing.any() else values

    def numbers(self, file_mark: str | None) -> np.ndarray | None:
        stored = self.table.source.stored_numbers
        asked = self.reading.decimal

        def parse(text: str) -> Number | None:
            if text in self.stated:
                value = self.stated[text]
                return Number(dict.fromkeys(DIGITS, np.nan if value is None else float(value)))
            if text in stored:
                return Number(dict.fromkeys(DIGITS, float(text)))
            number = parse_number(text)
            return number if number and (not asked or asked in number.values) else None

        is_stated = np.zeros(len(self.levels), bool)
        if self.stated:
            is_stated = as_numpy(pc.is_in(self.levels, pa.array(list(self.stated), TEXT)))
        self.is_missing &= ~is_stated
        numbers = self._parse_all(parse, "number", lambda found: not self._are_codes(found))
        if numbers is None:
            self._note_attached_words()
            return None
        if not (asked or self.kind) and self._are_lists(numbers, file_mark):
            return None
        self._check_sides(numbers)
        self._check_units({level: number for level, number in numbers.items() if not is_stated[level]})
        for text, value in self.stated.items():
            self._note(f"{text!r} was read as {'blank' if value is None else f'{value:g}'}, as asked.")
        mark = asked or self._decimal_mark(numbers, file_mark)
        values = np.full(len(self.levels), np.nan)
        values[list(numbers)] = [each.values.get(mark, next(iter(each.values.values()))) for each in numbers.values()]
        self._place_stated(values[~is_stated & ~self.is_missing])
        if any(number.has_odd_minus for number in numbers.values()):
            self._note(f"numbers like (5) or 5- were read as negative{self._remedy('keep them', 'category')}")
        return narrowed(values[self.codes])

    def dates(self) -> np.ndarray | None:
        if (moments := self._iso_dates()) is not None:
            self._note_placeholders()
            return moments[self.codes]

        first_year = self.reading.first_year or FIRST_SHORT_YEAR

        def parse(text: str) -> Date | None:
            is_compact = self.kind == "date" and len(text) == len("YYYYMMDD") and text.isdigit()
            date = parse_date(f"{text[:4]}-{text[4:6]}-{text[6:]}" if is_compact else text, first_year)
            if not date and self.kind:
                return parse_serial(text) or parse_period_start(text)
            return date if date and self.reading.day_first in (None, *date.values) else None

        dates = self._parse_all(parse, "date")
        if dates is None:
            return None
        day_first = self._day_first(dates) if self.reading.day_first is None else self.reading.day_first
        if self.kind and any(SERIAL.fullmatch(self.levels[level].as_py()) for level in dates):
            self._note("numbers were read as a spreadsheet's serial dates, in which 45292 is 2024-01-01.")
        self._check_zones(dates)
        if self.reading.first_year is None:
            self._check_century({level: date.values[day_first] for level, date in dates.items() if date.has_short_year})
        values = np.full(len(self.levels), np.datetime64("NaT", "us"))
        values[list(dates)] = [date.values[day_first] for date in dates.values()]
        return values[self.codes]

    def _iso_dates(self) -> np.ndarray | None:
        """Arrow is much faster on timestamps that are all distinct. It refuses an impossible date without its row."""
        if not all(re.match(ISO_DATE, text) for text in self.first_values(1)):
            return None
        present = pc.if_else(pa.array(self.is_missing), None, self.levels)
        if pc.all(pc.match_substring_regex(present, ISO_DATE)).as_py():
            with suppress(pa.ArrowInvalid):
                return as_numpy(present.cast(pa.timestamp("us")))
        return None

    def durations(self) -> np.ndarray | None:
        durations = self._parse_all(parse_duration, "time", self._are_amounts)
        if durations is None:
            return None
        forms = {duration.form: level for level, duration in durations.items()}
        if {"short", "full"} <= forms.keys():
            raise self._error(
                f"{self._cell(forms['short'])}, which beside {self._cell(forms['full'])} could be hours and minutes, "
                "or minutes and seconds. Write hours, minutes and seconds in each, or read the column as text with "
                f"{kind_option('category', self.name)}."
            )
        meaning = "hours and minutes, and are" if "short" in forms else "lengths of time, which are"
        self._note(f"the values were read as {meaning} counted in days{self._remedy('keep the text', 'category')}")
        values = np.full(len(self.levels), np.timedelta64("NaT", "us"))
        values[list(durations)] = [duration.value for duration in durations.values()]
        return values[self.codes]

    def _shows_durations(self) -> bool:
        return any(text not in self.stated and parse_duration(text) for text in self.first_values(1))

    def _are_amounts(self, durations: dict[int, Duration]) -> bool:
        """A few values such as "30 days" or "1:20" are the names of terms, slots or ratios."""
        return len(durations) > FEW_LEVELS or any(duration.form == "full" for duration in durations.values())

    def _check_zones(self, dates: dict[int, Date]) -> None:
        zones = {date.zone: level for level, date in dates.items() if date.zone}
        unknown = [zone for zone in zones if zone.isalpha() and zone not in ZONES]
        if unknown and len(zones) > 1:
            raise self._error(
                f"{self._cell(zones[unknown[0]])}, whose zone could be several, beside other zones. "
                "Write an offset such as +05:30 in its place."
            )
        if unknown:
            self._note(f"the zone {unknown[0]} could be several, so the times were kept as the clock showed them.")
        elif zones:
            named = "".join(f", with {zone} as UTC{ZONES[zone]:+}" for zone in sorted(zones) if ZONES.get(zone))
            self._note(f"times were converted to UTC{named}{self._remedy('keep them as written', 'text')}")

    def _check_century(self, moments: dict[int, datetime]) -> None:
        """Of the dates whose year has two digits."""
        if not moments:
            return
        latest = max(moments, key=moments.__getitem__)
        year = moments[latest].year
        this_year = datetime.now().year
        if year > this_year + YEARS_AHEAD:
            raise self._error(
                f"{self._cell(latest)}, which could be in {year - 100} or {year}. Say where the hundred years begin: "
                f"{option('first_year', this_year - 99)} for dates that are past, or {FIRST_SHORT_YEAR} for {year}."
            )
        span = f"{FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}"
        self._note(f"two-digit years were read as {span}; to change that, use {option('first_year', 'N')}.")

    def _parse_all[Parsed: (Number, Date, Duration)](
        self,
        parse: Callable[[str], Parsed | None],
        noun: str,
        accept: Callable[[dict[int, Parsed]], bool] = lambda found: True,
    ) -> dict[int, Parsed] | None:
        """Each level's parse by its position, or None if the column is better left as text."""
        present = np.flatnonzero(~self.is_missing)
        sample = self.levels.take(present[:: len(present) // SAMPLED_VALUES + 1]).to_pylist()
        if not self.kind and 4 * sum(parse(text) is not None for text in sample) < len(sample):
            return None
        parses = dict(zip(present.tolist(), map(parse, self.levels.take(present).to_pylist()), strict=True))
        found = {level: value for level, value in parses.items() if value is not None}
        if not self.kind and not accept(found):
            return None
        strays = [level for level in parses if level not in found]
        if not strays:
            self._note_placeholders()
            return found
        n_strays = int(self.counts[strays].sum())
        n_found = int(self.counts[list(found)].sum())
        is_slip = are_slips(n_strays, n_found, len(found))
        is_repeated_header = are_rare(n_strays, n_found) and self.levels[strays[0]].as_py() == self.name
        words = self.levels.take(strays).to_pylist()
        remedies: list[str] = [f"give the word a value with {number_option(words[0])}"] if noun == "number" else []
        if self.kind or is_slip or is_repeated_header:
            more = f" Nor are {n_strays - 1:,} more cells." if n_strays > 1 else ""
            if self.name not in self.reading.kinds:
                remedies.append(f"read the column as text with {kind_option('category', self.name)}")
            remedy = ", or ".join(["Correct or empty the cell", *remedies])
            raise self._error(f"{self._cell(strays[0])}, which is not a {noun}.{more} {remedy}.")
        if 2 * n_found >= n_strays:
            remedy = f"to read {noun}s, {remedies[0] if remedies else 'correct or empty those cells'}"
            if noun == "number" and len(parses) <= MOST_LEVELS_TO_ORDER and not any("<" in word for word in words):
                numbers = cast(dict[int, Number], found)
                lowest = {level: min(each.values.values()) for level, each in numbers.items()}
                rising = sorted(lowest, key=lowest.__getitem__)
                order = "<".join(self.levels.take(rising + strays).to_pylist())
                remedy += f'; for an order, put each word in its place in --kind "{self.name}={order}"'
            self._note(
                f"{n_strays:,} of {n_strays + n_found:,} values are not {noun}s "
                f"({listing(words)}), so all were kept as text; {remedy}."
            )
        return None

    def _are_codes(self, numbers: dict[int, Number]) -> bool:
        if any(number.has_leading_zero for number in numbers.values()):
            reason = "have leading zeros"
        elif all(number.digits.isdigit() for number in numbers.values()) and any(
            float(number.digits) >= LARGEST_EXACT for number in numbers.values()
        ):
            reason = "are too long to be held exactly"
        else:
            return False
        self._note(f"the digits {reason}, so they were kept as text; to read numbers, use {kind_option('number')}.")
        return True

    def _are_lists(self, numbers: dict[int, Number], file_mark: str | None) -> bool:
        """Whether 1,2 is two answers to a question that takes several, rather than 1.2."""
        if file_mark == "," or marks_shown(numbers.values()) != {","}:
            return False
        texts = self.levels.take(list(numbers)).to_pylist()
        pairs = [level for level, text in zip(numbers, texts, strict=True) if PAIR.fullmatch(text)]
        if not pairs or not all(PAIR.fullmatch(text) or text.isdecimal() for text in texts):
            return False
        look_like_lists = could_be_lists(texts)
        if look_like_lists and file_mark == ".":
            self._note(
                f"values like {self.levels[pairs[0]].as_py()!r} were kept as lists of answers, since other columns "
                f"have decimal points; to read numbers, use {kind_option('number')}."
            )
            return True
        if look_like_lists or (file_mark == "." and self.table.source.separator == ","):
            raise self._error(
                f"{self._cell(pairs[0])}, which could be a number with a decimal comma, or a list of two answers. "
                f"For numbers, use {kind_option('number', self.name)}; for lists, {kind_option('category', self.name)}."
            )
        return False

    def _check_sides(self, numbers: dict[int, Number]) -> None:
        """A bank marks a balance that is owed DR, and any other CR or not at all."""
        sides = {number.side: level for level, number in numbers.items() if any(number.values.values())}
        if {"CR", ""} <= sides.keys():
            raise self._error(
                f"{self._cell(sides['CR'])} and {self._cell(sides[''])}, which has neither CR nor DR, so their signs "
                "are not known. Mark every amount, or write minus signs in place of the suffix."
            )
        if sides.keys() - {""}:
            remedy = self._remedy("keep the text", "category")
            self._note(f"amounts with DR were read as negative, and with CR as positive{remedy}")

    def _note_attached_words(self) -> None:
        """Otherwise a column of "72.5 kg" is left out as an identifier, with no sign of why."""
        present = self.first_values(SAMPLED_VALUES)
        if len(present) > MANY_VALUES and all(map(WITH_A_WORD.fullmatch, present)):
            self._note(
                f"values like {present[0]!r} have a word attached, so they were kept as text; "
                "to read numbers, write them in one unit and leave it off."
            )

    def _place_stated(self, others: np.ndarray) -> None:
        for text in self.stated:
            number = parse_number(text)
            code = next(iter(number.values.values())) if number else np.nan
            self.held.stated[as_word(text)] = is_among(code, others)

    def _check_units(self, numbers: dict[int, Number]) -> None:
        levels = {number.unit: level for level, number in numbers.items() if any(number.values.values())}
        self.held.units |= {unit: self._cell(level) for unit, level in levels.items() if unit not in self.held.units}
        example_of = dict(self.held.units)
        if "%" not in example_of:
            example_of.pop("", None)
        if len(example_of) > 1:
            first, second, *_ = example_of.values()
            raise self._error(
                f"{first} and {second}, which are in different units. "
                f"Write them alike, or read the column as text with {kind_option('category', self.name)}."
            )
        for unit in example_of:
            change = "percentages were read as fractions (5% is 0.05)" if unit == "%" else f"the {unit} was left off"
            self._note(f"{change}{self._remedy('keep the text', 'category')}")

    def _decimal_mark(self, numbers: dict[int, Number], file_mark: str | None) -> str:
        shown = marks_shown(numbers.values()) | self.held.marks
        if len(self.held.marks) == 1 < len(shown):
            [held] = self.held.marks
            other = next(level for level, number in numbers.items() if held not in number.values)
            raise self._error(
                f"{self._cell(other)}, but earlier rows were read with {held!r} as the decimal mark. Write the numbers "
                f"alike, or name the mark with {option('decimal', ',')} or {option('decimal', '.')}."
            )
        doubtful = next((level for level, number in numbers.items() if number.is_ambiguous), None)
        mark = next(iter(shown)) if len(shown) == 1 else None if shown else file_mark
        if doubtful is not None and not mark:
            separator = self.table.source.separator
            has_point = "." in numbers[doubtful].digits
            # Semicolons are how places with a decimal comma save CSV; commas are how the others do.
            if shown or separator == ";" or not (separator == "," or has_point):
                readings = " or ".join(f"{value:g}" for value in sorted(numbers[doubtful].values.values()))
                raise self._error(
                    f"{self._cell(doubtful)}, which could be {readings}. "
                    f"Name the decimal mark with {option('decimal', ',')} or {option('decimal', '.')}.",
                    is_open=not shown,
                )
            if has_point:
                self._note(
                    f"a point was read as the decimal mark; if it marks thousands, use {option('decimal', ',')}."
                )
        if "," in shown or (mark == "," and doubtful is not None):
            self._note(DECIMAL_COMMA_NOTE)
        elif any(set(number.digits) & set(",' ") for number in numbers.values()):
            self._note(f"marks between thousands were left off; for a decimal comma, use {option('decimal', ',')}.")
        self.held.marks = shown or (set() if doubtful is None else {mark or "."})
        return mark or "."

    def _check_year_is_last(self, dates: dict[int, Date]) -> None:
        """24-01-15 also reads as 24 January 2015. Only the whole column shows that its years run like days."""
        short = [level for level, date in dates.items() if date.has_short_year]
        matches = list(filter(None, (YEAR_FIRST.match(self.levels[level].as_py()) for level in short)))
        if len(matches) < len(dates):
            return
        years = {int(match["year"]) for match in matches}
        days = {int(match["day"]) for match in matches}
        has_years_like_days = len(days) > max(FEW_LEVELS, YEARS_FOR_EACH_DAY * len(years))
        are_month_ends = years >= MONTH_ENDS
        if has_years_like_days and not are_month_ends:
            raise self._error(
                f"{self._cell(short[0])}, and all its dates could have the year first. If they do, write the year "
                f"in four digits. If the year is last, use {DAY_ORDER_OPTIONS}."
            )

    def _day_first(self, dates: dict[int, Date]) -> bool:
        self._check_year_is_last(dates)
        levels = {order: level for level, date in dates.items() if len(date.values) == 1 for order in date.values}
        example_of = {order: self._cell(level) for order, level in levels.items()} | self.held.day_orders
        self.held.day_orders = example_of
        if len(example_of) > 1:
            raise self._error(
                f"{example_of[True]}, with the day first, and {example_of[False]}, "
                "with the month first. Write the dates alike."
            )
        for day_first in example_of:
            self._note(f"dates have the {'day' if day_first else 'month'} first; to say so, use {DAY_ORDER_OPTIONS}.")
            return day_first
        for level, date in dates.items():
            if date.is_ambiguous:
                readings = " or ".join(f"{value.day} {value:%B %Y}" for value in date.values.values())
                raise self._error(f"{self._cell(level)}, which could be {readings}. Use {DAY_ORDER_OPTIONS}.", True)
        return True

    def _note_placeholders(self) -> None:
        if found := self.levels.filter(self.is_missing & ~self.is_blank).to_pylist():
            note_placeholders(self.name, found, self.reading)

    def _note(self, sentence: str) -> None:
        self.reading.note(sentence, self.name)

    def _remedy(self, aim: str, kind: Kind) -> str:
        return self.reading.remedy(self.name, aim, kind)

    def _cell(self, level: int) -> str:
        return f"{self.levels[level].as_py()!r} in row {self.table.row_numbers[np.argmax(self.codes == level)]:,}"

    def _error(self, finding: str, is_open: bool = False) -> GlasswoodError:
        message = f"Column {self.name!r} has {finding}"
        return UndecidedError(message, self.name) if is_open else GlasswoodError(message)
