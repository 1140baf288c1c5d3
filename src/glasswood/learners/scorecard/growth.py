"""Adding to the teacher the sharp steps and the pairs that clearly earn their place.

A candidate takes a score test beside everything that the teacher holds. It must gain more than the luckiest of all the
candidates would on noise, and a pair must also lower the loss by a share that a reader would care about.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.proposals import Pairing, best_step, corners, menu, sharpened
from glasswood.learners.scorecard.sides import Term, product_values
from glasswood.learners.scorecard.teacher import SHARP_VARIANCE, Teacher

MOST_ROUNDS = 8
TERMS_A_ROUND = 4
STEPS_A_ROUND = 4
PAIRS_SHORTLISTED = 12
PAIRS_SHARPENED = 4
PAIR_PROMISE = 0.15
STEP_PROMISE = 0.2
"""The share of its price that a candidate must show in the quick score, which understates it."""
FALSE_ALARMS = 0.03
"""The chance that a table with no such term is given one."""
TESTS_IN_COLUMN = 100
"""More than it has cuts: a step must be beyond doubt, as a smooth curve reads better."""
TESTS_IN_CELL = 0.5
"""Neighbouring cuts say much the same, so they count as fewer tests than they are."""
PRICE_WITHIN_GRID = 0.7
"""As a share. A pair that has earned its place has fewer cells to be lucky among."""
WORTH_OF_STEP = 0.0005
WORTH_OF_CELL = 0.0015
WORTH_OF_GRID = 0.006
"""Shares of the loss: for a step, one more cell of a grid, and the first grid."""
DEARER_BY_GRID = 0.3
"""Each grid raises the next one's worth by this share."""
MOST_GRIDS = 6
MOST_ROWS_OF_GRID = 4
CELL_SHARE = 0.4
"""Of a row's least cases, in each of a pair's four cells."""


def grow(teacher: Teacher, pairable: Sequence[Axis], knowledge: Knowledge, most_terms: int) -> None:
    sides = [side for axis in pairable for side in menu(axis, teacher.curve(axis), knowledge.slides)]
    pairing = Pairing(sides, teacher.design.shape[1])

    def is_wanted(term: Term) -> bool:
        return _worth(term, teacher.terms) < np.inf and _fits_grid(term, teacher.terms)

    for index in range(MOST_ROUNDS):
        state = teacher.state
        step_price = _luck(teacher, TESTS_IN_COLUMN * len(teacher.bases))
        cell_price = _luck(teacher, pairing.n_tests * TESTS_IN_CELL)
        steps = [
            (side,) for axis in teacher.bases if (side := best_step(axis, state, least_gain=STEP_PROMISE * step_price))
        ]
        cells = []
        if pairing.n_tests:
            least_gain = PAIR_PROMISE * max(cell_price, WORTH_OF_CELL * teacher.scale)
            found = pairing.shortlist(state, PAIRS_SHORTLISTED, least_gain, is_wanted)
            held: list[Term] = [term for term in teacher.terms if len(term) == 2]
            found += [
                new for term in found[:PAIRS_SHARPENED] + held for new in sharpened(term, state, knowledge.slides)
            ]
            found += [(term[0], other[1]) for term in held for other in _grid_of(term, held)]
            found = [term for term in dict.fromkeys(found) if is_wanted(term) and _has_cases(term, teacher)]
            cells = list(dict.fromkeys(cell for term in found for cell in corners(term)))
        candidates = [term for term in steps + cells if term not in teacher.terms]
        earned = _earned(teacher, candidates, knowledge, (step_price, cell_price), most_terms - len(teacher.terms))
        if not earned:
            return
        teacher.add(earned)
        teacher.fit(STEPS_A_ROUND)
        # A column of spikes would give steps for ever, and a block could show none of them.
        if index and all(len(term) == 1 for term in earned):
            return


def _luck(teacher: Teacher, n_tests: float) -> float:
    """The gain that the best of so many useless terms seldom reaches."""
    return float(chdtri(teacher.state.likelihood.freedom, min(FALSE_ALARMS / max(n_tests, 1), 1)) / 2)


def _has_cases(term: Term, teacher: Teacher) -> bool:
    """Whether each of its four cells has enough."""
    first, second = (side.values > 0.5 for side in term)
    cases = np.bincount(2 * first + second, teacher.cases, 4)
    return bool(cases.min() >= CELL_SHARE * min(side.axis.least_cases for side in term))


