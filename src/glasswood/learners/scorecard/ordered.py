"""A card for an ordered target: lines are sought for the levels' ranks, and then weighted as a cumulative logit."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replaced
from scipy.linalg import block_diag

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Target
from glasswood.learners.cumulative import fit_cumulative
from glasswood.learners.scorecard.draft import Draft
from glasswood.learners.scorecard.likelihood import signed_solution
from glasswood.learners.scorecard.points import Points
from glasswood.models.additive import Additive

TRUST_IN_SEARCH = 100.0
"""The ridge that holds standardised weights near the search's own, which have had a teacher's help."""


def as_amounts(ranked: Dataset) -> Dataset:
    """Each level as the share of rows below its middle. At no effect, that is the cumulative logit's own gradient."""
    middles = np.cumsum(ranked.prior) - ranked.prior / 2
    return replace(ranked, target=Target(ranked.target.name), y=middles[ranked.y])


def ordered_score(ranked: Dataset, points: Points, draft: Draft) -> Additive:
    """From a draft for `as_amounts`."""
    card = _in_log_odds(draft, ranked).written(points)
    return replaced(card, intercept=np.zeros(1), anchor=points.anchor if points.has_base else None)


def with_cuts(card: Additive, ranked: Dataset) -> tuple[Additive, np.ndarray]:
    """The score, and its cut points."""
    assert card.point
    no_features = np.empty((len(ranked), 0))
    cuts = fit_cumulative(no_features, ranked, 0, card.totals(ranked.matrix)[:, 0] * card.point).cuts / card.point
    if not card.anchor:
        return card, whole_cuts(cuts)
    even = card.anchor.even(card.point)
    return replaced(card, intercept=np.array([float(round(even - cuts[0]))])), even + whole_cuts(cuts - cuts[0])


def _in_log_odds(draft: Draft, ranked: Dataset) -> Draft:
    """The cuts, fitted last, stand in for the start."""
    values = draft.design(ranked.matrix)[1:].T
    centred = values - np.average(values, axis=0, weights=ranked.weights)
    spreads = np.sqrt(np.average(centred**2, axis=0, weights=ranked.weights))
    spreads[spreads == 0] = 1
    features = centred / spreads
    found = draft.weights[1:, 0] * spreads
    found *= max(fit_cumulative((features @ found)[:, None], ranked, 1e-3).weights[0], 0)
    fit = fit_cumulative(features, ranked, TRUST_IN_SEARCH, features @ found)
    hessian = block_diag(1, (fit.curvature + TRUST_IN_SEARCH * np.eye(len(found))) * np.outer(spreads, spreads))
    weights = signed_solution(hessian, hessian @ np.append(0, (found + fit.weights) / spreads), draft.signs[:, 0])
    return replace(draft, weights=weights[:, None], hessian=hessian)


def whole_cuts(cuts: np.ndarray) -> np.ndarray:
    """Whole, and at least a point from each other, so that no level loses all its chance."""
    ranks = np.arange(len(cuts))
    return np.maximum.accumulate(np.round(cuts) - ranks) + ranks
