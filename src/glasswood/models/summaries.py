"""How the training rows were spread, in counts that later rows can be held against. No row is kept."""

from collections.abc import Collection, Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from glasswood.data.dataset import Dataset
from glasswood.data.folds import sampled
from glasswood.data.schema import Schema
from glasswood.models.inputs import Inputs, batch_size

SAMPLED_ROWS = 2000
MOST_BINS = 10
MOST_LEVELS = 20
LEAST_ROWS_PER_BIN = 10
MOST_SINGLE_WORDS = 60
TAIL_ODDS = 3
"""A tail starts at this multiple of the mean chance's odds."""


class Histogram(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The bins between `cuts`; or one for each of the `levels`, and one for all others. The last counts blanks."""

    counts: tuple[int, ...]
    cuts: tuple[float, ...] = ()
    levels: tuple[int, ...] = ()
    new_share: float | None = None
    """The share of like rows that will hold a level new to training. Format 2 has none."""

    def __post_init__(self) -> None:
        n_edges = len(self.cuts) + len(self.levels)
        if len(self.counts) != n_edges + 2 or n_edges > MOST_LEVELS or min(self.counts) < 0 or not any(self.counts):
            raise ValueError("malformed summary")
        if not 0 <= (self.new_share or 0) <= 1:
            raise ValueError("malformed share of new levels")

    def tally(self, cells: np.ndarray) -> np.ndarray:
        """The count of each bin, without finding each row's."""
        n_known = np.count_nonzero(cells == cells)
        if self.levels:
            own = np.cumsum([np.count_nonzero(cells == level) for level in self.levels]).tolist()
        else:
            own = [int(np.count_nonzero(cells <= cut)) for cut in self.cuts]
        return np.diff([0, *own, n_known, len(cells)])

    def bins(self, cells: np.ndarray) -> np.ndarray:
        """For so few edges, comparing with each is several times faster than a search."""
        bins = np.full(len(cells), len(self.levels), np.int8)
        for cut in self.cuts:
            bins += (cells > cut).view(np.int8)
        for index, level in enumerate(self.levels):
            bins -= (cells == level).view(np.int8) * np.int8(len(self.levels) - index)
        bins[cells != cells] = len(self.counts) - 1
        return bins


def of_amounts(cells: np.ndarray) -> Histogram:
    """Bins of about equal count. Ties stay together."""
    ordered = np.sort(cells[cells == cells])
    n_known = len(ordered)
    steps = (ordered[1:] != ordered[:-1]).nonzero()[0] + 1
    n_bins = max(min(n_known // LEAST_ROWS_PER_BIN, MOST_BINS), 2)
    if len(steps) >= n_bins:
        nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, np.arange(1, n_bins) * n_known / n_bins)
        steps = steps[sorted(set(nearest.tolist()))]
    below, above = ordered[steps - 1], ordered[steps]
    middles, ends = (below + above) / 2, [0, *steps.tolist(), n_known, len(cells)]
    cuts = np.where(middles < above, middles, below)
    return Histogram(tuple(np.diff(ends).tolist()), tuple(cuts.tolist()))


def of_levels(cells: np.ndarray) -> Histogram:
    """The commonest levels each have a bin."""
    counts = np.bincount(cells[cells == cells].astype(np.intp), minlength=1)
    common = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    common = common[: max(np.count_nonzero(counts >= LEAST_ROWS_PER_BIN), 1)]
    own, n_known = counts[common].tolist(), int(counts.sum())
    return Histogram((*own, n_known - sum(own), len(cells) - n_known), levels=tuple(common.tolist()))


def of_scores(outputs: np.ndarray, positive: int) -> Histogram:
    return (of_levels if outputs.shape[1] > 2 else of_amounts)(scores(outputs, positive))


def of_held_out_scores(outputs: np.ndarray, positive: int) -> Histogram:
    """The folds' models had fewer rows and are less sure. That shows in the far tails, so each tail is one bin."""
    if outputs.shape[1] != 2:
        return of_scores(outputs, positive)
    mean = outputs[:, positive].mean()
    odds = mean / (1 - mean) * np.array([1 / TAIL_ODDS, TAIL_ODDS])
    return of_amounts(outputs[:, positive].clip(*(odds / (1 + odds))))


def scores(outputs: np.ndarray, positive: int) -> np.ndarray:
    """The number, the chance of the positive class, or the likeliest of many."""
    return outputs.argmax(axis=1) if outputs.shape[1] > 2 else outputs[:, min(positive, outputs.shape[1] - 1)]


class Watched:
    """What is summarised of a model's columns. A logarithm stands as its number, and a text as its count of words."""

    def __init__(self, schema: Schema, inputs: Inputs, read: frozenset[int]) -> None:
        columns = schema.columns
        only_parts = {source for source in inputs.transformed.values() if columns[source].kind == "date"} - read
        places = sorted({*map(inputs.speaker, inputs.encoded - only_parts)})
        self.words: dict[str, list[int]] = {}
        for index in (each for each in places if columns[each].word):
            self.words.setdefault(columns[schema.source(index)].name, []).append(index)
        few_words = sum(map(len, self.words.values())) <= MOST_SINGLE_WORDS
        self.places = {columns[index].name: index for index in places if few_words or not columns[index].word}

    def common_words(self, data: Dataset, schema: Schema) -> tuple[int, ...]:
        """A rare word is in the model because training rows have it, so new rows would always have fewer."""
        rows, common = sampled_rows(len(data)), []
        for name, places in self.words.items():
            words = data.texts[schema.positions[name]]
            found = words.present[rows][:, words.positions([schema.columns[index].word for index in places])]
            counts = np.bincount(found.nonzero()[1], minlength=len(places))
            common += np.array(places)[counts >= LEAST_ROWS_PER_BIN].tolist()
        return tuple(common)

    def count_only(self, words: Collection[int]) -> None:
        counted = set(words)
        self.words = {name: [index for index in own if index in counted] for name, own in self.words.items()}

    def cells(self, matrix: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        yield from ((name, matrix[index]) for name, index in self.places.items())
        yield from ((name, matrix[places].sum(axis=0)) for name, places in self.words.items())


def sampled_rows(n_rows: int) -> np.ndarray:
    """At random, since a stride would fall in step with a table's periods."""
    return sampled(n_rows, SAMPLED_ROWS, 0)


def summarise_columns(data: Dataset, schema: Schema, watched: Watched) -> dict[str, Histogram]:
    rows, parts = sampled_rows(len(data)), dict[str, list[np.ndarray]]()
    for batch in np.array_split(rows, 1 + len(rows) // batch_size(schema)):
        for name, cells in watched.cells(data.matrix_for(schema, batch)):
            parts.setdefault(name, []).append(cells.copy())
    summaries = {}
    for name, own in parts.items():
        index = watched.places.get(name)
        is_category = index is not None and schema.columns[index].kind == "category"
        summaries[name] = (of_levels if is_category else of_amounts)(np.concatenate(own))
        if is_category and index is not None and not schema.columns[index].derived:
            summaries[name] = replace(summaries[name], new_share=_lone_share(data.matrix[index]))
    return summaries


def _lone_share(cells: np.ndarray) -> float:
    """The share of rows that are alone in their level, which is how often the next row's is new (Good 1953)."""
    counts = np.bincount(cells[cells == cells].astype(np.intp))
    return int(np.count_nonzero(counts == 1)) / len(cells)
