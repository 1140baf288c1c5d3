"""A smooth, accurate model for the scorecard to imitate.

On a small table, a search through thousands of candidate terms mostly finds noise. An averaged model has far less of
it, and can label made-up rows too (Buciluă, Caruana and Niculescu-Mizil 2006). This one blends a ridge regression with
trees boosted from it; inner validation stops the boosting and sets the blend.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from glasswood.data.folds import Split
from glasswood.learners.scorecard.grid import GROUP, KIND, ONE, RAMP, STEP, Grid, packed, shape
from glasswood.learners.scorecard.objective import Objective, expectation, products, scores_of
from glasswood.learners.scorecard.oblivious import Recipe, boost
from glasswood.learners.scorecard.shapes import design

LESSON_ROWS = 3000
MOST_MADE_UP = 7000
NEAR_ROWS = 30
MOST_LEVEL_TERMS = 300
HEAD_START = 0.7
"""The share of the ridge regression that boosting starts from."""
TREES_A_CHECK = 15
MOST_CHECKS = 40
USUAL_BLEND = np.array([0.35, 0.7])
BLEND_PULL = 15.0


@dataclass(frozen=True)
class Lesson:
    codes: np.ndarray
    """The real rows, then any made-up ones."""
    objective: Objective
    """With the teacher's answers as targets, and the weight of the real rows shared among all."""
    settling: Objective
    """For the final weights: halfway from those answers to the real outcomes, with made-up rows counting half."""
    held_out: list[np.ndarray]
    """For each split, the loss on each test row of a teacher that never saw it."""


