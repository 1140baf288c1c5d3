"""From a user's rows to the matrix that a form reads, derived columns included."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from glasswood.data.derived import SOURCE_KINDS, derived_column, from_amounts, mark_words, plain_texts, sentiments
from glasswood.data.encoding import encode_columns
from glasswood.data.schema import Schema
from glasswood.models.base import require

_CELLS_PER_BATCH = 1 << 19


def batch_size(schema: Schema) -> int:
    """Batches stay in the processor's cache, and a large table is never copied whole."""
    return max(_CELLS_PER_BATCH // max(len(schema.columns), 32), 512)


class Inputs:
    def __init__(self, schema: Schema, used: frozenset[int]) -> None:
        self._schema, columns = schema, schema.columns
        self._derived = {index: derived for index in sorted(used) if (derived := columns[index].derived)}
        self.given = sorted({*map(schema.source, used)})
        """The user's own columns that are needed."""
        self._plain = [index for index in self.given if columns[index].kind != "text"]
        self.encoded = used.union(self._plain)
        """The rows of the matrix that hold values."""
        self.from_text = [index for index, derived in self._derived.items() if SOURCE_KINDS[derived.how] == "text"]
        self.transformed = {index: schema.source(index) for index in sorted(self._derived.keys() - self.from_text)}
        """The source of each column that is computed from a number or a date."""
        self._words: dict[str, dict[str, int]] = {}
        for index, derived in self._derived.items():
            if word := columns[index].word:
                self._words.setdefault(derived.source, {})[word] = index

    def batches(self, frame: pd.DataFrame, size: int | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of an aligned frame's rows, each with its matrix. The next batch writes over it."""
        columns, size = self._schema.columns, size or batch_size(self._schema)
        plain = dict(zip(self._plain, encode_columns(frame, [columns[index] for index in self._plain]), strict=True))
        texts = {name: plain_texts(frame[name]) for name in {self._derived[index].source for index in self.from_text}}
        plain |= {
            index: sentiments(texts[derived.source])
            for index, derived in self._derived.items()
            if derived.how == "sentiment"
        }
        matrix = np.zeros((len(columns), min(size, len(frame))))
        for start in range(0, len(frame), size):
            rows = slice(start, start + size)
            if len(frame) - start < matrix.shape[1]:
                matrix = np.zeros((len(columns), len(frame) - start))
            for index, cells in plain.items():
                matrix[index] = cells[rows]
            for name, places in self._words.items():
                mark_words(texts[name][rows], places, matrix)
            yield rows, self.transform(matrix)

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """An aligned frame of one row or more, whole."""
        return next(self.batches(frame, len(frame)))[1]

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        """Bring the columns that are computed from numbers and dates into line with them, in place."""
        for index, source in self.transformed.items():
            matrix[index] = from_amounts(self._derived[index], matrix[source])
        return matrix

    def speaker(self, index: int) -> int:
        """The column in whose name a reason is given: a logarithm or a power speaks as the number itself."""
        source = self.transformed.get(index, index)
        return source if self._schema.columns[source].kind == "number" else index

    def check(self) -> None:
        for index, derived in self._derived.items():
            column, source = self._schema.columns[index], self._schema.columns[self._schema.source(index)]
            require(source.kind == SOURCE_KINDS[derived.how] and not source.derived, "a column has the wrong source")
            expected = derived_column(derived.source, derived.how, derived.argument)
            require(expected.derived == derived and expected.levels == column.levels, "malformed derived column")
            require(expected.kind == column.kind, "a derived column has the wrong kind")
            base = derived.argument if derived.how in ("log", "log1p") else None
            require(base is None or (derived.how == "log" and float(base) > 1), "a logarithm has no base")
            require(derived.how != "word" or (isinstance(derived.argument, str) and derived.argument), "no word")
