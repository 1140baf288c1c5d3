"""Computing shapes on the grid, and finding those that the gradient asks for.

The search works on histograms. Within one column it allows exactly for the terms that are already there; what other
columns explain is left to the exact test that follows.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import kernel, step
from glasswood.learners.scorecard.grid import (
    FIRST,
    FLIPPED,
    GROUP,
    KIND,
    MOST_MEMBERS,
    N_FIELDS,
    PLACE,
    RAMP,
    SECOND,
    STEP,
    Axes,
)

MOST_KIN = 10
"""How many of a column's terms are allowed for."""
_LEAST_SHARE = 1e-4
_TIE = 1 + 1e-6


class Slopes(NamedTuple):
    """The fall in loss for a rise in score, and its curvature: a row for each score."""

    gradients: np.ndarray
    curvatures: np.ndarray


class Found(NamedTuple):
    shapes: np.ndarray
    gains: np.ndarray
    replaces: np.ndarray
    """The term that each would stand in for, or -1."""


@step
def _tabulate(shape: np.ndarray, axes: Axes, table: np.ndarray) -> None:
    """The shape's value for each code."""
    place, first = shape[PLACE], shape[FIRST]
    blank = axes.n_bins[place]
    for code in range(blank + 1):
        source = axes.fill_bins[place] if code == blank else code
        if shape[KIND] == STEP:
            value = 1.0 * (source >= first)
        elif shape[KIND] == RAMP:
            low, high = axes.knots[place, first], axes.knots[place, shape[SECOND]]
            value = min(max((axes.means[place, source] - low) / (high - low), 0.0), 1.0)
        else:
            value = 0.0
            for field in range(FIRST, N_FIELDS):
                value += shape[field] == code
        table[code] = 1 - value if shape[FLIPPED] else value


@kernel
def design(lines: np.ndarray, codes: np.ndarray, axes: Axes, start: int, stop: int) -> np.ndarray:
    """For these rows of the table: a row of ones, then a row of values for each term."""
    values, table = np.empty((1 + len(lines), stop - start), np.float32), np.empty(256, np.float32)
    for row in range(stop - start):
        values[0, row] = 1
    for index in range(len(lines)):
        own, cells = values[1 + index], codes[lines[index, 0, PLACE], start:]
        _tabulate(lines[index, 0], axes, table)
        for row in range(len(own)):
            own[row] = table[cells[row]]
        if lines[index, 1, PLACE] >= 0:
            _tabulate(lines[index, 1], axes, table)
            cells = codes[lines[index, 1, PLACE], start:]
            for row in range(len(own)):
                own[row] *= table[cells[row]]
    return values


@step
def _project(tables: np.ndarray, left_out: int, bins: np.ndarray, basis: np.ndarray) -> None:
    """For one score, fill `basis` with the residual gradient, then the tables made orthonormal times the curvature."""
    width = bins.shape[1]
    for code in range(width):
        basis[0, code] = bins[0, code]
    for kin in range(len(tables)):
        own, length = basis[1 + kin], 0.0
        for code in range(width):
            own[code] = tables[kin, code] * (kin != left_out)
            length += own[code] * own[code] * bins[1, code]
        for earlier in range(1, 1 + kin):
            shared = 0.0
            for code in range(width):
                shared += own[code] * basis[earlier, code] * bins[1, code]
            for code in range(width):
                own[code] -= shared * basis[earlier, code]
        rest = pull = 0.0
        for code in range(width):
            rest += own[code] * own[code] * bins[1, code]
            pull += own[code] * basis[0, code]
        scale = 1 / np.sqrt(rest) if rest > 1e-9 * length + 1e-30 else 0.0
        for code in range(width):
            own[code] *= scale
            basis[0, code] -= pull * scale * own[code] * bins[1, code]
    for kin in range(1, 1 + len(tables)):
        for code in range(width):
            basis[kin, code] *= bins[1, code]


@step
def _offer(found: Found, slot: int, gain: float, kind: int, first: int, second: int) -> None:
    if gain > found.gains[slot] * _TIE:
        found.gains[slot], shape = gain, found.shapes[slot]
        for field in range(FIRST, N_FIELDS):
            shape[field] = -1
        shape[KIND], shape[FIRST], shape[SECOND] = kind, first, second


@step
def _suffix_sums(rows: np.ndarray, n_bins: int, fill_bin: int) -> None:
    """In place. Blanks join their bin, and the last entry becomes 0."""
    for index in range(len(rows)):
        rows[index, fill_bin] += rows[index, n_bins]
        rows[index, n_bins] = 0.0
        for code in range(n_bins - 1, -1, -1):
            rows[index, code] += rows[index, code + 1]


