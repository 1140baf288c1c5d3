"""Encoded training rows, as every learner receives them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from glasswood.data.derived import SOURCE_KINDS, derived_column, from_amounts, plain_texts, sentiments
from glasswood.data.encoding import distinct_levels, encode_numbers
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.inference import Kinds, infer
from glasswood.data.periods import months_of
from glasswood.data.schema import Column, Schema, Target
from glasswood.data.targets import as_series, encode_target
from glasswood.data.words import Words
from glasswood.errors import GlasswoodError

WORD_CELLS = 12_000_000
"""The words that become columns fill about this many cells, with from 100 to 400 words."""


@dataclass(frozen=True)
class Dataset:
    """A subset keeps the schema, so a learner must treat a level that no row holds as unseen."""

    schema: Schema
    target: Target
    matrix: np.ndarray
    """One row for each column of the schema; see `encoding`."""
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    horizon: int = 0
    """In a panel, how many periods after a row's time its outcome becomes known."""
    hidden: frozenset[int] = frozenset()
    """Columns that no learner may read."""
    terms: tuple[tuple[int, ...], ...] | None = None
    """A formula's terms, each as the columns that it multiplies."""
    texts: dict[int, Words] = field(default_factory=dict)
    """The text columns whose words are still to be chosen."""
    is_sampled: bool = False
    """Whether the weights are a sample's. A row of weight 3 is then no more evidence than any other."""

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def usable(self) -> np.ndarray:
        """The columns that a model may read and that vary, a blank counting as a value."""
        highest_known = np.fmax.reduce(self.matrix, axis=1)
        lowest_or_blank = self.matrix.min(axis=1)
        varies = ~np.isnan(highest_known) & (highest_known != lowest_or_blank)
        if self.hidden:
            varies[list(self.hidden)] = False
        return np.flatnonzero(varies)

    @property
    def open_texts(self) -> dict[int, Words]:
        return {index: words for index, words in self.texts.items() if index not in self.hidden and words.has_words}

    @property
    def has_inputs(self) -> bool:
        return bool(len(self.usable) or self.open_texts)

    @cached_property
    def class_weights(self) -> np.ndarray:
        return np.bincount(self.y, self.weights, self.target.n_outputs)

    @cached_property
    def prior(self) -> np.ndarray:
        """The share of each class, or the mean."""
        if self.target.is_numeric:
            return np.array([np.average(self.y, weights=self.weights)])
        return self.class_weights / self.class_weights.sum()

    @cached_property
    def spread(self) -> float:
        """A numeric target's standard deviation, or 1 where it has none."""
        span = np.ptp(self.y) or 1.0  # The squares of tiny numbers would underflow.
        return float(span * np.sqrt(np.average(((self.y - self.prior) / span) ** 2, weights=self.weights))) or 1.0

    @property
    def standard_y(self) -> np.ndarray:
        """Class codes as they are; a numeric target centred and scaled, so that no solver sees its units."""
        return (self.y - self.prior) / self.spread if self.target.is_numeric else self.y

    @property
    def uneven_weights(self) -> np.ndarray | None:
        """The weights, or None where all are 1, which lets scikit-learn take its faster paths."""
        return None if (self.weights == 1).all() else self.weights

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            matrix=self.matrix.take(rows, axis=1),
            y=self.y[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            texts={index: words.take(rows) for index, words in self.texts.items()},
        )

    def only(self, column: int) -> Dataset:
        schema = Schema((self.schema.columns[column],))
        return replace(self, schema=schema, matrix=self.matrix[[column]], hidden=frozenset(), terms=None, texts={})

    def hiding(self, names: Collection[str]) -> Self:
        """With these columns hidden too, and those that are computed from them."""
        schema = self.schema
        found = {
            index
            for index, column in enumerate(schema.columns)
            if column.name in names or schema.columns[schema.source(index)].name in names
        }
        return replace(self, hidden=self.hidden | found)

    def with_derived(self, columns: Iterable[Column]) -> Self:
        """With those of the columns that it lacks, at the end."""
        held = {column.derived for column in self.schema.columns}
        schema = self.schema.extended(each for each in dict.fromkeys(columns) if each.derived not in held)
        return replace(self, schema=schema, matrix=self.matrix_for(schema))

    def with_words(self) -> Self:
        """With a column for each word that these rows show to be worth one."""
        if not self.open_texts:
            return self
        most = max(int(np.clip(WORD_CELLS // len(self), 100, 400)) // len(self.open_texts), 40)
        chosen = [
            derived_column(self.schema.columns[index].name, "word", word)
            for index, words in self.open_texts.items()
            for word in words.vocabulary[words.telling(self.y, self.weights, self.target.is_numeric, most)]
        ]
        return replace(self.with_derived(chosen), texts={})

    def matrix_for(self, schema: Schema, rows: np.ndarray | None = None) -> np.ndarray:
        """The rows as a model reads them whose schema is this one, or this one with more derived columns."""
        own = self.matrix if rows is None else self.matrix.take(rows, axis=1)
        if len(schema.columns) <= len(own):
            return own
        matrix = np.zeros((len(schema.columns), own.shape[1]))
        wanted = dict[int, list[int]]()
        matrix[: len(own)] = own
        for index, column in enumerate(schema.columns[len(own) :], len(own)):
            source = schema.source(index)
            derived = column.derived
            assert derived
            if schema.columns[source].kind != SOURCE_KINDS[derived.how]:
                raise GlasswoodError(
                    f"{column.name} needs {derived.source!r} to be of kind {SOURCE_KINDS[derived.how]}, and it is read "
                    f"as {schema.columns[source].kind}. State its kind with --kind (Python: kinds=)."
                )
            if derived.how == "word":
                wanted.setdefault(source, []).append(index)
            elif derived.how == "sentiment":
                matrix[index] = sentiments(self.texts[source].texts[slice(None) if rows is None else rows])
            else:
                matrix[index] = from_amounts(derived, own[source])
        for source, places in wanted.items():
            words = self.texts[source]
            positions = words.positions([schema.columns[index].word for index in places])
            cases, found = (words.present if rows is None else words.present[rows])[:, positions].nonzero()
            matrix[np.array(places)[found], cases] = 1
        return matrix

    def without_absent_classes(self) -> Self:
        if self.target.is_numeric or self.class_weights.all():
            return self
        present, codes = np.unique(self.y, return_inverse=True)
        return replace(self, target=self.target.among(present.tolist()), y=codes)


def build_dataset(
    table: Any,
    y: Any,
    task: str,
    *,
    weights: Any = None,
    groups: Any = None,
    times: Any = None,
    kinds: Kinds | None = None,
    counters: bool = False,
    sentiment: Sequence[str] = (),
) -> Dataset:
    frame, named = as_frame(table)
    if not len(frame):
        raise GlasswoodError("The table has no rows (0 samples) to learn from.")
    outcome = as_series(y, len(frame), "y")
    row_weights = np.ones(len(frame)) if weights is None else checked_weights(weights, len(frame))
    row_groups = None if groups is None else group_codes(as_series(groups, len(frame), "groups"))
    moments = None if times is None else time_order(as_series(times, len(frame), "times"))
    if not row_weights.all():
        kept = np.flatnonzero(row_weights)
        frame = frame.iloc[kept]
        outcome = outcome.iloc[kept]
        row_weights = row_weights[kept]
        row_groups, moments = (None if each is None else each[kept] for each in (row_groups, moments))
    kinds = dict(kinds or {})
    name = str(outcome.name)
    # Where an input shares the target's name, such as last period's rating, a stated kind is for both.
    target, codes = encode_target(outcome, task, kinds.get(name) if name in frame else kinds.pop(name, None))
    require_columns(frame, sentiment, "to score for sentiment")
    columns, matrix = infer(frame, {**dict.fromkeys(sentiment, "text"), **kinds}, counters=counters)
    # Weights count as copies of a row. Ones that sum to 1 would make the table look like a single row.
    row_weights = row_weights / min(row_weights.mean(), 1.0)
    texts = {
        index: Words.of(plain_texts(frame[column.name]), row_weights)
        for index, column in enumerate(columns)
        if column.kind == "text"
    }
    data = Dataset(Schema(columns, named), target, matrix, codes, row_weights, row_groups, moments, texts=texts)
    return data.with_derived(derived_column(name, "sentiment") for name in sentiment) if sentiment else data


def checked_weights(weights: Any, n_rows: int) -> np.ndarray:
    numbers = encode_numbers(as_series(weights, n_rows, "weights"))
    if not (numbers >= 0).all():
        row = int(np.argmin(numbers >= 0))
        raise GlasswoodError(f"The weight in row {row + 1} is {numbers[row]}. Weights are numbers of zero or more.")
    if not numbers.any():
        raise GlasswoodError("Every sample weight is zero. Give at least one row a positive weight.")
    return numbers


def group_codes(values: pd.Series) -> np.ndarray:
    """A row with a blank group is a group of its own."""
    (column,), (codes,) = infer(values.rename("group").to_frame(), {"group": "category"})
    return np.where(np.isnan(codes), len(column.levels) + np.arange(len(codes)), codes).astype(np.intp)


def time_order(values: pd.Series) -> np.ndarray:
    """Each row's place in time. Periods go by the calendar; any other that start with a year sort as text."""
    (column,), (moments,) = infer(values.rename("time").to_frame())
    if column.kind not in ("number", "date", "ordered"):
        codes, texts = distinct_levels(values)
        months = months_of(texts)
        odd = [text for text in texts if not text[:4].isdecimal() or len(text) != len(texts[0])]
        if odd and np.isnan(months).any():
            unknown = texts[np.isnan(months).argmax()]
            raise GlasswoodError(
                f"The time column {values.name!r} holds {unknown!r}, whose place in time is not known. "
                "Use dates, numbers, an ordered category, or periods such as 2024Q1, FY24 Q1 or Mar 2024."
            )
        places = np.unique(texts if np.isnan(months).any() else months, return_inverse=True)[1]
        moments = np.append(places, np.nan)[codes]
    if np.isnan(moments).any():
        row = np.argmax(np.isnan(moments)) + 1
        raise GlasswoodError(f"The time column {values.name!r} is blank in row {row}. Fill it in or drop that row.")
    return moments
