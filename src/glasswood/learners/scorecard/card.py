"""The card as it is drawn from the teacher, fitted and shortened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.blocks import Curve, Line, block_effects, draw_block, free_line, nearest_weights
from glasswood.learners.scorecard.draft import Draft
from glasswood.learners.scorecard.freezing import size_of
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.likelihood import Fit, Likelihood, State, inverse, minimise, with_ridges
from glasswood.learners.scorecard.pruning import pruned
from glasswood.learners.scorecard.sides import Side, product_values
from glasswood.learners.scorecard.teacher import START_RIDGE, Teacher

MOST_REAL_SHARE = 0.5
LOSS_FOR_HALF = 80
"""The real outcomes' share in the last fit grows with the teacher's loss: few errors give little to learn from."""
REAL_SHARE_FOR_LINES = 0.25
"""In the blend by which lines are chosen. More would let the outcomes' noise buy lines."""
PRICE = 0.25
"""What a line must gain in log-likelihood. That is little, since the blend holds little noise to outbid."""
PRICE_SHARES = (1e-4, 2e-3)
"""The least and the most of the loss that the price may be."""
DRAWING_SHARE = 0.6
"""Of the price, while a block is drawn alone. Pruning then sees all blocks together."""
MOST_PIECES = 6
RIDGE = 0.15
"""For two classes or a number. Many classes lie further apart, and get less."""
TOLERANCE = 0.01

MOST_STEPS = 100


@dataclass(frozen=True)
class Card:
    lines: list[Line]
    fit: Fit
    """Its first weights are the start's."""
    means: np.ndarray
    """Of each score, over the rows."""

    @cached_property
    def size(self) -> int:
        return size_of(self.lines)

    @cached_property
    def blocks(self) -> dict[Axis, list[int]]:
        """The places of each column's own lines."""
        places: dict[Axis, list[int]] = {}
        for place, line in enumerate(self.lines):
            if len(line.term) == 1:
                places.setdefault(line.term[0].axis, []).append(place)
        return places