@step
def _ramp_gains(
    basis: np.ndarray, curvature: np.ndarray, knots: np.ndarray, means: np.ndarray, ridge: float, work: np.ndarray
) -> None:
    """Add to `work[0]` the gain of the ramp from the first knot to each later one. Inputs are suffix sums."""
    gains, inverse, rest, n_knots = work[0], work[1], work[2], len(knots)
    squares = 0.0
    for stop in range(1, n_knots):
        rise, inverse[stop] = means[stop - 1] - knots[0], 1 / (knots[stop] - knots[0])
        # Measured against the whole span, since the square of a tiny rise would underflow.
        shrink = (knots[stop - 1] - knots[0]) * inverse[stop]
        squares = squares * shrink * shrink + (curvature[stop - 1] - curvature[stop]) * (rise * inverse[stop]) ** 2
        rest[stop] = work[3, stop] = squares + curvature[stop]
    for kin in range(len(basis) - 1, -1, -1):
        sums, running = basis[kin], 0.0
        for stop in range(1, n_knots):
            running += (sums[stop - 1] - sums[stop]) * (means[stop - 1] - knots[0])
            product = running * inverse[stop] + sums[stop]
            if kin:
                rest[stop] -= product * product
            else:
                gains[stop] += product * product / (max(rest[stop], _LEAST_SHARE * work[3, stop]) + ridge)


@step
def _gain(basis: np.ndarray, members: np.ndarray, ridge: float) -> float:
    """Twice the fall in loss from the sum of these entries. Each score's last row is its curvature."""
    gain = 0.0
    for score in range(len(basis)):
        pull = whole = explained = 0.0
        for code in members:
            pull += basis[score, 0, code]
            whole += basis[score, -1, code]
        for kin in range(1, basis.shape[1] - 1):
            product = 0.0
            for code in members:
                product += basis[score, kin, code]
            explained += product * product
        gain += pull * pull / (max(whole - explained, _LEAST_SHARE * whole) + ridge)
    return gain


@step
def _best_group(basis: np.ndarray, n_bins: int, ridge: float, members: np.ndarray, found: Found, slot: int) -> None:
    """Grow groups a level at a time, from the best level of either sign. The bin of rare levels joins none."""
    for sign in (-1, 1):
        best = 0.0
        for size in range(MOST_MEMBERS):
            chosen = -1
            for code in range(n_bins + 1):
                allowed = code != n_bins - 1 and basis[0, -1, code] > 0 and (size or sign * basis[0, 0, code] > 0)
                for member in members[:size]:
                    allowed = allowed and member != code
                if allowed:
                    members[size] = code
                    gain = _gain(basis, members[: size + 1], ridge)
                    if gain > best * _TIE:
                        best, chosen = gain, code
            if chosen < 0:
                break
            members[size] = chosen
            _offer(found, slot + (sign > 0), best, GROUP, -1, -1)
            for index in range(size + 1):
                rank = 0
                for member in members[: size + 1]:
                    rank += member < members[index]
                found.shapes[slot + (sign > 0), FIRST + rank] = members[index]


@step
def _best_cuts(
    basis: np.ndarray,
    axes: Axes,
    place: int,
    starts: np.ndarray,
    ridge: float,
    members: np.ndarray,
    work: np.ndarray,
    found: Found,
    slot: int,
) -> None:
    """The best step or test for blanks, and in the next slot the best ramp from one of the starts."""
    n_bins, knots, charges = axes.n_bins[place], axes.knots[place], axes.charges[place]
    members[0] = n_bins
    _offer(found, slot, _gain(basis, members[:1], ridge), GROUP, n_bins, np.int64(-1))
    for score in range(len(basis)):
        _suffix_sums(basis[score], n_bins, axes.fill_bins[place])
    for code in range(1, n_bins):
        members[0] = code
        _offer(found, slot, _gain(basis, members[:1], ridge) - 2 * charges[code], STEP, code, np.int64(-1))
    for start in starts:
        if start < 0 or start > n_bins - 2 or knots[start] >= knots[start + 1]:
            continue
        own_knots, own_means = knots[start : n_bins + 1], axes.means[place, start:]
        for stop in range(len(own_knots)):
            work[0, stop] = 0.0
        for score in range(len(basis)):
            _ramp_gains(basis[score, :-1, start:], basis[score, -1, start:], own_knots, own_means, ridge, work)
        for stop in range(2, len(own_knots)):
            if own_knots[stop] - own_knots[0] <= axes.longest_ramps[place]:
                _offer(
                    found,
                    slot + 1,
                    work[0, stop] - 2 * (charges[start] + charges[start + stop]),
                    RAMP,
                    start,
                    start + stop,
                )


