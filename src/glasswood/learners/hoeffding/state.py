"""All that Hoeffding trees remember, as arrays. These grow on demand, and their spare room never affects a result."""

from typing import NamedTuple

import numpy as np

from glasswood.errors import GlasswoodError

NONE = -1
# A node's links. A probe is the split that led at the last check, on trial against the rows since.
COLUMN, LEFT, RIGHT, BLANK_SIDE, ALTERNATE, PROBE_COLUMN, PROBE_BLANK_SIDE = range(7)
# A node's marks. A cut of a category is the level that goes left; an infinite one sends only blanks right.
CUT, PROBE_CUT, SEEN, NEXT_CHECK, BAYES_LEAD = range(5)
# A node's weight of each class: with what it inherited, since it was made, and on the probe's sides.
TOTAL, OBSERVED, PROBE_LEFT, PROBE_RIGHT = range(4)
# A number's statistics. A category has WEIGHT, N_LEVELS, and from LEVELS on the weight of each level.
WEIGHT, MEAN, SQUARES, LOW, HIGH = range(5)
N_MOMENTS = 5
N_LEVELS = 1
LEVELS = 2
OFFSET, LEVEL_ROOM = range(2)
N_ROWS, N_NODES, FREE_NODE, STRIDE, FIRST_TREE_SIZE = range(5)
MAJORITY, BAYES, ADAPTIVE_BAYES, PERCEPTRON = range(4)

WINDOW_WIDTH = 100
SAMPLED_ROWS = 512
MOST_BYTES = 4 << 30


class HoeffdingSettings(NamedTuple):
    leaves: int
    adaptive: bool
    n_trees: int
    most_nodes: int
    grace: float
    delta: float
    tie: float
    seed: int


class TreeState(NamedTuple):
    """A `width` is room for the statistics of all columns, end to end. The fields are named at the top of this module.

    links, marks, counts: (nodes, 7), (nodes, 5) and (nodes, 4, classes).
    statistics, lines: (nodes, 1 + classes, width) and (nodes, classes, width).
    windows: (1 + nodes, WINDOW_WIDTH), or its first row alone if the trees do not adapt.
    layout, overall: (columns, 2) and (columns, N_MOMENTS).
    ranks, sample: (classes,) and (SAMPLED_ROWS, columns + 1).
    """

    links: np.ndarray
    marks: np.ndarray
    counts: np.ndarray
    statistics: np.ndarray
    """For each node: all classes together, then each class."""
    lines: np.ndarray
    """For each node and class, a perceptron's intercept and then its weights, placed as the statistics are."""
    windows: np.ndarray
    """The recent errors of the whole model, then of each node of an adaptive tree."""
    layout: np.ndarray
    """Where each column's statistics start, or NONE; and its room for levels, which is 0 for a number."""
    overall: np.ndarray
    """Each column's extremes over the whole stream and, with perceptrons, its other statistics."""
    ranks: np.ndarray
    """Each class's place in sorted order, which breaks ties."""
    sample: np.ndarray
    """Evenly spaced rows, each followed by its class."""
    tallies: np.ndarray


def new_state(settings: HoeffdingSettings) -> TreeState:
    n_trees = settings.n_trees
    marks = np.zeros((n_trees, 5))
    marks[:, NEXT_CHECK] = settings.grace
    return TreeState(
        np.full((n_trees, 7), NONE, np.int64),
        marks,
        np.zeros((n_trees, 4, 0)),
        np.zeros((n_trees, 1, 1)),
        np.zeros((n_trees, 0, 0)),
        np.zeros((1 + n_trees * settings.adaptive, WINDOW_WIDTH)),
        np.zeros((0, 2), np.int64),
        np.zeros((0, N_MOMENTS)),
        np.zeros(0, np.int64),
        np.zeros((SAMPLED_ROWS, 1)),
        np.array([0, n_trees, NONE, 1, *[1] * n_trees], np.int64),
    )


def with_more_nodes(state: TreeState, settings: HoeffdingSettings) -> TreeState:
    n_nodes = len(state.links) + max(len(state.links) // 2, 8 * settings.n_trees)
    _require_room(n_nodes, len(state.ranks), state.statistics.shape[2], settings)
    grown = {
        name: _padded(getattr(state, name), n_nodes) for name in ("links", "marks", "counts", "statistics", "lines")
    }
    return state._replace(**grown, windows=_padded(state.windows, 1 + n_nodes * settings.adaptive))


def with_room(state: TreeState, settings: HoeffdingSettings, rooms: list[int], ranks: np.ndarray) -> TreeState:
    """For these classes, and for columns with so much room for levels: 0 for a number, NONE for one not in use."""
    room = np.array(rooms, np.int64)
    widths = np.where(room == NONE, 0, np.where(room, LEVELS + room, N_MOMENTS))
    layout = np.column_stack([np.where(widths, 1 + np.cumsum(widths) - widths, NONE), room.clip(0)])
    n_nodes = len(state.links)
    n_classes = len(ranks)
    n_before = len(state.ranks)
    width = 1 + widths.sum()
    _require_room(n_nodes, n_classes, width, settings)
    moved = np.zeros(state.statistics.shape[2], np.intp)
    for (old, old_room), new in zip(state.layout.tolist(), layout[:, OFFSET].tolist(), strict=False):
        if old != NONE:
            span = LEVELS + old_room if old_room else N_MOMENTS
            moved[old : old + span] = np.arange(new, new + span)
    statistics = np.zeros((n_nodes, 1 + n_classes, width))
    statistics[:, : 1 + n_before, moved] = state.statistics
    lines = np.zeros((n_nodes, n_classes, width * (settings.leaves == PERCEPTRON)))
    if state.lines.size:
        lines[:, :n_before, moved] = state.lines
    sample = np.insert(state.sample, [len(state.layout)] * (len(layout) - len(state.layout)), np.nan, axis=1)
    return state._replace(
        counts=np.dstack([state.counts, np.zeros((n_nodes, 4, n_classes - n_before))]),
        statistics=statistics,
        lines=lines,
        layout=np.ascontiguousarray(layout),
        overall=_padded(state.overall, len(layout)),
        ranks=ranks.astype(np.int64),
        sample=np.ascontiguousarray(sample),
    )


def _padded(array: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((length, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded


def _require_room(n_nodes: int, n_classes: int, width: int, settings: HoeffdingSettings) -> None:
    if 8 * n_nodes * (1 + n_classes) * int(width) * (1 + (settings.leaves == PERCEPTRON)) > MOST_BYTES:
        raise GlasswoodError(
            f"With {n_classes:,} classes and these columns, {n_nodes:,} nodes would pass the limit of "
            f"{MOST_BYTES >> 30} GB. Set a lower max_leaves, or leave out columns with many levels."
        )
