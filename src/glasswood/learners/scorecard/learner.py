"""The scorecard's estimators, and its path of sizes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import as_spelt_in, level_text
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.base import Classifier, Learner, Regressor, constant
from glasswood.learners.cumulative import joined, outside_order, within_order
from glasswood.learners.scorecard.card import Points, round_amount
from glasswood.learners.scorecard.fit import MOST_COLUMNS, Fit
from glasswood.learners.scorecard.knowledge import Knowledge, read_knowledge
from glasswood.learners.scorecard.ordered import as_amounts, with_cuts
from glasswood.learners.screening import screening_remark
from glasswood.models.additive import Additive, Anchor
from glasswood.models.decision import Decision
from glasswood.models.model import AnyForm

MOST_SIZE = 500
MOST_CLASSES_COMPARED = 30
SHRINKING_ROUNDS = 3
POINTS_TO_DOUBLE = 5
POINTS_TO_DOUBLE_FROM_A_BASE = 20
SHARE_OUTSIDE_ORDER = 1 / 3
"""The most of a card's size that goes to the classes outside an order."""


class _Scorecard(Learner):
    key = "scorecard"

    def __init__(
        self,
        max_size: int = 60,
        monotone: Mapping[str, str] | None = None,
        force: Sequence[str] | None = None,
        products: bool = True,
        points: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.max_size = max_size
        self.monotone = monotone
        self.force = force
        self.products = products
        self.points = points
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_count("max_size", 1, MOST_SIZE)

    def check_columns(self, data: Dataset) -> None:
        n_forced = self._knowledge(data).forced.sum()
        if n_forced >= self.max_size:
            raise GlasswoodError(f"force names {n_forced} columns, which need a max_size of {n_forced + 1} or more.")

    def objection(self, data: Dataset) -> str | None:
        too_many = len(data.target.classes) > MOST_CLASSES_COMPARED
        return f"past {MOST_CLASSES_COMPARED} classes it is slow, and too wide for a page" if too_many else None

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data, MOST_COLUMNS)

    def _knowledge(self, data: Dataset) -> Knowledge:
        return read_knowledge(data, self.monotone, self.force, self.products, self.decision(data).positive)

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        sizes, knowledge, points = [int(self.max_size), *limits], self._knowledge(data), self._points(data)
        if data.target.is_ordinal:
            return [*self._ordered_cards(data, knowledge, sizes, points)]
        return [*self._cards(data, knowledge, sizes, points, whole_units=bool(points))]

    def _points(self, data: Dataset) -> Points | None:
        return Points(round_amount(data)) if self.points else None

    def _cards(
        self, data: Dataset, knowledge: Knowledge, sizes: list[int], points: Points | None, *, whole_units: bool
    ) -> list[Additive]:
        """The best card within the first size, then that card shrunk to each of the others."""
        if not len(data.usable):
            return [constant(data)] * len(sizes)
        fit = Fit(data, knowledge, sizes[0], whole_units, self.seed)
        search = fit.best_search()
        own = card = fit.card(search, points)
        cards = {}
        for limit in sorted(sizes[1:], reverse=True):
            if card.size > limit > fit.knowledge.forced.sum():
                search.improve(limit, SHRINKING_ROUNDS)
                card = fit.card(search, points)
            cards[limit] = card
        return [own, *(cards[limit] for limit in sizes[1:])]

    def _ordered_cards(
        self, data: Dataset, knowledge: Knowledge, sizes: list[int], points: Points | None
    ) -> list[Additive]:
        outside: Sequence[Additive | None] = [None] * len(sizes)
        if data.target.outside:
            spare = [1 + int(max(size - 1 - knowledge.forced.sum(), 0) * SHARE_OUTSIDE_ORDER) for size in sizes]
            free = replace(knowledge, directions=0 * knowledge.directions, forced=knowledge.forced & False)
            plain = Points(points.worth) if points else None
            outside = found = self._cards(outside_order(data), free, spare, plain, whole_units=bool(points))
            sizes = [size - card.size + 1 for size, card in zip(sizes, found, strict=True)]
        ranked = within_order(data)
        cards = self._cards(as_amounts(ranked), knowledge, sizes, None, whole_units=bool(points))
        scores = {card: with_cuts(card, ranked, knowledge.directions, points) for card in dict.fromkeys(cards)}
        return [joined(*scores[card], data.target, other) for card, other in zip(cards, outside, strict=True)]


class ScorecardClassifier(_Scorecard, Classifier):
    """A short sum of steps, ramps, groups of levels and products of two, for the log-odds.

    `max_size` bounds it. `monotone` maps columns to "up" or "down", for the chance of the `positive` class (by default
    the one that means yes, or else the rarer). Columns in `force` get a line each. `points` makes every weight whole.
    So does any of `base_score`, the total at which the odds of that class are `base_odds` to 1, and `points_to_double`.

    >>> from glasswood import demo_loans
    >>> loans = demo_loans()
    >>> card = ScorecardClassifier(max_size=12, monotone={"debt_ratio": "down"}, points=True)
    >>> "debt_ratio > 0.4" in card.fit(loans.drop(columns="repaid"), loans["repaid"]).describe()
    True
    """

    def __init__(
        self,
        max_size: int = 60,
        monotone: Mapping[str, str] | None = None,
        force: Sequence[str] | None = None,
        products: bool = True,
        points: bool = False,
        positive: Any = None,
        random_state: int | None = 0,
        base_score: float | None = None,
        base_odds: float | None = None,
        points_to_double: float | None = None,
    ) -> None:
        super().__init__(max_size, monotone, force, products, points, random_state)
        self.positive = positive
        self.base_score = base_score
        self.base_odds = base_odds
        self.points_to_double = points_to_double

    def check_parameters(self) -> None:
        super().check_parameters()
        self.require_number("base_score", -100_000, 100_000, optional=True)
        self.require_number("base_odds", 1e-4, 10_000, optional=True)
        self.require_number("points_to_double", 1, 1000, optional=True)

    def check_columns(self, data: Dataset) -> None:
        super().check_columns(data)
        if self._has_base and len(data.target.classes) > 2 and not data.target.is_ordinal:
            raise GlasswoodError(
                f"A base score needs two classes or an order, and {data.target.name!r} has "
                f"{len(data.target.classes)} classes. State their order, or give points_to_double alone."
            )

    @property
    def _has_base(self) -> bool:
        return self.base_score is not None or self.base_odds is not None

    def _points(self, data: Dataset) -> Points | None:
        if not self._has_base:
            is_whole = self.points or self.points_to_double
            return Points(math.log(2) / (self.points_to_double or POINTS_TO_DOUBLE)) if is_whole else None
        anchor = Anchor(
            float(self.base_score or 0), float(self.base_odds or 1), 1 if self.decision(data).positive else -1
        )
        return Points(math.log(2) / (self.points_to_double or POINTS_TO_DOUBLE_FROM_A_BASE), anchor)

    def decision(self, data: Dataset) -> Decision:
        classes = [level_text(label) for label in data.target.classes]
        if self.positive is None or len(classes) != 2:
            return super().decision(data)
        if (positive := as_spelt_in(self.positive, classes)) not in classes:
            raise GlasswoodError(
                f"positive is {self.positive!r}, which is not a class. {suggest(self.positive, classes)}"
            )
        return Decision(classes.index(positive))


class ScorecardRegressor(_Scorecard, Regressor):
    """As `ScorecardClassifier`, for a numeric target."""
