"""Rows that agree on many columns far beyond chance. No column's name plays any part.

A set of columns parts the rows into cells, within which those columns agree. There are three searches for cells that
might be units. One takes each column alone, and asks whether the other columns keep still within its values. One
gathers columns that agree together, until chance could hardly put two rows in one cell. One looks for runs of rows. All
work on pairs of rows, and a row has at most one mate, so the work grows with the rows and not with their square.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels
from glasswood.data.folds import sampled
from glasswood.errors import GlasswoodError

MOST_ROWS = 30_000
"""Of a million rows in units of two, a sample this large still holds 450 pairs."""
MOST_PAIRS = 3000
MOST_COLUMNS = 200
LEAST_UNITS = 10
LEAST_PAIRS = 10
STILL = 0.8
"""A column keeps still if its differences within cells are this much smaller than between neighbouring cells."""
FIXED = 0.98
"""And it is fixed if they all but vanish."""
LEAST_TRAITS = 2
"""One column that follows from another is a recoding, or a total."""
UNITS_FOR_OUTCOME_ALONE = 20
"""A few levels that settle the outcome give the answer away. This many are cases, each with its own answer."""
SEEDS = 3
BY_CHANCE = 0.2
"""The share of the agreeing pairs that chance may account for."""
LEAST_EXCESS = 0.02
"""Of agreement over chance, for a column to be gathered. It is the share of the pairs so far that are true mates."""
MOSTLY = 0.5
LEAST_Z = 4.0
"""Of agreement over chance, for a column to be worth starting from. It is the best of up to 200 columns."""
LEAST_BALANCED = 30
"""A trial may give each of a dozen treatments the same number of rows. So many words with equal rows are subjects."""
NEARLY_ALL = 0.9
LONGEST_RUN = 50
LEAST_IN_RUNS = 0.45
"""Of agreement over chance between a row and the next. Units of two rows give a half."""

Pairs = tuple[np.ndarray, np.ndarray]


class Cells(NamedTuple):
    columns: tuple[str, ...]
    """Those whose values make the cells."""
    traits: tuple[str, ...]
    """Those that the rows of a cell share, besides a lone column that makes the cells."""
    is_plain: bool = False
    """Whether their one column is followed through time, or fixes most others, so that it names units beyond doubt."""


def value_codes(values: pd.Series) -> np.ndarray:
    """Amounts are numbered from the lowest. A blank is -1."""
    return pd.factorize(values, sort=True)[0] if is_amount(values) else distinct_levels(values)[0]


def is_amount(values: pd.Series) -> bool:
    return values.dtype.kind in "fiuMm"


def joint_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbered from 0, in order of the first and then the second. -1 where either is blank."""
    is_known = (first >= 0) & (second >= 0)
    codes = np.full(len(first), -1)
    codes[is_known] = pd.factorize((first.astype(np.int64) * (second.max() + 1) + second)[is_known], sort=True)[0]
    return codes


def mates(cells: np.ndarray) -> Pairs:
    """Each row with the next of its cell, in a random order. A blank is in no cell."""
    order = _by_cell(cells)
    is_shared = (cells[order[1:]] == cells[order[:-1]]) & (cells[order[1:]] >= 0)
    return order[:-1][is_shared], order[1:][is_shared]


def neighbours(cells: np.ndarray) -> Pairs:
    """A row of each cell with a row of the next cell. What they share is due to nearness, and not to identity."""
    order = _by_cell(cells)
    sizes = np.unique(cells, return_counts=True)[1]
    ends = np.cumsum(sizes)
    own = np.repeat(np.arange(len(sizes) - 1), sizes[:-1])
    places = np.arange(len(own))
    return order[places], order[ends[own] + places % sizes[own + 1]]


def _by_cell(cells: np.ndarray) -> np.ndarray:
    shuffled = np.random.default_rng(0).permutation(len(cells))
    return shuffled[np.argsort(cells[shuffled], kind="stable")]


def _few(pairs: Pairs) -> Pairs:
    kept = sampled(len(pairs[0]), MOST_PAIRS, 0)
    return pairs[0][kept], pairs[1][kept]


def _n_pairs(cells: np.ndarray) -> float:
    sizes = np.bincount(cells + 1)[1:].astype(float)
    return float(sizes @ (sizes - 1) / 2)


