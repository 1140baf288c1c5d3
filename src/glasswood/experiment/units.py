"""Repeated units: rows that are one patient, firm or case, and that a model could recognise across folds.

`agreement` proposes cells from the columns alone. They are units if their rows also share an outcome that a trial model
cannot explain from other cells. That is what a model would gain by recognising them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, islice

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from glasswood.data.dataset import Dataset
from glasswood.data.folds import outer_splits
from glasswood.experiment import trial
from glasswood.experiment.agreement import (
    LEAST_PAIRS,
    LEAST_UNITS,
    Cells,
    Sample,
    joint_codes,
    mates,
    neighbours,
    value_codes,
)
from glasswood.experiment.near_copies import near_copies
from glasswood.experiment.unit_labels import labels_of
from glasswood.models.phrases import counted, named, printable

MOST_TRIALS = 6
MOST_OF_A_SEARCH = 3
LEAST_GAIN = 0.01
"""The share of the outcome's variance that the unit must explain, where a column names it or rows are copies."""
LEAST_GAIN_IF_UNNAMED = 0.08
"""Ordinary rows share some columns too, as cars do an engine. In the benchmark tables that explains up to 6%."""
LEAST_GAIN_IF_FEW_REPEAT = 0.2
"""And there up to 14% where only some rows repeat, as mails from one template do."""
NEARLY_ALL = 0.8
LEAST_SHARE_OF_ERROR = 0.12
"""Of the trial model's squared error. Under this, no learner's score would move by as much as its margin."""
LEAST_Z = 3.0
TAMED_FROM = 0.95
"""The quantile at which a number's errors are cut off, so that one wild unit neither makes nor hides the evidence."""
LARGEST_UNIT = 0.25
"""As a share of the rows. A larger cell is a common answer, such as all zeros."""
MOST_TRAITS = 10
MOST_PATTERNS = 10
"""Of blanks among the traits. Each takes a pass over the table."""


@dataclass(frozen=True)
class Units:
    codes: np.ndarray
    """Each row's unit."""
    traits: tuple[str, ...]
    """The columns on which a unit's rows agree."""
    labels: list[str]
    """The columns that name the units."""

    @property
    def text(self) -> str:
        sizes = np.bincount(self.codes)
        units = counted(int(np.count_nonzero(sizes > 1)), "unit")
        rows = f"{sizes[sizes > 1].sum():,} rows"
        if not self.labels:
            return f"{rows} are repeats of {units}: they agree on {named(self.traits)} far beyond chance."
        shared = f"agree on {named(self.traits)}" if self.traits else "have like outcomes"
        return f"{rows} are repeats of {units}: those that share {printable(self.labels[0])} {shared}."


def find_units(frame: pd.DataFrame, data: Dataset) -> Units | None:
    """`frame` has the rows of `data`, with every column that describes them, even those that no model may read."""
    if not data.has_inputs or len(data) < LEAST_UNITS + LEAST_PAIRS or data.y.min() == data.y.max():
        return None
    outcome = pd.Series(data.y) if data.target.is_numeric else pd.Series(data.y, dtype="category")
    sample = Sample.of(frame, outcome)
    tried: set[int] = set()
    for codes, cells in _candidates(frame, sample):
        n_cells = int(codes.max()) + 1
        if n_cells < LEAST_UNITS or n_cells in tried:
            continue
        labels = labels_of(frame, codes, data)
        traits = [name for name in frame if name in (*cells.columns, *cells.traits) and name not in labels]
        least_gain = _least_gain(codes, bool(labels) or {*sample.names} <= {*traits})
        if (labels and cells.is_plain) or _gain_from_recognising(data.hiding(labels), codes) >= least_gain:
            return Units(codes, tuple(traits), labels)
        tried.add(n_cells)
        if len(tried) == MOST_TRIALS:
            break
    return None


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that part no group of either kind."""
    n_nodes = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first), bool), (first, first.max() + 1 + second)), shape=(n_nodes, n_nodes))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def _candidates(frame: pd.DataFrame, sample: Sample) -> Iterator[tuple[np.ndarray, Cells]]:
    """With each row's cell. The likeliest come first."""
    for cells in chain(islice(sample.by_one_column(), MOST_OF_A_SEARCH), sample.by_many_columns()):
        yield _without_crowds(_cell_codes(frame, cells)), cells
    if runs := sample.by_runs():
        values = value_codes(frame[runs.columns[0]])
        yield _without_crowds(np.where(values < 0, -1, np.cumsum(np.diff(values, prepend=0) != 0))), runs
    if clumps := near_copies(frame):
        codes, names = clumps
        yield _without_crowds(codes), Cells(tuple(names), ())


