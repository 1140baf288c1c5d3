"""The outcome that advice must reach."""

import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glasswood.answers.marks import stretches
from glasswood.data.encoding import as_spelt_in, level_text
from glasswood.errors import GlasswoodError, suggest
from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.model import Model

TANGENT_SPACING = 0.1
TANGENT_REACH = 8.0
LEAST_LEAD = 1e-6
"""In log-odds. It is far less than a point, and more than a solver's tolerance."""
_ONWARDS = re.compile(r"(?is)(.+?)(?<!\s)\s++or\s++(?:(better|higher|above|more)|worse|lower|below|less)")


class Unproved(Exception):
    """No proof is in reach: the time ran out, or the problem is not linear."""


class Bound(NamedTuple):
    """A blend of a sum's scores, and the range in which it must lie."""

    sum: Additive
    blend: np.ndarray
    low: float
    high: float


@dataclass(frozen=True)
class Goal:
    model: Model
    wanted: tuple[int, ...] = ()
    """Any of these classes will do."""
    probability: float | None = None
    low: float = -math.inf
    high: float = math.inf

    @property
    def text(self) -> str:
        if self.model.target.is_numeric:
            ends = [
                f"at {word} {phrases.exact(end)}"
                for word, end in (("least", self.low), ("most", self.high))
                if math.isfinite(end)
            ]
            return " and ".join(ends)
        name = phrases.either([phrases.label(self.model.target.classes[index]) for index in self.wanted])
        return name if self.probability is None else f"a chance of {name} of at least {phrases.exact(self.probability)}"

    def is_met(self, outputs: np.ndarray) -> np.ndarray:
        if self.model.target.is_numeric:
            return (self.low <= outputs[:, 0]) & (outputs[:, 0] <= self.high)
        if self.probability is None:
            return np.isin(self.model.decision.decide(outputs), self.wanted)
        return outputs[:, self.wanted].sum(axis=1) >= self.probability

    def shortfall(self, outputs: np.ndarray) -> np.ndarray:
        """A guide for searching: lower is nearer."""
        if self.model.target.is_numeric:
            return np.maximum(self.low - outputs[:, 0], outputs[:, 0] - self.high)
        return -np.log(outputs[:, self.wanted].sum(axis=1))

    def ways(self, total: Additive) -> list[list[Bound]] | None:
        """Sets of ranges of this sum's scores. A case that meets the goal is within one; None if they are not known."""
        n_classes = self.model.target.n_outputs
        if total.link == "identity":
            return [[Bound(total, np.ones(1), self.low, self.high)]]
        if len(self.wanted) == n_classes:
            return [[]]
        if total.point and len(total.intercept) == 1 and self.probability is None:
            ranges = self._score_ranges(total)
            return [[Bound(total, np.ones(1), low, high)] for index, low, high in ranges if index in self.wanted]
        if total.link == "logit":
            return self._odds_ways(total, *self.wanted)
        if total.scale and self.probability is not None:
            return self._chance_ways(total, self.probability)
        if self.probability is not None or self.model.decision.costs is not None:
            return None
        if total.scale:
            return self._level_ways(total)
        return [_leads(total, wanted) for wanted in self.wanted]

    def _score_ranges(self, total: Additive) -> list[tuple[int, float, float]]:
        """Each class that the first score can decide for, and the range of it that does."""
        if not total.point:
            return outline.likeliest_levels(total)
        ranges = []
        gap = LEAST_LEAD / total.point
        for decided, low, high in stretches(self.model, total):
            # An end may be a hair from a tie that is lost. It keeps clear, but never gives up a whole total.
            lowest = min(low + gap, np.ceil(low)) - total.origin
            highest = max(high - gap, np.floor(high)) - total.origin
            ranges.append((decided, lowest * total.point, highest * total.point))
        return ranges

    def _level_ways(self, total: Additive) -> list[list[Bound]] | None:
        """A level must be the likeliest within the order, and beat each class outside it.

        The log of its chance is concave in the score, so tangents to that curve shut out no case that does.
        """
        assert total.scale
        order, (score, *others) = total.scale.order, np.eye(len(total.intercept))
        if not set(self.wanted) <= set(order):
            return None
        ends, ways = np.array([-np.inf, *total.scale.cuts, np.inf]) * (total.point or 1), []
        for index, low, high in self._score_ranges(total):
            if index in self.wanted:
                below, above = ends[order.index(index) :][:2]
                at = np.arange(max(low, ends[1] - TANGENT_REACH), min(high, ends[-2] + TANGENT_REACH), TANGENT_SPACING)
                over_below, over_above = 1 / (1 + np.exp(below - at)), 1 / (1 + np.exp(above - at))
                slopes = 1 - over_below - over_above
                tangents = list(zip(slopes, np.log(over_below - over_above) - slopes * at, strict=True))
                beaten = [
                    Bound(total, other - slope * score, -math.inf, top) for other in others for slope, top in tangents
                ]
                ways.append([Bound(total, score, low, high), *beaten])
        return ways

    def _chance_ways(self, total: Additive, least: float) -> list[list[Bound]] | None:
        """For a level and all those above it, or all those below."""
        assert total.scale
        order, count, (score, *others) = total.scale.order, len(self.wanted), np.eye(len(total.intercept))
        cuts, lead = np.multiply(total.scale.cuts, total.point or 1), math.log(least / (1 - least))
        within = [Bound(total, other, -math.inf, -lead) for other in others]
        if set(self.wanted) == set(order):
            return [within]
        if set(self.wanted) == set(order[-count:]):
            return [[Bound(total, score, cuts[-count] + lead, math.inf), *within]]
        if set(self.wanted) == set(order[:count]):
            return [[Bound(total, score, -math.inf, cuts[count - 1] - lead), *within]]
        return None

    def _odds_ways(self, total: Additive, wanted: int) -> list[list[Bound]] | None:
        decision = self.model.decision
        least = self.probability or 0.5
        if self.probability is None and decision.cutoff is not None:
            least = decision.cutoff if wanted == decision.positive else 1 - decision.cutoff
        elif self.probability is None and decision.costs is not None:
            costs, other = np.array(decision.costs), 1 - wanted
            wrongly = costs[other, wanted] - costs[other, other]
            missed = costs[wanted, other] - costs[wanted, wanted]
            if min(wrongly, missed) <= 0:
                return None
            least = wrongly / (wrongly + missed)
        return [[Bound(total, np.array([2.0 * wanted - 1]), math.log(least / (1 - least)), math.inf)]]


