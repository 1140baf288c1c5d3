"""What a model remembers of its columns beyond their kinds, and what users allow advice to change."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Column, Schema
from glasswood.models.base import require

SAMPLED_ROWS = 1000
DIGITS_WITHIN_SPREAD = 3
ORDER_OF_MAGNITUDE = 10


class Profile(Struct, frozen=True, array_like=True):
    """One column in training, as encoded. Of a number, only the amounts count: no blank, and no code."""

    typical: float
    """The median, or the commonest level. A word is absent."""
    low: float = 0
    high: float = 0
    spread: float = 1
    """The median distance from the median, among values that differ from it."""
    exponent: int = 0
    """Values are multiples of ten to this power."""

    @property
    def is_whole(self) -> bool:
        """Whether values were seen to be whole. Beside a wide spread, their last digits are not looked at."""
        return self.exponent >= 0 and self.spread < 10**DIGITS_WITHIN_SPREAD

    @property
    def is_flag(self) -> bool:
        return self.is_whole and self.low == 0 and self.high == 1

    def are_far(self, cells: np.ndarray, codes: Sequence[float] = ()) -> np.ndarray:
        """Which amounts lie beyond the range by more than its width, or have too small a size for the column.

        The second finds 0.2 where training had 20 to 80. It needs a range that keeps clear of 0, and spares 0 itself.
        """
        width = max(self.high - self.low, self.spread)
        are_far = (cells < self.low - width) | (cells > self.high + width)
        if self.low > self.spread / ORDER_OF_MAGNITUDE:
            are_far |= (cells < self.low / ORDER_OF_MAGNITUDE) & (cells != 0)
        return are_far & ~np.isin(cells, codes) if codes else are_far

    def check(self, column: Column) -> None:
        require(self.spread > 0 and self.low <= self.high and abs(self.exponent) <= 300, "malformed profile")
        require(not column.has_levels or max(self.typical, self.high) < len(column.levels), "no such level")


class Limits(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """See `glasswood.recourse`."""

    changeable: tuple[str, ...] | None = None
    fixed: tuple[str, ...] = ()
    up_only: tuple[str, ...] = ()
    down_only: tuple[str, ...] = ()
    ranges: dict[str, tuple[float | str | None, float | str | None]] = {}
    levels: dict[str, tuple[str, ...]] = {}
    costs: dict[str, float] = {}
    max_changes: int | None = None
    protected: tuple[str, ...] = ()


def learn_profiles(data: Dataset, schema: Schema, used: Iterable[int]) -> dict[int, Profile]:
    stride = -(-len(data) // SAMPLED_ROWS)
    profiles = {}
    samples = {}
    for index in sorted(used):
        column = schema.columns[index]
        if column.word:
            profiles[index] = Profile(0.0)
        elif column.kind == "category":
            cells = data.matrix[index, ::stride]
            profiles[index] = Profile(float(np.bincount(cells[cells == cells].astype(np.intp), minlength=1).argmax()))
        else:
            samples[index] = _sampled_amounts(data.matrix[index], column, stride)
    if samples:
        profiles |= zip(samples, _amount_profiles(np.array(list(samples.values()))), strict=True)
    return profiles


def _sampled_amounts(cells: np.ndarray, column: Column, stride: int) -> np.ndarray:
    """Every so many cells, with NaN for a code, and then the lowest and the highest of all."""
    if column.codes:
        cells = np.where(np.isin(cells, column.codes), np.nan, cells)
    ends = np.nan_to_num([np.fmin.reduce(cells), np.fmax.reduce(cells)])  # A column may hold codes alone.
    return np.append(cells[::stride], ends)


def _amount_profiles(samples: np.ndarray) -> list[Profile]:
    """From (columns, cells), all at once, since a table may have thousands of columns."""
    lows, highs = samples[:, -2:].T
    samples = np.sort(samples, axis=1)
    rows = np.arange(len(samples))
    n_known = (samples == samples).sum(axis=1)
    typical = samples[rows, (n_known - 1) // 2]
    distances = np.sort(np.abs(samples - typical[:, None]), axis=1)
    spreads = distances[rows, ((distances == 0).sum(axis=1) + n_known - 1) // 2]
    spreads[spreads == 0] = 1
    fields = typical, lows, highs, spreads, _exponents(samples, spreads)
    return list(map(Profile, *(each.tolist() for each in fields), strict=True))


def _exponents(sample: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The coarsest power of ten of which each row's values are multiples, or one that is fine beside its spread."""
    exponents = np.floor(np.log10(spreads) + 1e-6).astype(np.int64).clip(-290)
    open_rows = np.arange(len(sample))
    for _ in range(DIGITS_WITHIN_SPREAD):
        units = sample[open_rows] / 10.0 ** exponents[open_rows, None]
        open_rows = open_rows[(np.abs(units - np.rint(units)) > 1e-4).any(axis=1)]
        exponents[open_rows] -= 1
    return exponents
