"""The bands of a number or a date, as people type them: <30, 30-39, 60+, [30, 40), sliding to 35,000."""

import calendar
import math
import re
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise

import numpy as np

from glasswood.data.decimals import just_under
from glasswood.data.schema import Column
from glasswood.editing.entries import Entry
from glasswood.editing.levels import TRUTHS
from glasswood.models import phrases
from glasswood.models.axes import SLIDE, Row, RowKind

_NUMBER = r"[-+]?[$£€]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)?(?:\.\d+|(?<=\d))(?:e[-+]?\d+)?(?: ?%|k\b)?"
_DATE = r"\d{4}-\d\d-\d\d(?:[ t]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
_BELOW = r"(?:<|under|below|less than|fewer than|younger than|before)"
_ABOVE = r"(?:>|over|above|more than|greater than|older than|after)"
_TO = r"(?:-|to|and|\.\.|, then flat to|,? up to)"
_FORMS = {
    (False, True): (
        r"(?:<=|up to|at most) ?H",
        r"H ?(?:or|and) (?:less|fewer|under|below|lower|younger|earlier)",
        r"\(-inf, ?H\]",
        rf"{_ABOVE} ?L ?{_TO} ?(?:<= ?)?H",
        r"\(L, ?H\]",
        r"L ?< ?x ?<= ?H",
    ),
    (False, False): (
        rf"{_BELOW} ?H",
        rf"{_ABOVE} ?L",
        r"\(-inf, ?H\)",
        r"\(L, ?\+?inf[)\]]",
        rf"{_ABOVE} ?L ?{_TO} ?{_BELOW} ?H",
        r"\(L, ?H\)",
        r"L ?< ?x ?< ?H",
    ),
    (True, False): (
        r"(?:>=|at least|from) ?L",
        r"L ?(?:\+|(?:or|and) (?:more|over|above|higher|older|later|up))",
        r"\[L, ?\+?inf\)",
        rf"(?:from |>= ?)?L ?{_TO} ?{_BELOW} ?H",
        r"\[L, ?H\)",
        r"L ?<= ?x ?< ?H",
    ),
    (True, True): (rf"(?:from |between |>= ?)?L ?{_TO} ?(?:<= ?)?H", r"\[L, ?H\]", r"L ?<= ?x ?<= ?H"),
}
"""Patterns with L for a band's low end and H for its high one, by whether it holds each."""
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "–": "-", "—": "-", "−": "-", "∞": "inf"})
_UNIT = re.compile(
    r"(?<=[\d+]) ?(?:years?(?: old)?|yrs?|y|months?|weeks?|days?|hours?|mmhg|bpm|kg(?:/m2)?|cm|m?mol/l|m?g/d?l)\b"
)
_MONTHS = {name.casefold(): number for number, name in enumerate(calendar.month_abbr) if name}
LARGEST_USUAL_FRACTION = 2
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Span:
    """A band as it was written."""

    entry: Entry
    low: float = -math.inf
    high: float = math.inf
    holds_low: bool = False
    holds_high: bool = False
    slides: bool = False
    """Whether the points slide to it from the span before."""
    is_typed: bool = True
    """False for a band as a model wrote it, which holds any fraction below its first number."""

    @property
    def is_one_value(self) -> bool:
        return self.low == self.high


def read_span(entry: Entry, band: str, column: Column, cells: np.ndarray) -> Span:
    """`cells` are the column's amounts in the table."""
    text = " ".join(band.casefold().translate(_SIGNS).split())
    slides = text.startswith(SLIDE)
    text = _UNIT.sub("", text.removeprefix(f"{SLIDE} ").removeprefix(f"{column.name.casefold()} "))
    if column.kind == "number":
        text = _as_typed(TRUTHS.get(text, text))
    value = _DATE if column.kind == "date" else _NUMBER

    def amount(written: str) -> float:
        return _date(entry, written) if column.kind == "date" else _number(entry, written, cells)

    if text == "any value":
        return Span(entry)
    if found := re.fullmatch(rf"(just (?:over|after) )?(?:= ?)?({value})", text):
        return Span(entry, amount(found[2]), amount(found[2]), not found[1], True, slides)
    for holds, forms in _FORMS.items():
        for form in forms:
            if found := re.fullmatch(form.replace("L", f"(?P<low>{value})").replace("H", f"(?P<high>{value})"), text):
                ends = {end: amount(written) for end, written in found.groupdict().items()}
                span = Span(entry, ends.get("low", -math.inf), ends.get("high", math.inf), *holds, slides)
                if span.low > span.high:
                    raise entry.error("band", f"{band!r} runs backwards. Write its lower end first.")
                return span
    examples = "2024-06-30 or earlier" if column.kind == "date" else "<30, 30-39, 40 to under 60, 60+, code -7 or blank"
    raise entry.error("band", f"{band!r} is no band of the {column.kind} {column.name!r}. Write such as {examples}.")


def _as_typed(text: str) -> str:
    """A range that a spreadsheet took for a date, as it does 5-9 and 1-39. Its neighbours then vouch for it."""
    if found := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)(?:[ t]00:00:00)?", text):
        year, month, day = map(int, found.groups())
        is_month_of_year = day == 1 and year % 100 > 12 and abs(year - date.today().year) > 1
        return "{}-{}".format(*sorted([month, year % 100 if is_month_of_year else day]))
    parts = text.split("-")
    if len(parts) == 2 and sum(part in _MONTHS for part in parts) == sum(map(str.isdecimal, parts)) == 1:
        return "{}-{}".format(*sorted(_MONTHS.get(part) or int(part) for part in parts))
    return text


