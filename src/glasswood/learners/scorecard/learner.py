"""The scorecard's estimators, and its path of sizes."""

from collections.abc import Mapping, Sequence
from typing import Any

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.scorecard.fit import MOST_COLUMNS, Fit
from glasswood.learners.scorecard.knowledge import Knowledge, read_knowledge
from glasswood.learners.screening import screening_remark
from glasswood.models.decision import Decision
from glasswood.models.model import AnyForm

MOST_SIZE = 500
MOST_CLASSES_COMPARED = 30
SHRINKING_ROUNDS = 3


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
        fit = Fit(data, self._knowledge(data), int(self.max_size), bool(self.points), self.seed)
        search = fit.best_search()
        own = card = fit.card(search)
        cards = {}
        for limit in sorted(limits, reverse=True):
            if card.size > limit > fit.knowledge.forced.sum():
                search.improve(limit, SHRINKING_ROUNDS)
                card = fit.card(search)
            cards[limit] = card
        return [own, *(cards[limit] for limit in limits)]


class ScorecardClassifier(_Scorecard, Classifier):
    """A short sum of steps, ramps, groups of levels and products of two, for the log-odds.

    `max_size` bounds it. `monotone` maps columns to "up" or "down", for the chance of the `positive` class (by default
    the one that means yes, or else the rarer). Columns in `force` get a line each. `points` makes every weight whole.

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
    ) -> None:
        super().__init__(max_size, monotone, force, products, points, random_state)
        self.positive = positive

    def decision(self, data: Dataset) -> Decision:
        classes = [level_text(label) for label in data.target.classes]
        if self.positive is None or len(classes) != 2:
            return super().decision(data)
        if level_text(self.positive) not in classes:
            raise GlasswoodError(
                f"positive is {self.positive!r}, which is not a class. {suggest(self.positive, classes)}"
            )
        return Decision(classes.index(level_text(self.positive)))


class ScorecardRegressor(_Scorecard, Regressor):
    """As `ScorecardClassifier`, for a numeric target."""