def teach(
    grid: Grid, truth: Objective, splits: Sequence[Split], places: Sequence[np.ndarray], seed: int, *, refit: bool
) -> Lesson:
    """`places` holds each split's columns, then the whole table's. `refit` is for splits that leave rows untrained."""
    random, n_rows = np.random.default_rng(seed), len(truth.weights)
    sources = np.resize(
        random.permutation(n_rows), max(LESSON_ROWS - n_rows, min(2 * n_rows, MOST_MADE_UP // len(truth.targets)))
    )
    codes = np.ascontiguousarray(np.hstack([grid.codes, _made_up_rows(grid, sources, random)]))
    trains = [train for train, _ in splits] + [np.arange(n_rows)] * refit
    start = truth.start()[:, None]
    smooth = _ridge_scores(grid, codes, truth, trains, places) - start
    boosted = _boosted_scores(grid, codes, truth, splits, trains, places, start + HEAD_START * smooth, random) - start
    shares = _blend(truth, splits, start, np.array([_tested(smooth, splits), _tested(boosted, splits)]))
    scores = start + shares[0] * smooth + shares[1] * boosted
    targets = expectation(scores[-1] if refit else scores.mean(axis=0), truth.link)[0]

    def objective(truth_share: float, made_up_share: float) -> Objective:
        outcomes = np.hstack([truth.targets, targets[:, n_rows:]])
        weights = np.append(truth.weights, made_up_share * truth.weights[sources])
        weights *= truth.weights.sum() / weights.sum()
        return Objective(targets + truth_share * (outcomes - targets), weights, truth.link)

    return Lesson(
        codes,
        objective(0, 1),
        objective(0.5, 0.5),
        [truth.take(test).losses(own[:, test]) for own, (_, test) in zip(scores, splits, strict=False)],
    )


def _made_up_rows(grid: Grid, sources: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each source row, with half of its cells taken from the nearest of a few other rows."""
    is_category = grid.axes.fill_bins < 0
    points = (grid.codes.T / np.where(is_category, 1, grid.axes.n_bins)).astype(np.float32, order="C")
    own, others = points[sources], random.integers(0, len(points), (NEAR_ROWS, len(sources)))
    distances = [np.minimum(np.abs(own - points[each]), 0.5) @ np.ones(own.shape[1], np.float32) for each in others]
    donors = others[np.argmin(distances, axis=0), np.arange(len(sources))]
    return np.where(random.random(own.shape[::-1]) < 0.5, grid.codes[:, donors], grid.codes[:, sources])


def _tested(scores: np.ndarray, splits: Sequence[Split]) -> np.ndarray:
    return np.hstack([own[:, test] for own, (_, test) in zip(scores, splits, strict=False)])


def _smooth_lines(grid: Grid, places: np.ndarray) -> np.ndarray:
    """Each level, each column's blanks, and for a number a line that may bend at its middle."""
    shapes, most_levels = [], max(MOST_LEVEL_TERMS // max(len(grid.bins.levels), 1), 3)
    for place in places.tolist():
        n_bins, lowest = int(grid.axes.n_bins[place]), int(grid.axes.knots[place, 0] >= grid.axes.knots[place, 1])
        shapes += [shape(place, GROUP, n_bins)] * bool(grid.codes[place].max() == n_bins)
        if place in grid.bins.levels:
            shapes += [shape(place, GROUP, code) for code in range(min(n_bins - 1, most_levels))]
        elif n_bins - lowest >= 2:
            stops = [n_bins, (lowest + n_bins) // 2][: 1 + (n_bins >= 6)]
            shapes += [shape(place, RAMP, lowest, stop) for stop in stops]
        elif n_bins == 2:
            shapes.append(shape(place, STEP, 1))
    return packed([(each, ONE) for each in shapes])


def _ridge_scores(
    grid: Grid, codes: np.ndarray, truth: Objective, trains: list[np.ndarray], places: Sequence[np.ndarray]
) -> np.ndarray:
    """For each set of training rows, scores on all rows. The first set's evidence gives the penalty (MacKay 1992)."""
    scores: list[np.ndarray] = []
    for index, train in enumerate(trains):
        if not index or not np.array_equal(places[index], places[index - 1]):
            lines = _smooth_lines(grid, places[index])
            values = design(lines, codes, grid.axes, 0, codes.shape[1])
            values[1:] -= values[1:].mean(axis=1, keepdims=True)
            values[1:] /= np.where(lines[:, :1, KIND] == RAMP, values[1:].std(axis=1, keepdims=True) + 0.02, 0.6)
        own, seen = truth.take(train), values.take(train, axis=1)
        weights = np.vstack([own.start(), np.zeros((len(lines), len(own.targets)))])
        if not index:
            penalty = max(len(lines) / 3, 1)
        for _ in range(0 if index else 3):
            ridges = np.append(1e-6, np.full(len(lines), penalty))
            weights, state = own.fit(seen, weights, ridges, 2, 0.5)
            variances = np.diagonal(np.linalg.inv(products(seen, state.curvatures) + np.diag(ridges)), axis1=1, axis2=2)
            determined = (1 - ridges * variances)[:, 1:].sum() * own.noise(state.loss)
            # The evidence is for this model alone; beside trees, a lighter penalty does better.
            penalty = float(np.clip(0.6 * determined / max(np.sum(weights[1:] ** 2), 1e-9), 0.01, 1e5))
        weights = own.fit(seen, weights, np.append(1e-6, np.full(len(lines), penalty)), 8, 1.0)[0]
        scores.append(scores_of(values, weights))
    return np.array(scores)


def _boosted_scores(
    grid: Grid,
    codes: np.ndarray,
    truth: Objective,
    splits: Sequence[Split],
    trains: list[np.ndarray],
    places: Sequence[np.ndarray],
    scores: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """All the boosters grow in step, and stop together when their pooled held-out loss stalls."""
    is_numeric, state = truth.link == "identity", random.integers(2**63, size=1, dtype=np.uint64)
    recipe = Recipe(
        depth=6,
        rate=float(np.clip(0.08 * (len(truth.weights) / 1000) ** (1 / 3), 0.08, 0.4)),
        ridge=8.0 if is_numeric else 2.0,
        row_share=0.8,
        n_columns=int(np.clip(round(0.3 * min(map(len, places))), 1, 24)),
        noise=2.0,
        is_numeric=is_numeric,
    )
    columns = codes, grid.axes.n_bins + 1, grid.axes.fill_bins < 0
    tested = truth.take(np.concatenate([test for _, test in splits]))
    loss = tested.at(_tested(scores, splits)).loss
    for _ in range(MOST_CHECKS):
        earlier, earlier_loss = scores.copy(), loss
        for own, train, allowed in zip(scores, trains, places, strict=False):
            boost(*columns, allowed.copy(), train, truth.targets, truth.weights, recipe, TREES_A_CHECK, state, own)
        loss = tested.at(_tested(scores, splits)).loss
        if loss >= 0.999 * earlier_loss:
            return scores if loss < earlier_loss else earlier
    return scores


def _blend(truth: Objective, splits: Sequence[Split], start: np.ndarray, parts: np.ndarray) -> np.ndarray:
    tested = truth.take(np.concatenate([test for _, test in splits]))
    noise = tested.noise(tested.at(start + parts[1]).loss)

    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        state, away = tested.at(start + np.tensordot(shares, parts, 1)), shares - USUAL_BLEND
        slope = BLEND_PULL * away - np.tensordot(parts, state.gradients, 2) / noise
        return state.loss / noise + BLEND_PULL * away @ away / 2, slope

    return minimize(loss, USUAL_BLEND, jac=True, bounds=[(0, 2)] * 2, method="L-BFGS-B", tol=1e-6).x
