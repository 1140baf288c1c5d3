"""Levels whose names suggest an order, such as grades A1 to G5. The outcomes decide whether it is followed."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from glasswood.data.dataset import Dataset

FEWEST_LEVELS = 4
MOST_LEVELS = 60
MOST_STRAYS = 2
"""Levels without a number among those with one, such as "unknown"."""
LEVELS_FOR_A_BEND = 6
MISFIT_CHANCE = 0.001
MISFIT_SHARE = 0.1
"""The order is refused if it misses more of the levels' differences than chance would, and more than this share."""
_GRADE = re.compile(r"([A-Z])(\d*)([+-]?)")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_BELOW = re.compile(r"^\W*<|(?<![a-z])(lt|less|under|below)(?![a-z])", re.IGNORECASE)


def sequence_of(data: Dataset, column: int, held: np.ndarray) -> np.ndarray | None:
    """Those of the `held` levels that have a place in an order, lowest first, if the outcomes bear it out."""
    if not FEWEST_LEVELS <= len(held) <= MOST_LEVELS:
        return None
    names = data.schema.columns[column].levels
    order = held[named_order([names[level] for level in held])]
    if len(order) < max(FEWEST_LEVELS - 1, len(held) - MOST_STRAYS):
        return None
    return order if _follows(data, column, order) else None


def named_order(names: Sequence[str]) -> list[int]:
    """The positions of the names that are grades or hold a number, lowest first."""
    keys: dict[int, tuple] = {}
    for position, name in enumerate(names):
        if grade := _GRADE.fullmatch(name):
            keys[position] = (grade[1], int(grade[2] or 0), ("+", "", "-").index(grade[3]))
    if len(keys) < len(names) - MOST_STRAYS:
        keys = {}
        for position, name in enumerate(names):
            if numbers := [float(each.replace(",", "")) for each in _NUMBER.findall(name)]:
                keys[position] = (numbers[0], not _BELOW.search(name), numbers[1:], name)
    return sorted(keys, key=keys.__getitem__)


def _follows(data: Dataset, column: int, order: np.ndarray) -> bool:
    """Whether a line, or for many levels a parabola, accounts for the differences in outcome between the levels."""
    cells = data.matrix[column]
    rows = np.flatnonzero(np.isin(cells, order))
    ranks = np.argsort(order)[np.searchsorted(np.sort(order), cells[rows])]
    weights = data.weights[rows]
    cases = np.bincount(ranks, weights)
    # Scaled so, squared departures from a fit add up to a chi-square. So do roots of rare counts (Anscombe 1948).
    roots = np.sqrt(cases)[:, None]
    if data.target.is_numeric:
        standardised = np.bincount(ranks, weights * data.standard_y[rows])[:, None] / roots
    else:
        counts = np.zeros((len(order), data.target.n_outputs))
        np.add.at(counts, (ranks, data.y[rows]), weights)
        standardised = 2 * np.sqrt(counts + 3 / 8)
    degree = 2 if len(order) >= LEVELS_FOR_A_BEND else 1
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, len(order)), degree + 1, increasing=True) * roots)[0]
    explained = ((basis.T @ standardised) ** 2).sum(axis=1)
    between = (standardised**2).sum() - explained[0]
    missed = max(between - explained[1:].sum(), 0)
    freedom = (len(order) - 1 - degree) * max(standardised.shape[1] - 1, 1)
    return bool(chdtrc(freedom, missed) > MISFIT_CHANCE or missed - freedom < MISFIT_SHARE * between)