def _number(entry: Entry, written: str, cells: np.ndarray) -> float:
    digits = re.sub(r"[$£€,% k]", "", written)
    if written.endswith("k"):
        return float(f"{digits}e3")
    if not written.endswith("%"):
        return float(digits)
    # A table may hold 40% as 40 or as 0.4.
    low = cells.min()
    high = cells.max()
    are_fractions = np.quantile(np.abs(cells), 0.95) <= LARGEST_USUAL_FRACTION
    value = float(f"{digits}e-2") if are_fractions else float(digits)
    is_far = not low - (high - low) <= value <= high + (high - low)
    if is_far or (are_fractions and value and low <= float(digits) <= high):
        problem = f"{written} is unclear where the table runs from {low:g} to {high:g}."
        raise entry.error("band", f"{problem} Write it as the table does.")
    return value


def require_one_unit(entries: list[Entry]) -> None:
    """A unit after a number is passed over, which is safe only while it is the same throughout."""
    first = None
    for entry in entries:
        for found in _UNIT.findall(entry["band"].casefold()):
            unit = "year" if found.strip().startswith("y") else found.strip().removesuffix("s")
            first = first or unit
            if unit != first:
                raise entry.error("band", f"this block mixes {first} and {unit}. Write all in the table's own unit.")


def _date(entry: Entry, written: str) -> float:
    try:
        return (datetime.fromisoformat(written.upper()) - _EPOCH).total_seconds() / 86_400
    except ValueError:
        raise entry.error("band", f"{written} is no date. Write one such as 2024-06-30.") from None


def tiled(spans: list[Span], rest: Entry | None, column: Column, cells: np.ndarray) -> list[tuple[Row, Entry]]:
    """Rows that hold every amount once, from the lowest. `rest` is the row for any other amount, if there is one."""
    spans = sorted(spans, key=lambda span: (span.low, not span.holds_low, span.high))
    if rest:
        spans = _with_rest(spans, rest, cells)
    first = spans[0]
    if first.slides:
        raise first.entry.error(
            "band", "the lowest row has no row to slide from. Write it as a band, such as 5 or less."
        )
    _require_no_case(first.entry, column, cells, Span(first.entry, high=first.low, holds_high=not first.holds_low))
    last = spans[-1]
    _require_no_case(last.entry, column, cells, Span(last.entry, low=last.high, holds_low=not last.holds_high))
    # Where one band is written as "under 30", 30-39 beside 40-49 means "under 40".
    stops_short = any(not span.holds_high and span.high < math.inf for span in spans)
    lows = [-math.inf]
    highs = []
    for lower, upper in pairwise(spans):
        if upper.slides and lower.high < upper.low:
            highs.append(lower.high)
            lows.append(upper.low)
        else:
            highs.append(_cut(lower, upper, column, cells, stops_short))
            lows.append(highs[-1])
    kind: RowKind = "knot" if any(span.slides for span in spans) else "band"
    return [
        (Row(kind, low=low, high=high, slides=span.slides), span.entry)
        for span, low, high in zip(spans, lows, [*highs, math.inf], strict=True)
    ]


def _with_rest(spans: list[Span], rest: Entry, cells: np.ndarray) -> list[Span]:
    """With a span for each stretch that the others leave out."""
    ends = [Span(rest, high=-math.inf), *spans, Span(rest, low=math.inf)]
    filled = []
    for lower, upper in pairwise(ends):
        gap = Span(rest, lower.high, upper.low, not lower.holds_high, not upper.holds_low)
        is_open = math.isinf(gap.low) or math.isinf(gap.high)
        if not upper.slides and ((gap.low < gap.high and is_open) or _within(gap, cells).size):
            filled.append(gap)
        filled.append(upper)
    return filled[:-1]


def _cut(lower: Span, upper: Span, column: Column, cells: np.ndarray, stops_short: bool) -> float:
    """The highest amount of the lower band."""
    both = f"{upper.entry['band']!r} and {lower.entry['band']!r} ({lower.entry.where()})"
    if lower.high > upper.low or (lower.high == upper.low and (upper.slides or (lower.holds_high and upper.holds_low))):
        shared = phrases.amount(column, upper.low if upper.low > -math.inf else min(lower.high, upper.high))
        raise upper.entry.error("band", f"{both} overlap: both hold {shared}. Move an end of one, or write 'under'.")
    if lower.high == upper.low and lower.holds_high != upper.holds_low:
        return lower.high if lower.holds_high else just_under(upper.low)
    gap = Span(upper.entry, lower.high, upper.low, not lower.holds_high, not upper.holds_low)
    _require_no_case(upper.entry, column, cells, gap)
    width = upper.low - lower.high
    # 39 and 40, or 24.9 and 25, are neighbours in the digits that were written.
    is_last_digit = any(math.isclose(width, 10.0**-digits, rel_tol=1e-6) for digits in range(10))
    are_neighbours = lower.holds_high and upper.holds_low and is_last_digit
    if not are_neighbours and not (lower.is_one_value and upper.is_one_value):
        raise upper.entry.error("band", f"{both} leave a gap. Make one start where the other ends.")
    return just_under(upper.low) if stops_short and lower.is_typed and upper.is_typed else lower.high


def _within(span: Span, cells: np.ndarray) -> np.ndarray:
    above = cells >= span.low if span.holds_low else cells > span.low
    return cells[above & (cells <= span.high if span.holds_high else cells < span.high)]


def _require_no_case(entry: Entry, column: Column, cells: np.ndarray, gap: Span) -> None:
    missed = _within(gap, cells)
    if missed.size:
        raise entry.error(
            "band",
            f"there is a gap beside {entry['band']!r}: no row holds {column.name} {phrases.amount(column, missed[0])}, "
            f"nor {phrases.counted(missed.size, 'case')} in all. Widen a band, as in '30 to under 40', or add a row "
            "for it, such as 'any other' or 'code -7'.",
        )
