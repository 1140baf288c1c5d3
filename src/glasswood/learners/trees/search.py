"""The split search and the growing loop that all trees share.

A node owns the same slice of every lane, and splitting it partitions those slices in order, so nothing is sorted twice.

A row adds its `amount` to the total of its `slot`: its weight to its class, or its weighted target to slot 0.
Gini and squared error are then the same formula. A blank goes down one branch, whichever fits best, just as it
will in the frozen tree.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import kernel, step
from glasswood.learners.trees.lanes import BLANK, ROW, Lanes
from glasswood.models.routes import (
    BLANK_BRANCH,
    COLUMN,
    FIRST_CHILD,
    LEVELS_START,
    LEVELS_STOP,
    N_BRANCHES,
    OTHER_BRANCH,
)

_TIE = 1e-10
"""Smaller differences are rounding, which must not choose between splits."""
_AVERAGE_GAIN_SLACK = 1e-3 * np.log(2.0)
_CROWDED_LEVELS_PER_ROW = 0.3
"""As in C4.5, a column with more levels than this for each row is left out of the average gain."""
_MANY_LEVELS = 100
"""Past this, a column gains so much on noise that its gain is charged for it."""
_SIDE_SHARE = 0.1
_MOST_SIDE = 25.0
"""As in C4.5, each side of a threshold needs this share of the weight for each class, but no more than this weight."""
START, STOP, DEPTH, NEXT = range(4)
"""The fields of a span: a node's slice of the lanes, its depth, and the node that waits behind it."""
GAIN, SPLIT_INFORMATION, CUT, CHOICE = range(4)
"""The fields of a column's best split. `CUT` is the first entry, or ordered level, of the second side. `CHOICE` is
whether blanks go below a threshold, the slot that ordered the levels, or the level that blanks join."""


class Rows(NamedTuple):
    """`slots`, `amounts` and `weights` are (rows,)."""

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
    """The tree so far, with room to spare.

    nodes, levels: as in `Routes`, (nodes, fields) and (listed levels, 2).
    gaps: (nodes, 2).
    totals, cases: (nodes, slots) and (nodes,), the sums of the rows' amounts and of their weights.
    spans: (nodes, 4), with the fields from START to NEXT.
    """

    nodes: np.ndarray
    gaps: np.ndarray
    """For a threshold, the values on either side of it."""
    totals: np.ndarray
    cases: np.ndarray
    spans: np.ndarray
    levels: np.ndarray


class Runs(NamedTuple):
    """The levels that one column holds at one node, in order, a blank counting as the last level.

    `totals` is (most levels, slots), and the others are (most levels,).
    """

    totals: np.ndarray
    weights: np.ndarray
    levels: np.ndarray
    order: np.ndarray
    branches: np.ndarray


class Scratch(NamedTuple):
    """Room that every node uses in turn.

    order, branch_of, spare: (rows,).
    side: (slots,), the totals on one side of a cut.
    found: (lanes, 4), each lane's best split, with the fields from GAIN to CHOICE.
    """

    order: np.ndarray
    """Every row, in the nodes' slices."""
    branch_of: np.ndarray
    spare: np.ndarray
    side: np.ndarray
    found: np.ndarray
    runs: Runs


@step
def first_entry(lane: np.ndarray) -> int:
    return len(lane) - ~lane[0] if lane[0] < 0 else 0


@step
def _n_log_n(weight: float, table: np.ndarray) -> float:
    if len(table):
        return table[np.uint64(np.int64(weight))]
    return weight * np.log(weight) if weight > 1e-12 else 0.0


@step
def cost_of(totals: np.ndarray, weight: float, c45: bool, table: np.ndarray) -> float:
    """Entropy times weight, or squared error less a constant that no split changes."""
    pooled = 0.0
    for total in totals:
        pooled += _n_log_n(total, table) if c45 else total * total
    return _n_log_n(weight, table) - pooled if c45 else -pooled / weight


