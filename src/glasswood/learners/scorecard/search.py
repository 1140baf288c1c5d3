"""The search for a short sum: rounds of finding candidates, testing them exactly, and refitting."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from glasswood.learners.scorecard.candidates import Scout
from glasswood.learners.scorecard.grid import FIRST, GROUP, KIND, PLACE, RAMP, SECOND, STEP, Axes, Line, packed
from glasswood.learners.scorecard.groups import crossings, pieces
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.objective import Objective, products, scores_of
from glasswood.learners.scorecard.shapes import Slopes, design
from glasswood.learners.scorecard.stepwise import Pool, choose_terms

NEW_TERMS_A_ROUND = 5
RUNNERS_UP = 12
IDLE_ROUNDS = 3
ROWS_AT_ONCE = 4096
FEW_LEVELS = 12
LEVEL_SURCHARGE = 0.2
RAMP_SURCHARGE = 0.2
"""A ramp has two knots to choose and to read, and a step has one."""


@dataclass(frozen=True)
class Caution:
    """What a factor must gain, and how its weight is held back, in units of log loss summed over the rows."""

    price: float
    ridge: float
    product_charge: float = 0.0
    noise: float | None = None
    """A numeric target's unexplained variance. By default, what the model leaves."""
    level_charge: float = 0.0


