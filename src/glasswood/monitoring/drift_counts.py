"""One pass over later rows: the model's answers, and how the rows fall into the bins of training."""

from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels, encode_levels, level_text
from glasswood.data.schema import Column
from glasswood.models.model import Model
from glasswood.models.record import Record
from glasswood.models.recording import watched
from glasswood.models.summaries import Histogram, scores
from glasswood.monitoring.drift import Shift, bin_names, shift

MOST_NAMED_LEVELS = 3
_OTHER_LEVELS, _BLANKS, _STRANGERS = range(-3, 0)


class Survey:
    """Strangers are values unlike any of training: new levels, and amounts far outside its range.

    They get a bin of their own, since among rare levels, blanks or the top tenth they would pass unseen.
    """

    def __init__(self, model: Model, frame: pd.DataFrame, segment: np.ndarray | None, n_segments: int) -> None:
        """The frame is aligned, and the model has no policy rules."""
        self.model = model
        self.record = model.record or Record()
        self.watched = watched(model)
        self.watched.count_only(self.record.counted_words)
        self.outputs = np.empty((len(frame), model.target.n_outputs))
        self.counts: dict[str, np.ndarray] = {}
        """For each summarised column, (segments, bins). The last bin is the strangers'."""
        self.oddities = {name: Counter[str]() for name in (*self.watched.places, *self.watched.words)}
        self.unseen: dict[str, list[str]] = {}
        self._segment = segment
        self._n_segments = n_segments

        new_levels = self._new_levels(frame)
        for rows, matrix in model.inputs.batches(frame):
            self.outputs[rows] = model.encoded_outputs(matrix)
            for name, cells in self.watched.cells(matrix):
                is_new = new_levels[name][rows] if name in new_levels else np.zeros(len(cells), bool)
                is_stranger = is_new | self._are_far(name, cells)
                if histogram := self.record.columns.get(name):
                    self.counts[name] = self.counts.get(name, 0) + self._tally(histogram, cells, rows, is_stranger)
                if name in self.watched.places:
                    self._count_oddities(self.watched.places[name], cells, is_new)
        self.score_counts = None
        if self.record.score:
            own = scores(self.outputs, model.decision.positive)
            self.score_counts = self._tally(self.record.score, own, slice(None), np.zeros(len(own), bool))
        self.n_tests = len(self.counts) + 1

    def shift(self, name: str | None, segment: int | None = None) -> Shift:
        """Of a column, or with None of the score; by default over all segments."""
        counts = self.score_counts if name is None else self.counts.get(name)
        if counts is None:
            return Shift(np.nan, np.nan)
        now = counts.sum(axis=0) if segment is None else counts[segment]
        sides = np.array([self._training_counts(name, now), now])
        if name in self._past:  # How often a panel's past is blank says only how many periods the file holds.
            sides[:, _BLANKS] = 0
        return shift(sides[0], sides[1], self.n_tests * (1 if segment is None else len(counts)))

    def table(self) -> pd.DataFrame:
        rows = []
        for name, odd in self.oddities.items():
            found = self.shift(name)
            verdict = "not compared" if np.isnan(found.psi) else found.verdict
            rows.append((name, *found, verdict, odd["blank"], odd["unseen"], odd["below"], odd["above"]))
        table = pd.DataFrame(rows, columns=["column", "psi", "chance", "verdict", "blank", "unseen", "below", "above"])
        table["is_shifted"] = table["verdict"].isin(["large", "moderate"])
        table = table.sort_values(["is_shifted", "psi"], ascending=False, kind="stable")
        return table.drop(columns="is_shifted").set_index("column")

    def bins(self) -> dict[str, pd.DataFrame]:
        return {name: self._shares(name, self._column(name), counts) for name, counts in self.counts.items()}

    def score_bins(self) -> pd.DataFrame | None:
        if self.score_counts is None:
            return None
        classes = tuple(map(level_text, self.model.target.classes))
        column = Column("score", "category", classes) if len(classes) > 2 else Column("score", "number")
        return self._shares(None, column, self.score_counts)

    @cached_property
    def _past(self) -> set[str]:
        return set(self.model.panel.sources) if self.model.panel else set()

    def _column(self, name: str) -> Column:
        places = self.watched.places
        return self.model.schema.columns[places[name]] if name in places else Column(name, "number")

    def _histogram(self, name: str | None) -> Histogram:
        histogram = self.record.score if name is None else self.record.columns[name]
        assert histogram
        return histogram

    def _tally(self, histogram: Histogram, cells: np.ndarray, rows: slice, is_stranger: np.ndarray) -> np.ndarray:
        if self._segment is None:
            n_strangers = np.count_nonzero(is_stranger)
            return np.append(histogram.tally(cells[~is_stranger] if n_strangers else cells), n_strangers)[None]
        width = len(histogram.counts) + 1
        places = self._segment[rows] * width + np.where(is_stranger, width - 1, histogram.bins(cells))
        return np.bincount(places, minlength=self._n_segments * width).reshape(self._n_segments, width)

    def _training_counts(self, name: str | None, now: np.ndarray) -> np.ndarray:
        """Where many levels are rare, like rows bring new ones too, so some of the rare count as strangers."""
        histogram = self._histogram(name)
        counts = np.array([*histogram.counts, 0.0])
        if name is None or not histogram.levels:
            return counts
        share = histogram.new_share
        if share is None:  # Not recorded, so allow as many as if each rare level had had one row.
            n_rare = len(self._column(name).levels) - len(histogram.levels)
            share = min(n_rare / max(self.record.n_rows, 1), now[_STRANGERS] / max(now.sum(), 1))
        counts[_STRANGERS] = min(share * counts.sum(), counts[_OTHER_LEVELS])
        counts[_OTHER_LEVELS] -= counts[_STRANGERS]
        return counts

    def _shares(self, name: str | None, column: Column, counts: np.ndarray) -> pd.DataFrame:
        now = counts.sum(axis=0)
        sides = np.column_stack([self._training_counts(name, now), now])
        names = [*bin_names(self._histogram(name), column), "(new level)" if column.has_levels else "(far outside)"]
        table = pd.DataFrame(sides / sides.sum(axis=0), pd.Index(names, name="bin"), ["training", "now"])
        return table[sides.any(axis=1)]

    def _are_far(self, name: str, cells: np.ndarray) -> np.ndarray:
        column = self._column(name)
        profile = self.model.profiles.get(self.watched.places.get(name, -1))
        if profile is None or column.kind != "number":
            return np.zeros(len(cells), bool)
        return profile.are_far(cells, column.codes)

    def _count_oddities(self, index: int, cells: np.ndarray, is_new: np.ndarray) -> None:
        column = self.model.schema.columns[index]
        profile = self.model.profiles.get(index)
        odd = self.oddities[column.name]
        odd["blank"] += int(np.count_nonzero((cells != cells) & ~is_new))
        odd["unseen"] += int(np.count_nonzero(is_new))
        if profile and column.kind != "category":
            amounts = cells[~np.isin(cells, column.codes)] if column.codes else cells
            odd["below"] += int(np.count_nonzero(amounts < profile.low))
            odd["above"] += int(np.count_nonzero(amounts > profile.high))

    def _new_levels(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each column that has any, which rows. The encoding cannot say: it makes an ordered one a blank."""
        found = {}
        for name in self.watched.places:
            column = self._column(name)
            if column.derived or not column.has_levels:
                continue
            codes, texts = distinct_levels(frame[name])
            is_known = encode_levels(np.arange(len(texts)), texts, column) < len(column.levels)
            is_new = [bool(text.strip()) and not known for text, known in zip(texts, is_known, strict=True)]
            if any(is_new):
                found[name] = np.array([*is_new, False])[codes]
                counts = np.bincount(codes[found[name]])
                commonest = np.argsort(-counts, kind="stable")[: min(sum(is_new), MOST_NAMED_LEVELS)]
                self.unseen[name] = [texts[code] for code in commonest]
        return found