def _leads(total: Additive, wanted: int) -> list[Bound]:
    """A tie goes to the earlier class, so the wanted one must beat those before it and match those after."""
    scores = np.eye(len(total.intercept))
    return [
        Bound(total, scores[wanted] - scores[rival], LEAST_LEAD if rival < wanted else 0, math.inf)
        for rival in range(len(scores))
        if rival != wanted
    ]


def read_goal(model: Model, want: Any, probability: float | None) -> Goal:
    if model.target.is_numeric:
        try:
            low, high = (
                default if end is None else float(end) for end, default in zip(want, (-math.inf, math.inf), strict=True)
            )
        except TypeError, ValueError:
            low = high = math.nan
        if isinstance(want, str) or probability is not None or not low <= high or (low, high) == (-math.inf, math.inf):
            raise GlasswoodError(
                f"The model predicts a number, so want is a range, not {want!r}: "
                "--want 30.. or --want 20..30 (Python: want=(30, None))."
            )
        return Goal(model, low=low, high=high)
    listed = list(want) if isinstance(want, list | tuple | set | frozenset | np.ndarray) else [want]
    wanted = {index for each in listed for index in _classes(model, level_text(each))}
    if not wanted:
        raise GlasswoodError("want lists no class. Give at least one.")
    if probability is not None and not 0 < probability < 1:
        raise GlasswoodError(f"The wanted probability is {probability}. Give one between 0 and 1, such as 0.8.")
    return Goal(model, tuple(index for index in model.target.ranked if index in wanted), probability)


def _classes(model: Model, want: str) -> tuple[int, ...]:
    """From a class, "Yellow or better", or "Red or Green". Better is later in the order."""
    classes, order = [level_text(each) for each in model.target.classes], model.target.order
    if (want := as_spelt_in(want, classes)) in classes:
        return (classes.index(want),)
    if set(parts := [as_spelt_in(each, classes) for each in want.split(" or ")]) <= set(classes):
        return tuple(map(classes.index, parts))
    onwards = _ONWARDS.fullmatch(want)
    name = as_spelt_in(onwards[1], classes) if onwards else want
    if not onwards or name not in classes:
        raise GlasswoodError(f"The model has no class {name!r}. {suggest(name, classes)}")
    if (index := classes.index(name)) not in order:
        raise GlasswoodError(
            f"{want!r} needs an order that holds {onwards[1]!r}. Name the classes, as in 'A or B', or train with "
            f'--kind "{model.target.name}=low<middle<high" (Python: kinds=).'
        )
    return order[order.index(index) :] if onwards[2] else order[: order.index(index) + 1]
