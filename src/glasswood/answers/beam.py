"""A bounded search for changes, where no proof is in reach."""

import time

import numpy as np

from glasswood.answers.goal import Goal
from glasswood.answers.moves import Axis
from glasswood.answers.space import Changes, Space

BEAM = 12
MOST_DEPTH = 8
MOST_COLUMNS = 40
TRIMMED = 12
SHARES_OF_REACH = np.array([0.02, 0.06, 0.15, 0.3, 0.55, 1])


def search(space: Space, goal: Goal, most_changes: int | None, deadline: float) -> list[Changes]:
    """Add one change at a time to the most promising sets, then trim those that work. Cheapest first, no supersets."""
    tries = {column: _tries(axis) for column, axis in space.axes.items()}
    start = goal.shortfall(goal.model.encoded_outputs(space.case))[0]
    beam: list[Changes] = [{}]
    working: list[Changes] = []
    for depth in range(min(most_changes or MOST_DEPTH, len(tries))):
        grown = [
            each | {column: value}
            for each in beam
            for column, own in tries.items()
            if column not in each
            for value in own
        ]
        grown = list({frozenset(each.items()): each for each in grown}.values())
        if not grown or (depth and time.monotonic() > deadline):
            break
        outputs = goal.model.encoded_outputs(space.cases(grown))
        is_met, gains = goal.is_met(outputs), start - goal.shortfall(outputs)
        working += [each for each, met in zip(grown, is_met, strict=True) if met]
        gains[is_met] = -np.inf
        by_gain, by_value = np.argsort(-gains), np.argsort(-gains / list(map(space.cost, grown)))
        beam = [
            grown[index]
            for index in dict.fromkeys([*by_gain[: BEAM // 2], *by_value[: BEAM // 2]])
            if not is_met[index]
        ]
        if not depth:
            ranked = dict.fromkeys(column for index in by_gain for column in grown[index])
            tries = {column: tries[column] for column in list(ranked)[:MOST_COLUMNS]}
    by_columns = {frozenset(each): each for each in sorted(working, key=space.cost, reverse=True)}
    trimmed = [_trimmed(space, goal, each) for each in sorted(by_columns.values(), key=space.cost)[:TRIMMED]]
    kept: list[Changes] = []
    for changes in sorted(trimmed, key=space.cost):
        if not any(earlier.keys() <= changes.keys() for earlier in kept):
            kept.append(changes)
    return kept


def _tries(axis: Axis, shares: np.ndarray = SHARES_OF_REACH) -> list[float]:
    return list(
        dict.fromkeys(axis.along(run, round(share * run.n_steps)) for run in axis.runs([])[1:] for share in shares)
    )


def _trimmed(space: Space, goal: Goal, changes: Changes) -> Changes:
    """Take back as much of each change, dearest first, as the goal allows."""
    for column in sorted(changes, key=lambda each: -space.axes[each].cost(changes[each])):
        axis, others = space.axes[column], {each: value for each, value in changes.items() if each != column}
        nearer = [others]
        for run in axis.runs([])[1:]:
            reach = min(run.n_steps, (axis.cost(changes[column]) - run.cost) / (run.step_cost or 1))
            steps = np.unique(np.linspace(0, reach, 64).astype(int)).tolist() if reach >= 0 else []
            nearer += [others | {column: axis.along(run, each)} for each in steps]
        is_met = goal.is_met(goal.model.encoded_outputs(space.cases(nearer)))
        changes = min([changes, *(each for each, met in zip(nearer, is_met, strict=True) if met)], key=space.cost)
    return changes