@dataclass(frozen=True)
class Sample:
    """A table's columns as codes, and then its outcome."""

    names: list[str]
    codes: np.ndarray
    """(columns + 1, rows)"""
    is_amount: np.ndarray
    """(columns + 1,)"""
    is_whole: np.ndarray
    """(columns,)"""

    @classmethod
    def of(cls, frame: pd.DataFrame, outcome: pd.Series) -> Self:
        rows = sampled(len(frame), MOST_ROWS, 0)
        coded = {}
        for name in frame:
            with suppress(GlasswoodError):  # A column that is left out may hold lists.
                codes = value_codes(frame[name].iloc[rows])
                if codes.max() > 0:
                    coded[name] = codes
        # Of a very wide table, those with the most repeats.
        wanted = set(sorted(coded, key=lambda name: coded[name].max())[:MOST_COLUMNS])
        names = [name for name in coded if name in wanted]
        stacked = np.array([*(coded[name] for name in names), value_codes(outcome.iloc[rows])], np.int32)
        amounts = np.array([*(is_amount(frame[name]) for name in names), is_amount(outcome)])
        return cls(names, stacked, amounts, np.array([frame[name].dtype.kind in "iu" for name in names]))

    @cached_property
    def n_values(self) -> np.ndarray:
        return self.codes.max(axis=1) + 1

    @cached_property
    def chances(self) -> np.ndarray:
        """For each column, that two rows drawn at random agree on it, where it is filled in."""
        n_known = (self.codes[:-1] >= 0).sum(axis=1)
        return np.array([_n_pairs(codes) for codes in self.codes[:-1]]) / (n_known * (n_known - 1) / 2)

    @cached_property
    def keys(self) -> list[int]:
        """The columns with enough values, and enough repeats, to tell units apart."""
        n_repeats = (self.codes >= 0).sum(axis=1) - self.n_values
        return np.flatnonzero(((self.n_values >= LEAST_UNITS) & (n_repeats >= LEAST_PAIRS))[:-1]).tolist()

    def by_one_column(self) -> list[Cells]:
        """The columns that hold others still, or the outcome. The one that holds most comes first."""
        found = {}
        for key in self.keys:
            stillness = self._stillness(key)
            stillness[key] = 0
            is_still = stillness[:-1] >= STILL
            # Words nest within words all the time, as towns do in regions, so only amounts count as fixed traits.
            n_fixed = np.count_nonzero((stillness >= FIXED)[:-1] & self.is_amount[:-1])
            holds_most = is_still.sum() >= max(LEAST_TRAITS, MOSTLY * (len(self.names) - 1))
            holds_outcome = stillness[-1] >= FIXED and self.n_values[key] >= UNITS_FOR_OUTCOME_ALONE
            is_followed = self._is_followed(key)
            if n_fixed >= LEAST_TRAITS or holds_most or holds_outcome or is_followed or self._is_balanced(key):
                traits = tuple(self.names[index] for index in np.flatnonzero(is_still))
                n_equal = np.count_nonzero((stillness == 1)[:-1] & self.is_amount[:-1])
                fixes_most = bool(holds_most and n_equal >= LEAST_TRAITS and self.n_values[key] >= LEAST_BALANCED)
                found[Cells((self.names[key],), traits, is_followed or fixes_most)] = np.nansum(stillness.clip(0))
        return sorted(found, key=found.__getitem__, reverse=True)

    def by_many_columns(self) -> Iterator[Cells]:
        """Coarser cells come first, since it is safer to join two units than to part one."""
        rarest_first = (index for index in np.argsort(self.chances, kind="stable").tolist() if self.chances[index])
        for seed in islice(filter(self._has_company, rarest_first), SEEDS):
            yield from self._gathered(seed)

    def by_runs(self) -> Cells | None:
        """A column that keeps its value over short runs of rows, as an age does over one patient's visits.

        This needs the rows' order, and so finds units that too few columns fix to tell them apart otherwise.
        """
        n_rows = self.codes.shape[1]
        excess = self._excess(_few((np.arange(n_rows - 1), np.arange(1, n_rows))))
        n_runs = 1 + np.count_nonzero(np.diff(self.codes[:-1]), axis=1)
        # A column that the table is sorted by has one run for each value, and tells nothing.
        are_units = (n_runs > self.n_values[:-1]) & (n_runs >= LEAST_UNITS) & (n_runs * LONGEST_RUN >= n_rows)
        excess = np.where(are_units & (self.chances <= BY_CHANCE), excess, 0)
        return Cells((self.names[excess.argmax()],), ()) if excess.max(initial=0) >= LEAST_IN_RUNS else None

    def _has_company(self, seed: int) -> bool:
        """Whether rows that agree on it agree on some other column beyond chance. A rounded reading's ties do not."""
        pairs = _few(mates(self.codes[seed]))
        excess = self._excess(pairs)
        excess[seed] = 0
        # One pair is added to those expected, as a single match on a fine column is no evidence.
        expected = self.chances + 1 / max(len(pairs[0]), 1)
        return bool((excess * np.sqrt(len(pairs[0]) * (1 - self.chances) / expected) >= LEAST_Z).any())

    def _excess(self, pairs: Pairs) -> np.ndarray:
        """For each column, from 0 where the pairs agree on it as often as chance has it, to 1 where all do."""
        first, second = (self.codes[:-1, side] for side in pairs)
        is_known = (first >= 0) & (second >= 0)
        n_known = is_known.sum(axis=1)
        agreement = ((first == second) & is_known).sum(axis=1) / n_known.clip(1)
        return np.where(n_known >= LEAST_PAIRS, (agreement - self.chances) / (1 - self.chances), 0)

    def _is_balanced(self, key: int) -> bool:
        """Whether it may name subjects that were each given the same number of rows."""
        sizes = np.bincount(self.codes[key] + 1)[1:]
        is_balanced = np.bincount(sizes)[2:].max(initial=0) >= NEARLY_ALL * len(sizes)
        may_name = not self.is_amount[key] or (self.is_whole[key] and self._is_in_runs(key))
        return bool(is_balanced and len(sizes) >= LEAST_BALANCED and may_name)

    def _is_in_runs(self, key: int) -> bool:
        return bool(np.count_nonzero(np.diff(self.codes[key])) < self.n_values[key])

    def _is_followed(self, key: int) -> bool:
        """Whether each of its values meets each value of some amount at most once, as a firm meets the years."""
        first, second = _few(mates(self.codes[key]))
        never_agrees = (self.codes[:-1, first] != self.codes[:-1, second]).all(axis=1)
        fills_grid = self.n_values[:-1] * self.n_values[key] == self.codes.shape[1]
        is_clock = never_agrees & self.is_amount[:-1] & (fills_grid | (self.chances * len(first) >= LEAST_PAIRS))
        # The years meet each firm's number once too. The unit is the one that sorts the table, or has more values.
        is_plainly_unit = self._is_in_runs(key) or not self.is_amount[key]
        return bool((is_clock & (is_plainly_unit | (self.n_values[:-1] < self.n_values[key]))).any())

    def _stillness(self, key: int) -> np.ndarray:
        """For each column, from 0 for no more alike within the key's values than between neighbours, to 1 for equal."""
        known = np.flatnonzero(self.codes[key] >= 0)
        cells = self.codes[key, known]
        within = self._distances(known, mates(cells))
        between = self._distances(known, neighbours(cells))
        return 1 - np.divide(within, between, out=np.ones(len(within)), where=between > 0)

    def _distances(self, rows: np.ndarray, pairs: Pairs) -> np.ndarray:
        """Each column's mean over the pairs: of amounts, the squared gap in rank; of words, whether they differ."""
        first, second = (self.codes[:, rows[side]] for side in _few(pairs))
        is_known = (first >= 0) & (second >= 0)
        gaps = np.where(self.is_amount[:, None], np.square(first - second, dtype=float), first != second)
        distances = (gaps * is_known).sum(axis=1) / is_known.sum(axis=1).clip(1)
        # A handful of pairs may agree by luck.
        return np.where(is_known.sum(axis=1) >= LEAST_PAIRS, distances, np.nan)

    def _gathered(self, seed: int) -> Iterator[Cells]:
        """From one column, add that on which the pairs agree most, while any agrees beyond chance."""
        chosen = [seed]
        cells = self.codes[seed]
        others = np.minimum(cells, 0)
        is_first = True
        while len((pairs := _few(mates(cells)))[0]) >= LEAST_PAIRS:
            excess = self._excess(pairs)
            traits = tuple(self.names[index] for index in np.flatnonzero(excess >= FIXED))
            excess[chosen] = -1
            best = int(excess.argmax())
            n_known = np.count_nonzero(cells >= 0)
            if_unrelated = n_known * (n_known - 1) / 2 * self.chances[chosen].prod()
            by_chance = max(if_unrelated, self._near_misses(seed, others))
            is_rare = by_chance <= BY_CHANCE * _n_pairs(cells)
            is_last = excess[best] < (MOSTLY if is_rare else LEAST_EXCESS)
            if is_rare and (is_first or is_last):
                yield Cells(tuple(self.names[index] for index in sorted(chosen)), traits)
                is_first = False
            if is_last:
                return
            chosen.append(best)
            cells = joint_codes(cells, self.codes[best])
            others = joint_codes(others, self.codes[best])

    def _near_misses(self, seed: int, others: np.ndarray) -> float:
        """The pairs that agree on the others and are one value apart on the seed, halved as there are two ways to be.

        Chance gives about as many exact matches, however the columns depend on each other.
        """
        places = others.astype(np.int64) * (self.n_values[seed] + 2) + self.codes[seed]
        distinct, sizes = np.unique(places[others >= 0], return_counts=True)
        return float((sizes[:-1] * sizes[1:])[np.diff(distinct) == 1].sum() / 2)
