"""The rounds of one booster, whose trees are symmetric: every node of a level makes the same test.

Such a tree cannot chase a few rows, and one pass over a column scores a whole level. A level tries some of the columns,
each at evenly spaced cuts from a random start, on some of the rows. Over many rounds that smooths the steps. The leaves
then take a Newton step on all training rows. Trees deepen as the rounds go on, so noisy tables stop with shallow ones.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import inner_step, kernel, step
from glasswood.learners.bins import BLANK_BIN

FEATURE, CUT, BLANK_LEFT = range(3)
MOST_DEPTH = 8
"""A leaf's number fits in a byte."""
RIDGE = 3.0
"""In rows, for the choice of a test."""
PATIENCE = 30
LEAST_PROGRESS = 1e-5
"""In held-out loss for each row. Without it, classes that part wholly would never stop."""
_MOST_EXPONENT = 300.0


class Rows(NamedTuple):
    """The training rows, and after them those that say when to stop."""

    ranks: np.ndarray
    """(features, rows), as from `Coding`."""
    truth: np.ndarray
    """(rows, scores): a standardised number, or 1 under the row's class. Two classes have one score."""
    weights: np.ndarray
    n_train: int
    is_numeric: bool


class Features(NamedTuple):
    """Each field is (features,)."""

    n_ranks: np.ndarray
    shifts: np.ndarray
    """Two to this power is the number of ranks from one tried cut to the next."""
    medians: np.ndarray
    """A blank goes the way of this rank. It is `BLANK_BIN` where training has blanks, which then try both ways."""


class Plan(NamedTuple):
    depths: np.ndarray
    """(most rounds,), ascending."""
    rate: float
    ridge: float
    """In curvature, for a leaf's value."""
    n_tried: int
    share_drawn: float


class _Work(NamedTuple):
    """Scratch arrays. A row of sums holds a weight, and then a slope for each score."""

    leaves: np.ndarray
    """(rows,)"""
    amounts: np.ndarray
    """(drawn rows, sums)"""
    totals: np.ndarray
    """(leaves, sums)"""
    bins: np.ndarray
    """(leaves * bins, sums). Each leaf's last bin holds its blanks."""
    left: np.ndarray
    """(sums,)"""
    merits: np.ndarray
    """(bins,), of the cut above each."""
    order: np.ndarray
    """(features,), shuffled as they are drawn."""
    state: np.ndarray
    """(1,), of the random numbers."""


@inner_step
def _uniform(state: np.ndarray) -> float:
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.float64(state[0] >> np.uint64(11)) / 2.0**53


@step
def _differentiate(rows: Rows, scores: np.ndarray, slopes: np.ndarray, curvatures: np.ndarray) -> float:
    """Fill the loss's downhill slope and its curvature, both (rows, scores). Returns the held-out rows' loss."""
    n_scores = scores.shape[1]
    loss = 0.0
    for row in range(len(scores)):
        weight = rows.weights[row]
        if rows.is_numeric:
            error = rows.truth[row, 0] - scores[row, 0]
            slopes[row, 0] = weight * error
            curvatures[row, 0] = weight
            loss += (row >= rows.n_train) * weight * error * error
            continue
        total = 1.0 if n_scores == 1 else 0.0  # Of two classes, the first has a score of 0.
        for slot in range(n_scores):
            slopes[row, slot] = np.exp(min(scores[row, slot], _MOST_EXPONENT))
            total += slopes[row, slot]
        own_score = 0.0
        for slot in range(n_scores):
            chance = slopes[row, slot] / total
            own_score += scores[row, slot] * rows.truth[row, slot]
            slopes[row, slot] = weight * (rows.truth[row, slot] - chance)
            curvatures[row, slot] = weight * chance * (1 - chance)
        if row >= rows.n_train:
            loss += weight * (np.log(total) - min(own_score, _MOST_EXPONENT))
    return loss


@step
def _draw(rows: Rows, slopes: np.ndarray, share: float, drawn: np.ndarray, work: _Work) -> int:
    """List some training rows in `drawn`, with their amounts. Returns how many."""
    n_drawn = 0
    for row in range(rows.n_train):
        drawn[n_drawn] = row
        n_drawn += _uniform(work.state) < share
    for place in range(n_drawn):
        work.amounts[place, 0] = rows.weights[drawn[place]]
        for slot in range(slopes.shape[1]):
            work.amounts[place, 1 + slot] = slopes[drawn[place], slot]
    return n_drawn


@inner_step
def _clear(sums: np.ndarray, n_rows: int) -> None:
    for row in range(n_rows):
        for field in range(sums.shape[1]):
            sums[row, field] = 0.0


@inner_step
def _count(cells: np.ndarray, drawn: np.ndarray, start: int, shift: int, n_bins: int, work: _Work) -> None:
    for place in range(len(drawn)):
        row = drawn[place]
        cell = np.uint64(cells[row])
        own = np.uint64(n_bins) if cell == BLANK_BIN else (cell + np.uint64(start)) >> np.uint64(shift)
        at = np.uint64(work.leaves[row]) * np.uint64(n_bins + 1) + own
        # Most targets have one score, which then needs no loop.
        work.bins[at, 0] += work.amounts[place, 0]
        work.bins[at, 1] += work.amounts[place, 1]
        for field in range(np.uint64(2), np.uint64(work.amounts.shape[1])):
            work.bins[at, field] += work.amounts[place, field]


