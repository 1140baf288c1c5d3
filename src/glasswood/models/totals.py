"""The totals that a two-class card can give, and the chance that each stands for."""

import math
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from glasswood.models import phrases
from glasswood.models.additive import MOST_POINTS, Additive
from glasswood.models.base import apply_link
from glasswood.models.blocks import Card, card_of, direction, headed_class
from glasswood.models.factors import Value

if TYPE_CHECKING:
    from glasswood.models.model import Model

MOST_TOTALS = 24
"""Two lines of a page."""
EXTREME_ODDS = 999
"""The table stops here, as no sample supports finer talk of chances."""
MOST_DECIMALS = 6
MOST_JOINT_CELLS = 1_000_000
MOST_LISTED_TOTALS = 5000
"""So many totals leave no gaps worth finding."""
SURE_LOG_ODDS = 15
"""Any cut-off that parts cases lies within this of an even chance."""
PASS_MARK_STEP = 0.01

_Table = tuple[tuple[int, ...], np.ndarray]
"""Columns in ascending order, and the points for each mix of their values."""


def has_whole_totals(additive: Additive) -> bool:
    return bool(additive.point) and not any(isinstance(factor, Value) for term in additive.terms for factor in term)


def totals_table(model: "Model") -> list[tuple[str, str]]:
    """Totals from the lowest that the card can give to the highest, each with its chance. Empty for other models."""
    form = model.form
    if not (isinstance(form, Additive) and form.point and form.link == "logit" and form.terms):
        return []
    card = card_of(model, form)
    tables = _tables(model, card)
    lowest = card.start[0] - _highest([(columns, -points) for columns, points in tables])
    highest = card.start[0] + _highest(tables)
    if not -MOST_POINTS < lowest <= highest < MOST_POINTS:
        return []
    even = _even_total(form)
    reach = math.log(EXTREME_ODDS) / form.point
    if lowest < even + reach and highest > even - reach:
        lowest = max(lowest, even - reach)
        highest = min(highest, even + reach)
    totals = _round_totals(math.ceil(lowest), math.floor(highest))
    if has_whole_totals(form) and not card.grids:
        totals = _reachable(card, totals)
    chances = apply_link((np.array(totals, float)[:, None] - even) * form.point, "logit")[:, 1]
    return list(zip(map(phrases.exact, totals), _distinct_percents(chances.tolist()), strict=True))


def pass_mark(model: "Model", additive: Additive) -> float | None:
    """The least total, to a hundredth or in whole points, at which the class that heads the card is decided."""
    assert additive.point
    point = additive.point
    even = _even_total(additive)
    step = 1 if has_whole_totals(additive) else PASS_MARK_STEP

    def passes(n_steps: int) -> bool:
        scores = np.array([[direction(model, additive) * (n_steps * step - even) * point]])
        chances = model.settled(apply_link(scores, "logit"))
        return bool(model.decision.decide(chances)[0] == headed_class(model, additive))

    failing = math.floor((even - SURE_LOG_ODDS / point) / step)
    passing = math.ceil((even + SURE_LOG_ODDS / point) / step)
    if passes(failing) or not passes(passing):
        return None
    while passing - failing > 1:
        middle = (failing + passing) // 2
        if passes(middle):
            passing = middle
        else:
            failing = middle
    return round(passing * step, 2)


def _even_total(additive: Additive) -> float:
    return additive.anchor.even(additive.point) if additive.anchor and additive.point else 0.0


def _tables(model: "Model", card: Card) -> list[_Table]:
    """What each block and grid adds, at the values of its columns among which the extremes must lie."""
    values: dict[int, set[float]] = {}
    for axis in (axis for part in card.parts for axis in part.axes):
        column = model.schema.columns[axis.column]
        own = values.setdefault(axis.column, {math.nan})
        if column.has_levels:
            own.update(range(len(column.levels)))
            continue
        ends = [end for row in axis.rows for end in (row.low, row.high) if math.isfinite(end)]
        own.update(ends, [math.nextafter(end, side) for end in ends for side in (-math.inf, math.inf)])
        if profile := model.profiles.get(axis.column):
            own.update([profile.low, profile.high])  # A rate has no end, so it is taken as far as training went.
    tables = []
    for part in card.parts:
        columns = tuple(sorted(set(part.columns)))
        mesh = np.meshgrid(*(list(values[index]) for index in columns), indexing="ij")
        matrix = np.zeros((columns[-1] + 1, mesh[0].size))
        matrix[list(columns)] = [each.ravel() for each in mesh]
        tables.append((columns, part.added(matrix).reshape(mesh[0].shape)))
    return tables


def _highest(tables: list[_Table]) -> float:
    """The greatest sum of the tables. A grid's best cell may not go with its blocks' best rows.

    This is variable elimination: the tables that share a column are added, and its best value is taken for each mix
    of the others' values. The column with the fewest such others goes first.
    """
    sizes = {index: size for columns, points in tables for index, size in zip(columns, points.shape, strict=True)}
    while sizes:
        partners: dict[int, set[int]] = {index: set() for index in sizes}
        for columns, _ in tables:
            for index in columns:
                partners[index].update(columns)
        column = min(sizes, key=lambda index: len(partners[index]))
        joint = sorted(partners[column])
        if math.prod(sizes[index] for index in joint) > MOST_JOINT_CELLS:
            break  # What is left is bounded table by table.
        total = np.zeros([sizes[index] for index in joint])
        for columns, points in tables:
            if column in columns:
                total += points.reshape([sizes[index] if index in columns else 1 for index in joint])
        tables = [table for table in tables if column not in table[0]]
        tables.append((tuple(index for index in joint if index != column), total.max(axis=joint.index(column))))
        del sizes[column]
    return round(sum(float(points.max()) for _, points in tables), MOST_DECIMALS)


def _round_totals(lowest: int, highest: int) -> list[int]:
    """The two ends, and the round totals between them that crowd neither."""
    if lowest > highest:
        return []
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if (highest - lowest) / step <= MOST_TOTALS - 2)
    inner = range(-(-lowest // step) * step, highest, step)
    return sorted({lowest, *(each for each in inner if min(each - lowest, highest - each) >= step / 2), highest})


def _reachable(card: Card, wanted: list[int]) -> list[int]:
    """For a card of bands alone: all its totals if they are few, or else the nearest to each that is wanted."""
    totals = card.start
    for block in card.blocks:
        totals = np.unique(np.add.outer(totals, block.points[:, 0]))
        if len(totals) > MOST_LISTED_TOTALS:
            return wanted
    if len(totals) > MOST_TOTALS:
        totals = np.unique(totals[np.abs(np.subtract.outer(totals, wanted)).argmin(axis=0)])
    return totals.tolist()


def _distinct_percents(chances: Sequence[float]) -> list[str]:
    """Each with the fewest decimals that tell it from its neighbours, and from 0% and 100%."""
    padded = [0.0, *chances, 1.0]
    texts = []
    for below, chance, above in zip(padded, chances, padded[2:], strict=False):
        for decimals in range(MOST_DECIMALS + 1):
            text = f"{chance:.{decimals}%}"
            if text not in (f"{below:.{decimals}%}", f"{above:.{decimals}%}"):
                break
        else:
            text = phrases.percent(chance)
        texts.append(text)
    return texts
