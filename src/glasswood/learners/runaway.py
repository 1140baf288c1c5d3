"""Finite weights where the likelihood has no maximum, because some terms part the classes wholly.

The search for one runs off in directions in which the likelihood is flat, and two rows can earn a weight of 20. Along
those directions alone, a weak prior takes over. Every other estimate stays that of maximum likelihood.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from glasswood.data.dataset import Dataset

PRIOR_SPREAD = 2.5
"""Of a weight, in log-odds for a level or for a standard deviation. Chance rarely calls for more."""
FLAT = 1e-6
"""A curvature for each case. The search stops at a hundredth of this, and one event in a million rows gives as much."""
MOST_STEPS = 50
SETTLED = 1e-12

Slopes = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""At a point, the loss's downhill slope and its second derivatives."""


def reined_in(
    point: np.ndarray, loss: Callable[[np.ndarray], float], slopes: Slopes, precision: np.ndarray, n_cases: float
) -> np.ndarray:
    """Damped Newton steps from where the search stopped. `precision` is the prior's, (point, point)."""
    curvatures, directions = np.linalg.eigh(slopes(point)[1])
    flat = directions[:, curvatures < FLAT * n_cases]
    if not flat.size:
        return point

    def penalised(trial: np.ndarray) -> float:
        return loss(trial) + trial @ precision @ trial / 2

    for _ in range(MOST_STEPS):
        pull, bends = slopes(point)
        pull = pull - precision @ point
        change = flat @ np.linalg.lstsq(flat.T @ (bends + precision) @ flat, flat.T @ pull)[0]
        now = penalised(point)
        if change @ pull < SETTLED * now:
            break
        while penalised(point + change) > now:
            change /= 2
        point = point + change
    return point


@dataclass(frozen=True)
class Multinomial:
    """A point holds the weights of each later class against the first, a class at a time."""

    features: np.ndarray
    data: Dataset

    def log_chances(self, point: np.ndarray) -> np.ndarray:
        scores = self.features @ point.reshape(-1, self.features.shape[1]).T
        return log_softmax(np.column_stack([np.zeros(len(scores)), scores]), axis=1)

    def loss(self, point: np.ndarray) -> float:
        return -float(self.data.weights @ self.log_chances(point)[np.arange(len(self.data)), self.data.y])

    def slopes(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = np.exp(self.log_chances(point)).T
        weighted = self.features.T * self.data.weights
        later = range(1, len(chances))
        pull = np.concatenate([weighted @ ((self.data.y == own) - chances[own]) for own in later])
        bends = [
            [(weighted * chances[own] * ((own == other) - chances[other])) @ self.features for other in later]
            for own in later
        ]
        return pull, np.block(bends)
