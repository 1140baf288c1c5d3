"""One pass over later rows: the model's answers, and how the rows fall into the bins of training."""

from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels, encode_levels, level_text
from glasswood.data.schema import Column
from glasswood.models.model import Model
from glasswood.models.phrases import counted, percent
from glasswood.models.record import Record
from glasswood.models.recording import watched
from glasswood.models.summaries import Histogram, scores
from glasswood.monitoring.drift import Shift, bin_names, shift

MOST_NAMED_LEVELS = 3


class Survey:
    def __init__(self, model: Model, frame: pd.DataFrame, segment: np.ndarray | None, n_segments: int) -> None:
        """The frame is aligned, and the model has no policy rules."""
        self.model = model
        self.record = model.record or Record()
        self.watched = watched(model)
        self.watched.count_only(self.record.counted_words)
        self.outputs = np.empty((len(frame), model.target.n_outputs))
        self.counts: dict[str, np.ndarray] = {}
        """For each summarised column, a row of counts for each segment."""
        self.oddities = {name: Counter[str]() for name in (*self.watched.places, *self.watched.words)}
        self.unseen: dict[str, list[str]] = {}

        def tally(histogram: Histogram, cells: np.ndarray, rows: slice) -> np.ndarray:
            if segment is None:
                return histogram.tally(cells)[None]
            width = len(histogram.counts)
            places = segment[rows] * width + histogram.bins(cells)
            return np.bincount(places, minlength=n_segments * width).reshape(n_segments, width)

        for rows, matrix in model.inputs.batches(frame):
            self.outputs[rows] = model.encoded_outputs(matrix)
            for name, cells in self.watched.cells(matrix):
                if histogram := self.record.columns.get(name):
                    self.counts[name] = self.counts.get(name, 0) + tally(histogram, cells, rows)
                if name in self.watched.places:
                    self._count_oddities(self.watched.places[name], cells)
        own = scores(self.outputs, model.decision.positive)
        self.score_counts = tally(self.record.score, own, slice(None)) if self.record.score else None
        self.n_tests = len(self.counts) + 1
        self._name_new_levels(frame)

    def shift(self, name: str | None, segment: int | None = None) -> Shift:
        """Of a column, or with None of the score; by default over all segments."""
        histogram = self.record.score if name is None else self.record.columns.get(name)
        counts = self.score_counts if name is None else self.counts.get(name)
        if histogram is None or counts is None:
            return Shift(np.nan, np.nan)
        now, n_tests = (counts.sum(axis=0), 1) if segment is None else (counts[segment], len(counts))
        # How often a panel's past is blank says only how many periods the file holds.
        bins = slice(-1 if name in self._past else None)
        return shift(np.array(histogram.counts)[bins], now[bins], n_tests * self.n_tests)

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
        columns = self.model.schema.columns
        places = self.watched.places
        return {
            name: _shares(
                self.record.columns[name], counts, columns[places[name]] if name in places else Column(name, "number")
            )
            for name, counts in self.counts.items()
        }

    def score_bins(self) -> pd.DataFrame | None:
        if self.record.score is None or self.score_counts is None:
            return None
        classes = tuple(map(level_text, self.model.target.classes))
        column = Column("score", "category", classes) if len(classes) > 2 else Column("score", "number")
        return _shares(self.record.score, self.score_counts, column)

    @cached_property
    def _past(self) -> set[str]:
        return set(self.model.panel.sources) if self.model.panel else set()

    def _count_oddities(self, index: int, cells: np.ndarray) -> None:
        column = self.model.schema.columns[index]
        profile = self.model.profiles.get(index)
        odd = self.oddities[column.name]
        odd["blank"] += int(np.count_nonzero(cells != cells))
        if column.kind == "category":
            odd["unseen"] += int(np.count_nonzero(cells == len(column.levels)))
        elif profile:
            odd["below"] += int(np.count_nonzero(cells < profile.low))
            odd["above"] += int(np.count_nonzero(cells > profile.high))

    def _name_new_levels(self, frame: pd.DataFrame) -> None:
        """A new level of an ordered column is encoded as a blank, so those are looked at too."""
        for name, index in self.watched.places.items():
            column = self.model.schema.columns[index]
            odd = self.oddities[name]
            if column.derived or not (odd["unseen"] or (column.kind == "ordered" and odd["blank"])):
                continue
            codes, texts = distinct_levels(frame[name])
            is_known = encode_levels(np.arange(len(texts)), texts, column) < len(column.levels)
            counts = zip(texts, np.bincount(codes + 1, minlength=1)[1:].tolist(), is_known, strict=True)
            if new := Counter({text: count for text, count, known in counts if text.strip() and not known}):
                self.unseen[name] = [text for text, _ in new.most_common(MOST_NAMED_LEVELS)]
            if column.kind == "ordered":
                odd.update(unseen=new.total(), blank=-new.total())


def rules_decide(model: Model, frame: pd.DataFrame, noun: str) -> str:
    n_decided = sum(np.count_nonzero(model.deciding_rules(matrix)) for _, matrix in model.inputs.batches(frame))
    return f"Policy rules decide {counted(int(n_decided), noun)} ({percent(n_decided / len(frame))})."


def _shares(histogram: Histogram, counts: np.ndarray, column: Column) -> pd.DataFrame:
    sides = np.column_stack([histogram.counts, counts.sum(axis=0)])
    table = pd.DataFrame(sides / sides.sum(axis=0), pd.Index(bin_names(histogram, column), name="bin"))
    return table.set_axis(["training", "now"], axis=1)[sides.any(axis=1)]
