"""Keeping a column's groups of levels apart, so that a reader finds each level on one line.

The search lets groups nest but not cross. Nested groups can be rewritten as separate ones with no more lines.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from glasswood.learners.scorecard.grid import FIRST, GROUP, KIND, ONE, PLACE, Line, shape


def _groups_by_place(lines: list[Line]) -> dict[int, dict[int, frozenset[int]]]:
    """For each column, the members of its groups that stand alone, by their positions in `lines`."""
    groups: dict[int, dict[int, frozenset[int]]] = {}
    for index, (own, other) in enumerate(lines):
        if other == ONE and own[KIND] == GROUP:
            groups.setdefault(own[PLACE], {})[index] = frozenset(own[FIRST:]) - {-1}
    return groups


def _line(place: int, members: frozenset[int]) -> Line:
    return shape(place, GROUP, *sorted(members)), ONE


def crossings(lines: list[Line]) -> np.ndarray:
    """The pairs of positions whose groups overlap though neither holds the other."""
    pairs = [
        (first, second)
        for groups in _groups_by_place(lines).values()
        for (first, own), (second, other) in combinations(groups.items(), 2)
        if own & other and not (own <= other or other <= own)
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def pieces(candidates: list[Line], chosen: list[Line]) -> Iterator[Line]:
    """The parts into which the chosen groups cut each candidate group. These cross nothing."""
    there = _groups_by_place(chosen)
    for place, groups in _groups_by_place(candidates).items():
        for members in groups.values():
            parts = [members]
            for other in there.get(place, {}).values():
                parts = [part for whole in parts for part in (whole & other, whole - other) if part]
            yield from (_line(place, part) for part in parts)


def separated(lines: list[Line], weights: np.ndarray) -> tuple[list[Line], np.ndarray]:
    """The same sum, with each level in one group. The first row of `weights` is the intercept."""
    rewritten: dict[int, Line | None] = {}
    totals = weights.copy()
    for place, groups in _groups_by_place(lines).items():
        for index, members in groups.items():
            totals[1 + index] = sum(weights[1 + outer] for outer, other in groups.items() if members <= other)
            own = members.difference(*(other for other in groups.values() if other < members))
            rewritten[index] = _line(place, own) if own else None
    kept = {index: line for index, old in enumerate(lines) if (line := rewritten.get(index, old))}
    return list(kept.values()), totals[[0, *(1 + index for index in kept)]]
