"""Which of a card's points a refit may move, and how they are tied to each other.

The points of all cells, part after part, are `fixed + free @ parameters`, with a column for each score.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from glasswood.data.dataset import Dataset
from glasswood.editing.plan import Part, Plan


@dataclass(frozen=True)
class Freedom:
    fixed: np.ndarray
    """(cells, scores)"""
    free: np.ndarray
    """(cells, parameters), of 0 and 1."""
    shrunk: np.ndarray
    """(differences, cells): those that the ridge draws towards 0."""
    rising: np.ndarray
    """(differences, cells): those that a direction keeps from falling below 0."""


def freedom_of(plan: Plan, data: Dataset) -> Freedom:
    fixed = []
    free = []
    for part in plan.parts:
        groups = _block_groups(part, data) if len(part.margins) == 1 else _grid_groups(part)
        is_free = groups >= 0
        fixed.append(np.where(is_free[:, None], 0, np.nan_to_num(part.points)))
        free.append(1.0 * (groups[:, None] == np.unique(groups[is_free])))
    shrunk = [_shrunk(part, data) for part in plan.parts]
    rising = [rises(part, plan.directions) for part in plan.parts]
    return Freedom(np.vstack(fixed), block_diag(*free), block_diag(*shrunk), block_diag(*rising))


def _by_entry(part: Part) -> np.ndarray:
    """For each cell, the first that was written in the same row of the card."""
    identities = [id(entry) for entry in part.entries]
    return np.array([identities.index(each) for each in identities])


def _block_groups(part: Part, data: Dataset) -> np.ndarray:
    """For each cell, the number of its parameter, or -1. One row stays as it is, as the start could stand in for it."""
    groups = _by_entry(part)
    (margin,) = part.margins
    # A slope's own row of all amounts is left off a card, and is what stays.
    has_hidden_row = not margin.in_order and margin.rows[0].kind == "rate"
    is_held = part.is_fixed.copy()
    if not has_hidden_row:
        is_held[_reference(part, data)] = True
    return np.where(np.isin(groups, groups[is_held]), -1, groups)


def _reference(part: Part, data: Dataset) -> list[int]:
    """The row against which the others are fitted, if the fixed rows do not serve: that at 0, or else the fullest.

    Beside one fixed row another must stay, or the whole block would shift and undo what was typed.
    """
    (margin,) = part.margins
    is_plain = np.array([row.kind not in ("blank", "rate") for row in margin.rows])
    is_zero = ~part.points.any(axis=1) & is_plain
    is_open = is_zero & ~part.is_fixed
    if not is_open.any() and not part.is_fixed.any():
        is_open = is_plain
    elif not is_open.any() and part.is_fixed.sum() == 1 and not is_zero.any():
        is_open = is_plain & ~part.is_fixed & ~np.isnan(part.points).any(axis=1)
    if is_open.sum() <= 1:
        return np.flatnonzero(is_open).tolist()
    cases = np.bincount(margin.places(data.matrix[margin.column]), data.weights, len(is_open) + 1)[:-1]
    return [int(np.where(is_open, cases, -1).argmax())]


def _grid_groups(part: Part) -> np.ndarray:
    """Cells with equal points stay equal, and those at 0 stay there. An emptied cell moves alone."""
    groups = _by_entry(part)
    is_written = ~np.isnan(part.points).any(axis=1)
    for cell in np.flatnonzero(is_written):
        groups[cell] = (part.points == part.points[cell]).all(axis=1).argmax()
    return np.where(part.is_fixed | ~part.points.any(axis=1), -1, groups)


def _shrunk(part: Part, data: Dataset) -> np.ndarray:
    """Neighbouring bands are drawn together, other rows towards the block's mean, and a grid's cells towards 0."""
    unit = np.eye(len(part.entries))
    if len(part.margins) > 1:
        return unit
    (margin,) = part.margins
    ordered = [] if data.schema.columns[margin.column].kind == "category" else margin.in_order
    rows = [place for place, row in enumerate(margin.rows) if row.kind != "rate"]
    if not margin.in_order and len(rows) < len(margin.rows):
        return unit[rows]
    steps = [unit[upper] - unit[lower] for lower, upper in pairwise(ordered)]
    steps += [unit[place] - unit[ordered or rows].mean(axis=0) for place in rows if place not in ordered]
    return np.array(steps).reshape(-1, len(unit))


def rises(part: Part, directions: dict[int, int]) -> np.ndarray:
    """(differences, cells): between neighbours along each column that has a direction, and signed by it."""
    unit = np.eye(len(part.entries)).reshape(*part.shape, -1)
    found = [np.empty((0, len(part.entries)))]
    for dimension, margin in enumerate(part.margins):
        if margin.column in directions:
            steps = np.diff(unit.take(margin.in_order, dimension), axis=dimension)
            found.append(directions[margin.column] * steps.reshape(-1, len(part.entries)))
    return np.vstack(found)
