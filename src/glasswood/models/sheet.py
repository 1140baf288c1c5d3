"""A card laid out as tables of words and figures. Text, pages and drawings are renderings of it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from glasswood.models import phrases
from glasswood.models.additive import Additive
from glasswood.models.axes import Axis
from glasswood.models.blocks import headed_class
from glasswood.models.shown import ShownBlock, ShownCard, holds_cases, is_slope_on_flag, shown_card
from glasswood.models.tallies import Evidence, Tally

if TYPE_CHECKING:
    from glasswood.models.model import Model

MOST_ACROSS = 5
"""A wider grid would not fit a page, and is listed cell by cell."""
LONGEST_ACROSS = 80
"""Nor would one whose headings have more characters than this in all."""
POINT_DIGITS = 7
"""Whole points are never rounded, and the odd fraction on a slide keeps enough to add up."""
WEIGHT_DIGITS = 4
MEAN_DIGITS = 3


@dataclass(frozen=True)
class Line:
    label: str
    points: list[str]
    """One for each score or, in a grid, for each heading across."""
    figures: list[str]
    """Under `Sheet.figure_headings` or, in a grid, one beside each of the points. Empty where there is no tally."""
    weight_of_evidence: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    lines: list[Line]
    across: list[str]
    """A grid's headings. Without them, the table has the sheet's."""
    information_value: str = ""


@dataclass(frozen=True)
class Sheet:
    point_headings: list[str]
    figure_headings: list[str]
    start: Line
    tables: list[Table]
    blanks: str
    """What blanks count as, where they have no row and yet add something."""
    card: ShownCard
    has_weights_of_evidence: bool


def sheet_of(model: "Model", additive: Additive, tally: Tally | None, point_headings: list[str]) -> Sheet:
    card = shown_card(model, additive, tally)
    writer = _Writer(model, additive, tally)
    start = [phrases.rounded(each, writer.digits) for each in card.start.tolist()]
    tables = writer.tables(card)
    return Sheet(
        point_headings,
        ["cases", writer.outcome_heading] if tally else [],
        Line("start", start, writer.figures(card.overall, (0,))),
        tables,
        _blanks_text(model, card),
        card,
        any(table.information_value for table in tables),
    )


def _title(model: "Model", part: ShownBlock) -> str:
    return ", with ".join(phrases.subject(model.schema.columns[axis.column]) for axis in part.axes)


def _blanks_text(model: "Model", card: ShownCard) -> str:
    def named(index: int, value: float) -> str:
        column = model.schema.columns[index]
        if column.has_levels:
            return f"{phrases.subject(column)} {phrases.level(column, value)}"
        return f"{phrases.subject(column)} {phrases.amount(column, value, model.profiles.get(index))}"

    listed = [named(index, value) for index, value in card.blank_as.items()]
    for part in card.parts:
        listed += [f"{named(index, value)} (under {_title(model, part)})" for index, value in part.blank_as.items()]
    return f"A blank counts as: {'; '.join(listed)}." if listed else ""


def _labels(axis: Axis) -> list[str]:
    return [row.words for row in axis.rows]


def _mean_decimals(tally: Tally) -> int:
    """The same for every row, and enough to tell apart means that share a large offset, as years do."""
    means = tally.outcomes[~np.isnan(tally.outcomes)]
    spread = float(np.ptp(means) or abs(means[0])) if len(means) else 0.0
    return max(MEAN_DIGITS - 1 - math.floor(math.log10(spread)), 0) if 0 < spread < math.inf else 0


class _Writer:
    def __init__(self, model: "Model", additive: Additive, tally: Tally | None) -> None:
        self._mean_decimals = _mean_decimals(tally) if tally else 0
        self._model = model
        self._classes = [phrases.label(each) for each in model.target.classes]
        self._headed = headed_class(model, additive) if additive.link == "logit" else None
        self.digits = POINT_DIGITS if additive.point else WEIGHT_DIGITS

    @property
    def outcome_heading(self) -> str:
        if self._headed is not None:
            name = self._classes[self._headed]
            return name if phrases.has_letters(name) else f"rate of {name}"
        return "most often" if self._classes else "mean"

    def tables(self, card: ShownCard) -> list[Table]:
        tables: list[Table] = []
        words_of: dict[str, Table] = {}
        for part in card.parts:
            column = self._model.schema.columns[part.axes[0].column]
            table = self._grid(part) if self._fits_as_grid(part) else self._listed(part)
            if len(part.axes) > 1 or not column.word or part.points[0].any():
                tables.append(table)
            elif table.title in words_of:
                words_of[table.title].lines.append(table.lines[1])
            else:
                # A text's words share one table, without the rows at 0 for not mentioning each.
                words_of[table.title] = Table(table.title, [table.lines[1]], [])
                tables.append(words_of[table.title])
        return tables

    def _fits_as_grid(self, part: ShownBlock) -> bool:
        if len(part.axes) == 1 or part.points.shape[-1] > 1:
            return False
        across = _labels(part.axes[1])
        return len(across) <= MOST_ACROSS and sum(map(len, across)) <= LONGEST_ACROSS

    def _listed(self, part: ShownBlock) -> Table:
        labels = [_labels(axis) for axis in part.axes]
        weights = None
        information = ""
        if part.evidence and self._headed is not None and not part.has_rate:
            weights = part.evidence.weights_of_evidence[..., self._headed]
            information = f"{part.evidence.information_values[self._headed]:.2f}"
        lines = []
        for cell in np.ndindex(part.points.shape[:-1]):
            label = ", with ".join(own[place] for own, place in zip(labels, cell, strict=True))
            weight = "" if weights is None or math.isnan(weights[cell]) else f"{weights[cell]:+z.2f}"
            lines.append(Line(label, self._points(part.points[cell]), self._cell_figures(part, cell), weight))
        if is_slope_on_flag(self._model, part):
            lines[:1] = self._flag_lines(part)
        return Table(_title(self._model, part), lines, [], information)

    def _flag_lines(self, part: ShownBlock) -> list[Line]:
        """They have no figures, as the tally counts a slope's cases together."""
        rate = part.axes[0].rows[0]
        figures = ["", ""] if part.evidence else []
        counts = {str(value): (value - rate.origin) / rate.per for value in (0, 1)}
        return [Line(label, self._points(part.points[0] * count), figures) for label, count in counts.items()]

    def _grid(self, part: ShownBlock) -> Table:
        across = _labels(part.axes[1])
        lines = []
        for down, label in enumerate(_labels(part.axes[0])):
            cells = [self._cell_figures(part, (down, place)) for place in range(len(across))]
            figures = ["; ".join(filter(None, each)) for each in cells] if part.evidence else []
            lines.append(Line(label, self._points(part.points[down, :, 0]), figures))
        return Table(_title(self._model, part), lines, across)

    def _points(self, points: np.ndarray) -> list[str]:
        return [phrases.signed(each, self.digits) for each in points.tolist()]

    def _cell_figures(self, part: ShownBlock, cell: tuple[int, ...]) -> list[str]:
        if part.evidence and not all(holds_cases(axis.rows, at) for axis, at in zip(part.axes, cell, strict=True)):
            return ["", ""]
        return self.figures(part.evidence, cell)

    def figures(self, evidence: Evidence | None, cell: tuple[int, ...]) -> list[str]:
        if evidence is None:
            return []
        cases = float(evidence.cases[cell])
        return [f"{cases:,.0f}" if cases >= 1 else phrases.rounded(cases, 1), self._outcome(evidence, cell)]

    def _outcome(self, evidence: Evidence, cell: tuple[int, ...]) -> str:
        outcomes = evidence.outcomes[cell]
        if np.isnan(outcomes).any():
            return ""
        if self._headed is not None:
            return phrases.percent(outcomes[self._headed])
        if self._classes:
            return f"{self._classes[outcomes.argmax()]} ({phrases.percent(outcomes.max())})"
        return f"{outcomes[0]:z,.{self._mean_decimals}f}"
