"""The cheapest changes to a case that would alter the model's answer."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.answers import beam
from glasswood.answers.explanation import answer_text, one_case
from glasswood.answers.gains import Gain, gains
from glasswood.answers.goal import Goal, Unproved, read_goal
from glasswood.answers.moves import axis, free_columns, is_personal, read_limits
from glasswood.answers.proof import Proof
from glasswood.answers.rows import value_text
from glasswood.answers.space import Changes, Space
from glasswood.common.arguments import require_count
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model, frozen
from glasswood.models.outline import policy_rules
from glasswood.models.phrases import either, named, printable, rounded
from glasswood.models.profile import Limits

Status = Literal["optimal", "found", "impossible", "gave_up"]
CAVEAT = "This is what changes the model's answer. It is not a claim about what causes the outcome."
MOST_HINTS = 3


@dataclass(frozen=True)
class Option:
    changes: dict[str, Any]
    cost: float
    """Each change counts in units of its column's spread, times the column's cost."""
    prediction: Any
    text: str
    gains: list[Gain] = field(default_factory=list)
    """For a sum: the rows of its card that the case moves to, and the points gained."""


@dataclass(frozen=True, repr=False)
class Advice:
    status: Status
    options: list[Option]
    """Cheapest first. A case that already has the wanted outcome gets one option, with no changes."""
    summary: str
    free: list[str]
    """The model's columns that were allowed to change."""
    would_help: list[str]
    """Where those were not enough, the columns of which any one, if freed, would be."""

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, enc_hook=str)

    def __repr__(self) -> str:
        if self.options and not self.options[0].changes:
            return self.summary
        lines = []
        for number, option in enumerate(self.options, 1):
            lines.append(f"{number}. {option.text}")
            lines += [f"     {gain.text}" for gain in option.gains]
        return "\n".join(
            [self.summary, *lines, f"Free to change: {named(self.free) if self.free else 'nothing'}.", CAVEAT]
        )


def with_limits(model: Any, **limits: Any) -> Model:
    """A copy of the model that stores these limits on advice, and is saved with them. See `recourse`."""
    model = frozen(model)
    return replace(model, limits=read_limits(model, limits))


def recourse(
    model: Any,
    case: Any,
    want: Any,
    *,
    probability: float | None = None,
    n_options: int = 3,
    time_limit: float = 10.0,
    **limits: Any,
) -> Advice:
    """The cheapest changes that give the class that you `want`, or for a number the range (low, high).

    `want` may also list classes or, for an ordered target, be such as "Yellow or better" or "Yellow or lower".
    With `probability`, the goal is that chance of the class. The limits are:

    changeable, fixed: the only columns that may move, or those that may not.
        By default numbers and ordered columns move, except personal traits such as age.
    up_only, down_only: columns that move one way.
    ranges, levels: {column: (low, high)} in place of the range seen in training; {column: allowed levels}.
    costs: {column: the cost of moving it by its spread}, by default 1.
    max_changes: the most columns to change.

    >>> import glasswood as gw
    >>> loans = gw.demo_loans()
    >>> tree = gw.learner("cart").fit(loans.drop(columns="repaid"), loans["repaid"])
    >>> recourse(tree, loans[tree.predict(loans) == "no"].iloc[0], want="yes").status
    'optimal'
    """
    model, n_options = frozen(model), require_count("n_options", n_options, 1)
    if not time_limit > 0:
        raise GlasswoodError(f"time_limit is {time_limit}. Give a number of seconds above 0.")
    allowed = read_limits(model, {name: value for name, value in limits.items() if value is not None})
    goal, (frame, matrix) = read_goal(model, want, probability), one_case(model, case)
    free, deadline = free_columns(model, allowed), time.monotonic() + time_limit
    names, outputs = [model.schema.columns[index].name for index in free], model.encoded_outputs(matrix)
    space = _space(model, matrix, free, allowed)
    if goal.is_met(outputs)[0]:
        summary = f"No change is needed: the answer is already {answer_text(model, outputs[0])}."
        return Advice("optimal", [Option({}, 0.0, model.answers(outputs).tolist()[0], summary)], summary, names, [])

    barred = _barring_rule(goal, matrix, free)
    found, is_proved = list[Changes](), not free or bool(barred)
    if model.form.readable and not is_proved:
        with suppress(Unproved):
            for changes in islice(Proof(space, goal, allowed.max_changes, deadline).cheapest_first(), n_options):
                found.append(changes)
                is_proved = True
            is_proved = True
    if not is_proved:
        found = beam.search(space, goal, allowed.max_changes, max(deadline, time.monotonic() + time_limit / 4))
    options = _checked(goal, space, frame, found[:n_options])
    if options:
        is_best = is_proved and len(options) == len(found)
        summary = f"To get {goal.text}, " + (
            "the cheapest change comes first:" if is_best else "these work, though cheaper ones may exist:"
        )
        return Advice("optimal" if is_best else "found", options, summary, names, [])
    if not is_proved or found:
        summary = f"No way to get {goal.text} was found, but one may exist. Free more columns, or allow more time."
        return Advice("gave_up", [], summary, names, [])
    obstacle, helpers = _obstacle(goal, matrix, free, allowed, deadline)
    if barred:
        rule = f"Policy rule {barred} decides this case, as {policy_rules(model)[barred - 1][0]}, which may not change."
        obstacle = f"{rule} {obstacle}" if helpers else rule
    return Advice("impossible", [], f"No allowed change gives {goal.text}. {obstacle}", names, helpers)