@inner_step
def _add_merits(leaf: int, n_bins: int, blanks_left: int, work: _Work) -> None:
    """Each cut's fall in the squared error of one leaf's slopes, but for a constant."""
    left = work.left
    first = leaf * (n_bins + 1)
    for field in range(len(left)):
        left[field] = work.bins[first + n_bins, field] * blanks_left
    merit = 0.0
    for own in range(n_bins):
        at = np.uint64(first + own)
        if work.bins[at, 0] or not own:
            left[0] += work.bins[at, 0]
            near = 0.0
            far = 0.0
            for field in range(np.uint64(1), np.uint64(len(left))):
                left[field] += work.bins[at, field]
                near += left[field] * left[field]
                far += (work.totals[leaf, field] - left[field]) ** 2
            merit = near / (left[0] + RIDGE) + far / (work.totals[leaf, 0] - left[0] + RIDGE)
        work.merits[own] += merit


@step
def _choose_test(
    rows: Rows, features: Features, drawn: np.ndarray, n_leaves: int, n_tried: int, work: _Work, test: np.ndarray
) -> None:
    _clear(work.totals, n_leaves)
    for place in range(len(drawn)):
        for field in range(len(work.left)):
            work.totals[work.leaves[drawn[place]], field] += work.amounts[place, field]
    best = -np.inf
    for pick in range(n_tried):
        other = pick + int(_uniform(work.state) * (len(work.order) - pick))
        feature = work.order[other]
        work.order[other] = work.order[pick]
        work.order[pick] = feature
        shift = features.shifts[feature]
        start = int(_uniform(work.state) * (1 << shift))
        n_bins = ((features.n_ranks[feature] - 1 + start) >> shift) + 1
        _clear(work.bins, n_leaves * (n_bins + 1))
        _count(rows.ranks[feature], drawn, start, shift, n_bins, work)
        has_blanks = features.medians[feature] == BLANK_BIN
        for blanks_left in range(1 + has_blanks):
            for own in range(n_bins):
                work.merits[own] = 0.0
            for leaf in range(n_leaves):
                if work.totals[leaf, 0]:
                    _add_merits(leaf, n_bins, blanks_left, work)
            for own in range(n_bins):
                if work.merits[own] > best:
                    best = work.merits[own]
                    test[FEATURE] = feature
                    test[CUT] = min(((own + 1) << shift) - start, features.n_ranks[feature]) - 1
                    test[BLANK_LEFT] = blanks_left if has_blanks else test[CUT] >= features.medians[feature]


@inner_step
def _descend(cells: np.ndarray, cut: int, blanks_right: bool, leaves: np.ndarray) -> None:
    for row in range(len(leaves)):
        leaves[row] = 2 * leaves[row] + ((cells[row] > cut) & ((cells[row] != BLANK_BIN) | blanks_right))


@kernel
def boost(rows: Rows, features: Features, plan: Plan, scores: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The tests and leaves of the trees, up to the round of least held-out loss. With no held-out row, of all.

    scores: (rows, scores), at their start. They end as those of the last round that was tried.
    Returns (rounds, levels, 3), with the fields from FEATURE to BLANK_LEFT, and (rounds, leaves, scores). A leaf's
    number spells its path in bits, with 1 for the right. A shallow tree leaves the later levels and leaves unused.
    """
    n_rows, n_scores = scores.shape
    most_leaves = 1 << plan.depths[-1]
    tests = np.zeros((len(plan.depths), plan.depths[-1], 3), np.int64)
    values = np.zeros((len(plan.depths), most_leaves, n_scores))
    slopes = np.zeros((n_rows, n_scores))
    curvatures = np.zeros((n_rows, n_scores))
    bends = np.zeros((most_leaves, n_scores))
    drawn = np.zeros(rows.n_train, np.uint32)
    work = _Work(
        np.zeros(n_rows, np.uint8),
        np.zeros((rows.n_train, 1 + n_scores)),
        np.zeros((most_leaves, 1 + n_scores)),
        np.zeros((most_leaves // 2 * (BLANK_BIN + 1), 1 + n_scores)),
        np.zeros(1 + n_scores),
        np.zeros(BLANK_BIN),
        np.arange(len(rows.ranks)),
        np.full(1, seed, np.uint64),
    )
    leaves = work.leaves
    progress = 0.0
    for row in range(rows.n_train, n_rows):
        progress += LEAST_PROGRESS * rows.weights[row]
    _differentiate(rows, scores, slopes, curvatures)
    least = np.inf
    n_kept = 0
    for turn in range(len(plan.depths)):
        n_drawn = _draw(rows, slopes, plan.share_drawn, drawn, work)
        for row in range(n_rows):
            leaves[row] = 0
        for level in range(plan.depths[turn]):
            test = tests[turn, level]
            _choose_test(rows, features, drawn[:n_drawn], 1 << level, plan.n_tried, work, test)
            _descend(rows.ranks[test[FEATURE]], test[CUT], not test[BLANK_LEFT], leaves)
        _clear(bends, most_leaves)
        for row in range(rows.n_train):
            for slot in range(n_scores):
                values[turn, leaves[row], slot] += slopes[row, slot]
                bends[leaves[row], slot] += curvatures[row, slot]
        for leaf in range(most_leaves):
            for slot in range(n_scores):
                values[turn, leaf, slot] *= plan.rate / (bends[leaf, slot] + plan.ridge)
        for row in range(n_rows):
            for slot in range(n_scores):
                scores[row, slot] += values[turn, leaves[row], slot]
        loss = _differentiate(rows, scores, slopes, curvatures)
        if loss <= least - progress:
            least = loss
            n_kept = turn + 1
        elif turn + 1 - n_kept >= PATIENCE:
            break
    return tests[:n_kept], values[:n_kept]
