"""Choosing, each round, the hundred or two terms that deserve an exact test."""

from collections import deque

import numpy as np

from glasswood.learners.scorecard.grid import (
    FLIPPED,
    GROUP,
    KIND,
    N_FIELDS,
    ONE,
    PLACE,
    RAMP,
    STEP,
    Axes,
    Line,
    Shape,
    flip,
    packed,
    shape,
)
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.shapes import Found, Slopes, search_beside

PARENTS = 10
SEEDS = 2
SINGLES, PRODUCTS, REPLACEMENTS = 30, 25, 30
STARTS_ALONE, STARTS_IN_PRODUCT = 12, 4


class Scout:
    def __init__(self, codes: np.ndarray, axes: Axes, places: np.ndarray, knowledge: Knowledge) -> None:
        self._codes, self._axes, self._places, self._knowledge = codes, axes, places, knowledge
        self._turn = 0
        self._last_tried: dict[Shape, int] = {}
        self._middles = deque(middle_of(axes, place) for place in places.tolist())

    def candidates(self, lines: list[Line], weights: np.ndarray, slopes: Slopes, ridge: float) -> list[Line]:
        self._turn += 1
        parents = [ONE, *(self._parents(lines) if self._knowledge.products else [])]
        n_slots = 2 * (len(self._places) + len(lines))
        shapes, gains = np.zeros((len(parents), n_slots, N_FIELDS), np.int64), np.zeros((len(parents), n_slots))
        replaces, model = np.full(gains.shape, -1), (packed(lines), weights, self._codes, self._axes, slopes)
        for index, parent in enumerate(parents):
            # A ramp times a ramp is hard to read, and measures no better.
            n_starts = STARTS_ALONE if parent == ONE else 0 if parent[KIND] == RAMP else STARTS_IN_PRODUCT
            found = Found(shapes[index], gains[index], replaces[index])
            search_beside(np.array(parent), self._places, *model, n_starts, self._turn, ridge, found)

        is_single, is_new, known = np.arange(len(parents))[:, None] == 0, replaces < 0, set(lines)
        is_forced = self._knowledge.forced[shapes[..., PLACE]]
        offered = [_line(parent, ONE) for parent in parents[1:]]
        for among, merits, most in (
            (is_single & is_new & is_forced, gains, n_slots),
            (is_single & is_new & ~is_forced, gains, SINGLES),
            (~is_single & is_new, gains, PRODUCTS),
            (~is_new, np.random.default_rng(self._turn).random(gains.shape), REPLACEMENTS),
        ):
            slots = np.flatnonzero(among & (gains > 0))
            slots = slots[np.argsort(-merits.ravel()[slots].astype(np.float32), kind="stable")[: 3 * most]]
            pairs = zip(
                map(tuple, shapes.reshape(-1, N_FIELDS)[slots].tolist()), (slots // n_slots).tolist(), strict=True
            )
            # The histograms cannot tell a shape from its flip, since they allow for the parent.
            spoken = self._knowledge.spoken
            sides = [[_line(spoken(each), parents[index]) for each in (own, flip(own))] for own, index in pairs]
            offered += [line for both in [each for each in sides if known.isdisjoint(each)][:most] for line in both]
        return offered

    def _parents(self, lines: list[Line]) -> list[Shape]:
        """The model's shapes that have waited longest, and columns' middles in case they matter only together."""
        shapes = [each for line in lines for part in line if part != ONE for each in (part, flip(part))]
        spoken = self._knowledge.spoken
        parents = sorted(dict.fromkeys(map(spoken, shapes)), key=lambda each: self._last_tried.get(each, 0))[:PARENTS]
        self._last_tried |= dict.fromkeys(parents, self._turn)
        n_seeds = PARENTS + SEEDS - len(parents)
        self._middles.rotate(n_seeds)
        return list(dict.fromkeys([*parents, *map(spoken, list(self._middles)[:n_seeds])]))


def middle_of(axes: Axes, place: int) -> Shape:
    """A step at the column's median, or its commonest level."""
    n_bins, fill_bin = int(axes.n_bins[place]), int(axes.fill_bins[place])
    if fill_bin < 0 or n_bins == 1:
        return shape(place, GROUP, 0 if fill_bin < 0 else n_bins)
    return shape(place, STEP, min(fill_bin + 1, n_bins - 1))


def _line(first: Shape, second: Shape) -> Line:
    if second == ONE:
        return (flip(first) if first[FLIPPED] else first), ONE
    return (first, second) if first < second else (second, first)
