"""The split search and the growing loop that all trees share.

Each column is sorted once into a lane of entries, `rank << 32 | row`, with blanks last. A node owns the same slice
of every lane, and splitting it partitions those slices in order, so nothing is ever sorted again.

A row adds its `amount` to the total of its `slot`: its weight to its class, or its weighted target to slot 0.
Gini and squared error are then the same formula. A blank goes down one branch, whichever fits best, just as it
will in the frozen tree.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import inline, kernel
from glasswood.models.routes import (
    BLANK_BRANCH,
    COLUMN,
    FIRST_CHILD,
    LEVELS_START,
    LEVELS_STOP,
    N_BRANCHES,
    OTHER_BRANCH,
)

_ROW = (1 << 32) - 1
_BLANK = (1 << 31) - 1
_TIE = 1e-10
_BITS = np.log(2.0)
START, STOP, DEPTH, NEXT = range(4)
"""The fields of a span: a node's slice of the lanes, its depth, and the node that waits behind it."""
GAIN, SPLIT_INFORMATION, LAST_LEFT, BLANKS_LEFT = range(4)
"""The fields of a column's best split. For grouped levels, `BLANKS_LEFT` holds the slot that ordered them."""


class Rows(NamedTuple):
    slots: np.ndarray
    amounts: np.ndarray
    weights: np.ndarray
    n_log_n: np.ndarray
    """A look-up table where all weights are whole numbers, and otherwise empty."""


class Rule(NamedTuple):
    """C4.5's rule (entropy, gain ratio, a branch for each level) or CART's (squared error, two groups of levels)."""

    c45: bool
    min_leaf: float
    max_depth: int


class Growth(NamedTuple):
    nodes: np.ndarray
    gaps: np.ndarray
    """For a threshold, the values on either side of it."""
    totals: np.ndarray
    cases: np.ndarray
    spans: np.ndarray
    levels: np.ndarray


class Runs(NamedTuple):
    """Scratch space for the levels that one column holds at one node, a blank counting as a level."""

    totals: np.ndarray
    weights: np.ndarray
    stops: np.ndarray
    branches: np.ndarray


@kernel
def fill_lane(cells: np.ndarray, order: np.ndarray, lane: np.ndarray) -> None:
    rank, previous = 0, cells[order[0]]
    for position in range(len(order)):
        cell = cells[order[position]]
        rank += cell != previous
        previous = cell
        lane[position] = (_BLANK if cell != cell else rank) << 32 | order[position]


@inline
def _n_log_n(weight: float, table: np.ndarray) -> float:
    if len(table):
        return table[np.uint64(np.int64(weight))]
    return weight * np.log(weight) if weight > 1e-12 else 0.0


@inline
def _cost(totals: np.ndarray, weight: float, c45: bool, table: np.ndarray) -> float:
    """Entropy times weight, or squared error less a constant that no split changes."""
    pooled = 0.0
    for slot in range(len(totals)):
        pooled += _n_log_n(totals[slot], table) if c45 else totals[slot] * totals[slot]
    return _n_log_n(weight, table) - pooled if c45 else -pooled / weight


@inline
def _cost_of_two(
    left: np.ndarray, totals: np.ndarray, left_weight: float, weight: float, c45: bool, table: np.ndarray
) -> float:
    if c45:
        cost = _n_log_n(left_weight, table) + _n_log_n(weight - left_weight, table)
        for slot in range(len(totals)):
            cost -= _n_log_n(left[slot], table) + _n_log_n(totals[slot] - left[slot], table)
        return cost
    left_squares = right_squares = 0.0
    for slot in range(len(totals)):
        left_squares += left[slot] * left[slot]
        right_squares += (totals[slot] - left[slot]) * (totals[slot] - left[slot])
    return -left_squares / left_weight - right_squares / (weight - left_weight)