@step
def _major(charges: np.ndarray, knot: int, direction: int) -> int:
    """The first knot in this direction that is free of charge."""
    while direction and 0 < knot < len(charges) and charges[knot]:
        knot += direction
    return knot


@step
def _same(first: np.ndarray, second: np.ndarray) -> bool:
    equal = True
    for field in range(N_FIELDS):
        equal &= first[field] == second[field]
    return equal


@kernel
def search_beside(
    parent: np.ndarray,
    places: np.ndarray,
    lines: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    axes: Axes,
    slopes: Slopes,
    n_starts: int,
    turn: int,
    ridge: float,
    found: Found,
) -> int:
    """The best shapes in these columns to multiply the parent by: new ones, and one to replace each that is there.

    `lines` and `weights` are the model. Ramps are tried from `n_starts` knots, which move with `turn`.
    Returns how many slots of `found` are used.
    """
    n_scores, n_rows = slopes.gradients.shape
    width = axes.knots.shape[1]
    rows, pulls, tables = (
        np.empty(n_rows, np.uint32),
        np.empty((n_scores, n_rows, 2)),
        np.empty((MOST_KIN + 1, 256), np.float32),
    )
    n_held = 0
    if parent[PLACE] >= 0:
        _tabulate(parent, axes, tables[0])
    for row in range(n_rows):
        value = tables[0, codes[parent[PLACE], row]] if parent[PLACE] >= 0 else 1.0
        for score in range(n_scores):
            pulls[score, n_held, 0] = value * slopes.gradients[score, row]
            pulls[score, n_held, 1] = value * value * slopes.curvatures[score, row]
        rows[n_held] = row
        n_held += value > 0

    counts, bins = np.empty((width, 2)), np.empty((n_scores + 1, 2, width))
    space, work = np.empty((n_scores, MOST_KIN + 3, width)), np.empty((4, width))
    kin_lines, kin_starts = np.empty(MOST_KIN + 1, np.int64), np.empty(MOST_KIN + 1, np.int64)
    starts, members = np.empty(n_starts + 3, np.int64), np.empty(MOST_MEMBERS, np.int64)
    slot = 0
    for place in places:
        if place == parent[PLACE]:
            continue
        cells, n_bins = codes[place], axes.n_bins[place]
        for score in range(n_scores):
            own = pulls[score]
            for code in range(n_bins + 1):
                counts[code, 0] = counts[code, 1] = 0.0
            for index in range(n_held):
                cell = cells[rows[index]]
                counts[cell, 0] += own[index, 0]
                counts[cell, 1] += own[index, 1]
            for code in range(n_bins + 1):
                bins[score, 0, code], bins[score, 1, code], tables[0, code] = counts[code, 0], counts[code, 1], 1.0
        n_kin, kin_lines[0], kin_starts[0] = 1, -1, -9
        for offset in range(len(lines)):
            line = (offset + turn) % len(lines)
            for side in range(2):
                if lines[line, side, PLACE] == place and _same(lines[line, 1 - side], parent) and n_kin <= MOST_KIN:
                    _tabulate(lines[line, side], axes, tables[n_kin])
                    kin_lines[n_kin], kin_starts[n_kin] = line, lines[line, side, FIRST]
                    n_kin += 1

        basis, freed = space[:, : n_kin + 2], bins[n_scores, :, : n_bins + 1]
        for kin in range(n_kin):
            for score in range(n_scores):
                weight = weights[kin_lines[kin], score] if kin else 0.0
                for code in range(n_bins + 1):
                    freed[1, code] = basis[score, n_kin + 1, code] = bins[score, 1, code]
                    freed[0, code] = bins[score, 0, code] + weight * tables[kin, code] * freed[1, code]
                _project(tables[:n_kin], kin if kin else -1, freed, basis[score])
            for each in range(slot, slot + 2):
                found.gains[each], found.replaces[each] = 0.0, kin_lines[kin]
                found.shapes[each, PLACE], found.shapes[each, FLIPPED] = place, 0
            if axes.fill_bins[place] < 0:
                _best_group(basis, n_bins, ridge, members, found, slot)
            else:
                stride, lowest = n_bins // max(n_starts, 1) + 1, axes.knots[place, 0] >= axes.knots[place, 1]
                for index in range(n_starts):
                    starts[index] = (
                        _major(axes.charges[place], index * stride - turn % stride, np.int64(-1)) if index else lowest
                    )
                for index in range(3):
                    near = _major(axes.charges[place], kin_starts[kin] + index - 1, index - 1)
                    starts[n_starts + index] = near if n_starts else -1
                _best_cuts(basis, axes, place, starts, ridge, members, work, found, slot)
            slot += 2
    return slot