@step
def _cost_of_two(
    side: np.ndarray, totals: np.ndarray, side_weight: float, weight: float, c45: bool, table: np.ndarray
) -> float:
    near = far = 0.0
    if c45:
        for slot in range(len(totals)):
            near += _n_log_n(side[slot], table)
            far += _n_log_n(totals[slot] - side[slot], table)
        return _n_log_n(side_weight, table) + _n_log_n(weight - side_weight, table) - near - far
    for slot in range(len(totals)):
        near += side[slot] * side[slot]
        far += (totals[slot] - side[slot]) * (totals[slot] - side[slot])
    return -near / side_weight - far / (weight - side_weight)


@step
def _score_threshold(
    entries: np.ndarray, rows: Rows, totals: np.ndarray, weight: float, rule: Rule, above: np.ndarray, found: np.ndarray
) -> None:
    """The cut with the highest gain, from the top down, with blanks above it and then below it."""
    slots, amounts, weights, table = rows
    c45 = rule.c45
    tie = _TIE * weight
    least = max(rule.min_leaf, min(_SIDE_SHARE * weight / len(totals), _MOST_SIDE) if c45 else 0.0) - tie
    n_known = len(entries)
    while n_known and entries[n_known - 1] >> 32 == BLANK:
        n_known -= 1
    best = np.inf
    best_weight = 0.0
    n_cuts = 0
    for blanks_below in range(1 + (n_known < len(entries))):
        above_weight = 0.0
        for slot in range(len(above)):
            above[slot] = 0.0
        for position in range((n_known if blanks_below else len(entries)) - 1, -1, -1):
            entry = entries[np.uint64(position)]
            row = np.uint64(entry & ROW)
            above[np.uint32(slots[row])] += amounts[row]
            above_weight += weights[row]
            if above_weight >= least and (not position or (entry ^ entries[np.uint64(position - 1)]) >> 32):
                if weight - above_weight < least:
                    break
                if blanks_below and not position and not _has_base(entries, rows, weight):
                    break  # Only blanks lie below, which is a split that the first pass tried.
                n_cuts += 1
                cost = _cost_of_two(above, totals, above_weight, weight, c45, table)
                if cost < best + tie:
                    best = cost
                    best_weight = above_weight
                    found[CUT] = position
                    found[CHOICE] = blanks_below
    if best < np.inf:
        found[GAIN] = cost_of(totals, weight, c45, table) - best
        if c45:
            # Quinlan 1996: naming one cut among many costs information too.
            found[GAIN] -= np.log(n_cuts)
            sides = _n_log_n(best_weight, table) + _n_log_n(weight - best_weight, table)
            found[SPLIT_INFORMATION] = _n_log_n(weight, table) - sides if found[GAIN] > tie else 0.0


@step
def _has_base(entries: np.ndarray, rows: Rows, weight: float) -> bool:
    rest = weight
    for entry in entries:
        rest -= rows.weights[entry & ROW]
    return rest > _TIE * weight


@step
def _count_runs(lane: np.ndarray, base: float, rows: Rows, totals: np.ndarray, weight: float, runs: Runs) -> int:
    slots, amounts, weights, _ = rows
    entries = lane[first_entry(lane) :]
    run_totals = runs.totals
    base_run = -1 if len(entries) < len(lane) else len(runs.weights)
    n_runs = position = 0
    while position < len(entries) or base_run < 0:
        level = entries[position] >> 32 if position < len(entries) else BLANK
        run_weight = 0.0
        if base_run < 0 and level > base:
            level = np.int64(base)
            base_run = n_runs
        for slot in range(len(totals)):
            run_totals[n_runs, slot] = 0.0
        while position < len(entries) and entries[position] >> 32 == level:
            row = np.uint64(entries[position] & ROW)
            run_totals[n_runs, np.uint32(slots[row])] += amounts[row]
            run_weight += weights[row]
            position += 1
        runs.weights[n_runs] = run_weight
        runs.levels[n_runs] = level
        weight -= run_weight
        n_runs += 1
    if base_run < n_runs:
        runs.weights[base_run] = weight
        for slot in range(len(totals)):
            rest = totals[slot]
            for run in range(n_runs):
                rest -= run_totals[run, slot]
            run_totals[base_run, slot] = rest
    return n_runs


