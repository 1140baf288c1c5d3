"""One fit of a scorecard: which columns, which targets, and how much a term must gain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, inner_splits
from glasswood.learners.scorecard.card import Points, write_card
from glasswood.learners.scorecard.grid import Grid, learn_grid
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.objective import Objective, objective_of, scores_of
from glasswood.learners.scorecard.search import Caution, Search
from glasswood.learners.scorecard.teacher import Lesson, teach
from glasswood.learners.screening import strongest_columns_in
from glasswood.models.additive import Additive

MOST_COLUMNS = 150
AMPLE_CASES = 15_000
"""With this many independent cases, the rows themselves can support every term that fits."""
INNER_FOLDS = 5
WORTH_OF_BREVITY = 0.003
"""The share of the loss that the shorter card of a strict search may give up."""
NEGLIGIBLE_SHARE = 3e-5
"""Of the loss. A term that gains less is not worth reading."""


@dataclass
class Fit:
    data: Dataset
    stated: Knowledge
    limit: int
    whole_units: bool
    seed: int

    @cached_property
    def splits(self) -> list[Split]:
        data = self.data
        if (len(data) if data.groups is None else len(np.unique(data.groups))) >= AMPLE_CASES:
            return []
        return inner_splits(data, INNER_FOLDS, self.seed, enough_rows=AMPLE_CASES)

    @cached_property
    def columns(self) -> list[np.ndarray]:
        """Each split's columns, then the whole table's. Screening sees no row that it is tested on."""
        data, forced = self.data, np.intersect1d(np.flatnonzero(self.stated.forced), self.data.usable)
        rows = [*(train for train, _ in self.splits), np.arange(len(data))]
        return [np.union1d(forced, each) for each in strongest_columns_in(data, rows, MOST_COLUMNS)]

    @cached_property
    def grid(self) -> Grid:
        return learn_grid(self.data, np.unique(np.concatenate(self.columns)), whole_units=self.whole_units)

    @cached_property
    def places(self) -> list[np.ndarray]:
        return [np.searchsorted(self.grid.bins.columns, each) for each in self.columns]

    @cached_property
    def knowledge(self) -> Knowledge:
        return self.stated.on(self.grid.bins, self.data.schema)

    @cached_property
    def truth(self) -> Objective:
        return objective_of(self.data)

    @cached_property
    def lesson(self) -> Lesson | None:
        """Many faint effects are best found through a teacher, and a few sharp rules in the rows themselves."""
        if not self.splits:
            return None
        refit = self.data.times is not None or len(self.splits) == 1
        lesson = teach(self.grid, self.truth, self.splits, self.places, self.seed, refit=refit)
        return None if self._strict_search_does_as_well(lesson) else lesson

    def best_search(self) -> Search:
        if self.lesson:
            return self._taught_search(self.lesson)
        return self._strict_search(self.grid.codes, self.truth, self.places[-1])

    def card(self, search: Search, points: Points | None) -> Additive:
        settled = search.reweighted(self.lesson.settling) if self.lesson else search
        return write_card(settled, self.grid, self.data, self.truth.link, self.knowledge, points)

    def _strict_search(self, codes: np.ndarray, truth: Objective, places: np.ndarray) -> Search:
        """A term must gain more than the luckiest of so many candidates would on noise."""
        luck = np.log(20 * len(self.data.usable)) + 0.9 * max(len(truth.targets) - 2, 0)
        # Uneven weights give more luck than the same weight in separate rows would.
        luck *= max(truth.weights @ truth.weights / truth.weights.sum(), 1)
        price = max(luck, NEGLIGIBLE_SHARE * truth.weights.sum() / 2)
        return self._searched(codes, truth, places, Caution(price, ridge=0.3, level_charge=1.3))

    def _taught_search(self, lesson: Lesson) -> Search:
        """The teacher's answers hold little noise, so a factor need gain little."""
        tested = self.truth.take(np.concatenate([test for _, test in self.splits]))
        noise = tested.noise(np.concatenate(lesson.held_out).sum())
        price = max(0.15 if self.data.target.is_numeric else 0.05, NEGLIGIBLE_SHARE * self.truth.weights.sum() / 2)
        return self._searched(lesson.codes, lesson.objective, self.places[-1], Caution(price, 0.05, 2 * price, noise))

    def _searched(self, codes: np.ndarray, objective: Objective, places: np.ndarray, caution: Caution) -> Search:
        search = Search(codes, self.grid.axes, places, objective, self.knowledge, caution)
        search.improve(self.limit, 15 + self.limit // 2)
        return search

    def _strict_search_does_as_well(self, lesson: Lesson) -> bool:
        """On the held-out rows. It gives up as soon as it trails by a standard error."""
        gaps = np.empty(0)
        for (train, test), places, rival in zip(self.splits, self.places, lesson.held_out, strict=False):
            search = self._strict_search(self.grid.codes.take(train, axis=1), self.truth.take(train), places)
            scores = scores_of(search.values(search.lines, self.grid.codes.take(test, axis=1)), search.weights)
            gaps = np.append(gaps, self.truth.take(test).losses(scores) - rival * (1 + WORTH_OF_BREVITY))
            if gaps.sum() > gaps.std() * np.sqrt(len(gaps)):
                return False
        return gaps.sum() <= 0.5 * gaps.std() * np.sqrt(len(gaps))
