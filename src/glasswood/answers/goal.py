"""The outcome that advice must reach."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glasswood.data.encoding import level_text
from glasswood.errors import GlasswoodError, suggest
from glasswood.models import phrases
from glasswood.models.additive import Additive
from glasswood.models.model import Model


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
    wanted: int = 0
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
        name = phrases.label(self.model.target.classes[self.wanted])
        return name if self.probability is None else f"a chance of {name} of at least {phrases.exact(self.probability)}"

    def is_met(self, outputs: np.ndarray) -> np.ndarray:
        if self.model.target.is_numeric:
            return (self.low <= outputs[:, 0]) & (outputs[:, 0] <= self.high)
        if self.probability is None:
            return self.model.decision.decide(outputs) == self.wanted
        return outputs[:, self.wanted] >= self.probability

    def shortfall(self, outputs: np.ndarray) -> np.ndarray:
        """A guide for searching: lower is nearer."""
        if self.model.target.is_numeric:
            return np.maximum(self.low - outputs[:, 0], outputs[:, 0] - self.high)
        return -np.log(outputs[:, self.wanted])

    def bounds(self, total: Additive) -> list[Bound] | None:
        """The goal as ranges of this sum's scores, or None where it is not linear in them."""
        decision, n_classes = self.model.decision, self.model.target.n_outputs
        if total.link == "identity":
            return [Bound(total, np.ones(1), self.low, self.high)]
        if total.link == "softmax":
            if self.probability is not None or decision.costs is not None:
                return None
            leads = np.eye(n_classes)[self.wanted] - np.delete(np.eye(n_classes), self.wanted, axis=0)
            return [Bound(total, lead, 0, math.inf) for lead in leads]
        least = self.probability or 0.5
        if self.probability is None and decision.cutoff is not None:
            least = decision.cutoff if self.wanted == decision.positive else 1 - decision.cutoff
        elif self.probability is None and decision.costs is not None:
            costs, other = np.array(decision.costs), 1 - self.wanted
            wrongly, missed = (
                costs[other, self.wanted] - costs[other, other],
                costs[self.wanted, other] - costs[self.wanted, self.wanted],
            )
            if min(wrongly, missed) <= 0:
                return None
            least = wrongly / (wrongly + missed)
        return [Bound(total, np.array([2.0 * self.wanted - 1]), math.log(least / (1 - least)), math.inf)]


def read_goal(model: Model, want: Any, probability: float | None) -> Goal:
    if model.target.is_numeric:
        try:
            low, high = (
                default if end is None else float(end) for end, default in zip(want, (-math.inf, math.inf), strict=True)
            )
        except (TypeError, ValueError):
            low = high = math.nan
        if isinstance(want, str) or probability is not None or not low <= high or (low, high) == (-math.inf, math.inf):
            raise GlasswoodError(
                f"The model predicts a number, so want is a range, not {want!r}: "
                "--want 30.. or --want 20..30 (Python: want=(30, None))."
            )
        return Goal(model, low=low, high=high)
    classes = [level_text(each) for each in model.target.classes]
    if level_text(want) not in classes:
        raise GlasswoodError(f"The model has no class {want!r}. {suggest(want, classes)}")
    if probability is not None and not 0 < probability < 1:
        raise GlasswoodError(f"The wanted probability is {probability}. Give one between 0 and 1, such as 0.8.")
    return Goal(model, classes.index(level_text(want)), probability)