@step
def _blanks_home(runs: Runs, n_runs: int, table: np.ndarray, joined: np.ndarray) -> int:
    """The level whose rows blanks most likely belong with, or their own run if they earn a branch."""
    blanks = home = n_runs - 1
    if runs.levels[blanks] != BLANK or n_runs == 2:
        return home
    alone = cost_of(runs.totals[blanks], runs.weights[blanks], True, table)
    best = np.inf
    for run in range(blanks):
        for slot in range(len(joined)):
            joined[slot] = runs.totals[run, slot] + runs.totals[blanks, slot]
        weight = runs.weights[run] + runs.weights[blanks]
        loss = cost_of(joined, weight, True, table) - cost_of(runs.totals[run], runs.weights[run], True, table) - alone
        if loss < np.log(weight) and loss - np.log(weight) < best - _TIE:
            home = run
            best = loss - np.log(weight)
    return home


@step
def _score_multiway(
    n_runs: int, totals: np.ndarray, weight: float, rule: Rule, table: np.ndarray, scratch: Scratch, found: np.ndarray
) -> None:
    runs = scratch.runs
    found[CHOICE] = home = _blanks_home(runs, n_runs, table, scratch.side)
    if home < n_runs - 1:
        n_runs -= 1
        runs.weights[home] += runs.weights[n_runs]
        for slot in range(len(totals)):
            runs.totals[home, slot] += runs.totals[n_runs, slot]
    gain = cost_of(totals, weight, True, table)
    information = _n_log_n(weight, table)
    n_large = 0
    for run in range(n_runs):
        gain -= cost_of(runs.totals[run], runs.weights[run], True, table)
        information -= _n_log_n(runs.weights[run], table)
        n_large += runs.weights[run] >= rule.min_leaf - _TIE * weight
    if n_large >= 2:
        found[GAIN] = gain
        found[SPLIT_INFORMATION] = information


