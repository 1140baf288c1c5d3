"""Adding, dropping and swapping terms under a quadratic model of the loss."""

from typing import NamedTuple

import numpy as np

from glasswood.jit import kernel, step
from glasswood.learners.sweep import sweep

_LEAST_SHARE = 1e-4
"""Of a term's own curvature, what must be left after the others are allowed for."""
_LEAST_GAIN = 0.02
_TIE = 1 + 1e-5


class Pool(NamedTuple):
    """The intercept, then the terms on offer."""

    sizes: np.ndarray
    prices: np.ndarray
    signs: np.ndarray
    """The sign that a term's weight must have, or 0."""
    forced: np.ndarray
    """The forced column that a term reads alone, or -1. One such term for each column is free of size and price."""
    rivals: np.ndarray
    """Pairs of terms that may not both be chosen."""


@step
def _sweep(matrices: np.ndarray, chosen: np.ndarray, term: int) -> None:
    for score in range(len(matrices)):
        sweep(matrices[score], term, chosen[term])
    chosen[term] = not chosen[term]


@step
def _best_move(
    matrices: np.ndarray,
    chosen: np.ndarray,
    pool: Pool,
    floors: np.ndarray,
    room: int,
    may_grow: bool,
    work: np.ndarray,
) -> tuple[int, int]:
    """The term to drop and the term to add, either of them 0 for none."""
    n_terms, last = len(chosen), matrices.shape[2] - 1
    gains, kin = work[0], work[1]
    for term in range(n_terms):
        kin[term] = 0
        for other in range(n_terms if pool.forced[term] >= 0 else 0):
            kin[term] += chosen[other] and other != term and pool.forced[other] == pool.forced[term]
        room -= pool.sizes[term] * (chosen[term] and (pool.forced[term] < 0 or kin[term] > 0))
    for term in range(n_terms):
        # Where a forced column has several terms, all were counted, and one is free.
        is_first = chosen[term] and kin[term] > 0
        for other in range(term if is_first else 0):
            is_first &= not (chosen[other] and pool.forced[other] == pool.forced[term])
        room += is_first
    best, best_out, best_in = -np.inf if room < 0 else _LEAST_GAIN, 0, 0
    for out in range(n_terms):
        if out and not chosen[out]:
            continue
        charged, loss = out > 0 and (pool.forced[out] < 0 or kin[out] > 0), 0.0
        for term in range(n_terms):
            gains[term] = 0.0
        for score in range(len(matrices)):
            matrix = matrices[score]
            inverse, weight = -1 / matrix[out, out] if out else 0.0, matrix[out, last]
            loss += weight * weight * inverse / 2
            for term in range(n_terms):
                link = matrix[out, term] * inverse
                pull, rest = work[2 + 2 * score, term] + link * weight, work[3 + 2 * score, term]
                rest += link * matrix[out, term]
                allowed = (rest > floors[score, term]) & (pull * pool.signs[term] >= 0)
                gains[term] += pull * pull / rest / 2 if allowed else 0.0
        for pair in pool.rivals:
            for side in range(2):
                gains[pair[side]] *= not chosen[pair[1 - side]] or pair[1 - side] == out
        freed, saved = pool.sizes[out] * charged, pool.prices[out] * charged - loss
        if charged and saved / freed > (best if room < 0 else best * _TIE):
            best, best_out, best_in = saved / freed, out, 0
        for term in range(1, n_terms if room >= 0 and (out or may_grow) else 0):
            if chosen[term] or gains[term] <= 0:
                continue
            is_free = pool.forced[term] >= 0 and kin[term] == (out > 0 and pool.forced[out] == pool.forced[term])
            added = pool.sizes[term] * (not is_free)
            merit = (saved + gains[term] - pool.prices[term] * (not is_free)) / max(added - freed, 1)
            if is_free and not out:
                merit += 2 * _LEAST_GAIN
            if added - freed <= room and merit > best * _TIE:
                best, best_out, best_in = merit, out, term
    return best_out, best_in


@kernel
def choose_terms(matrices: np.ndarray, chosen: np.ndarray, pool: Pool, room: int, n_new: int, n_moves: int) -> None:
    """Improve `chosen` by up to `n_moves` moves, `n_new` of them additions, and bring it within the `room`.

    Each score's matrix holds the terms' weighted products, with their products with the working response beside them.
    """
    n_scores, n_terms, last = len(matrices), len(chosen), matrices.shape[2] - 1
    floors, work = np.empty((n_scores, n_terms)), np.empty((2 + 2 * n_scores, n_terms))
    for term in range(n_terms):
        for score in range(n_scores):
            floors[score, term] = _LEAST_SHARE * matrices[score, term, term]
    for term in range(n_terms):
        if chosen[term]:
            chosen[term] = False
            _sweep(matrices, chosen, term)
    for _ in range(n_moves + n_terms):
        wrong = 0
        for term in range(n_terms):
            wrong = term if chosen[term] and matrices[0, term, last] * pool.signs[term] < 0 else wrong
            for score in range(n_scores):
                work[2 + 2 * score, term] = matrices[score, term, last]
                work[3 + 2 * score, term] = matrices[score, term, term]
        if wrong:
            _sweep(matrices, chosen, wrong)
            floors[0, wrong] = np.inf
            continue
        out, new = _best_move(matrices, chosen, pool, floors, room, n_new > 0, work)
        if not (out or new) or (new and not n_moves):
            break
        for term in (out, new):
            if term:
                _sweep(matrices, chosen, term)
        n_new, n_moves = n_new - (not out), n_moves - (new > 0)
