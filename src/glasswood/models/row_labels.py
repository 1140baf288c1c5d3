"""The words for each row of a block, without the column's name."""

import math
from collections.abc import Sequence

from glasswood.data.decimals import value_above
from glasswood.data.schema import Column
from glasswood.models import phrases
from glasswood.models.axes import Row
from glasswood.models.profile import Profile

MOST_NAMED_OTHERS = 3
"""Beyond this, "any other" is quicker to read than the levels that it stands for."""
SHORTEST_RUN = 3
"""Two neighbours in an order read better as "A or B" than as "A to B"."""
LARGEST_COUNTED = 2**52
"""Beyond this, a float cannot tell a cut from the next whole number."""


def row_labels(column: Column, rows: Sequence[Row], profile: Profile | None, *, other_is_zero: bool) -> list[str]:
    in_whole_numbers = whole_number_cuts(column, rows, profile) is not None
    labels = []
    for row in rows:
        match row.kind:
            case "band" if profile and in_whole_numbers:
                labels.append(_whole_band(column, row, profile))
            case "band" | "knot":
                labels.append(_band(column, row, profile))
            case "levels":
                labels.append(_levels(column, row))
            case "other":
                labels.append(_others(column, row, is_zero=other_is_zero))
            case "rate":
                labels.append(_rate(column, row, profile))
            case "code":
                labels.append(f"code {phrases.amount(column, row.low)}")
            case "blank":
                labels.append("blank")
    return labels


def whole_number_cuts(column: Column, rows: Sequence[Row], profile: Profile | None) -> float | None:
    """Where bands read as "560 to 699": how far past a band's last number every cut lies, which is 0 or a half."""
    if column.kind != "number" or profile is None or not profile.is_whole:
        return None
    fractions = {row.high % 1 for row in rows if row.kind == "band" and row.high < math.inf}
    is_countable = all(abs(row.high) < LARGEST_COUNTED for row in rows if row.high < math.inf)
    return fractions.pop() if is_countable and fractions in ({0}, {0.5}) else None


def _whole_band(column: Column, row: Row, profile: Profile) -> str:
    def number(value: float) -> str:
        return phrases.amount(column, value, profile)

    if row.low == -math.inf:
        last = math.floor(row.high)
        return "0" if last == profile.low == 0 else f"{number(last)} or less"
    first = math.floor(row.low) + 1
    if row.high == math.inf:
        return "1" if profile.is_flag and first == 1 else f"{number(first)} or more"
    last = math.floor(row.high)
    return number(first) if first == last else f"{number(first)} to {number(last)}"


def _band(column: Column, row: Row, profile: Profile | None) -> str:
    is_date = column.kind == "date"
    over = "after" if is_date else "over"
    low = phrases.amount(column, row.low, profile)
    high = phrases.amount(column, row.high, profile)
    if value_above(row.low) is not None or value_above(row.high) is not None:
        return _band_stopping_short(column, row, profile)
    if row.low == -math.inf:
        return "any value" if row.high == math.inf else f"{high} or {'earlier' if is_date else 'less'}"
    if row.high == math.inf:
        return f"{low} or {'later' if is_date else 'more'}" if row.slides else f"{over} {low}"
    if row.low == row.high:
        return low if row.slides else f"just {over} {low}"
    return f"{low} to {high}" if row.slides else f"{over} {low}, up to {high}"


def _band_stopping_short(column: Column, row: Row, profile: Profile | None) -> str:
    """A typed card's band may hold its low end, or leave out its high one."""
    is_date = column.kind == "date"
    first = value_above(row.low)
    beyond = value_above(row.high)
    low = phrases.amount(column, row.low if first is None else first, profile)
    high = phrases.amount(column, row.high if beyond is None else beyond, profile)
    if beyond is not None:
        high = f"{'before' if is_date else 'under'} {high}"
    if row.low == -math.inf:
        return high
    if row.high == math.inf:
        return f"{low} or {'later' if is_date else 'more'}"
    if first is None:
        return f"{'after' if is_date else 'over'} {low} to {high}"
    return low if first == row.high else f"{low} to {high}"


def is_run(column: Column, row: Row) -> bool:
    """Whether only the row's first and last levels are named, so that a reader needs the column's order."""
    if column.kind != "ordered" or len(row.levels) < SHORTEST_RUN:
        return False
    return not any(" to " in name for name in column.levels)


def _levels(column: Column, row: Row) -> str:
    if column.word:
        return phrases.mention(column, bool(row.levels[0]))
    names = [phrases.level(column, position) for position in row.levels]
    if is_run(column, row):
        return f"{names[0]} to {names[-1]}"
    return phrases.either(names)


def _others(column: Column, row: Row, *, is_zero: bool) -> str:
    """A value that no row names adds 0, so a few levels at 0 need no word on unseen ones."""
    if not 0 < len(row.levels) <= MOST_NAMED_OTHERS:
        return "any other"
    names = [phrases.level(column, position) for position in row.levels]
    return phrases.either(names if is_zero else [*names, "any other"])


def _rate(column: Column, row: Row, profile: Profile | None) -> str:
    is_date = column.kind == "date"
    if row.per == 1:
        words = "each day" if is_date else "each unit"
    else:
        words = f"each {phrases.exact(row.per)} days" if is_date else f"each {phrases.exact(row.per)}"
    if row.origin or is_date:
        words += f" from {phrases.amount(column, row.origin, profile)}"
    if row.low > -math.inf:
        words += f", counted down to {phrases.amount(column, row.low, profile)}"
    if row.high < math.inf:
        words += f", counted up to {phrases.amount(column, row.high, profile)}"
    return f"{words}, squared" if row.power == 2 else words
