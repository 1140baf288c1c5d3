"""What a piece of advice does on the card: the rows that it moves to, and the points that they gain."""

from dataclasses import dataclass

import numpy as np

from glasswood.answers.contributions import Ledger
from glasswood.answers.paths import decisions, ending, places
from glasswood.answers.rows import points_text
from glasswood.models.model import Model


@dataclass(frozen=True)
class Gain:
    column: str
    """For a grid, both columns: "amount, with account"."""
    old_row: str
    new_row: str
    points: float
    """In the card's own signs. Where classes have a column of points each, in that of the new answer."""
    text: str


def gains(model: Model, before: np.ndarray, after: np.ndarray) -> list[Gain]:
    """For each block or grid whose points change, the largest first. None unless one sum answers both cases."""
    both = np.hstack([before, after])
    if not model.form.readable or model.deciding_rules(both).any():
        return []
    model = model.without_rules
    old_place, new_place = places(model, both).tolist()
    own = ending(model, new_place)
    if old_place != new_place or own.sum is None:
        return []

    ledger = Ledger(model, own)
    old_score, new_score = ledger.shown_scores[decisions(model, both)].tolist()
    points = ledger.points(both)
    found = []
    for item, rises in zip(ledger.items, points[:, 1] - points[:, 0], strict=True):
        if not rises.any():
            continue
        old_row, new_row = item.texts(both)
        gained = points_text(own.sum, rises[new_score])
        if old_score != new_score:  # A class may win by the other's loss alone.
            lost = points_text(own.sum, rises[old_score])
            gained = f"{gained} for {ledger.heading(new_score)}, {lost} for {ledger.heading(old_score)}"
        found.append(Gain(item.name, old_row, new_row, float(rises[new_score]), f"{old_row} → {new_row}: {gained}"))
    return sorted(found, key=lambda gain: -abs(gain.points))