def _cell_codes(frame: pd.DataFrame, cells: Cells) -> np.ndarray:
    """Numbered in the order of the values, so that the next cell is a near one. -1 for a row that is in none."""
    columns = {name: value_codes(frame[name]) for name in cells.columns}
    codes = reduce(joint_codes, sorted(columns.values(), key=np.max, reverse=True))
    if codes.min() >= 0:
        return codes
    columns |= {name: value_codes(frame[name]) for name in cells.traits[:MOST_TRAITS]}
    return _with_strays_placed(codes, np.array(list(columns.values())))


def _with_strays_placed(cells: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """A row that has blanks joins the one cell that agrees with the rest of it. `traits` is (columns, rows)."""
    strays = np.flatnonzero(cells < 0)
    patterns, kinds, sizes = np.unique(traits[:, strays].T >= 0, axis=0, return_inverse=True, return_counts=True)
    placed = cells.copy()
    for kind in np.argsort(-sizes, kind="stable")[:MOST_PATTERNS]:
        if patterns[kind].any():
            keys = reduce(joint_codes, traits[patterns[kind]])
            is_complete = (cells >= 0) & (keys >= 0)
            ends = pd.Series(cells[is_complete]).groupby(keys[is_complete]).agg(["min", "max"])
            only_cell = ends["min"][ends["min"] == ends["max"]]
            rows = strays[kinds == kind]
            placed[rows] = only_cell.reindex(keys[rows], fill_value=-1)
    return placed


def _without_crowds(cells: np.ndarray) -> np.ndarray:
    """Numbered from 0. A row that is in no cell, or in too large a one, has its own."""
    is_alone = (cells < 0) | (np.bincount(cells + 1)[cells + 1] > LARGEST_UNIT * len(cells))
    return np.unique(np.where(is_alone, cells.max() + 1 + np.arange(len(cells)), cells), return_inverse=True)[1]


def _share_with_mate(cells: np.ndarray) -> float:
    return float(np.mean(np.bincount(cells)[cells] > 1))


def _least_gain(cells: np.ndarray, is_evident: bool) -> float:
    if is_evident:
        return LEAST_GAIN
    return LEAST_GAIN_IF_UNNAMED if _share_with_mate(cells) >= NEARLY_ALL else LEAST_GAIN_IF_FEW_REPEAT


def _gain_from_recognising(data: Dataset, cells: np.ndarray) -> float:
    """As a share of the outcome's variance, and zero unless it is clear.

    With each cell held out, it is how much more alike the errors of two of its rows are than those of rows in
    neighbouring cells, which share only the model's misfit.
    """
    rows = _whole_cells(cells)
    cells = cells[rows]
    part = replace(data.take(rows), groups=cells, times=None)
    first, second = mates(cells)
    splits = outer_splits(part, trial.FOLDS, trial.SEED)
    if len(first) < LEAST_PAIRS or not splits or not part.has_inputs:
        return 0.0
    errors = trial.errors(part, splits)
    errors -= errors.mean(axis=0)
    limit = np.quantile(np.abs(errors), TAMED_FROM)
    errors = errors.clip(-limit, limit) if data.target.is_numeric else errors
    shared = (errors[first] * errors[second]).sum(axis=1)
    here, next_door = neighbours(cells)
    near = max((errors[here] * errors[next_door]).sum(axis=1).mean(), 0)
    squares = np.square(errors).sum(axis=1)
    gain = _share_with_mate(cells) * (shared.mean() - near)
    variance = 1.0 if data.target.is_numeric else 1 - part.prior @ part.prior
    # Unrelated errors would give products of about this size, and of either sign.
    noise = np.sqrt(np.mean(squares[first] * squares[second]) / len(shared))
    is_clear = shared.mean() - near >= LEAST_Z * noise
    return float(gain / variance) if is_clear and gain >= LEAST_SHARE_OF_ERROR * squares.mean() else 0.0


def _whole_cells(cells: np.ndarray) -> np.ndarray:
    """The rows of a trial. Few large cells are thinned, and many small ones are drawn whole."""
    random = np.random.default_rng(trial.SEED)
    rows = random.permutation(len(cells))
    most_of_one = max(trial.MOST_ROWS // (cells.max() + 1), LEAST_PAIRS)
    rows = rows[pd.Series(cells[rows]).groupby(cells[rows]).cumcount().to_numpy() < most_of_one]
    turns = random.permutation(cells.max() + 1)[cells[rows]]
    return np.sort(rows[np.argsort(turns, kind="stable")[: trial.MOST_ROWS]])
