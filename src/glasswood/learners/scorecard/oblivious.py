"""Boosting with trees that ask the same question across each level, chosen with some noise.

Such trees are quick to grow and to apply, and on small tables they overfit less than free ones.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import kernel, step


class Recipe(NamedTuple):
    depth: int
    rate: float
    ridge: float
    row_share: float
    n_columns: int
    """How many are tried at each level."""
    noise: float
    is_numeric: bool


@step
def _uniform(state: np.ndarray) -> float:
    """A linear congruential generator with Knuth's constants. The state is the caller's, so threads share nothing."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.float64(np.int64(state[0] >> np.uint64(11))) / 2.0**53


@step
def _best_cut(
    counts: np.ndarray, n_leaves: int, width: int, is_category: bool, ridge: float, gains: np.ndarray
) -> None:
    for code in range(width):
        gains[code] = 0.0
    for leaf in range(n_leaves):
        own, pull, mass = counts[leaf * width : (leaf + 1) * width], 0.0, 0.0
        for code in range(width):
            pull += own[code, 0]
            mass += own[code, 1]
            if not is_category:
                own[code, 0], own[code, 1] = pull, mass
        for code in range(width):
            near, near_mass = own[code, 0], own[code, 1]
            far, far_mass = pull - near, mass - near_mass + ridge
            gains[code] += (near * near * far_mass + far * far * (near_mass + ridge)) / ((near_mass + ridge) * far_mass)


@kernel
def boost(
    codes: np.ndarray,
    widths: np.ndarray,
    is_category: np.ndarray,
    places: np.ndarray,
    train: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    recipe: Recipe,
    n_trees: int,
    state: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fit more trees to the `train` rows and these columns, and add them to the scores of all rows."""
    n_scores, n_rows, most_leaves = len(scores), codes.shape[1], 1 << recipe.depth
    rows, pulls = np.empty(len(train), np.uint32), np.empty((n_scores, len(train), 2))
    leaves, own_leaves = np.empty(n_rows, np.uint8), np.empty(len(train), np.uint32)
    counts, gains = np.empty((most_leaves * 256, 2)), np.empty(256)
    for _ in range(n_trees):
        n_drawn = 0
        for row in train:
            rows[n_drawn] = row
            n_drawn += _uniform(state) < recipe.row_share
        # Of many classes, that of a badly fitted row shapes the tree. The leaves then serve them all.
        guide, total_error = 0, 0.0
        for index in range(n_drawn):
            row, total = rows[index], 1.0 * (n_scores == 1)
            for score in range(0 if recipe.is_numeric else n_scores):
                pulls[score, index, 0] = np.exp(np.float32(min(max(scores[score, row], -40.0), 40.0)))
                total += pulls[score, index, 0]
            for score in range(n_scores):
                expected = scores[score, row] if recipe.is_numeric else pulls[score, index, 0] / total
                pulls[score, index, 0] = weights[row] * (targets[score, row] - expected)
                pulls[score, index, 1] = weights[row] * (1.0 if recipe.is_numeric else expected * (1 - expected))
        for score in range(n_scores if n_scores > 1 else 0):
            error = 0.0
            for index in range(n_drawn):
                error += abs(pulls[score, index, 0])
            total_error += error
            guide = score if _uniform(state) * total_error < error else guide
        own, squares, mass = pulls[guide], 0.0, recipe.ridge
        for index in range(n_drawn):
            own_leaves[index] = 0
            squares += own[index, 0] * own[index, 0]
            mass += own[index, 1]
        for row in range(n_rows):
            leaves[row] = 0

        for level in range(recipe.depth):
            best, best_place, best_code, noise = -np.inf, 0, 0, recipe.noise * squares / mass * np.sqrt(1 << level)
            for turn in range(recipe.n_columns):
                other = turn + int(_uniform(state) * (len(places) - turn))
                places[turn], places[other] = places[other], places[turn]
                place = places[turn]
                cells, width = codes[place], widths[place]
                for cell in range(width << level):
                    counts[cell, 0] = counts[cell, 1] = 0.0
                for index in range(n_drawn):
                    slot = own_leaves[index] * np.uint64(width) + cells[rows[index]]
                    counts[slot, 0] += own[index, 0]
                    counts[slot, 1] += own[index, 1]
                _best_cut(counts, 1 << level, width, is_category[place], recipe.ridge, gains)
                # A column with many cuts gets more draws of the noise, so it pays for them.
                luck = noise * (_uniform(state) - 0.5) * 2
                for code in range(width - (not is_category[place])):
                    gain = gains[code] + luck + noise * _uniform(state)
                    if gain > best:
                        best, best_place, best_code = gain, place, code
            cells, low, high = codes[best_place], best_code if is_category[best_place] else 0, best_code
            for row in range(n_rows):
                leaves[row] = 2 * leaves[row] + ((cells[row] >= low) & (cells[row] <= high))
            for index in range(n_drawn):
                own_leaves[index] = leaves[rows[index]]

        for score in range(n_scores):
            for leaf in range(most_leaves):
                counts[leaf, 0], counts[leaf, 1] = 0.0, recipe.ridge
            for index in range(n_drawn):
                counts[own_leaves[index], 0] += pulls[score, index, 0]
                counts[own_leaves[index], 1] += pulls[score, index, 1]
            for leaf in range(most_leaves):
                gains[leaf] = recipe.rate * counts[leaf, 0] / counts[leaf, 1]
            for row in range(n_rows):
                scores[score, row] += gains[leaves[row]]
