"""What the editor's page shows of a fitted card, in JSON's types."""

import math
from functools import cache
from typing import Any

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import value_above
from glasswood.editing.margins import Margin
from glasswood.editing.plan import Part, Plan
from glasswood.editor.marks import marks_of
from glasswood.learners.scorecard.axes import learn_axes
from glasswood.models import phrases

MOST_BARS = 40


class Viewer:
    def __init__(self, data: Dataset, outcomes: np.ndarray | None) -> None:
        """`outcomes` has a number for each row, whose means are shown. Many classes have none."""
        self._data = data
        self._totals = None if outcomes is None else outcomes * data.weights
        self._places = cache(self._find_places)
        self._tally = cache(self._count)
        self._histogram = cache(self._draw_histogram)

    def part(self, part: Part, plan: Plan) -> dict[str, Any]:
        cases, means = self._tally(part.margins)
        rows = [
            {"band": entry["band"], "points": points, "pinned": pinned, "cases": count, "mean": mean}
            for entry, points, pinned, count, mean in zip(
                part.entries, part.points.round(4).tolist(), part.is_fixed.tolist(), cases, means, strict=True
            )
        ]
        reason = next((entry["reason"] for entry in part.entries if entry["reason"]), "")
        shown = {"title": part.title, "rows": rows, "reason": reason, "kind": "grid"}
        if len(part.margins) > 1:
            return shown
        (margin,) = part.margins
        column = self._data.schema.columns[margin.column]
        if column.kind != "category" and len(plan.start) == 1:
            shown["direction"] = {1: "up", -1: "down", 0: ""}[plan.directions.get(margin.column, 0)]
        if column.has_levels:
            for row, own in zip(rows, margin.rows, strict=True):
                row["levels"] = [[level, phrases.level(column, level)] for level in own.levels]
                row["is_blank"] = own.kind == "blank"
            return shown | {"kind": "levels"}
        if any(row.kind == "rate" for row in margin.rows):
            return shown
        edges, bars = self._histogram(margin.column)
        marks = [
            {"text": self._text(margin.column, mark), "at": float(np.interp(mark, edges, np.arange(len(edges))))}
            for mark in marks_of([margin.rows[place] for place in margin.in_order])
        ]
        stops = [self._text(margin.column, edge) for edge in edges]
        return shown | {"kind": "amounts", "marks": marks, "stops": stops, "bars": bars}

    def _text(self, index: int, value: float) -> str:
        above = value_above(value)
        return phrases.amount(self._data.schema.columns[index], value if above is None else above)

    def _find_places(self, margin: Margin) -> np.ndarray:
        return margin.places(self._data.matrix[margin.column]).astype(np.int16)

    def _count(self, margins: tuple[Margin, ...]) -> tuple[list[float], list[float | None]]:
        """Each cell's cases, and their mean outcome."""
        shape = [len(margin.rows) + 1 for margin in margins]
        cells = np.ravel_multi_index([self._places(margin) for margin in margins], shape)
        rows = tuple(slice(length - 1) for length in shape)
        cases, means = self._means(cells, math.prod(shape))
        return np.reshape(cases, shape)[rows].ravel().tolist(), np.array(means, object).reshape(shape)[
            rows
        ].ravel().tolist()

    def _means(self, cells: np.ndarray, n_cells: int) -> tuple[list[float], list[float | None]]:
        cases = np.bincount(cells, self._data.weights, n_cells).tolist()
        if self._totals is None:
            return cases, [None] * n_cells
        totals = np.bincount(cells, self._totals, n_cells).tolist()
        return cases, [total / count if count else None for total, count in zip(totals, cases, strict=True)]

    def _draw_histogram(self, index: int) -> tuple[list[float], list[tuple[float, float | None]]]:
        """Round edges, and the cases and the mean outcome between each two."""
        (axis,) = learn_axes(self._data, np.array([index]))
        inner = np.arange(1, axis.n_bins)
        if axis.n_bins > MOST_BARS:
            inner = np.unique(axis.round_edges(np.arange(1, MOST_BARS) / MOST_BARS, inner))
        n_bars = len(inner) + 1
        bars = np.where(axis.slots < axis.n_bins, np.searchsorted(inner, axis.slots, "right"), n_bars)
        cases, means = self._means(bars, n_bars + 1)
        edges = axis.edges[[0, *inner, axis.n_bins]].tolist()
        return edges, list(zip(cases[:n_bars], means[:n_bars], strict=True))
