"""The words for each row of a block, without the column's name."""

import math
from collections.abc import Sequence

from glasswood.data.schema import Column
from glasswood.models import phrases
from glasswood.models.axes import Row
from glasswood.models.profile import Profile

MOST_NAMED_OTHERS = 3
"""Beyond this, "any other" is quicker to read than the levels that it stands for."""
SHORTEST_RUN = 3
"""Two neighbours in an order read better as "A or B" than as "A to B"."""


def row_labels(column: Column, rows: Sequence[Row], profile: Profile | None, *, other_is_zero: bool) -> list[str]:
    in_whole_numbers = reads_in_whole_numbers(column, rows, profile)
    labels = []
    for row in rows:
        match row.kind:
            case "band" if profile and in_whole_numbers:
                labels.append(_whole_band(column, row, profile))
            case "band" | "knot":
                labels.append(_band(column, row))
            case "levels":
                labels.append(_levels(column, row))
            case "other":
                labels.append(_others(column, row, is_zero=other_is_zero))
            case "rate":
                labels.append(_rate(column, row))
            case "code":
                labels.append(f"code {phrases.amount(column, row.low)}")
            case "blank":
                labels.append("blank")
    return labels


def reads_in_whole_numbers(column: Column, rows: Sequence[Row], profile: Profile | None) -> bool:
    """Whether bands read as "560 to 699". Every cut is then whole, so a fraction belongs to the row above it."""
    cuts = [row.high for row in rows if row.kind == "band" and row.high < math.inf]
    is_whole = column.kind == "number" and profile is not None and profile.is_whole
    return is_whole and bool(cuts) and all(cut % 1 == 0 and abs(cut) < 2**53 for cut in cuts)


def _whole_band(column: Column, row: Row, profile: Profile) -> str:
    first = row.low + 1
    if first == row.high or (profile.is_flag and row.high == 0):
        return phrases.amount(column, row.high)
    if row.high == math.inf:
        return "1" if profile.is_flag and first == 1 else f"{phrases.amount(column, first)} or more"
    if row.low == -math.inf:
        return f"{phrases.amount(column, row.high)} or less"
    return f"{phrases.amount(column, first)} to {phrases.amount(column, row.high)}"


def _band(column: Column, row: Row) -> str:
    less, more, over = ("earlier", "later", "after") if column.kind == "date" else ("less", "more", "over")
    if row.low == -math.inf:
        return "any value" if row.high == math.inf else f"{phrases.amount(column, row.high)} or {less}"
    low = phrases.amount(column, row.low)
    if row.high == math.inf:
        return f"{low} or {more}" if row.slides else f"{over} {low}"
    if row.low == row.high:
        return low if row.slides else f"just {over} {low}"
    high = phrases.amount(column, row.high)
    return f"{low} to {high}" if row.slides else f"{over} {low}, up to {high}"


def _levels(column: Column, row: Row) -> str:
    if column.word:
        return phrases.mention(column, bool(row.levels[0]))
    names = [phrases.level(column, position) for position in row.levels]
    if column.kind == "ordered" and len(names) >= SHORTEST_RUN:
        return f"{names[0]} to {names[-1]}"
    return phrases.either(names)


def _others(column: Column, row: Row, *, is_zero: bool) -> str:
    """A value that no row names adds 0, so a few levels at 0 need no word on unseen ones."""
    if not 0 < len(row.levels) <= MOST_NAMED_OTHERS:
        return "any other"
    names = [phrases.level(column, position) for position in row.levels]
    return phrases.either(names if is_zero else [*names, "any other"])


def _rate(column: Column, row: Row) -> str:
    is_date = column.kind == "date"
    if row.per == 1:
        words = "each day" if is_date else "each unit"
    else:
        words = f"each {phrases.exact(row.per)} days" if is_date else f"each {phrases.exact(row.per)}"
    if row.origin or is_date:
        words += f" from {phrases.amount(column, row.origin)}"
    if row.low > -math.inf:
        words += f", counted down to {phrases.amount(column, row.low)}"
    if row.high < math.inf:
        words += f", counted up to {phrases.amount(column, row.high)}"
    return f"{words}, squared" if row.power == 2 else words