def _barring_rule(goal: Goal, case: np.ndarray, free: list[int]) -> int:
    """The number of a policy rule that denies the goal whatever the free columns hold, or 0."""
    for number, rule in enumerate(goal.model.overrides, 1):
        fixed = [each for each in rule.clauses if each.column not in free]
        if all(each.holds(case[each.column])[0] for each in fixed):
            if goal.is_met(goal.model.settled(np.array([rule.outputs])))[0]:
                return 0
            if len(fixed) == len(rule.clauses):
                return number
    return 0


def _space(model: Model, case: np.ndarray, free: list[int], limits: Limits) -> Space:
    return Space(model, case, {index: axis(model, index, float(case[index, 0]), limits) for index in free})


def _checked(goal: Goal, space: Space, frame: pd.DataFrame, found: list[Changes]) -> list[Option]:
    """Those that meet the goal when their values, as they are shown, go through the model like any others."""
    if not found:
        return []
    model, columns = goal.model, goal.model.schema.columns
    case = dict(zip(frame.columns, frame.to_numpy(object)[0], strict=True))
    written = [
        {
            columns[index].name: space.axes[index].written(value, case[columns[index].name])
            for index, value in sorted(each.items())
        }
        for each in found
    ]
    names = [name for name in model.kinds_ if name in case]
    cells = np.array([[each.get(name, case[name]) for name in names] for each in written], object)
    changed = pd.DataFrame(cells, columns=names, dtype=object)
    changed.attrs = frame.attrs  # They say which codes were read already.
    outputs = model.outputs(changed)
    options = []
    for changes, shown, own, answer, is_met in zip(
        found, written, outputs, model.answers(outputs).tolist(), goal.is_met(outputs), strict=True
    ):
        if not is_met:
            continue
        moves = [_move_text(model, index, space.case[index, 0], value) for index, value in sorted(changes.items())]
        cost = space.cost(changes)
        text = f"Had {either(moves, 'and')}, the answer would be {answer_text(model, own)}. Cost {rounded(cost, 3)}."
        options.append(Option(shown, cost, answer, text, gains(model, space.case, space.cases([changes]))))
    return options


def _move_text(model: Model, index: int, old: float, new: float) -> str:
    name = printable(model.schema.columns[index].name)
    return f"{name} been {value_text(model, index, new)} instead of {value_text(model, index, old)}"


def _obstacle(goal: Goal, case: np.ndarray, free: list[int], limits: Limits, deadline: float) -> tuple[str, list[str]]:
    """Which limit is in the way, found by lifting each in turn."""
    model = goal.model

    def is_possible(columns: list[int], lifted: Limits) -> bool:
        space = _space(model, case, columns, lifted)
        return any(islice(Proof(space, goal, lifted.max_changes, deadline).cheapest_first(), 1))

    said = "" if free else "Every column that the model uses is fixed. "
    columns, texts = model.schema.columns, {model.schema.source(index) for index in model.inputs.from_text}
    names = {index: columns[index].name for index in model.inputs.given if index not in texts}
    with suppress(Unproved):
        if not model.form.readable:
            return said.strip(), []
        if not is_possible(sorted(model.form.columns), Limits()):
            return f"{said}The model gives it to no case within the ranges seen in training.", []
        if limits.max_changes and is_possible(free, replace(limits, max_changes=None)):
            return f"It takes more than {limits.max_changes} changed column{'s' * (limits.max_changes > 1)}.", []
        for words, lifted in (
            ("directions", replace(limits, up_only=(), down_only=())),
            ("ranges and levels", replace(limits, ranges={}, levels={})),
        ):
            if lifted != limits and is_possible(free, lifted):
                return f"The allowed {words} are in the way.", []
        held = (index for index, name in names.items() if index not in free and not is_personal(name, limits))
        helpers = [
            names[index] for index in islice((each for each in held if is_possible([*free, each], limits)), MOST_HINTS)
        ]
        if helpers:
            return f"{said}It would help to free {either([*map(printable, helpers)])}.", helpers
        if texts:
            return f"{said}It may take other words in {named([columns[index].name for index in sorted(texts)])}.", []
        return f"{said}It takes a personal trait, or more than one limit lifted.", []
    return said.strip() or "The free columns are not enough.", []
