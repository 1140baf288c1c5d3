"""Fitting a card's points to a table, and finding what a typed card's totals mean."""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from glasswood.data.dataset import Dataset
from glasswood.editing.freedom import Freedom, freedom_of, rises
from glasswood.editing.objective import Ordered, Plain, objective_of
from glasswood.editing.plan import Plan, Scale
from glasswood.editing.terms import part_basis
from glasswood.errors import GlasswoodError
from glasswood.learners.scorecard.learner import POINTS_TO_DOUBLE
from glasswood.learners.scorecard.ordered import whole_cuts
from glasswood.models.phrases import significant
from glasswood.models.terms import TermTable

RIDGE = 1.0
"""On a difference in log-odds. It keeps a row of few cases, or of one class, from running away."""
RIDGE_FOR_NUMBERS = 0.1
STIFFNESS = 1e6
"""For each case, of the penalty that holds a direction."""
DAMPING = 1e-5
"""Of the Hessian's diagonal, which is in single precision. It shortens steps, and moves no optimum."""
TOLERANCE = 1e-4
TOLERANCE_SHARE = 1e-6
MOST_STEPS = 60
MOST_HALVINGS = 30
QUOTED_DIGITS = 4
POINTS_IN_SPREAD = 200
"""At least, for a number whose card has no points yet."""


def refitted(plan: Plan, data: Dataset, *, is_whole: bool) -> Plan:
    """With the points that are not fixed, and the start, fitted to these rows."""
    assert plan.scale
    bases = [part_basis(part, data.schema) for part in plan.parts]
    terms = [term for basis in bases for term in basis.terms]
    # One more term holds the place of the row of ones, so that the design is never copied.
    design = TermTable([*terms, terms[0]]).values(data.matrix)
    design[-1] = 1
    objective = objective_of(design, data, plan.scale.side)
    freedom = freedom_of(plan, data)
    worth = plan.scale.worth / (data.spread if data.target.is_numeric else 1)
    by_score = np.eye(len(plan.start))
    n_offsets = len(objective.offsets)
    to_point = block_diag(np.kron(block_diag(*(basis.weights for basis in bases)), by_score), np.eye(n_offsets))
    ridge = RIDGE_FOR_NUMBERS if data.target.is_numeric else RIDGE
    natural = replace(freedom, fixed=freedom.fixed * worth)
    guess = _as_written(plan, freedom, data, objective.offsets / worth) * worth
    found, hessian = _minimum(objective, to_point, natural, ridge, STIFFNESS * data.weights.sum(), guess)

    exact = found[:-n_offsets].reshape(freedom.fixed.shape) / worth
    is_free = freedom.free.any(axis=1, keepdims=True)
    points = np.where(is_free, exact.round(4).round() + 0.0 if is_whole else exact, freedom.fixed)
    # The offsets make up for the rounding.
    moved = hessian[-n_offsets:, :-n_offsets] @ ((points - exact) * worth).ravel()
    offsets = found[-n_offsets:] - np.linalg.lstsq(hessian[-n_offsets:, -n_offsets:], moved, rcond=DAMPING)[0]
    ends = np.cumsum([len(part.entries) for part in plan.parts])
    parts = [replace(part, points=own) for part, own in zip(plan.parts, np.split(points, ends[:-1]), strict=True)]
    plan = _with_offsets(replace(plan, parts=parts), data, offsets / worth, is_whole)
    _require_directions(plan)
    return plan


def _as_written(plan: Plan, freedom: Freedom, data: Dataset, offsets: np.ndarray) -> np.ndarray:
    """The cells' points and then the offsets, as a start for the search. Most rows change little in an edit."""
    assert plan.scale
    written = np.nan_to_num(np.vstack([part.points for part in plan.parts]))
    points = freedom.fixed + freedom.free @ (freedom.free.T @ written / freedom.free.sum(axis=0)[:, None])
    if not data.target.is_numeric and not data.target.is_ordinal:
        offsets = plan.start - plan.scale.zero_total
    return np.append(points, offsets)


