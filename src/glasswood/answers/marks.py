"""The totals for which a card in points gives each class.

Whole points often land exactly on a cut-off, where the last digit of an exponential decides. So the marks are not
worked out from the odds, but found by asking the model. Advice and exports then settle every tie as it does.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glasswood.models.additive import Additive
from glasswood.models.factors import Value
from glasswood.models.model import Model
from glasswood.models.totals import has_whole_totals

TOTAL_DECIMALS = 9
"""Slides give fractions of a point. Totals are kept to so many decimals, so that three thirds make a whole."""
SETTLED_LOG_ODDS = 50
"""This far from every cut, the chances are at their limits and the decision changes no more."""
N_TRIED_TOTALS = 4097
"""Costs can make a class win twice over, so marks are sought between many totals rather than two."""


class Stretch(NamedTuple):
    """The totals from `low` to `high`, both included, in the form's own signs."""

    decided: int
    low: float
    high: float


def stretches(model: Model, card: Additive) -> list[Stretch]:
    """From the lowest total up, by the card's first score. Any class outside an order is taken to have no chance."""
    assert card.point
    reach = SETTLED_LOG_ODDS / card.point + 1
    start = np.full(len(card.intercept), -reach)
    start[0] = 0
    bare = replace(card, intercept=start, terms=((Value(0, 0, 0),),), weights=np.eye(1, len(start)))
    decimals = 0 if has_whole_totals(card) else TOTAL_DECIMALS

    def decide(totals: list[float]) -> list[int]:
        return model.decision.decide(model.settled(bare.outputs(np.array([totals])))).tolist()

    centres = card.scale.cuts if card.scale else [card.origin]
    tried = np.linspace(min(centres) - reach, max(centres) + reach, N_TRIED_TOTALS).round(decimals).tolist()
    decided = decide(tried)
    found = []
    opened = -math.inf
    for (low, answer), (end, final) in pairwise(zip(tried, decided, strict=True)):
        while answer != final:
            high = end
            while low < (middle := round((low + high) / 2, decimals)) < high:
                if decide([middle]) == [answer]:
                    low = middle
                else:
                    high = middle
            found.append(Stretch(answer, opened, low))
            opened = low = high
            [answer] = decide([high])
    return [*found, Stretch(decided[-1], opened, math.inf)]
