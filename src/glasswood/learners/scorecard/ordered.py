"""A card for an ordered target: lines are sought for the levels' ranks, and then weighted as a cumulative logit."""

from dataclasses import replace

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Target
from glasswood.learners.cumulative import fit_cumulative
from glasswood.learners.scorecard.card import Points, whole
from glasswood.models.additive import Additive
from glasswood.models.terms import TermTable

TRUST_IN_SEARCH = 100.0
"""The ridge that holds standardised weights near the search's own, which have had a teacher's help."""


def as_amounts(ranked: Dataset) -> Dataset:
    """Each level as the share of rows below its middle. At no effect, that is the cumulative logit's own gradient."""
    middles = np.cumsum(ranked.prior) - ranked.prior / 2
    return replace(ranked, target=Target(ranked.target.name), y=middles[ranked.y])


def with_cuts(
    card: Additive, ranked: Dataset, directions: np.ndarray, points: Points | None
) -> tuple[Additive, np.ndarray]:
    """The score and its cut points, from a card for `as_amounts`. Lines of a monotone column keep their signs."""
    values = TermTable(card.terms).values(ranked.matrix).T
    means = np.average(values, axis=0, weights=ranked.weights)
    spreads = np.sqrt(np.average((values - means) ** 2, axis=0, weights=ranked.weights))
    spreads[spreads == 0] = 1
    features, found = (values - means) / spreads, card.weights[:, 0] * spreads
    signs = np.sign(found) * [any(directions[each.column] for each in term) for term in card.terms]
    weights = found * max(fit_cumulative((features @ found)[:, None], ranked, 1e-3).weights[0], 0)
    fit = fit_cumulative(features, ranked, TRUST_IN_SEARCH, features @ weights)
    if ((weights + fit.weights) * signs >= 0).all():
        weights = weights + fit.weights
    if points:
        # The cuts, fitted last, stand in for the intercept.
        curvature = np.pad(fit.curvature, (1, 0)) + np.eye(1 + len(weights))
        steps = np.append(1, spreads) * points.worth
        weights = whole(np.append(0, weights)[:, None], steps, np.append(0, signs), curvature[None])[1:, 0]
    else:
        weights = weights / spreads
    worth, start = points.worth if points else 1.0, 0.0
    cuts = fit_cumulative(features[:, :0], ranked, 0, values @ weights * worth).cuts / worth
    if points and points.anchor:
        even = points.anchor.even(worth)
        start, cuts = round(even - cuts[0]), even + _apart(cuts - cuts[0])
    elif points:
        cuts = _apart(cuts)
    kept = np.flatnonzero((weights != 0) | (found == 0))  # A forced column is shown even where it earns no weight.
    terms, scaling = tuple(card.terms[index] for index in kept), (worth, None, points.anchor) if points else ()
    return Additive(np.array([start]), terms, weights[kept, None], "identity", *scaling), cuts


def _apart(cuts: np.ndarray) -> np.ndarray:
    """Whole, and at least a point from each other, so that no level loses all its chance."""
    ranks = np.arange(len(cuts))
    return np.maximum.accumulate(np.round(cuts) - ranks) + ranks
