"""Writing the search's lines as the terms of a sum, in the user's columns and units."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.blocks import Line, block_effects
from glasswood.learners.scorecard.sides import Side
from glasswood.models.base import set_size
from glasswood.models.factors import Blank, Code, Factor, OneOf, Term, Threshold, Value

Weighted = tuple[Term, np.ndarray]


def size_of(lines: Sequence[Line]) -> int:
    """Of the sum that these lines make, if none rounds to 0."""
    size = 1
    graded: dict[Axis, list[int]] = {}
    for line in lines:
        side = line.term[0]
        if len(line.term) == 1 and side.cut is not None and not side.axis.is_number:
            graded.setdefault(side.axis, []).append(side.cut)
        else:
            size += sum(each.size for each in line.term)
    for axis, cuts in graded.items():
        ends = [0, *sorted(cuts), axis.n_bins]
        size += sum(set_size(high - low) for low, high in pairwise(ends) if not low <= axis.typical < high)
    return size


def factor_of(side: Side) -> tuple[Factor, int]:
    """The factor, and the sign that turns it into the side: a slope that falls is a negative value."""
    axis = side.axis
    on_blank = bool(side.table[-1])
    if side.is_apart and side.slots[0] == len(axis.cases) - 1:
        return Blank(axis.index), 1
    if not axis.is_number:
        return OneOf(axis.index, side.listed, bool(side.table[-2]), on_blank), 1
    codes = axis.column.codes
    if side.cut is None:
        return Code(axis.index, codes[side.slots[0] - axis.n_bins]), 1
    low = float(axis.edges[side.cut])
    if side.end is None:
        return Threshold(axis.index, low, not side.negated, on_blank, codes), 1
    high = float(axis.edges[side.end])
    near, far = (high, low) if side.negated else (low, high)
    return Value(axis.index, near, far if on_blank else near, low, high, high - low, codes), side.slope


def term_of(line: Line) -> tuple[Term, int]:
    factors, signs = zip(*map(factor_of, line.term), strict=True)
    return factors, int(np.prod(signs))


def block_terms(axis: Axis, lines: Sequence[Line], points: np.ndarray, from_zero: int) -> tuple[list[Weighted], float]:
    """One column's terms, from the low end up, and what was added to every row. `points` is (lines, scores).

    With `from_zero`, 1 or -1, the block is shifted so that its lowest row, times that, is 0.
    """
    by_slot = block_effects(lines, points, axis)
    shift = -from_zero * (from_zero * by_slot).min()
    by_slot += shift
    if not axis.is_number:
        return list(_level_terms(axis, by_slot)), shift
    if from_zero:
        return list(_band_terms(axis, by_slot, int((from_zero * by_slot[: axis.n_bins, 0]).argmin()))), shift
    weighted = []
    for line, own in sorted(zip(lines, points, strict=True), key=lambda each: _place(each[0].term[0])):
        term, sign = term_of(line)
        weighted.append((term, sign * own))
    return weighted, shift


def _place(side: Side) -> int:
    return side.slots[0] + 1 if side.cut is None else side.cut


def _level_terms(axis: Axis, by_slot: np.ndarray) -> Iterator[Weighted]:
    """Levels with equal points make one group. The slot before the blank's holds every level that is not listed."""
    other = by_slot[-2]
    groups: dict[tuple[float, ...], list[int]] = {}
    for level, points in zip(axis.levels.tolist(), by_slot[:-2].tolist(), strict=True):
        groups.setdefault(tuple(points), []).append(level)
    groups.pop(tuple(other.tolist()), None)
    blank_as_other = bool((by_slot[-1] == other).all())
    ranked = list(groups) if axis.has_order else sorted(groups)
    for points in ranked:
        yield (OneOf(axis.index, tuple(sorted(groups[points]))),), np.array(points)
    if other.any():
        listed = tuple(sorted(level for levels in groups.values() for level in levels))
        yield (OneOf(axis.index, listed, True, blank_as_other) if listed else Blank(axis.index, True),), other
    if not blank_as_other:
        yield (Blank(axis.index),), by_slot[-1]


def _band_terms(axis: Axis, by_slot: np.ndarray, lowest: int) -> Iterator[Weighted]:
    """Steps that lead away from the `lowest` bin."""
    codes = axis.column.codes
    floor = by_slot[lowest]
    is_blank_typical = not floor.any() and bool((by_slot[-1] == by_slot[axis.typical]).all())
    for cut in range(1, axis.n_bins):
        is_above = cut > lowest
        on_blank = is_blank_typical and (axis.typical >= cut) == is_above
        rise = by_slot[cut] - by_slot[cut - 1]
        if rise.any():
            yield (
                (Threshold(axis.index, float(axis.edges[cut]), is_above, on_blank, codes),),
                rise if is_above else -rise,
            )
    yield (Blank(axis.index, negated=True),), floor
    for slot, code in enumerate(codes, axis.n_bins):
        yield (Code(axis.index, code),), by_slot[slot] - floor
    if not is_blank_typical:
        yield (Blank(axis.index),), by_slot[-1]


def idle_term(axis: Axis) -> Term:
    """For a forced column that earns no points."""
    if not axis.is_number:
        return (OneOf(axis.index, (int(axis.levels[0]),)),)
    if axis.n_bins < 2:
        return (Blank(axis.index),)
    return (factor_of(Side(axis, min(axis.typical + 1, axis.n_bins - 1)))[0],)