@step
def _order_runs(runs: Runs, n_runs: int, slot: int) -> None:
    """By the slot's mean: a Shell sort, which compiles in a fraction of the time that NumPy's sorts take."""
    order = runs.order
    stride = n_runs
    for run in range(n_runs):
        order[run] = run
    while stride > 1:
        stride = max(stride * 5 // 11, 1)
        for position in range(stride, n_runs):
            while position >= stride:
                low = order[position - stride]
                high = order[position]
                if runs.totals[low, slot] / runs.weights[low] <= runs.totals[high, slot] / runs.weights[high] + _TIE:
                    break
                order[position - stride] = high
                order[position] = low
                position -= stride


@step
def _score_groups(
    n_runs: int, totals: np.ndarray, weight: float, rule: Rule, table: np.ndarray, scratch: Scratch, found: np.ndarray
) -> None:
    """The best two groups are a prefix and the rest when levels are ordered by their mean (Breiman et al. 1984).

    With more than two classes that is a heuristic, tried for each class in turn.
    """
    runs = scratch.runs
    side = scratch.side
    whole = cost_of(totals, weight, rule.c45, table)
    for ordering_slot in range(len(totals) if len(totals) > 2 else 1):
        _order_runs(runs, n_runs, ordering_slot)
        side_weight = 0.0
        for slot in range(len(side)):
            side[slot] = 0.0
        for position in range(n_runs - 1):
            side_weight += runs.weights[runs.order[position]]
            for slot in range(len(side)):
                side[slot] += runs.totals[runs.order[position], slot]
            if min(side_weight, weight - side_weight) >= rule.min_leaf - _TIE * weight:
                gain = whole - _cost_of_two(side, totals, side_weight, weight, rule.c45, table)
                if gain > found[GAIN] + _TIE * weight:
                    found[GAIN] = gain
                    found[CUT] = position + 1
                    found[CHOICE] = ordering_slot


@step
def _impurity(order: np.ndarray, rows: Rows, totals: np.ndarray, weight: float) -> float:
    """Gini's index, or the variance. Zero for a pure node."""
    squares = 0.0 if len(totals) == 1 else weight
    for row in order[: len(order) if len(totals) == 1 else 0]:
        squares += rows.amounts[row] * rows.amounts[row] / rows.weights[row]
    impurity = (squares + cost_of(totals, weight, False, rows.n_log_n)) / weight
    return impurity if impurity > 1e-13 * squares / weight else 0.0


@step
def best_lane(lanes: Lanes, rows: Rows, rule: Rule, growth: Growth, node: int, scratch: Scratch) -> int:
    """The lane with the highest gain or, for C4.5, the highest gain ratio among those of at least average gain."""
    start = growth.spans[node, START]
    stop = growth.spans[node, STOP]
    totals = growth.totals[node]
    weight = growth.cases[node]
    found = scratch.found
    impurity = _impurity(scratch.order[start:stop], rows, totals, weight)
    if not impurity or weight < 2 * rule.min_leaf - _TIE * weight or growth.spans[node, DEPTH] >= rule.max_depth:
        return -1
    total_gain = 0.0
    n_averaged = 0
    for index in range(len(found)):
        lane = lanes.entries[index, start:stop]
        best = found[index]
        best[GAIN] = best[SPLIT_INFORMATION] = 0.0
        if lane[0] == ~0:
            continue
        if lanes.n_levels[index]:
            n_runs = _count_runs(lane, lanes.bases[index], rows, totals, weight, scratch.runs)
            if rule.c45:
                _score_multiway(n_runs, totals, weight, rule, rows.n_log_n, scratch, best)
                if lanes.n_levels[index] > _MANY_LEVELS:
                    # Gain ratio alone lets such a column take every small node, and pruning then takes the node.
                    best[GAIN] -= (n_runs - 1) * (len(totals) - 1)
                    best[SPLIT_INFORMATION] *= best[GAIN] > 0
            else:
                _score_groups(n_runs, totals, weight, rule, rows.n_log_n, scratch, best)
                # What grouping so many levels gains on noise. Unpaid, the most crowded column would always win.
                luck = 2 / np.pi * max(n_runs - 2, 0) * impurity / max(len(totals) - 1, 1)
                # Noise that is fitted loses as much again on new rows, which only a very crowded column makes felt.
                best[GAIN] -= luck * (2 if lanes.n_levels[index] > _MANY_LEVELS else 1)
        else:
            _score_threshold(lane[first_entry(lane) :], rows, totals, weight, rule, scratch.side, best)
        if best[SPLIT_INFORMATION] > 0 and lanes.n_levels[index] < _CROWDED_LEVELS_PER_ROW * growth.cases[0]:
            total_gain += best[GAIN]
            n_averaged += 1
    least_gain = total_gain / n_averaged - _AVERAGE_GAIN_SLACK * weight if n_averaged else 0.0
    chosen = -1
    highest = 0.0
    for index in range(len(found)):
        merit = found[index, GAIN] / (weight * impurity)
        if rule.c45:
            eligible = found[index, SPLIT_INFORMATION] > 0 and found[index, GAIN] >= least_gain
            merit = found[index, GAIN] / found[index, SPLIT_INFORMATION] if eligible else 0.0
        if merit > highest + _TIE:
            chosen = index
            highest = merit
    return chosen


@step
def _branch_by_threshold(
    entries: np.ndarray, cells: np.ndarray, base: float, found: np.ndarray, gap: np.ndarray, branch_of: np.ndarray
) -> None:
    cut = int(found[CUT])
    gap[0] = cells[entries[cut - 1] & ROW] if cut else base
    gap[1] = cells[entries[cut] & ROW]
    for entry in entries[cut:]:
        branch_of[entry & ROW] = not (found[CHOICE] and entry >> 32 == BLANK)


@step
def _branch_runs(runs: Runs, n_runs: int, found: np.ndarray, c45: bool, test: np.ndarray) -> None:
    """Give each run a branch. The last branch of known levels is the one whose levels go unlisted."""
    branches = runs.branches
    n_known = n_runs - (runs.levels[n_runs - 1] == BLANK)
    if c45:
        heaviest = 0
        home = int(found[CHOICE])
        for run in range(n_known):
            heaviest = run if runs.weights[run] > runs.weights[heaviest] else heaviest
        for run in range(n_runs):
            branches[run] = n_known - 1 if run == heaviest else run - (heaviest < run < n_known)
        branches[n_runs - 1] = branches[home]
        test[N_BRANCHES] = n_runs - (home < n_runs - 1)
        test[OTHER_BRANCH] = n_known - 1
        return
    _order_runs(runs, n_runs, int(found[CHOICE]))
    n_first = 0
    lean = 0.0
    for position in range(n_runs):
        is_first = position < found[CUT]
        n_first += is_first and runs.order[position] < n_known
        lean += runs.weights[runs.order[position]] * (1 if is_first else -1)
    first_is_other = 2 * n_first > n_known or (2 * n_first == n_known and lean > 0)
    test[OTHER_BRANCH] = other = 1 if 0 < n_first < n_known else 0
    for position in range(n_runs):
        branches[runs.order[position]] = other if (position < found[CUT]) == first_is_other else 1 - other


@step
def _branch_by_level(
    entries: np.ndarray,
    order: np.ndarray,
    base: float,
    n_runs: int,
    test: np.ndarray,
    levels: np.ndarray,
    scratch: Scratch,
) -> None:
    runs = scratch.runs
    for run in range(n_runs):
        if runs.levels[run] != BLANK and runs.branches[run] != test[OTHER_BRANCH]:
            levels[test[LEVELS_STOP], 0] = runs.levels[run]
            levels[test[LEVELS_STOP], 1] = runs.branches[run]
            test[LEVELS_STOP] += 1
        for row in order[: len(order) if runs.levels[run] == base else 0]:
            scratch.branch_of[row] = runs.branches[run]
    run = 0
    for entry in entries:
        while runs.levels[run] != entry >> 32:
            run += 1
        scratch.branch_of[entry & ROW] = runs.branches[run]


@step
def _open_children(order: np.ndarray, rows: Rows, growth: Growth, parent: int, scratch: Scratch) -> int:
    """Total the children, give them their slices and share out `order`. Returns the heaviest branch."""
    nodes, _, totals, cases, spans, _ = growth
    first = nodes[parent, FIRST_CHILD]
    branch_of = scratch.branch_of
    spare = scratch.spare
    for position in range(len(order)):
        row = spare[position] = order[position]
        child = first + branch_of[row]
        totals[child, rows.slots[row]] += rows.amounts[row]
        cases[child] += rows.weights[row]
        spans[child, STOP] += 1
    start = spans[parent, START]
    heaviest = first
    stop = first + nodes[parent, N_BRANCHES]
    for child in range(first, stop):
        spans[child, START] = start
        start += spans[child, STOP]
        spans[child, STOP] = spans[child, START]
        spans[child, DEPTH] = spans[parent, DEPTH] + 1
        spans[child, NEXT] = child + 1 if child + 1 < stop else spans[parent, NEXT]
        heaviest = child if cases[child] > cases[heaviest] else heaviest
    for row in spare[: len(order)]:
        scratch.order[spans[first + branch_of[row], STOP]] = row
        spans[first + branch_of[row], STOP] += 1
    return heaviest - first


@step
def _partition(lane: np.ndarray, spans: np.ndarray, scratch: Scratch) -> None:
    """Share a lane's entries among the children whose spans are given."""
    start = spans[0, START]
    stop = spans[-1, STOP]
    entries = lane[start + first_entry(lane[start:stop]) : stop]
    branch_of = scratch.branch_of
    spare = scratch.spare
    fronts = scratch.runs.order
    if len(entries) == stop - start and entries[0] >> 32 == entries[-1] >> 32:
        entries = entries[:0]  # A constant column stays constant below.
    if len(spans) == 2:
        n_first = np.uint64(0)
        front = np.uint64(stop - 1)
        for position in range(len(entries) - 1, -1, -1):
            entry = entries[np.uint64(position)]
            is_second = np.uint64(branch_of[np.uint64(entry & ROW)])
            lane[front] = spare[n_first] = entry
            front -= is_second
            n_first += np.uint64(1) - is_second
        fronts[0] = spans[0, STOP] - np.int64(n_first)
        fronts[1] = np.int64(front) + 1
        first = lane[fronts[0] : spans[0, STOP]]
        for position in range(len(first)):
            first[position] = spare[np.uint64(len(first) - 1 - position)]
    else:
        for position in range(len(entries)):
            spare[position] = entries[position]
        for branch in range(len(spans)):
            fronts[branch] = spans[branch, STOP]
        for position in range(len(entries) - 1, -1, -1):
            branch = branch_of[spare[position] & ROW]
            fronts[branch] -= 1
            lane[fronts[branch]] = spare[position]
    for branch in range(len(spans)):
        if fronts[branch] > spans[branch, START]:
            lane[spans[branch, START]] = ~(spans[branch, STOP] - fronts[branch])


@step
def split_node(
    matrix: np.ndarray, lanes: Lanes, index: int, rows: Rows, rule: Rule, growth: Growth, node: int, scratch: Scratch
) -> None:
    start = growth.spans[node, START]
    stop = growth.spans[node, STOP]
    test = growth.nodes[node]
    lane = lanes.entries[index, start:stop]
    order = scratch.order[start:stop]
    base = lanes.bases[index]
    entries = lane[first_entry(lane) :]
    found = scratch.found[index]
    test[COLUMN] = lanes.columns[index]
    test[N_BRANCHES] = 2
    if lanes.n_levels[index]:
        n_runs = _count_runs(lane, base, rows, growth.totals[node], growth.cases[node], scratch.runs)
        _branch_runs(scratch.runs, n_runs, found, rule.c45, test)
        _branch_by_level(entries, order, base, n_runs, test, growth.levels, scratch)
    else:
        for row in order:
            scratch.branch_of[row] = 0
        _branch_by_threshold(entries, matrix[test[COLUMN]], base, found, growth.gaps[node], scratch.branch_of)
    heaviest = _open_children(order, rows, growth, node, scratch)
    test[BLANK_BRANCH] = scratch.branch_of[entries[-1] & ROW] if entries[-1] >> 32 == BLANK else heaviest
    for each in range(len(lanes.entries)):
        _partition(lanes.entries[each], growth.spans[test[FIRST_CHILD] : test[FIRST_CHILD] + test[N_BRANCHES]], scratch)


@kernel
def grow(
    matrix: np.ndarray, lanes: Lanes, rows: Rows, rule: Rule, growth: Growth, scratch: Scratch, progress: np.ndarray
) -> None:
    """Split nodes depth first until none waits or `growth` is nearly full.

    `progress` holds the next node (-1 when done), the number of nodes and the number of listed levels.
    """
    nodes = growth.nodes
    spans = growth.spans
    room = len(growth.nodes) - len(scratch.runs.weights)
    node = progress[0]
    n_nodes = progress[1]
    n_listed = progress[2]
    while node >= 0 and max(n_nodes, n_listed) <= room:
        chosen = best_lane(lanes, rows, rule, growth, node, scratch)
        if chosen < 0:
            node = np.int64(spans[node, NEXT])
            continue
        nodes[node, FIRST_CHILD] = n_nodes
        nodes[node, LEVELS_START] = n_listed
        nodes[node, LEVELS_STOP] = n_listed
        split_node(matrix, lanes, chosen, rows, rule, growth, node, scratch)
        n_listed = np.int64(nodes[node, LEVELS_STOP])
        first_child = n_nodes
        n_nodes += nodes[node, N_BRANCHES]
        node = first_child
    progress[0] = node
    progress[1] = n_nodes
    progress[2] = n_listed