class Search:
    def __init__(
        self,
        codes: np.ndarray,
        axes: Axes,
        places: np.ndarray,
        objective: Objective,
        knowledge: Knowledge,
        caution: Caution,
    ) -> None:
        self._codes, self._axes, self._knowledge, self._caution = codes, axes, knowledge, caution
        self._given = self._objective = objective
        self._scout = Scout(codes, axes, places, knowledge)
        self._runners_up: list[Line] = []
        self.lines: list[Line] = []
        self.weights = objective.start()[None]
        """A row for the intercept, then one for each line."""
        self._state = objective.at(np.repeat(self.weights.T, codes.shape[1], axis=1))

    def values(self, lines: list[Line], codes: np.ndarray | None = None) -> np.ndarray:
        codes = self._codes if codes is None else codes
        return design(packed(lines), codes, self._axes, 0, codes.shape[1])

    def curvature(self, lines: list[Line]) -> np.ndarray:
        """For each score, how the penalised loss bends with the intercept and these terms' weights."""
        return self._quadratic(packed(lines))[0] + np.diag(self._ridges(len(lines)))

    def improve(self, limit: int, most_rounds: int) -> None:
        """Move towards the best model of at most this size, from either side."""
        n_idle = 0
        for index in range(most_rounds):
            self._measure_noise()
            before = self._merit()
            self._round(limit, min(index + 2, NEW_TERMS_A_ROUND))
            n_idle = n_idle + 1 if self._merit() > before - self._caution.price else 0
            if n_idle == IDLE_ROUNDS:
                break

    def reweighted(self, objective: Objective) -> "Search":
        """A copy with the same terms, and weights fitted to other targets for the same rows."""
        other = copy(self)
        other._given = other._objective = objective
        other._measure_noise()
        other._refit(self.weights, np.append(0, self._knowledge.sign(packed(self.lines))))
        return other

    def _measure_noise(self) -> None:
        """Squared errors over the noise's variance are log losses, so one price serves every kind of target."""
        if self._given.link == "identity":
            noise = self._caution.noise or self._given.noise(self._given.at(self._state.scores).loss)
            self._objective = replace(self._given, weights=self._given.weights / noise)
            self._state = self._objective.at(self._state.scores)

    def _merit(self) -> float:
        return self._state.loss + self._prices(packed(self.lines)).sum()

    def _prices(self, lines: np.ndarray) -> np.ndarray:
        factors = (lines[..., PLACE] >= 0) + RAMP_SURCHARGE * (lines[..., KIND] == RAMP)
        # Among many levels, some are always lucky.
        is_group = (lines[..., KIND] == GROUP) & (self._axes.fill_bins[lines[..., PLACE]] < 0)
        luck = np.log(self._axes.n_bins[lines[..., PLACE]] / FEW_LEVELS).clip(0) * (lines[..., FIRST:] >= 0).sum(axis=2)
        factors += max(LEVEL_SURCHARGE, self._caution.level_charge / self._caution.price) * luck * is_group
        is_knot = np.stack([(lines[..., KIND] == STEP) | (lines[..., KIND] == RAMP), lines[..., KIND] == RAMP], axis=-1)
        charges = self._axes.charges[lines[..., PLACE, None], lines[..., FIRST : SECOND + 1]] * is_knot
        extra = charges.sum(axis=(1, 2)) + self._caution.product_charge * (lines[:, 1, PLACE] >= 0)
        return self._caution.price * factors.sum(axis=1) + extra

    def _ridges(self, n_terms: int) -> np.ndarray:
        return np.append(1e-6, np.full(n_terms, self._caution.ridge))

    def _quadratic(self, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The terms' products with each other and with the gradient, for each score."""
        gradients, curvatures = self._state.gradients, self._state.curvatures
        blocks, pulls = np.zeros((len(gradients), 1 + len(lines), 1 + len(lines))), np.zeros((1, 1))
        for start in range(0, gradients.shape[1], ROWS_AT_ONCE):
            stop = min(start + ROWS_AT_ONCE, gradients.shape[1])
            values = design(lines, self._codes, self._axes, start, stop)
            blocks += products(values, curvatures[:, start:stop])
            pulls = pulls + scores_of(values.T, gradients[:, start:stop].T)
        return blocks, pulls

    def _round(self, limit: int, n_new: int) -> None:
        slopes = Slopes(self._state.gradients, self._state.curvatures)
        found = self._scout.candidates(self.lines, self.weights[1:], slopes, self._caution.ridge)
        offered = list(dict.fromkeys([*self.lines, *found, *pieces(found, self.lines), *self._runners_up]))
        lines = packed(offered)
        agrees = self._knowledge.can_hold(lines)
        offered, lines = [line for line, keep in zip(offered, agrees, strict=True) if keep], lines[agrees]

        pool, (blocks, pulls), n_chosen = (
            self._pool(lines, 1 + crossings(offered)),
            self._quadratic(lines),
            len(self.weights),
        )
        pulls += np.einsum("sij,js->si", blocks[..., :n_chosen], self.weights)
        matrices = np.concatenate([blocks + np.diag(self._ridges(len(lines))), pulls[..., None]], axis=2)
        chosen = np.arange(len(pool.sizes)) < n_chosen
        choose_terms(matrices, chosen, pool, limit - int(self._knowledge.forced.sum()), n_new, 3 * n_new)

        gains = (matrices[..., -1] ** 2 / np.abs(np.diagonal(matrices, axis1=1, axis2=2)).clip(1e-12)).sum(axis=0)
        best_first = np.argsort(-(gains / pool.sizes).astype(np.float32), kind="stable")
        self._runners_up = [offered[index - 1] for index in best_first[~chosen[best_first]][:RUNNERS_UP]]
        self.lines = [offered[index - 1] for index in np.flatnonzero(chosen)[1:]]
        self._refit(matrices[:, chosen, -1].T, pool.signs[chosen])

    def _pool(self, lines: np.ndarray, rivals: np.ndarray) -> Pool:
        is_product, place = lines[:, 1, PLACE] >= 0, lines[:, 0, PLACE]
        return Pool(
            sizes=np.append(1, 1 + is_product),
            prices=np.append(0.0, self._prices(lines)),
            signs=np.append(0, self._knowledge.sign(lines)),
            forced=np.append(-1, np.where(~is_product & self._knowledge.forced[place], place, -1)),
            rivals=rivals,
        )

    def _refit(self, weights: np.ndarray, signs: np.ndarray) -> None:
        """Terms whose weights turn against a stated direction are dropped."""
        while True:
            values, ridges = self.values(self.lines), self._ridges(len(self.lines))
            weights, self._state = self._objective.fit(values, weights, ridges, 8, 1.0)
            kept = weights[:, 0] * signs >= 0
            if kept.all():
                self.weights = np.ascontiguousarray(weights)
                return
            self.lines = [line for line, keep in zip(self.lines, kept[1:], strict=True) if keep]
            weights, signs = weights[kept], signs[kept]
