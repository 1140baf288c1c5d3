"""The scorecard's estimators: their settings, and the cards for each kind of target."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import roundest_from
from glasswood.data.encoding import as_spelt_in, level_text
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.base import Classifier, Learner, Regressor, means_yes
from glasswood.learners.cumulative import joined, outside_order, within_order
from glasswood.learners.scorecard.codes import read_codes, with_codes
from glasswood.learners.scorecard.draft import Draft
from glasswood.learners.scorecard.fit import MOST_COLUMNS, find_cards
from glasswood.learners.scorecard.knowledge import Knowledge, read_knowledge
from glasswood.learners.scorecard.ordered import as_amounts, ordered_score, with_cuts
from glasswood.learners.scorecard.points import Points
from glasswood.learners.screening import screening_remark
from glasswood.models.additive import Additive, Anchor
from glasswood.models.decision import Decision
from glasswood.models.model import AnyForm

MOST_SIZE = 500
MOST_CLASSES_COMPARED = 30
POINTS_TO_DOUBLE = 20
POINTS_TO_DOUBLE_BY_HAND = 5
POINTS_IN_SPREAD_BY_HAND = 20
"""About this many points make up a numeric target's standard deviation."""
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
        points: bool | Literal["bedside"] = False,
        random_state: int | None = 0,
        codes: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        self.max_size = max_size
        self.monotone = monotone
        self.force = force
        self.products = products
        self.points = points
        self.random_state = random_state
        self.codes = codes

    def check_parameters(self) -> None:
        self.require_count("max_size", 1, MOST_SIZE)
        self.require_choice("points", (False, True, "bedside"))

    def check_columns(self, data: Dataset) -> None:
        read_codes(data, self.codes)
        n_forced = self._knowledge(data).forced.sum()
        if n_forced >= self.max_size:
            raise GlasswoodError(f"force names {n_forced} columns, which need a max_size of {n_forced + 1} or more.")

    def with_codes(self, data: Dataset) -> Dataset:
        return with_codes(data, self.codes)

    def objection(self, data: Dataset) -> str | None:
        too_many = len(data.target.classes) > MOST_CLASSES_COMPARED
        return f"past {MOST_CLASSES_COMPARED} classes it is slow, and too wide for a page" if too_many else None

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data, MOST_COLUMNS)

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        sizes = [int(self.max_size), *limits]
        knowledge = self._knowledge(data)
        points = self._points(data)
        if data.target.is_ordinal:
            return [*_ordered_cards(data, knowledge, sizes, points)]
        return [*find_cards(data, knowledge, sizes, partial(Draft.written, points=points))]

    @property
    def _is_bedside(self) -> bool:
        return self.points == "bedside"

    def _high_side(self, data: Dataset) -> int:
        """1 where high scores mean a high number or the second of two classes, and -1 where they mean the first."""
        return 1

    def _knowledge(self, data: Dataset) -> Knowledge:
        products = bool(self.products) and not self._is_bedside
        side = self._high_side(data)
        return read_knowledge(data, self.monotone, self.force, side, products=products, slides=not self.points)

    def _points(self, data: Dataset) -> Points:
        if not self.points:
            return Points(None)
        worth = roundest_from(*data.spread / POINTS_IN_SPREAD_BY_HAND * np.array([0.5, 1.5]))
        return Points(float(worth), is_bedside=self._is_bedside)


def _ordered_cards(data: Dataset, knowledge: Knowledge, sizes: list[int], points: Points) -> list[Additive]:
    outside: Sequence[Additive | None] = [None] * len(sizes)
    if data.target.outside:
        spare = [1 + int(max(size - 1 - knowledge.forced.sum(), 0) * SHARE_OUTSIDE_ORDER) for size in sizes]
        free = replace(knowledge, directions=0 * knowledge.directions, forced=knowledge.forced & False)
        found = find_cards(outside_order(data), free, spare, partial(Draft.written, points=Points(points.worth)))
        sizes = [size - card.size + 1 for size, card in zip(sizes, found, strict=True)]
        outside = found
    ranked = within_order(data)
    cards = find_cards(as_amounts(ranked), knowledge, sizes, partial(ordered_score, ranked, points))
    scores = {card: with_cuts(card, ranked) for card in dict.fromkeys(cards)}
    return [joined(*scores[card], data.target, other) for card, other in zip(cards, outside, strict=True)]


