"""The cheapest case in a region whose one sum clears a bound, by branch and bound.

With few free columns, which is usual, this ends long before an integer program's solver has started.
"""

import math
from typing import NamedTuple

import numpy as np

from glasswood.answers.goal import Bound
from glasswood.answers.space import Changes, Region, Space
from glasswood.jit import kernel, step

MOST_TRIES = 200_000
MOST_COLUMNS = 62
_GAP = 1 - 1e-9


class TooWide(Exception):
    """The search needs an integer program."""


class _Table(NamedTuple):
    """A row for each free column, and a last one of a single run for all that stays."""

    n_runs: np.ndarray
    costs: np.ndarray
    step_costs: np.ndarray
    n_steps: np.ndarray
    weights: np.ndarray
    sides: np.ndarray
    """For each term, the rows of its two factors' columns."""
    firsts: np.ndarray
    """For each term, side and run, the factor's value at the run's start."""
    slopes: np.ndarray


class Enumeration:
    def __init__(self, space: Space, region: Region, bounds: tuple[Bound, ...]) -> None:
        if len(bounds) > 1 or math.isinf(bounds[0].low) == math.isinf(bounds[0].high):
            raise TooWide
        (total, blend, low, high), sign = bounds[0], 1 if math.isinf(bounds[0].high) else -1
        factors = [factor for term in total.terms for factor in term]
        self._space, (self._runs, values) = space, space.ends(region, factors)
        if len(self._runs) > MOST_COLUMNS:
            raise TooWide
        self._rows, width = {column: row for row, column in enumerate(self._runs)}, values.shape[1] // 2
        by_run = np.zeros((3, len(self._runs) + 1, width))
        for row, runs in enumerate(self._runs.values()):
            by_run[:, row, : len(runs)] = list(
                zip(*((run.cost, run.step_cost, run.n_steps) for run in runs), strict=True)
            )
        places = np.flatnonzero([side < len(term) for term in total.terms for side in range(2)])
        sides, ends = np.full(2 * len(total.terms), len(self._runs)), np.ones((2 * len(total.terms), 2 * width))
        sides[places], ends[places] = [self._rows.get(each.column, len(self._runs)) for each in factors], values
        firsts, slopes = ends[:, :width], (ends[:, width:] - ends[:, :width]) / by_run[2, sides].clip(1)
        worth = sign * (total.point or 1)
        weights, shape = total.weights @ blend * worth, (len(total.terms), 2, width)
        self._need = sign * (low if sign > 0 else high) - (total.intercept - total.origin) @ blend * worth
        self._scale = (np.abs(weights) * np.abs(ends).max(axis=1).reshape(-1, 2).prod(axis=1)).max(initial=0) or 1.0
        n_runs = np.array([*map(len, self._runs.values()), 1])
        arrays = weights, sides.reshape(-1, 2), firsts.reshape(shape).copy(), slopes.reshape(shape)
        self._table = _Table(n_runs, by_run[0], by_run[1], by_run[2], *arrays)

    def solve(self, most_changes: int | None, avoided: list[set[int]], margin: float, _: float) -> Changes | None:
        """As `Program.solve`."""
        masks = [sum(1 << self._rows[column] for column in own) for own in avoided if own <= self._rows.keys()]
        need, best = float(self._need + margin * self._scale), np.zeros((2, len(self._runs) + 1), np.int64)
        cost = _search(self._table, need, most_changes or MOST_COLUMNS, np.array(masks, np.int64), best)
        if math.isnan(cost):
            raise TooWide
        chosen = zip(self._runs.items(), *best.tolist(), strict=False)
        changes = {
            column: self._space.axes[column].along(runs[taken], n_steps)
            for (column, runs), taken, n_steps in chosen
            if runs[taken].cost
        }
        return changes if cost < math.inf else None


