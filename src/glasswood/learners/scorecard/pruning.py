"""Shortening a card by the moves that cost least: dropping a line, or joining two.

Every move is a linear constraint on the weights. Under the loss's quadratic model, its cost and the way that all other
weights make up for it follow from the inverse Hessian, which is then updated (Hassibi and Stork 1993).
"""

from collections import Counter
from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

import numpy as np

from glasswood.learners.scorecard.blocks import Line, piece
from glasswood.learners.scorecard.freezing import size_of
from glasswood.learners.scorecard.sides import Side


class Move(NamedTuple):
    """It makes `first_share` of the first line's weights equal to `second_share` of the second's."""

    first: int
    second: int
    first_share: float
    second_share: float
    saving: float


def pruned(
    lines: list[Line],
    weights: np.ndarray,
    covariance: np.ndarray,
    forced: Collection[int],
    price: float,
    limit: int,
    most_moves: int,
) -> tuple[list[Line], np.ndarray]:
    """The lines left once no move is cheaper than the price and the size is within the limit, and their weights.

    `weights` is (lines, scores), and `covariance` is (lines, scores, lines, scores).
    """
    held = dict(enumerate(lines))
    weights = weights.copy()
    covariance = covariance.copy()
    for _ in range(most_moves):
        moves = _moves(held, forced)
        if not moves:
            break
        costs = _costs(moves, weights, covariance)
        if costs.min() > price and size_of(list(held.values())) <= limit:
            break
        move = moves[costs.argmin()]
        _constrain(move, weights, covariance)
        gone = held.pop(move.second)
        if move.first != move.second:
            kept = held[move.first]
            held[move.first] = _joined(kept, gone)
            if kept.term[0].end is not None:
                growth = _slope(kept) / _slope(held[move.first])
                weights[move.first] *= growth
                covariance[move.first] *= growth
                covariance[:, :, move.first] *= growth
    return list(held.values()), weights[list(held)]


def _moves(held: dict[int, Line], forced: Collection[int]) -> list[Move]:
    singles = {place: line.term[0] for place, line in held.items() if len(line.term) == 1}
    n_lines = Counter(side.axis for side in singles.values())
    starts = {(side.axis, side.cut): place for place, side in singles.items() if side.end is not None}
    groups: dict[int, list[int]] = {}
    moves = []
    for place, line in held.items():
        side = line.term[0]
        if place not in singles:
            moves.append(Move(place, place, 1, 0, 2))
            continue
        following = starts.get((side.axis, side.end)) if side.end is not None else None
        if side.axis.index not in forced or n_lines[side.axis] > 1:
            moves.append(Move(place, place, 1, 0, 1 if side.cut is not None else side.size))
        if following is not None:
            moves.append(Move(place, following, _slope(line), _slope(held[following]), 1))
        if side.cut is None and side.slots[0] < side.axis.n_bins:
            groups.setdefault(side.axis.index, []).append(place)
    return moves + [Move(*pair, 1, 1, 1) for places in groups.values() for pair in combinations(places, 2)]


def _slope(line: Line) -> float:
    """What a weight of 1 gains over the whole range of the column, at this slide's rate."""
    (side,) = line.term
    assert side.cut is not None and side.end is not None
    edges = side.axis.edges
    return side.slope * (edges[-1] - edges[0]) / (edges[side.end] - edges[side.cut])


def _joined(first: Line, second: Line) -> Line:
    (one,) = first.term
    (other,) = second.term
    if one.cut is None:
        return Line((Side(one.axis, slots=tuple(sorted(one.slots + other.slots))),), first.signs)
    rises = first.signs * one.slope
    return piece(one.axis, one.cut, other.end, rises * (rises == second.signs * other.slope))


def _costs(moves: list[Move], weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """For each unit of size saved."""
    first, second, first_share, second_share, saving = (np.array(each) for each in zip(*moves, strict=True))
    gaps = first_share[:, None] * weights[first] - second_share[:, None] * weights[second]
    between = covariance[first, :, second]
    variances = (
        (first_share**2)[:, None, None] * covariance[first, :, first]
        + (second_share**2)[:, None, None] * covariance[second, :, second]
        - (first_share * second_share)[:, None, None] * (between + between.transpose(0, 2, 1))
    )
    return (gaps * np.linalg.solve(variances, gaps[..., None])[..., 0]).sum(axis=1) / 2 / saving


def _constrain(move: Move, weights: np.ndarray, covariance: np.ndarray) -> None:
    gap = move.first_share * weights[move.first] - move.second_share * weights[move.second]
    with_gap = move.first_share * covariance[:, :, move.first] - move.second_share * covariance[:, :, move.second]
    variance = move.first_share * with_gap[move.first] - move.second_share * with_gap[move.second]
    with_gap = with_gap.reshape(-1, len(gap))
    followers = with_gap @ np.linalg.inv(variance)
    weights -= (followers @ gap).reshape(weights.shape)
    covariance -= (followers @ with_gap.T).reshape(covariance.shape)
