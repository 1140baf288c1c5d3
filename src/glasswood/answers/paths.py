"""Where a row ends in a readable model, and what took it there. Reasons, exports and the what-if form share this."""

from dataclasses import dataclass

import numpy as np

from glasswood.models import phrases
from glasswood.models.additive import Additive
from glasswood.models.factors import Condition, Threshold, merged
from glasswood.models.model import Model
from glasswood.models.routes import COLUMN, LEAF
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree


@dataclass(frozen=True)
class ScoreTest:
    node: int
    score: Additive
    cut: float
    above: bool


@dataclass(frozen=True)
class Ending:
    """A leaf, a rule, or the whole of a sum."""

    conditions: tuple[Condition, ...] = ()
    """Merged, with the column that did most for the answer first."""
    tests: tuple[ScoreTest, ...] = ()
    values: np.ndarray | None = None
    sum: Additive | None = None
    """What answers, in place of `values`."""
    cases: float | None = None

    @property
    def explaining(self) -> Additive | None:
        """The sum whose terms give the reasons."""
        return self.sum or (self.tests[-1].score if self.tests else None)

    @property
    def columns(self) -> list[int]:
        return list(dict.fromkeys(condition.column for condition in self.conditions))


def places(model: Model, matrix: np.ndarray) -> np.ndarray:
    """The number of each row's ending."""
    form = model.form
    if isinstance(form, Tree):
        return form.leaves(matrix)
    return form.matches(matrix) if isinstance(form, RuleList) else np.zeros(matrix.shape[1], np.intp)


def decisions(model: Model, matrix: np.ndarray) -> np.ndarray:
    """The position of each row's answer among the model's outputs. A number is the only one."""
    if model.target.is_numeric:
        return np.zeros(matrix.shape[1], np.intp)
    return model.decision.decide(model.encoded_outputs(matrix))


def all_places(model: Model) -> list[int]:
    form = model.form
    if isinstance(form, Tree):
        return np.flatnonzero(form.routes.nodes[:, COLUMN] == LEAF).tolist()
    return list(range(len(form.rules) if isinstance(form, RuleList) else 1))


def ending(model: Model, place: int) -> Ending:
    form = model.form
    if isinstance(form, Additive):
        return Ending(sum=form) if form.terms else Ending(values=form.outputs(np.empty((0, 1)))[0])
    if isinstance(form, RuleList):
        return Ending(form.rules[place], values=form.values[place], cases=float(form.covered[place].sum()))
    assert isinstance(form, Tree)
    conditions, tests, node, moves = [], [], place, dict[int, float]()
    shown = 0 if model.target.is_numeric else int(model.decision.decide(model.settled(form.values[[place]]))[0])
    while node:
        parent = int(form.routes.parents[node])
        branch = node - form.routes.children(parent).start
        if parent in form.scores:
            tests.append(ScoreTest(parent, form.scores[parent], float(form.routes.thresholds[parent]), bool(branch)))
        else:
            conditions.append(condition := form.routes.condition(parent, branch))
            moves[condition.column] = (
                moves.get(condition.column, 0) + form.values[node, shown] - form.values[parent, shown]
            )
        node = parent
    weight = abs if model.target.is_numeric else float
    ordered = sorted(merged(reversed(conditions)), key=lambda each: (-weight(moves[each.column]), each.column))
    leaf_model = form.leaf_models.get(place)
    values = None if leaf_model else form.values[place]
    return Ending(tuple(ordered), tuple(reversed(tests)), values, leaf_model, float(form.cases[place]))


def range_text(model: Model, own: Ending, index: int) -> str:
    """All that the ending asks of one column, for a value that is not blank."""
    column = model.schema.columns[index]
    asked = sorted(
        (each for each in own.conditions if each.column == index), key=lambda each: not getattr(each, "above", 0)
    )
    plain = [phrases.requirement(each, column).removesuffix(f" {phrases.BLANK_MARK}") for each in asked]
    if any(isinstance(each, Threshold) for each in asked):
        plain = [words for words in plain if words != "is not blank"]
    return f"{phrases.subject(column)} {' and '.join(plain)}"
