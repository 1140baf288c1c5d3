"""Computing terms on encoded rows."""

from collections.abc import Sequence

import numpy as np

from glasswood.jit import kernel, plain, step
from glasswood.models.factors import Blank, Code, Factor, OneOf, Term, Threshold, Value

_VALUE, _RANGE, _LISTED, _UNLISTED = range(4)
_BLOCK = 1024


class TermTable:
    """Terms packed into arrays for the kernels."""

    def __init__(self, terms: Sequence[Term]) -> None:
        listed: list[float] = []
        rows = [_pack(factor, listed) for term in terms for factor in term]
        self._arrays = (
            np.cumsum([0, *map(len, terms)]),
            np.array(rows, np.float64).reshape(len(rows), 9),
            np.array(listed, np.float64),
        )
        self._n_terms = len(terms)

    def values(self, matrix: np.ndarray) -> np.ndarray:
        """A row of values for each term."""
        values = np.empty((self._n_terms, matrix.shape[1]))
        _fill_values(plain(matrix, np.float64), *self._arrays, values)
        return values

    def first_holding(self, matrix: np.ndarray) -> np.ndarray:
        """For each row, the first term that is not zero. The last must always hold."""
        places = np.empty(matrix.shape[1], np.intp)
        _find_first(plain(matrix, np.float64), *self._arrays, places)
        return places

    def scores(self, matrix: np.ndarray, intercept: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sums, added in the terms' order, so that a row's score is the same in any batch."""
        scores = np.repeat(intercept[:, None], matrix.shape[1], axis=1)
        if self._n_terms:
            _add_scores(plain(matrix, np.float64), *self._arrays, weights, scores)
        return scores.T


def _pack(factor: Factor, listed: list[float]) -> tuple[float, ...]:
    """Kind, column, two bounds, centre, divisor, the result for a blank, and where its levels or codes are listed."""
    start = len(listed)
    match factor:
        case Value(column, centre, fill, low, high, per, codes):
            listed += codes
            floor = -np.inf if low is None else low
            ceiling = np.inf if high is None else high
            for_blank = (min(max(fill, floor), ceiling) - centre) / per
            return _VALUE, column, floor, ceiling, centre, per, for_blank, start, len(listed)
        case Threshold(column, cut, above, blank, codes):
            listed += codes
            bounds = (cut, np.inf) if above else (-np.inf, cut)
        case Blank(column, negated):
            bounds = (-np.inf if negated else np.inf, np.inf)
            blank = not negated
        case Code(column, value):
            bounds = (np.nextafter(value, -np.inf), value)
            blank = False
        case OneOf(column, (level,), False, blank):
            bounds = (level - 0.5, level + 0.5)
        case OneOf(column, levels, negated, blank):
            listed += sorted(levels)
            return _UNLISTED if negated else _LISTED, column, 0, 0, 0, 1, blank, start, len(listed)
    return _RANGE, column, *bounds, 0, 1, blank, start, len(listed)


@step
def _product(matrix: np.ndarray, start: int, factors: np.ndarray, listed: np.ndarray, product: np.ndarray) -> None:
    """One term's value for the rows from `start` on. `factors` has a row from `_pack` for each of its factors."""
    for row in range(len(product)):
        product[row] = 1.0
    for factor in factors:
        kind, low, high, centre, per, blank = factor[0], factor[2], factor[3], factor[4], factor[5], factor[6]
        cells = matrix[int(factor[1]), start:]
        own = listed[int(factor[7]) : int(factor[8])]
        if kind in (_LISTED, _UNLISTED):
            for row in range(len(product)):
                cell, first, span = cells[row], 0, len(own)
                while span > 1:
                    first += span // 2 * (own[first + span // 2] <= cell)
                    span -= span // 2
                product[row] *= blank if cell != cell else 1.0 * ((own[first] == cell) == (kind == _LISTED))
            continue
        if kind == _VALUE:
            for row in range(len(product)):
                cell = cells[row]
                product[row] *= blank if cell != cell else (min(max(cell, low), high) - centre) / per
        else:
            for row in range(len(product)):
                cell = cells[row]
                product[row] *= blank if cell != cell else 1.0 * ((low < cell) & (cell <= high))
        for code in own:
            for row in range(len(product)):
                product[row] *= cells[row] != code


@kernel
def _fill_values(
    matrix: np.ndarray, starts: np.ndarray, factors: np.ndarray, listed: np.ndarray, values: np.ndarray
) -> None:
    for term in range(len(values)):
        _product(matrix, np.int64(0), factors[starts[term] : starts[term + 1]], listed, values[term])


@kernel
def _find_first(
    matrix: np.ndarray, starts: np.ndarray, factors: np.ndarray, listed: np.ndarray, places: np.ndarray
) -> None:
    """A block of rows is copied anew, without those that are settled, whenever they make up half of it."""
    block, product, rows = np.empty((len(matrix), _BLOCK)), np.empty(_BLOCK), np.empty(_BLOCK, np.int64)
    is_used = np.zeros(len(matrix), np.bool_)
    for factor in factors:
        is_used[int(factor[1])] = True
    for start in range(0, len(places), _BLOCK):
        n_held = n_open = min(_BLOCK, len(places) - start)
        for place in range(n_held):
            rows[place], places[start + place] = start + place, -1
        for term in range(len(starts) - 1):
            if not term or 2 * n_open < n_held:
                n_open = 0
                for row in rows[:n_held]:
                    rows[n_open] = row
                    n_open += places[row] < 0
                n_held = n_open
                for column in range(len(matrix)):
                    for place in range(n_held if is_used[column] else 0):
                        block[column, place] = matrix[column, rows[place]]
            _product(block, np.int64(0), factors[starts[term] : starts[term + 1]], listed, product[:n_held])
            for place in range(n_held):
                if product[place] and places[rows[place]] < 0:
                    places[rows[place]] = term
                    n_open -= 1
            if not n_open:
                break


@kernel
def _add_scores(
    matrix: np.ndarray,
    starts: np.ndarray,
    factors: np.ndarray,
    listed: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    buffer = np.empty(_BLOCK)
    for start in range(0, matrix.shape[1], _BLOCK):
        product = buffer[: min(_BLOCK, matrix.shape[1] - start)]
        for term in range(len(weights)):
            _product(matrix, start, factors[starts[term] : starts[term + 1]], listed, product)
            for output in range(len(scores)):
                weight, totals = weights[term, output], scores[output, start:]
                for row in range(len(product)):
                    totals[row] += weight * product[row]
