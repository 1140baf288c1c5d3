"""The parts of the scorecard's search, each against an independent answer."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression, lsq_linear
from sklearn.linear_model import LogisticRegression, Ridge

from glasswood.data.dataset import build_dataset
from glasswood.data.far_values import find_codes
from glasswood.learners.scorecard.axes import learn_axes
from glasswood.learners.scorecard.blocks import free_line, piece
from glasswood.learners.scorecard.codes import with_codes
from glasswood.learners.scorecard.freezing import term_of
from glasswood.learners.scorecard.groups import group_levels
from glasswood.learners.scorecard.isotonic import course_of
from glasswood.learners.scorecard.knots import place_knots
from glasswood.learners.scorecard.likelihood import Likelihood, minimise, signed_solution
from glasswood.learners.scorecard.points import whole
from glasswood.learners.scorecard.pruning import pruned
from glasswood.learners.scorecard.sequences import named_order
from glasswood.learners.scorecard.sides import Side, product_values
from glasswood.models.terms import TermTable
from synthetic import mixed_table

NO_SIGN = np.zeros(1, int)


def axes_of(seed=0, n_rows=900, apart=(-99, np.nan)):
    """A count from 0 to 14 with a code and blanks, and a category with blanks."""
    random = np.random.default_rng(seed)
    count = random.choice([*range(15), *apart], n_rows)
    table = pd.DataFrame({"count": count, "town": random.choice([*"uvwxyz", None], n_rows)})
    data = with_codes(build_dataset(table, random.normal(size=n_rows), "regression"), None)
    return data, *learn_axes(data, data.usable), random


def misfit(features, curve, weights):
    design = np.column_stack([np.ones(len(curve)), *features]) * np.sqrt(weights)[:, None]
    wanted = curve * np.sqrt(weights)
    return ((design @ np.linalg.lstsq(design, wanted)[0] - wanted) ** 2).sum() / 2


def test_the_terms_that_are_frozen_are_the_sides_that_were_searched():
    data, count, town, _ = axes_of()
    sides = [Side(count, 3), Side(count, 12), Side(count, 2, end=6), Side(count, 4, end=9), Side(town, slots=(0, 2))]
    sides += [side.opposite for side in sides]
    terms = [(side,) for side in sides] + [
        (Side(axis, slots=(slot,)),) for axis in (count, town) for slot in axis.apart
    ]
    terms += [(side, Side(town, slots=(1,), negated=True)) for side in sides if side.axis is count]
    assert len(count.apart) == 2
    for term in terms:
        frozen, sign = term_of(free_line(term[0], 1)._replace(term=term))
        assert_allclose(sign * TermTable([frozen]).values(data.matrix)[0], product_values(term), atol=1e-12)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(6))
def test_a_course_is_the_best_fit_with_one_turn_at_most(seed):
    random = np.random.default_rng(seed)
    curve = 20 * random.normal(size=12).cumsum()
    weights = random.random(12) + 0.1

    def two_runs(turn, rises):
        first = isotonic_regression(curve[:turn], weights=weights[:turn], increasing=rises).x
        second = isotonic_regression(curve[turn:], weights=weights[turn:], increasing=not rises).x
        return np.append(first, second)

    fitted = course_of(curve[:, None], curve[:, None], weights[:, None], 0)[1][:, 0]
    least = min(weights @ (two_runs(turn, rises) - curve) ** 2 for turn in range(1, 12) for rises in (True, False))
    assert weights @ (fitted - curve) ** 2 == pytest.approx(least)
    stated = course_of(curve[:, None], curve[:, None], weights[:, None], -1)[1][:, 0]
    assert_allclose(stated, isotonic_regression(curve, weights=weights, increasing=False).x)


@pytest.mark.kernels
@pytest.mark.parametrize("slides", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_knots_gain_what_least_squares_says_and_nearly_the_most(seed, slides):
    _, count, _, random = axes_of(seed)
    curve = random.random(15).cumsum() ** 2
    weights = count.cases[:15]

    def gain(edges):
        if slides:
            features = [np.interp(count.centres, count.edges[[low, high]], [0, 1]) for low, high in pairwise(edges)]
        else:
            features = [np.arange(15) >= edge for edge in edges]
        return misfit([], curve, weights) - misfit(features, curve, weights)

    knots = place_knots(count, curve[:, None], weights[:, None], 0.0, 2, slides=slides)
    assert knots.gain == pytest.approx(gain(knots.edges))
    assert knots.gain > 0.99 * max(map(gain, combinations(range(1, 15), 2 + slides)))


@pytest.mark.kernels
def test_levels_with_like_effects_are_grouped_and_the_middle_group_scores_nothing():
    _, _, town, _ = axes_of()
    curve = np.array([[-1], [0.01], [1], [-1.02], [0], [0.98]])
    assert sorted(group_levels(town, curve, town.cases[:6, None], 1.0, 9)) == [(0, 3), (2, 5)]
    assert len(group_levels(town, curve, town.cases[:6, None], 1.0, 1)) == 1


@pytest.mark.parametrize("seed", range(6))
def test_pruned_weights_are_those_of_a_fresh_fit(seed):
    # Blanks go with the typical case's nearest knot, which a join may move. Without them joins are exact.
    data, count, town, random = axes_of(seed, apart=())
    lines = [piece(count, cut, cut + 3, NO_SIGN) for cut in (1, 4, 7, 10)]
    lines += [free_line(Side(town, slots=(slot,)), 1) for slot in range(1, 6)]
    y = data.matrix[0] / 5 + np.isin(town.slots, [1, 2]) + random.normal(size=len(data))

    def fitted(lines):
        design = np.array([np.ones(len(y)), *(product_values(line.term) for line in lines)])
        covariance = np.linalg.inv(design @ design.T)
        return (covariance @ design @ y)[1:, None], covariance[1:, None, 1:, None]

    kept, weights = pruned(lines, *fitted(lines), (), 4.0, 60, 99)
    assert 2 <= len(kept) <= 4
    assert_allclose(weights, fitted(kept)[0])


@pytest.mark.parametrize("seed", range(10))
def test_weights_with_signs_are_scipy_s(seed):
    random = np.random.default_rng(seed)
    design = random.normal(size=(30, 8)) + random.normal(size=(30, 1))
    y = random.normal(size=30)
    signs = random.integers(-1, 2, 8)
    oracle = lsq_linear(design, y, (np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)), method="bvls")
    assert_allclose(signed_solution(design.T @ design, design.T @ y, signs), oracle.x, atol=1e-8)


@pytest.mark.parametrize(("task", "n_classes"), [("regression", 2), ("classification", 2), ("classification", 3)])
def test_weights_are_scikit_learn_s_ridge_weights(task, n_classes):
    data = build_dataset(*mixed_table(task, 300, n_classes=n_classes), task)
    design = np.array([np.ones(300), *(axis.slots > axis.typical for axis in learn_axes(data, data.usable)[:3])])
    truth = Likelihood.of(data)
    start = np.full((4, truth.n_scores), 3.0) * np.arange(1, truth.n_scores + 1)  # Undamped steps diverge from here.
    fit = minimise(truth, design, start, np.array([[1e-4], [2], [2], [2]]) + 0 * start, 0 * start, 60, 1e-8)
    oracle = Ridge(2) if task == "regression" else LogisticRegression(alpha=2, tol=1e-10, max_iter=999)
    assert fit.has_converged
    assert_allclose(fit.weights[1:].T, np.atleast_2d(oracle.fit(design[1:].T, data.standard_y).coef_), atol=2e-3)


def test_rounding_errors_are_made_up_for():
    random = np.random.default_rng(0)
    design = np.vstack([np.ones(500), random.normal(size=(12, 500)) / 4 + random.normal(size=500)])
    weights = 5 * random.normal(size=(13, 30))
    rounded = np.hstack([whole(each[:, None], np.sign(each[:, None]), design @ design.T) for each in weights.T])
    assert (rounded == rounded.round()).all() and (rounded * weights >= 0).all()
    assert (
        np.square((rounded - weights).T @ design).mean() < np.square((weights.round() - weights).T @ design).mean() / 2
    )


@pytest.mark.parametrize(
    ("amounts", "extras", "codes"),
    [
        (range(300, 850), [-7] * 9 + [-8] * 4, (-8, -7)),
        (range(18, 90), [999] * 3, (999,)),
        (range(18, 90), [-999] * 5 + [9999] * 5, (-999, 9999)),
        (range(1, 400), [-1] * 300, (-1,)),
        (range(18, 90), [999], ()),
        (range(1, 100), [99] * 30, ()),
        (range(-20, 90), [-20] * 5, ()),
        (range(1000, 1100), [0] * 50, ()),
    ],
)
def test_far_repeated_values_are_codes(amounts, extras, codes):
    assert find_codes(np.array([*amounts, *extras, np.nan], float)) == codes


@pytest.mark.parametrize(
    "names", [["A1", "A2", "B1", "B5", "C3"], ["A+", "A", "A-", "B+"], ["< 1 year", "1 year", "2 years", "10+ years"]]
)
def test_names_suggest_their_order(names):
    shuffled = sorted(names, reverse=True)
    assert [shuffled[place] for place in named_order(shuffled)] == names