@step
def _cover(offers: np.ndarray, need: float, limit: float, work: np.ndarray, best: np.ndarray) -> tuple[float, int]:
    """The least cost below `limit` of whole steps that gain the `need`, and the tries made.

    Each offer is a step's gain, its cost, how many there are and its column, from the cheapest for its gain on.
    """
    counts, needs, costs = work[0], work[1], work[2]
    level, n_tries, needs[0], costs[0], counts[0] = 0, 0, need, 0.0, -1.0
    while level >= 0 and n_tries < MOST_TRIES:
        n_tries += 1
        gain, price, most = offers[level, 0], offers[level, 1], offers[level, 2]
        counts[level] = min(most, np.ceil(needs[level] / gain)) if counts[level] < 0 else counts[level] - 1
        rest, cost = needs[level] - counts[level] * gain, costs[level] + counts[level] * price
        floor, short = cost, rest
        for later in range(level + 1, len(offers)):
            taken = min(max(short, 0.0) / offers[later, 0], offers[later, 2])
            floor += taken * offers[later, 1]
            short = 0.0 if taken < offers[later, 2] else short - taken * offers[later, 0]
        if rest <= 0 and cost < limit:
            limit = cost
            for each in range(len(offers)):
                best[int(offers[each, 3])] = counts[each] if each <= level else 0
        if rest > 0 and short <= 0 and floor < limit * _GAP:
            level += 1
            needs[level], costs[level], counts[level] = rest, cost, -1.0
            continue
        # Fewer of the best steps can only raise the floor.
        level -= rest > 0
        while level >= 0 and not counts[level]:
            level -= 1
    return limit, n_tries


@kernel
def _search(table: _Table, need: float, most_changes: int, avoided: np.ndarray, best: np.ndarray) -> float:
    """Fill `best` with each column's run and steps. Returns its cost: infinite for none, NaN if it cannot tell."""
    n_columns = len(table.n_runs)
    taken, changed, n_changed, steps = np.zeros((4, n_columns + 1), np.int64)
    costs, slopes = np.zeros((2, n_columns + 1))
    offers, work = np.empty((n_columns, 4)), np.empty((3, n_columns + 1))
    level, n_tries, least, taken[0] = 0, 0, np.inf, -1
    while level >= 0:
        n_tries += 1
        if n_tries >= MOST_TRIES:
            return np.nan
        taken[level] += 1
        # Runs come cheapest first, so the first that is too dear ends the column's turn.
        if taken[level] == table.n_runs[level] or costs[level] + table.costs[level, taken[level]] >= least:
            level -= 1
            continue
        cost = costs[level] + table.costs[level, taken[level]]
        moves = table.costs[level, taken[level]] > 0
        mask, count = changed[level] | moves << level, n_changed[level] + moves
        is_barred = count > most_changes
        for own in avoided:
            is_barred |= own & mask == own
        if is_barred:
            continue
        if level < n_columns - 1:
            level += 1
            taken[level], costs[level], changed[level], n_changed[level] = -1, cost, mask, count
            continue

        short = need
        for column in range(n_columns):
            slopes[column] = steps[column] = 0
        for term in range(len(table.weights)):
            one, other, weight = table.sides[term, 0], table.sides[term, 1], table.weights[term]
            first, second = table.firsts[term, 0, taken[one]], table.firsts[term, 1, taken[other]]
            if table.slopes[term, 0, taken[one]] and table.slopes[term, 1, taken[other]]:
                return np.nan
            short -= weight * first * second
            slopes[one] += weight * table.slopes[term, 0, taken[one]] * second
            slopes[other] += weight * table.slopes[term, 1, taken[other]] * first
        n_offers = 0
        for column in range(n_columns if short > 0 else 0):
            if slopes[column] > 0:
                price, place = table.step_costs[column, taken[column]], n_offers
                while place and offers[place - 1, 1] / offers[place - 1, 0] > price / slopes[column]:
                    for field in range(4):
                        offers[place, field] = offers[place - 1, field]
                    place -= 1
                offers[place, 0], offers[place, 1] = slopes[column], price
                offers[place, 2], offers[place, 3] = table.n_steps[column, taken[column]], column
                n_offers += 1
        extra = 0.0 if short <= 0 else np.inf
        if n_offers:
            extra, spent = _cover(offers[:n_offers], short, least - cost, work, steps)
            n_tries += spent
        if extra < least - cost:
            least = cost + extra
            for column in range(n_columns):
                best[0, column], best[1, column] = taken[column], steps[column]
    return least
