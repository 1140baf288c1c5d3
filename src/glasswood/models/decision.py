"""The rule that turns class probabilities into a decision."""

import numpy as np
from msgspec import Struct

from glasswood.models.base import require


class Decision(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """With neither costs nor a cut-off, the most probable class."""

    positive: int = 1
    """Of two classes, the one that scores and cut-offs speak of."""
    cutoff: float | None = None
    """Decide for the positive class at this probability or above."""
    costs: tuple[tuple[float, ...], ...] | None = None
    """The price of each decision (column) for each actual class (row). Decide for the lowest expected cost."""

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The position of each row's class."""
        if self.cutoff is not None:
            return np.where(probabilities[:, self.positive] >= self.cutoff, self.positive, 1 - self.positive)
        if self.costs is not None:
            # Summed class by class: a matrix product may round a row differently in another batch.
            expected = sum(share[:, None] * prices for share, prices in zip(probabilities.T, self.costs, strict=True))
            return np.argmin(expected, axis=1)
        if probabilities.shape[1] == 2:
            return (probabilities[:, 1] > probabilities[:, 0]).astype(np.intp)
        return probabilities.argmax(axis=1)

    def check(self, n_classes: int) -> None:
        require(self.positive in (0, 1) and (self.cutoff is None or n_classes == 2), "malformed cut-off")
        require(self.costs is None or [len(row) for row in self.costs] == [n_classes] * n_classes, "malformed costs")
