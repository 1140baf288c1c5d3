"""Questions about a long column that its bytes answer at a small part of the cost of a pattern or a hash."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

LEAST_CELLS = 20_000
"""In a shorter column, the plain way is as quick."""
_SPACE = ord(" ")
_FIRST_OUTSIDE_ASCII = 128
# Where each value comes even twice, this many rows of n hold 50 equal pairs on average, and are sure to hold one.
_SAMPLED_PER_ROOT = 10


class RawCells(NamedTuple):
    content: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, cells: pa.Array) -> RawCells:
        """Of large strings."""
        _, offsets, content = cells.buffers()
        bounds = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
        own = np.frombuffer(content or b"", np.uint8)[bounds[0] : bounds[-1]]
        bounds = bounds - bounds[0] if bounds[0] else bounds
        return cls(own, bounds[:-1], bounds[1:])

    @property
    def is_ascii(self) -> bool:
        return bool(self.content.max(initial=0) < _FIRST_OUTSIDE_ASCII)

    @property
    def is_filled(self) -> np.ndarray:
        return self.ends != self.starts

    def at(self, places: np.ndarray) -> np.ndarray:
        return self.content.take(places, mode="clip")

    def holds(self, character: str) -> bool:
        return bool((self.content == ord(character)).any())

    def could_be_padded(self) -> bool:
        """An empty cell shows its neighbour's bytes, which is no harm."""
        if self.is_ascii and self.content.min(initial=_SPACE + 1) > _SPACE:
            return False
        edges = (self.at(self.starts), self.at(self.ends - 1))
        return any(each.min() <= _SPACE or each.max() >= _FIRST_OUTSIDE_ASCII for each in edges)


def are_nearly_distinct(cells: pa.Array) -> bool:
    """Whether no value comes twice in a large sample, as in a column of keys."""
    if len(cells) < LEAST_CELLS:
        return False
    rows = np.random.default_rng(0).choice(len(cells), int(_SAMPLED_PER_ROOT * len(cells) ** 0.5), replace=False)
    return len(cells.take(rows).unique()) == len(rows)