@kernel
def best_threshold(
    lane: np.ndarray, rows: Rows, totals: np.ndarray, weight: float, rule: Rule, left: np.ndarray, found: np.ndarray
) -> None:
    """Fill `found` for the cut with the highest gain, trying blanks on either side."""
    slots, amounts, weights, table = rows
    c45, least = rule.c45, rule.min_leaf
    if c45:
        least = max(least, min(0.1 * weight / len(totals), 25.0))
    n_known = len(lane)
    while lane[n_known - 1] >> 32 == _BLANK:
        n_known -= 1
    best, best_weight, n_cuts, tie = np.inf, 0.0, 0, _TIE * weight
    for blanks_left in range(1 + (n_known < len(lane))):
        left_weight = 0.0
        for slot in range(len(left)):
            left[slot] = 0.0
        for position in range(n_known, len(lane) if blanks_left else 0):
            row = lane[position] & _ROW
            left[slots[row]] += amounts[row]
            left_weight += weights[row]
        for position in range(min(n_known, len(lane) - 1)):
            entry = lane[position]
            row = np.uint64(entry & _ROW)
            left[np.uint32(slots[row])] += amounts[row]
            left_weight += weights[row]
            if (entry ^ lane[position + 1]) >> 32 and left_weight >= least - tie:
                if weight - left_weight < least - tie:
                    break
                n_cuts += 1
                cost = _cost_of_two(left, totals, left_weight, weight, c45, table)
                if cost < best - tie:
                    best, best_weight = cost, left_weight
                    found[LAST_LEFT], found[BLANKS_LEFT] = position, blanks_left
    if n_cuts:
        found[GAIN] = _cost(totals, weight, c45, table) - best
        if c45:
            # Quinlan 1996: naming one cut among many costs information too.
            found[GAIN] -= np.log(n_cuts)
            sides = _n_log_n(best_weight, table) + _n_log_n(weight - best_weight, table)
            found[SPLIT_INFORMATION] = _n_log_n(weight, table) - sides if found[GAIN] > tie else 0.0


@kernel
def _count_runs(lane: np.ndarray, rows: Rows, runs: Runs) -> int:
    slots, amounts, weights, _ = rows
    totals = runs.totals
    n_runs = position = 0
    while position < len(lane):
        rank, weight = lane[position] >> 32, 0.0
        for slot in range(totals.shape[1]):
            totals[n_runs, slot] = 0.0
        while position < len(lane) and lane[position] >> 32 == rank:
            row = np.uint64(lane[position] & _ROW)
            totals[n_runs, np.uint32(slots[row])] += amounts[row]
            weight += weights[row]
            position += 1
        runs.weights[n_runs], runs.stops[n_runs] = weight, position
        n_runs += 1
    return n_runs


@kernel
def _score_multiway(
    runs: Runs, n_runs: int, totals: np.ndarray, weight: float, rule: Rule, table: np.ndarray, found: np.ndarray
) -> None:
    gain, information, n_large = _cost(totals, weight, True, table), _n_log_n(weight, table), 0
    for run in range(n_runs):
        gain -= _cost(runs.totals[run], runs.weights[run], True, table)
        information -= _n_log_n(runs.weights[run], table)
        n_large += runs.weights[run] >= rule.min_leaf - _TIE * weight
    if n_large >= 2:
        found[GAIN], found[SPLIT_INFORMATION] = gain, information


