"""The cases that advice may propose, cut into runs on which a readable model is simple."""

from collections.abc import Iterable, Sequence

import numpy as np

from glasswood.answers.moves import Axis, Run, stay
from glasswood.models.factors import Blank, Code, Condition, Factor, Threshold, Value
from glasswood.models.model import Model
from glasswood.models.overridden import Clause
from glasswood.models.parts import factors_of
from glasswood.models.routes import COLUMN
from glasswood.models.terms import TermTable
from glasswood.models.tree import Tree

Region = dict[int, int]
"""Each column's allowed runs, as bits; absent means all. Bit 0 is staying, and higher bits cost more."""
Changes = dict[int, float]


class Space:
    def __init__(self, model: Model, case: np.ndarray, axes: dict[int, Axis]) -> None:
        self.case, self.axes, self._cells = case, axes, case[:, 0].tolist()
        self._form, self._runs = model.learned, dict[int, list[Run]]()
        self._inputs = model.inputs
        self.is_straight = axes.keys().isdisjoint(model.inputs.transformed.values())
        """False where a free column reaches the model through a logarithm, a power or a part of a date."""
        self._masks: dict[Condition, int] = {}
        self._knots: dict[int, list[float]] = {index: [] for index in axes}
        for factor in factors_of(model.learned):
            if factor.column in axes and isinstance(factor, Threshold | Value):
                ends = [factor.cut] if isinstance(factor, Threshold) else [factor.low, factor.high]
                self._knots[factor.column] += [end for end in ends if end is not None]
        for clause in (clause for rule in model.overrides for clause in rule.clauses if clause.column in axes):
            self._knots[clause.column] += [*clause.values, *np.nextafter(clause.values, -np.inf).tolist()]

    def runs(self, column: int) -> list[Run]:
        if column not in self.axes:
            return [stay(self._cells[column])]
        if column not in self._runs:
            cuts = set(self._knots[column])
            if isinstance(self._form, Tree):
                cuts.update(self._form.routes.thresholds[self._form.routes.nodes[:, COLUMN] == column].tolist())
            self._runs[column] = self.axes[column].runs(list(cuts))
        return self._runs[column]

    def mask(self, condition: Condition) -> int:
        if condition not in self._masks:
            runs = self.runs(condition.column)
            self._masks[condition] = sum(_holds(condition, run.first) << bit for bit, run in enumerate(runs))
        return self._masks[condition]

    def clause_mask(self, clause: Clause) -> int:
        holds = clause.holds(np.array([run.first for run in self.runs(clause.column)]))
        return sum(1 << bit for bit in np.flatnonzero(holds).tolist())

    def without(self, region: Region, trap: Sequence[tuple[int, int]]) -> list[Region]:
        """The rest of the region, in parts that each fail a different first condition of the trap."""
        if self.narrowed(region, trap) is None:
            return [region]
        parts = (
            self.narrowed(region, [*trap[:index], (column, self.everywhere(column) & ~mask)])
            for index, (column, mask) in enumerate(trap)
        )
        return [part for part in parts if part is not None]

    def everywhere(self, column: int) -> int:
        return (1 << len(self.runs(column))) - 1

    def narrowed(self, region: Region, masks: Iterable[tuple[int, int]]) -> Region | None:
        """None if nothing is left."""
        region = dict(region)
        for column, mask in masks:
            region[column] = region.get(column, mask) & mask
            if not region[column]:
                return None
        return region

    def cheapest(self, region: Region) -> tuple[float, Changes]:
        """It also changes the fewest columns, since each is settled alone."""
        runs = {
            column: self.runs(column)[(mask & -mask).bit_length() - 1]
            for column, mask in region.items()
            if not mask & 1
        }
        return sum(run.cost for run in runs.values()), {column: run.first for column, run in runs.items()}

    def ends(self, region: Region, factors: Sequence[Factor]) -> tuple[dict[int, list[Run]], np.ndarray]:
        """The free columns' runs in the region; and each factor's values at their starts, then at their stops."""
        columns = sorted({*(factor.column for factor in factors), *region} & self.axes.keys())
        found = {
            column: [run for bit, run in enumerate(self.runs(column)) if region.get(column, -1) >> bit & 1]
            for column in columns
        }
        width = max(map(len, found.values()), default=1)
        ends = np.repeat(self.case, 2 * width, axis=1)
        for column, runs in found.items():
            ends[column, : len(runs)] = [run.first for run in runs]
            ends[column, width : width + len(runs)] = [run.last for run in runs]
        return found, TermTable([(each,) for each in factors]).values(ends)

    def meets(self, changes: Changes, conditions: Sequence[Condition]) -> bool:
        return all(_holds(each, changes.get(each.column, self._cells[each.column])) for each in conditions)

    def cost(self, changes: Changes) -> float:
        return sum(self.axes[column].cost(value) for column, value in changes.items())

    def cases(self, proposals: Sequence[Changes]) -> np.ndarray:
        matrix = np.repeat(self.case, len(proposals), axis=1)
        for row, changes in enumerate(proposals):
            matrix[list(changes), row] = list(changes.values())
        return self._inputs.transform(matrix)


def _holds(condition: Condition, cell: float) -> bool:
    """For single values, on which the kernels' overhead would be all of the time."""
    if isinstance(condition, Blank):
        return (cell != cell) != condition.negated
    if isinstance(condition, Code):
        return cell == condition.value
    if cell != cell:
        return condition.blank
    if isinstance(condition, Threshold):
        return (cell > condition.cut) == condition.above and cell not in condition.codes
    return (cell in condition.levels) != condition.negated