def _earned(
    teacher: Teacher, candidates: list[Term], knowledge: Knowledge, prices: tuple[float, float], most: int
) -> list[Term]:
    """The candidates that pass, best first, each tested beside those before it."""
    if not candidates:
        return []
    state = teacher.state
    n_scores = state.likelihood.n_scores
    values = np.array([product_values(term) for term in candidates])
    cross = state.hessian(teacher.design, values)
    followers = teacher.covariance @ cross
    information = state.hessian(values) - cross.T @ followers + np.eye(cross.shape[1]) / SHARP_VARIANCE
    pulls = (values @ state.gradients.T).ravel() - followers.T @ teacher.imbalance
    doubts = _dispersions(teacher, values) * [
        max(teacher.clustering[side.axis] for side in term) for term in candidates
    ]
    skews = _skews(teacher, values)
    signs = np.array([knowledge.sign(term) for term in candidates])
    places = np.arange(len(pulls)).reshape(-1, n_scores)
    is_open = np.array([knowledge.can_hold(term) for term in candidates])
    earned: list[Term] = []
    while len(earned) < min(most, TERMS_A_ROUND):
        own = information[places[:, :, None], places[:, None]] + np.eye(n_scores) * 1e-9
        weights = np.linalg.solve(own, pulls[places][..., None])[..., 0]
        gains = (weights * pulls[places]).sum(axis=1) / 2 * _tempered(weights * skews)
        held = teacher.terms + earned
        for index in np.argsort(-gains * is_open, kind="stable").tolist():
            term = candidates[index]
            if not is_open[index] or gains[index] < min(prices):
                return earned
            is_sure = gains[index] / doubts[index] > prices[len(term) - 1] * (
                PRICE_WITHIN_GRID if _grid_of(term, held) else 1
            )
            is_worth = gains[index] > _worth(term, held) * teacher.scale
            if is_sure and is_worth and weights[index, 0] * signs[index] >= 0 and _fits_grid(term, held):
                break
        else:
            return earned
        earned.append(term)
        is_open[index] = False
        followers = np.linalg.solve(own[index], information[places[index]]).T
        pulls = pulls - followers @ pulls[places[index]]
        information = information - followers @ information[places[index]]
    return earned


def _skews(teacher: Teacher, values: np.ndarray) -> np.ndarray:
    """(candidates, scores): how fast the curvature within each grows with its weight. It is 1 for a very rare class."""
    state = teacher.state
    if state.likelihood.link == "identity" or state.likelihood.loadings is not None:
        return np.zeros((len(values), state.likelihood.n_scores))
    return (values @ (state.curvatures * (1 - 2 * state.expected)).T) / (values @ state.curvatures.T + 1e-12)


def _tempered(excesses: np.ndarray) -> np.ndarray:
    """The likelihood ratio as a share of the score test, for a count that exceeds its mean by these shares of it.

    A few events of a rare class in a small cell would otherwise look beyond doubt.
    """
    excess = np.maximum(excesses.max(axis=1), 1e-3)
    return 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2


def _dispersions(teacher: Teacher, values: np.ndarray) -> np.ndarray:
    """For each candidate, how much wider than the model expects the residuals are where it varies. At least 1."""
    state = teacher.state
    if state.likelihood.link != "identity":
        return np.ones(len(values))
    squares = (values - values.mean(axis=1, keepdims=True)) ** 2
    seen = squares @ (state.gradients[0] ** 2 / teacher.cases)
    return np.maximum(seen / (squares @ state.curvatures[0] + 1e-300), 1)


def _grid_of(term: Term, held: list[Term]) -> list[Term]:
    """The held terms on the same pair of columns."""
    axes = [side.axis for side in term]
    return [other for other in held if len(other) == 2 and [side.axis for side in other] == axes]


def _worth(term: Term, held: list[Term]) -> float:
    """The share of the loss that it must gain."""
    if len(term) == 1:
        return WORTH_OF_STEP
    if _grid_of(term, held):
        return WORTH_OF_CELL
    n_grids = len({tuple(side.axis for side in other) for other in held if len(other) == 2})
    return WORTH_OF_GRID * (1 + DEARER_BY_GRID * n_grids) if n_grids < MOST_GRIDS else np.inf


def _fits_grid(term: Term, held: list[Term]) -> bool:
    """Whether the grid stays small, and slides along one column at most."""
    if len(term) == 1:
        return True
    grid = [*_grid_of(term, held), term]
    n_sliding = 0
    for sides in zip(*grid, strict=True):
        ends = {side.end for side in sides}
        if None not in ends:
            n_sliding += 1
            n_rows = len(ends | {side.cut for side in sides})
        elif len(ends) > 1:
            return False
        elif sides[0].cut is not None:
            n_rows = 1 + len({side.cut for side in sides})
        else:
            n_rows = len({tuple(slot in side.slots for side in sides) for slot in range(sides[0].axis.n_bins)})
        if n_rows > MOST_ROWS_OF_GRID:
            return False
    return n_sliding <= 1
