"""The graphical lasso along a path of penalties, and the choice among them by EBIC.

After Friedman, Hastie and Tibshirani (2008) and Foygel and Drton (2010). The diagonal is not penalised, so the fitted
covariances keep the unit diagonal of the correlations. Row j of `slopes` is the lasso of item j on the others.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import inner_step, kernel, plain, vector_step

N_PENALTIES = 100
LOWEST_SHARE = 0.01
_PATH_TOLERANCE = 2e-5
_FINAL_TOLERANCE = 1e-8
_MOST_SWEEPS = 2000
_MOST_PASSES = 200
_LASTING_SHARE = 0.8
"""A few edges leave as the penalty falls. The early stop counts on this share of them to stay."""


class Path(NamedTuple):
    partials: np.ndarray
    """The partial correlations at the chosen penalty, with a diagonal of zeros."""
    chosen: int
    penalties: np.ndarray
    n_edges: np.ndarray
    ebic: np.ndarray


def lasso_path(correlations: np.ndarray, n_rows: float, gamma: float, *, is_whole: bool = False) -> Path:
    """Unless `is_whole`, the path ends where even a perfect fit could not pay for its edges.

    A singular matrix has no best fit. Its path ends in its second half, once it trails by an edge for every item.
    """
    matrix = plain(correlations, np.float64)
    size = len(correlations)
    highest = max(np.abs(matrix - np.eye(size)).max(), 1e-12)
    penalties = highest * LOWEST_SHARE ** (np.arange(N_PENALTIES) / (N_PENALTIES - 1))
    price = np.log(n_rows) + 4 * gamma * np.log(size)
    n_edges = np.zeros(N_PENALTIES, np.int64)
    ebic = np.zeros(N_PENALTIES)
    work = np.zeros((7, size, size))
    chosen, length = _walk(matrix, penalties, float(n_rows), price, is_whole, n_edges, ebic, work, np.zeros(size))
    slopes = work[-1]
    partials = np.sign(slopes) * np.sqrt(np.maximum(slopes * slopes.T, 0))
    return Path(partials + 0.0, chosen, penalties[:length], n_edges[:length], ebic[:length])


@inner_step
def _add_row(total: np.ndarray, matrix: np.ndarray, row: int, times: float) -> None:
    for column in range(len(total)):
        total[column] += times * matrix[row, column]


@vector_step
def _descend(
    matrix: np.ndarray, penalty: float, tolerance: float, fitted: np.ndarray, slopes: np.ndarray, implied: np.ndarray
) -> None:
    """Solve one item's lasso after another, until the fitted covariances rest."""
    size = len(matrix)
    for _ in range(_MOST_SWEEPS):
        moved = 0.0
        for item in range(size):
            for other in range(size):
                implied[other] = 0.0
            for other in range(size):
                if slopes[item, other] != 0:
                    _add_row(implied, fitted, other, slopes[item, other])
            enough = tolerance
            for n_passes in range(_MOST_PASSES):
                largest = 0.0
                for other in range(size):
                    old = slopes[item, other]
                    free = matrix[item, other] - implied[other] + old
                    if other != item and (old != 0 or abs(free) > penalty):
                        new = free - min(max(free, -penalty), penalty)
                        slopes[item, other] = new
                        _add_row(implied, fitted, other, new - old)
                        largest = max(largest, abs(new - old))
                moved = max(moved, largest)
                if n_passes == 0:  # The other items will move too, so an exact answer would be wasted.
                    enough = max(tolerance, 0.3 * largest)
                explained = 0.0
                for other in range(size):
                    explained += slopes[item, other] * implied[other]
                if largest <= enough and explained < 1:  # Below 1, the fit stays positive definite.
                    break
            if explained < 1:
                implied[item] = 1.0
                for other in range(size):
                    moved = max(moved, abs(implied[other] - fitted[item, other]))
                    fitted[item, other] = fitted[other, item] = implied[other]
        if moved <= tolerance:
            break


