"""One tree of a random forest, grown on ranks of a byte each.

A node counts its rows into bins and marks the bins that it touches, so even a tiny node sorts nothing. As in the shared
split search, a row adds its amount to its slot, which makes Gini's index and squared error one formula.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from glasswood.jit import inner_step, kernel
from glasswood.learners.bins import BLANK_BIN

LEFT, FEATURE, CUT, BLANK_LEFT, START, STOP = range(6)
_ONE = np.uint64(1)
_lowest_bit: Any = trailing_zeros


class Drawn(NamedTuple):
    """The rows of a bootstrap. Growing reorders them."""

    rows: np.ndarray
    slots: np.ndarray
    amounts: np.ndarray
    weights: np.ndarray


@inner_step
def _count(cells: np.ndarray, drawn: Drawn, start: int, stop: int, bins: np.ndarray, held: np.ndarray) -> np.int64:
    """Fill each bin's rows, weight and amounts, and list the bins in use in `held`. Returns how many there are."""
    first = second = third = fourth = np.uint64(0)
    for place in range(np.uint64(start), np.uint64(stop)):
        cell = np.uint64(cells[drawn.rows[place]])
        bins[cell, 0] += 1
        bins[cell, 1] += drawn.weights[place]
        bins[cell, np.uint64(2) + drawn.slots[place]] += drawn.amounts[place]
        bit = _ONE << (cell & np.uint64(63))
        word = cell >> np.uint64(6)
        first |= bit * np.uint64(word == 0)
        second |= bit * np.uint64(word == 1)
        third |= bit * np.uint64(word == 2)
        fourth |= bit * np.uint64(word == 3)
    n_held = np.uint64(0)
    offset = 0
    for marks in (first, second, third, fourth):
        rest = marks
        while rest:
            held[n_held] = offset + np.int64(_lowest_bit(rest))
            rest &= rest - _ONE
            n_held += _ONE
        offset += 64
    return np.int64(n_held)


@inner_step
def _best_cut(
    bins: np.ndarray,
    held: np.ndarray,
    totals: np.ndarray,
    min_leaf: int,
    best: float,
    left: np.ndarray,
    test: np.ndarray,
) -> float:
    """If a cut's merit passes `best`, write it to `test`. Returns the best merit."""
    n_known = len(held) - (held[-1] == BLANK_BIN)
    for blanks_left in range(1 + (n_known < len(held))):
        for field in range(len(left)):
            left[field] = bins[BLANK_BIN, field] * blanks_left
        for place in range(n_known - 1 if blanks_left else len(held) - 1):
            cell = held[place]
            near = 0.0
            far = 0.0
            left[0] += bins[cell, 0]
            left[1] += bins[cell, 1]
            for field in range(2, len(left)):
                left[field] += bins[cell, field]
                near += left[field] * left[field]
                far += (totals[field] - left[field]) ** 2
            rest = totals[1] - left[1]
            # Multiplied out, so that only a better cut takes a division.
            scaled = near * rest + far * left[1]
            if scaled > best * left[1] * rest and min_leaf <= left[0] <= totals[0] - min_leaf and rest > 0:
                best = scaled / (left[1] * rest) * (1 + 1e-10)
                test[CUT] = BLANK_BIN - 1 if place == n_known - 1 else (cell + held[place + 1]) // 2
                test[BLANK_LEFT] = blanks_left if n_known < len(held) else left[1] > rest
    return best


@inner_step
def _goes_left(cell: int, test: np.ndarray) -> bool:
    return (cell <= test[CUT]) | ((cell == BLANK_BIN) & (test[BLANK_LEFT] != 0))


@kernel
def grow_tree(
    ranks: np.ndarray, drawn: Drawn, n_slots: int, n_tried: int, min_leaf: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes, each with its right child after its left; and each node's class shares or mean.

    Breadth first, each node draws features until `n_tried` of them have varied, and takes their best cut.

    ranks: (features, all rows).
    Returns (nodes, 6), with the fields from LEFT to STOP, and (nodes, slots).
    """
    most = 2 * (len(drawn.rows) // min_leaf) + 1
    nodes = np.zeros((most, 6), np.int64)
    values = np.empty((most, n_slots))
    bins = np.zeros((BLANK_BIN + 1, 2 + n_slots))
    (totals, left) = np.empty((2, 2 + n_slots))
    held = np.empty(BLANK_BIN + 1, np.uint8)
    features = np.arange(len(ranks))
    state = np.uint64(seed) | _ONE
    nodes[0, STOP] = len(drawn.rows)
    node = 0
    n_nodes = 1
    while node < n_nodes:
        test = nodes[node]
        squares = 0.0
        merit = 0.0
        start = test[START]
        stop = test[STOP]
        for field in range(len(totals)):
            totals[field] = 0.0
        for place in range(start, stop):
            totals[1] += drawn.weights[place]
            totals[2 + drawn.slots[place]] += drawn.amounts[place]
            squares += drawn.amounts[place] ** 2 / drawn.weights[place]
        totals[0] = stop - start
        for slot in range(n_slots):
            values[node, slot] = totals[2 + slot] / totals[1]
            merit += totals[2 + slot] * values[node, slot]
        can_split = squares - merit > 1e-9 * squares and stop - start >= 2 * min_leaf
        best = -1.0
        n_varied = 0
        for turn in range(len(features) if can_split else 0):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = turn + np.int64((state >> np.uint64(32)) * np.uint64(len(features) - turn) >> np.uint64(32))
            features[turn], features[other] = features[other], features[turn]
            own = held[: _count(ranks[features[turn]], drawn, start, stop, bins, held)]
            found = _best_cut(bins, own, totals, min_leaf, best, left, test) if len(own) > 1 else best
            for cell in own:
                for field in range(len(totals)):
                    bins[cell, field] = 0.0
            if found > best:
                best = found
                test[FEATURE] = features[turn]
            n_varied += len(own) > 1
            if n_varied == n_tried:
                break
        node += 1
        if best < 0:
            continue
        cells = ranks[test[FEATURE]]
        middle = np.uint64(start)
        for at in range(np.uint64(start), np.uint64(stop)):
            is_left = _goes_left(cells[drawn.rows[at]], test)
            drawn.rows[at], drawn.rows[middle] = drawn.rows[middle], drawn.rows[at]
            drawn.slots[at], drawn.slots[middle] = drawn.slots[middle], drawn.slots[at]
            drawn.amounts[at], drawn.amounts[middle] = drawn.amounts[middle], drawn.amounts[at]
            drawn.weights[at], drawn.weights[middle] = drawn.weights[middle], drawn.weights[at]
            middle += np.uint64(is_left)
        test[LEFT] = n_nodes
        nodes[n_nodes, START] = start
        nodes[n_nodes, STOP] = middle
        nodes[n_nodes + 1, START] = middle
        nodes[n_nodes + 1, STOP] = stop
        n_nodes += 2
    return nodes[:n_nodes], values[:n_nodes]


@kernel
def add_votes(ranks: np.ndarray, rows: np.ndarray, nodes: np.ndarray, values: np.ndarray, votes: np.ndarray) -> None:
    """Add the values of each of these rows' leaf to `votes`, (all rows, slots). The tree is as from `grow_tree`."""
    for row in rows:
        node = 0
        while nodes[node, LEFT]:
            node = nodes[node, LEFT] + 1 - _goes_left(ranks[nodes[node, FEATURE], row], nodes[node])
        for slot in range(votes.shape[1]):
            votes[row, slot] += values[node, slot]