@kernel
def _order_runs(runs: Runs, n_runs: int, slot: int) -> np.ndarray:
    """By the slot's mean: a Shell sort, which compiles in a fraction of the time that NumPy's sorts take."""
    means, order = np.empty(n_runs), np.empty(n_runs, np.int64)
    for run in range(n_runs):
        means[run], order[run] = runs.totals[run, slot] / runs.weights[run], run
    step = n_runs
    while step > 1:
        step = max(step * 5 // 11, 1)
        for position in range(step, n_runs):
            while position >= step and means[order[position - step]] > means[order[position]] + _TIE:
                order[position - step], order[position] = order[position], order[position - step]
                position -= step
    return order


@kernel
def _score_groups(
    runs: Runs,
    n_runs: int,
    totals: np.ndarray,
    weight: float,
    rule: Rule,
    table: np.ndarray,
    left: np.ndarray,
    found: np.ndarray,
) -> None:
    """The best two groups are a prefix and the rest when levels are ordered by their mean (Breiman et al. 1984).

    With more than two classes that is a heuristic, tried for each class in turn.
    """
    whole = _cost(totals, weight, False, table)
    for ordering_slot in range(len(totals) if len(totals) > 2 else 1):
        order, left_weight = _order_runs(runs, n_runs, ordering_slot), 0.0
        for slot in range(len(left)):
            left[slot] = 0.0
        for position in range(n_runs - 1):
            left_weight += runs.weights[order[position]]
            for slot in range(len(left)):
                left[slot] += runs.totals[order[position], slot]
            if min(left_weight, weight - left_weight) >= rule.min_leaf - _TIE * weight:
                gain = whole - _cost_of_two(left, totals, left_weight, weight, False, table)
                if gain > found[GAIN] + _TIE * weight:
                    found[GAIN], found[LAST_LEFT], found[BLANKS_LEFT] = gain, position, ordering_slot


@kernel
def _choose(found: np.ndarray, crowded: np.ndarray, weight: float, c45: bool) -> int:
    """The lane with the highest gain or, for C4.5, the highest gain ratio among those of at least average gain."""
    total, count = 0.0, 0
    for lane in range(len(found)):
        if c45 and found[lane, SPLIT_INFORMATION] > 0 and not crowded[lane]:
            total += found[lane, GAIN]
            count += 1
    least_gain = total / count - 1e-3 * _BITS * weight if count else 0.0
    chosen, best = -1, 0.0
    for lane in range(len(found)):
        merit = found[lane, GAIN] / weight
        if c45:
            eligible = found[lane, SPLIT_INFORMATION] > 0 and found[lane, GAIN] >= least_gain
            merit = found[lane, GAIN] / found[lane, SPLIT_INFORMATION] if eligible else 0.0
        if merit > best + _TIE:
            chosen, best = lane, merit
    return chosen


@kernel
def _branch_by_threshold(
    lane: np.ndarray, cells: np.ndarray, found: np.ndarray, node: np.ndarray, gap: np.ndarray, branch_of: np.ndarray
) -> None:
    last_left = int(found[LAST_LEFT])
    gap[0], gap[1] = cells[lane[last_left] & _ROW], cells[lane[last_left + 1] & _ROW]
    node[N_BRANCHES] = 2
    for position in range(len(lane)):
        blank = lane[position] >> 32 == _BLANK
        branch_of[lane[position] & _ROW] = 1 - int(found[BLANKS_LEFT]) if blank else position > last_left


@kernel
def _branch_by_level(
    lane: np.ndarray,
    cells: np.ndarray,
    found: np.ndarray,
    c45: bool,
    runs: Runs,
    n_runs: int,
    node: np.ndarray,
    levels: np.ndarray,
    branch_of: np.ndarray,
) -> None:
    """List the levels of every branch but one, which also takes the levels that this node never saw."""
    branches = runs.branches
    n_known = n_runs - (lane[-1] >> 32 == _BLANK)
    if c45:
        heaviest = 0
        for run in range(n_known):
            heaviest = run if runs.weights[run] > runs.weights[heaviest] else heaviest
        for run in range(n_runs):
            branches[run] = n_known - 1 if run == heaviest else run - (heaviest < run < n_known)
        node[N_BRANCHES], node[OTHER_BRANCH] = n_runs, n_known - 1
    else:
        order = _order_runs(runs, n_runs, int(found[BLANKS_LEFT]))
        n_left, lean = 0, 0.0
        for position in range(n_runs):
            is_left = position <= found[LAST_LEFT]
            n_left += is_left and order[position] < n_known
            lean += runs.weights[order[position]] * (1 if is_left else -1)
        left_is_other = 2 * n_left > n_known or (2 * n_left == n_known and lean > 0)
        other = 1 if 0 < n_left < n_known else 0
        for position in range(n_runs):
            branches[order[position]] = other if (position <= found[LAST_LEFT]) == left_is_other else 1 - other
        node[N_BRANCHES], node[OTHER_BRANCH] = 2, other
    start = 0
    for run in range(n_runs):
        if run < n_known and branches[run] != node[OTHER_BRANCH]:
            levels[node[LEVELS_STOP], 0], levels[node[LEVELS_STOP], 1] = cells[lane[start] & _ROW], branches[run]
            node[LEVELS_STOP] += 1
        for position in range(start, runs.stops[run]):
            branch_of[lane[position] & _ROW] = branches[run]
        start = runs.stops[run]


@kernel
def _open_children(
    lane: np.ndarray, rows: Rows, branch_of: np.ndarray, growth: Growth, parent: int, first: int, waiting: int
) -> None:
    nodes, _, totals, cases, spans, _ = growth
    for entry in lane:
        row = entry & _ROW
        child = first + branch_of[row]
        totals[child, rows.slots[row]] += rows.amounts[row]
        cases[child] += rows.weights[row]
        spans[child, STOP] += 1
    start, heaviest, stop = spans[parent, START], first, first + nodes[parent, N_BRANCHES]
    for child in range(first, stop):
        spans[child, START], spans[child, DEPTH] = start, spans[parent, DEPTH] + 1
        start += spans[child, STOP]
        spans[child, STOP], spans[child, NEXT] = start, child + 1 if child + 1 < stop else waiting
        heaviest = child if cases[child] > cases[heaviest] else heaviest
    has_blanks = lane[-1] >> 32 == _BLANK
    nodes[parent, FIRST_CHILD] = first
    nodes[parent, BLANK_BRANCH] = branch_of[lane[-1] & _ROW] if has_blanks else heaviest - first


@kernel
def _partition(
    lanes: np.ndarray, spans: np.ndarray, branch_of: np.ndarray, spare: np.ndarray, ends: np.ndarray
) -> None:
    """Reorder every lane's slice by branch. `spans` are the children's."""
    start, stop = spans[0, START], spans[-1, STOP]
    for index in range(len(lanes)):
        lane = lanes[index, start:stop]
        if lane[0] >> 32 == lane[-1] >> 32:
            continue  # A constant column stays constant below, so its order no longer matters.
        if len(spans) == 2:
            n_left = n_right = np.uint64(0)
            for entry in lane:
                branch = np.uint64(branch_of[np.uint64(entry & _ROW)])
                lane[n_left] = spare[n_right] = entry
                n_left += np.uint64(1) - branch
                n_right += branch
            lane = lane[n_left:]
        else:
            for branch in range(len(spans)):
                ends[branch] = spans[branch, START] - start
            for entry in lane:
                branch = branch_of[entry & _ROW]
                spare[ends[branch]] = entry
                ends[branch] += 1
        for position in range(len(lane)):
            lane[position] = spare[position]


@kernel
def _impurity(lane: np.ndarray, rows: Rows, totals: np.ndarray, weight: float) -> float:
    """Gini's index, or the variance. Zero for a pure node."""
    squares = weight
    if len(totals) == 1:
        squares = 0.0
        for entry in lane:
            squares += rows.amounts[entry & _ROW] ** 2 / rows.weights[entry & _ROW]
    return (squares + _cost(totals, weight, False, rows.n_log_n)) / weight


@kernel
def grow(
    matrix: np.ndarray,
    columns: np.ndarray,
    n_levels: np.ndarray,
    crowded: np.ndarray,
    lanes: np.ndarray,
    rows: Rows,
    rule: Rule,
    growth: Growth,
    runs: Runs,
    progress: np.ndarray,
) -> None:
    """Split nodes depth first until none waits or `growth` is nearly full.

    `progress` holds the next node (-1 when done), the number of nodes and the number of listed levels.
    """
    nodes, gaps, all_totals, cases, spans, levels = growth
    found, left = np.empty((len(lanes), 4)), np.empty(all_totals.shape[1])
    spare, branch_of = np.empty(lanes.shape[1], np.int64), np.empty(lanes.shape[1], np.int32)
    most_branches, node, n_nodes, n_listed = len(runs.weights), progress[0], progress[1], progress[2]
    while node >= 0 and n_nodes + most_branches <= len(nodes) and n_listed + most_branches <= len(levels):
        start, stop, waiting = spans[node, START], spans[node, STOP], spans[node, NEXT]
        totals, weight, chosen = all_totals[node], cases[node], -1
        # Only the root's lanes and those that still vary hold the node's own rows.
        varying = 0
        while varying < len(lanes) and lanes[varying, start] >> 32 == lanes[varying, stop - 1] >> 32:
            varying += 1
        if varying < len(lanes) and weight >= 2 * rule.min_leaf - _TIE * weight and spans[node, DEPTH] < rule.max_depth:
            impurity = _impurity(lanes[varying, start:stop], rows, totals, weight)
            for index in range(len(lanes) if impurity > 1e-14 else 0):
                lane, best = lanes[index, start:stop], found[index]
                best[GAIN] = best[SPLIT_INFORMATION] = 0.0
                if lane[0] >> 32 == lane[-1] >> 32:
                    continue
                if not n_levels[index]:
                    best_threshold(lane, rows, totals, weight, rule, left, best)
                    continue
                n_runs = _count_runs(lane, rows, runs)
                if rule.c45:
                    _score_multiway(runs, n_runs, totals, weight, rule, rows.n_log_n, best)
                else:
                    _score_groups(runs, n_runs, totals, weight, rule, rows.n_log_n, left, best)
                    # What grouping that many levels gains on noise. Unpaid, the most crowded column would always win.
                    best[GAIN] -= 2 / np.pi * (n_runs - 2) * impurity / max(len(totals) - 1, 1)
            chosen = _choose(found, crowded, weight, rule.c45) if impurity > 1e-14 else -1
        if chosen < 0:
            node = waiting
            continue

        lane, cells, test = lanes[chosen, start:stop], matrix[columns[chosen]], nodes[node]
        test[COLUMN], test[LEVELS_START], test[LEVELS_STOP] = columns[chosen], n_listed, n_listed
        if n_levels[chosen]:
            n_runs = _count_runs(lane, rows, runs)
            _branch_by_level(lane, cells, found[chosen], rule.c45, runs, n_runs, test, levels, branch_of)
        else:
            _branch_by_threshold(lane, cells, found[chosen], test, gaps[node], branch_of)
        _open_children(lane, rows, branch_of, growth, node, n_nodes, waiting)
        _partition(lanes, spans[n_nodes : n_nodes + test[N_BRANCHES]], branch_of, spare, runs.stops)
        node, n_nodes, n_listed = n_nodes, n_nodes + test[N_BRANCHES], np.int64(test[LEVELS_STOP])
    progress[0], progress[1], progress[2] = node, n_nodes, n_listed