def _minimum(
    objective: Plain | Ordered,
    to_point: np.ndarray,
    freedom: Freedom,
    ridge: float,
    stiffness: float,
    guess: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method. It gives the cells' values and then the offsets, and the loss's Hessian in those.

    A direction is a stiff spring on each difference that would break it. Each step finds which springs are pressed.
    """
    by_score = np.eye(freedom.fixed.shape[1])
    n_offsets = len(objective.offsets)
    free = block_diag(np.kron(freedom.free, by_score), np.eye(n_offsets))
    shrunk, rising = (
        np.pad(np.kron(each, by_score), ((0, 0), (0, n_offsets))) for each in (freedom.shrunk, freedom.rising)
    )
    prior = ridge * shrunk.T @ shrunk

    def penalised(values: np.ndarray, point: np.ndarray) -> float:
        broken = np.minimum(rising @ values, 0)
        return objective.loss(point) + values @ prior @ values / 2 + stiffness * broken @ broken / 2

    flat = np.append(freedom.fixed.ravel(), objective.offsets)
    values = min(flat, guess, key=lambda each: penalised(each, to_point @ each))
    point = to_point @ values
    after = penalised(values, point)
    for _ in range(MOST_STEPS):
        pull, hessian = objective.slopes(point)
        hessian = to_point.T @ hessian @ to_point
        pull = free.T @ (to_point.T @ pull - prior @ values)
        curvature = free.T @ (hessian + prior) @ free
        curvature += np.diag(DAMPING * curvature.diagonal() + 1e-9)
        step = free @ _sprung_step(curvature, pull, rising @ free, rising @ values, stiffness)
        before = after
        for _ in range(MOST_HALVINGS):
            point = to_point @ (values + step)
            after = penalised(values + step, point)
            if after <= before:
                break
            step /= 2
        values = values + step
        if before - after < TOLERANCE + TOLERANCE_SHARE * before:
            return values, hessian
    raise GlasswoodError(f"The refit did not converge in {MOST_STEPS} steps. Join rows that hold few cases.")


def _sprung_step(
    curvature: np.ndarray, pull: np.ndarray, rising: np.ndarray, gaps: np.ndarray, stiffness: float
) -> np.ndarray:
    is_pressed = gaps < 0
    for _ in range(MOST_STEPS):
        springs = rising[is_pressed]
        step = np.linalg.solve(
            curvature + stiffness * springs.T @ springs, pull - stiffness * gaps[is_pressed] @ springs
        )
        is_broken = gaps + rising @ step < 0
        if (is_broken == is_pressed).all():
            break
        is_pressed = is_broken
    return step


def _with_offsets(plan: Plan, data: Dataset, offsets: np.ndarray, is_whole: bool) -> Plan:
    """`offsets` are in points, and take the total to be 0 at the start."""
    assert plan.scale
    if data.target.is_ordinal:
        cuts = offsets + plan.start[0]
        return replace(plan, cuts=whole_cuts(cuts) if is_whole else cuts)
    if plan.is_start_fixed:
        return replace(plan, scale=replace(plan.scale, zero_total=_plain(plan.start[0] - offsets[0])))
    if data.target.is_numeric:
        offsets = offsets + data.prior / plan.scale.worth
    start = offsets + plan.scale.zero_total
    return replace(plan, start=start.round() + 0.0 if is_whole else start)


def _require_directions(plan: Plan) -> None:
    for part in plan.parts:
        steps = rises(part, plan.directions)
        is_broken = (steps @ part.points < -1e-6).any(axis=1)
        if is_broken.any():
            entry = part.entries[int(np.flatnonzero(steps[is_broken.argmax()])[-1])]
            raise entry.error(
                "points", f"{part.title}'s points run against its direction. Empty 'direction' to allow it."
            )


def calibrated(plan: Plan, totals: np.ndarray, data: Dataset) -> Plan:
    """With the scale at which these totals, one for each row, best fit the outcomes. No row's points change."""
    spread = totals.std() or 1.0
    design = np.array([(totals - totals.mean()) / spread, np.ones(len(totals))])
    objective = objective_of(design, data, 1)
    one_weight = Freedom(np.zeros((1, 1)), np.ones((1, 1)), np.ones((1, 1)), np.empty((0, 1)))
    found = _minimum(
        objective, np.eye(1 + len(objective.offsets)), one_weight, RIDGE_FOR_NUMBERS, 0, np.append(1, objective.offsets)
    )[0]
    slope = found[0] / spread or 1e-9
    worth = math.log(2) / _plain(math.log(2) / abs(slope))
    if not data.target.is_ordinal:
        return replace(plan, scale=Scale(worth, _plain(totals.mean() - found[1] / slope), 1 if slope > 0 else -1))
    if slope < 0:
        raise GlasswoodError(
            f"The card's totals fall as {data.target.name!r} rises. State its order the other way round with --kind."
        )
    return replace(plan, scale=Scale(worth), cuts=np.array([_plain(cut) for cut in totals.mean() + found[1:] / slope]))


def _plain(points: float) -> float:
    """As the card's notes will quote it."""
    return significant(float(points), QUOTED_DIGITS)


def usual_scale(data: Dataset, side: int) -> Scale:
    if data.target.is_numeric:
        return Scale(10.0 ** math.floor(math.log10(data.spread / POINTS_IN_SPREAD)))
    return Scale(math.log(2) / POINTS_TO_DOUBLE, side=side)