@vector_step
def _log_determinant(matrix: np.ndarray, root: np.ndarray) -> tuple[bool, float]:
    """Whether the matrix is positive definite, and if so the logarithm, by Cholesky's method."""
    total = 0.0
    for row in range(len(matrix)):
        for column in range(row + 1):
            rest = matrix[row, column]
            for earlier in range(column):
                rest -= root[row, earlier] * root[column, earlier]
            if column < row:
                root[row, column] = rest * root[column, column]
            elif rest < 1e-10:
                return False, 0.0
            else:
                root[row, row] = 1 / np.sqrt(rest)
                total += np.log(rest)
    return True, total


@kernel
def _walk(
    matrix: np.ndarray,
    penalties: np.ndarray,
    n_rows: float,
    price: float,
    is_whole: bool,
    n_edges: np.ndarray,
    ebic: np.ndarray,
    work: np.ndarray,
    implied: np.ndarray,
) -> tuple[int, int]:
    """The chosen position and the path's length. The chosen slopes are left in the last layer of `work`.

    Each penalty starts from the solutions before it, so that it takes few sweeps.

    matrix: (items, items), the correlations.
    penalties: (penalties,), falling. `n_edges` and `ebic` are filled for each.
    price: what EBIC charges for an edge.
    work, implied: (7, items, items) and (items,), zeros.
    """
    fitted = work[0]
    slopes = work[1]
    last_fitted = work[2]
    last_slopes = work[3]
    root = work[4]
    best_fitted = work[5]
    best_slopes = work[6]
    size = len(matrix)
    chosen = 0
    length = 0
    is_regular, perfect = _log_determinant(matrix, root)
    for item in range(size):
        fitted[item, item] = last_fitted[item, item] = 1.0
    for position in range(len(penalties)):
        penalty = penalties[position]
        length = position + 1
        if position:
            # Start where the last two solutions point, or else from a blend that is sure to be positive definite.
            ratio = penalty / penalties[position - 1]
            for item in range(size):
                for other in range(size):
                    now = fitted[item, other]
                    slope = slopes[item, other]
                    seen = matrix[item, other]
                    ahead = now + ratio * (now - last_fitted[item, other])
                    fitted[item, other] = min(max(ahead, seen - penalty), seen + penalty)
                    ahead = slope + ratio * (slope - last_slopes[item, other])
                    slopes[item, other] = ahead if ahead * slope > 0 else 0.0
                    last_fitted[item, other] = now
                    last_slopes[item, other] = slope
            if not _log_determinant(fitted, root)[0]:
                for item in range(size):
                    for other in range(size):
                        fitted[item, other] = ratio * last_fitted[item, other] + (1 - ratio) * matrix[item, other]
            _descend(matrix, penalty, _PATH_TOLERANCE, fitted, slopes, implied)
        is_sound, misfit = _log_determinant(fitted, root)
        for item in range(size):
            explained = covered = 0.0
            for other in range(size):
                explained += slopes[item, other] * fitted[item, other]
                covered += slopes[item, other] * matrix[item, other]
                n_edges[position] += other < item and slopes[item, other] * slopes[other, item] > 0
            misfit += (1 - covered) / (1 - explained)
        ebic[position] = n_rows * misfit + price * n_edges[position] if is_sound else np.inf
        if position == 0 or ebic[position] < ebic[chosen]:
            chosen = position
            for item in range(size):
                for other in range(size):
                    best_fitted[item, other] = fitted[item, other]
                    best_slopes[item, other] = slopes[item, other]
        if is_regular:
            is_hopeless = n_rows * (perfect + size) + price * _LASTING_SHARE * n_edges[position] > ebic[chosen]
        else:
            is_hopeless = 2 * position >= len(penalties) and ebic[position] > ebic[chosen] + price * size
        if is_hopeless and not is_whole:
            break
    if chosen:
        _descend(matrix, penalties[chosen], _FINAL_TOLERANCE, best_fitted, best_slopes, implied)
    return chosen, length