class Drafting:
    """Cards are fitted to a blend of the teacher's answers, which hold little noise, and the real outcomes."""

    def __init__(self, teacher: Teacher, knowledge: Knowledge) -> None:
        self._teacher = teacher
        self._knowledge = knowledge
        self._truth = teacher.state.likelihood
        self._lesson = self._blend(REAL_SHARE_FOR_LINES)
        self._last_lesson = self._blend(MOST_REAL_SHARE * teacher.scale / (teacher.scale + LOSS_FOR_HALF))
        self._price = float(np.clip(PRICE, *np.multiply(PRICE_SHARES, teacher.scale))) * self._truth.freedom**0.5
        self._forced = set(np.flatnonzero(knowledge.forced).tolist())

    def first_card(self, admitted: list[Axis]) -> Card:
        """With more lines than will stay."""
        teacher = self._teacher
        n_scores = self._truth.n_scores
        lines = []
        starts = []
        for axis in admitted:
            effects = teacher.curve(axis)
            raw = Curve.around(axis, effects, teacher.state, teacher.state.gradients)
            # Levels can be grouped in so many ways that any noise would find some.
            real = REAL_SHARE_FOR_LINES if axis.has_order else 0
            curve = Curve(axis, effects + real * (raw.raw - effects), raw.raw, raw.weights)
            block = draw_block(curve, self._knowledge, self._price * DRAWING_SHARE, MOST_PIECES)
            block += [free_line(Side(axis, slots=(slot,)), n_scores) for slot in axis.apart]
            starts.append(nearest_weights(block, effects, axis))
            lines += block
        for term, weights in zip(teacher.terms, teacher.term_weights, strict=True):
            if len(term) == 2:
                lines.append(Line(term, np.full(n_scores, self._knowledge.sign(term))))
                starts.append(weights[None])
        means = teacher.weights.T @ teacher.design.mean(axis=1)
        return self._fitted(lines, np.vstack([np.empty((0, n_scores)), *starts]), means, self._lesson)

    def shortened(self, card: Card, limit: int) -> Card:
        """Within the limit, with every line worth its price, and with its cuts placed for the lines that are left."""
        card = self._pruned(card, limit)
        redrawn = self._pruned(self._redrawn(card), limit)
        return min(card, redrawn, key=lambda each: each.fit.state.loss + self._price * each.size)

    def draft(self, card: Card, data: Dataset, forced: list[Axis]) -> Draft:
        truth = self._truth
        card = self._fitted(card.lines, card.fit.weights[1:], card.means, self._last_lesson)
        weights = truth.by_class(card.fit.weights).copy()
        weights[0] += truth.start
        noise = 1.0
        if truth.link == "identity":
            weights *= data.spread
            weights[0] += data.prior
            noise = data.spread * self._teacher.noise**0.5
        elif truth.link == "softmax":
            weights[0] -= weights[0].mean()
        hessian = with_ridges(card.fit.hessian, self._ridges(len(weights))) if truth.loadings is None else None
        return Draft(card.lines, weights, hessian, truth.link, noise, forced)

    def _blend(self, real: float) -> Likelihood:
        return self._truth.with_targets(real * self._truth.targets + (1 - real) * self._teacher.state.expected)

    def _pruned(self, card: Card, limit: int) -> Card:
        while card.lines:
            n_weights, n_scores = card.fit.weights.shape
            covariance = inverse(with_ridges(card.fit.hessian, self._ridges(n_weights)))
            covariance = covariance.reshape(n_weights, n_scores, n_weights, n_scores)[1:, :, 1:]
            # The quadratic model holds only nearby, so the card is refitted on a long way down.
            most_moves = max(n_weights // 2, 2)
            lines, weights = pruned(
                card.lines, card.fit.weights[1:], covariance, self._forced, self._price, limit, most_moves
            )
            n_moves = len(card.lines) - len(lines)
            if n_moves:
                card = self._fitted(lines, weights, card.means, self._lesson)
            if n_moves < most_moves:
                break
        return card

    def _redrawn(self, card: Card) -> Card:
        state = card.fit.state
        real_gradients = State(self._truth, state.expected, np.nan).gradients
        n_scores = self._truth.n_scores
        lines = []
        starts = []
        for axis, places in card.blocks.items():
            block = [card.lines[place] for place in places]
            apart = [line for line in block if line.term[0].is_apart]
            effects = block_effects(block, card.fit.weights[1:][places], axis)
            if len(apart) < len(block) and axis.has_order and axis.n_bins > 2:
                curve = Curve.around(axis, effects, state, real_gradients)
                drawn = draw_block(curve, self._knowledge, self._price * DRAWING_SHARE, len(block) - len(apart) + 1)
                block = drawn + apart if drawn else block
            starts.append(nearest_weights(block, effects, axis))
            lines += block
        for line, weights in zip(card.lines, card.fit.weights[1:], strict=True):
            if len(line.term) == 2:
                lines.append(line)
                starts.append(weights[None])
        return self._fitted(lines, np.vstack([np.empty((0, n_scores)), *starts]), card.means, self._lesson)

    def _fitted(self, lines: list[Line], weights: np.ndarray, means: np.ndarray, lesson: Likelihood) -> Card:
        """From these weights, and a start that gives the scores these means."""
        design = np.ones((1 + len(lines), len(self._truth.weights)))
        for place, line in enumerate(lines, 1):
            design[place] = product_values(line.term)
        centres = design.mean(axis=1)
        signs = np.array([np.zeros(len(means)), *(line.signs for line in lines)])
        weights = np.where(weights * signs[1:] < 0, 0, weights)
        weights = np.vstack([means - centres[1:] @ weights, weights])
        fit = minimise(lesson, design, weights, self._ridges(len(design)), signs, MOST_STEPS, TOLERANCE)
        if not fit.has_converged:
            raise GlasswoodError(f"The scorecard did not converge in {MOST_STEPS} steps. Try another learner.")
        return Card(lines, fit, centres @ fit.weights)

    def _ridges(self, n_weights: int) -> np.ndarray:
        ridges = np.full((n_weights, self._truth.n_scores), RIDGE / self._truth.freedom**2)
        ridges[0] = START_RIDGE
        return ridges