class ScorecardClassifier(_Scorecard, Classifier):
    """Whole points for the log-odds: a block for each column that the outcomes support, and a grid for a pair.

    High scores mean the `favourable` class, or else the `positive` one. `monotone` maps columns to "up" or "down", for
    the score. `codes` maps number columns to values that are no amounts. Columns in `force` get a block each.
    `points=True` gives bands only, and "bedside" starts each block from 0. `max_size` bounds the card.
    `base_score` is the total at which the odds are `base_odds` to 1, and `points_to_double` doubles them.

    >>> from glasswood import demo_loans
    >>> loans = demo_loans()
    >>> card = ScorecardClassifier(max_size=12, monotone={"debt_ratio": "down"}, points=True)
    >>> card.fit(loans.drop(columns="repaid"), loans["repaid"]).size_ <= 12
    True
    """

    def __init__(
        self,
        max_size: int = 60,
        monotone: Mapping[str, str] | None = None,
        force: Sequence[str] | None = None,
        products: bool = True,
        points: bool | Literal["bedside"] = False,
        positive: Any = None,
        random_state: int | None = 0,
        base_score: float | None = None,
        base_odds: float | None = None,
        points_to_double: float | None = None,
        codes: Mapping[str, Sequence[float]] | None = None,
        favourable: Any = None,
    ) -> None:
        super().__init__(max_size, monotone, force, products, points, random_state, codes)
        self.positive = positive
        self.base_score = base_score
        self.base_odds = base_odds
        self.points_to_double = points_to_double
        self.favourable = favourable

    def check_parameters(self) -> None:
        super().check_parameters()
        self.require_number("base_score", -100_000, 100_000, optional=True)
        self.require_number("base_odds", 1e-4, 10_000, optional=True)
        self.require_number("points_to_double", 1, 1000, optional=True)

    def check_columns(self, data: Dataset) -> None:
        super().check_columns(data)
        target = data.target
        if len(target.classes) <= 2:
            return
        if target.is_ordinal:
            highest = target.classes[target.order[-1]]
            if self.favourable is not None and self._position("favourable", data) != target.order[-1]:
                raise GlasswoodError(
                    f"favourable is {self.favourable!r}, but scores rise towards {highest!r}, the last in the order of "
                    f"{target.name!r}. State the order with the favourable level last: --kind (Python: kinds=)."
                )
            return
        for what, is_asked in (("A base score", self._has_base), ("The bedside form", self._is_bedside)):
            if is_asked:
                raise GlasswoodError(
                    f"{what} needs two classes or an order, and {target.name!r} has {len(target.classes)} classes. "
                    "State their order, or give points_to_double or points alone."
                )

    @property
    def _has_base(self) -> bool:
        return self.base_score is not None or self.base_odds is not None

    def _high_side(self, data: Dataset) -> int:
        classes = data.target.classes
        if len(classes) != 2:
            return 1
        if self.favourable is not None:
            return 1 if self._position("favourable", data) else -1
        if self.positive is None:
            # "Up" has a plain meaning for a yes and a no. A base score has none: yes may be "repaid" or "defaulted".
            if self._has_base or (self.monotone and means_yes(classes) is None):
                raise GlasswoodError(
                    f"{'A base score' if self._has_base else 'monotone'} speaks of the class that scores high, and "
                    f"nothing says whether that is {classes[0]!r} or {classes[1]!r}. Name the one that people want "
                    "with --favourable, or for a risk score the event with --positive (Python: favourable=, positive=)."
                )
            names = [level_text(label).casefold() for label in classes]
            if sorted(names) == ["bad", "good"]:
                return 1 if names[1] == "good" else -1
        return 1 if self.decision(data).positive else -1

    def _points(self, data: Dataset) -> Points:
        is_by_hand = self.points and not self._has_base
        to_double = self.points_to_double or (POINTS_TO_DOUBLE_BY_HAND if is_by_hand else POINTS_TO_DOUBLE)
        anchor = Anchor(float(self.base_score or 0), float(self.base_odds or 1), 1 if self._high_side(data) > 0 else -1)
        return Points(math.log(2) / to_double, anchor, self._has_base, self._is_bedside)

    def decision(self, data: Dataset) -> Decision:
        if self.positive is None or len(data.target.classes) != 2:
            return super().decision(data)
        return Decision(self._position("positive", data))

    def _position(self, setting: str, data: Dataset) -> int:
        """Of the class that this setting names."""
        given = getattr(self, setting)
        classes = [level_text(label) for label in data.target.classes]
        spelt = as_spelt_in(given, classes)
        if spelt not in classes:
            raise GlasswoodError(f"{setting} is {given!r}, which is not a class. {suggest(given, classes)}")
        return classes.index(spelt)


class ScorecardRegressor(_Scorecard, Regressor):
    """As `ScorecardClassifier`, for a numeric target. A point is a round amount of it."""
