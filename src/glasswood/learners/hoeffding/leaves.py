"""What a leaf counts, and how it answers. `freezing` writes the same answers as sums."""

import numpy as np

from glasswood.jit import inner_step
from glasswood.learners.hoeffding.state import (
    HIGH,
    LEVEL_ROOM,
    LEVELS,
    LOW,
    MEAN,
    N_LEVELS,
    NONE,
    OFFSET,
    SQUARES,
    WEIGHT,
)

LEAST_VARIANCE = 1e-280
LARGEST_DEVIATION = 5.0
LEARNING_RATE = 0.05


@inner_step
def add_value(moments: np.ndarray, start: int, cell: float, weight: float) -> None:
    # All is read before any is written, or each write would oblige a fresh read.
    before = moments[start + WEIGHT]
    mean = moments[start + MEAN]
    squares = moments[start + SQUARES]
    low, high = (moments[start + LOW], moments[start + HIGH]) if before else (cell, cell)
    moved = mean + (cell - mean) * (weight / (before + weight))
    moments[start + WEIGHT] = before + weight
    moments[start + MEAN] = moved
    moments[start + SQUARES] = squares + weight * (cell - mean) * (cell - moved)
    moments[start + LOW] = min(low, cell)
    moments[start + HIGH] = max(high, cell)


@inner_step
def count_row(statistics: np.ndarray, layout: np.ndarray, row: np.ndarray, label: int, weight: float) -> None:
    pooled = statistics[0]
    own = statistics[1 + label]
    for column in range(len(layout)):
        start = layout[column, OFFSET]
        room = layout[column, LEVEL_ROOM]
        cell = row[column]
        if start < 0 or cell != cell:
            continue
        if not room:
            add_value(pooled, start, cell, weight)
            add_value(own, start, cell, weight)
            continue
        pooled[start + WEIGHT] += weight
        own[start + WEIGHT] += weight
        if 0 <= int(cell) < room:
            place = start + LEVELS + int(cell)
            pooled[start + N_LEVELS] += not pooled[place]
            pooled[place] += weight
            own[place] += weight


@inner_step
def majority_scores(totals: np.ndarray, scores: np.ndarray) -> None:
    """Weights, where the other scores are logarithms: most uses need only their order."""
    for label in range(len(scores)):
        scores[label] = totals[label] if totals[label] else -np.inf


@inner_step
def bayes_scores(
    statistics: np.ndarray, totals: np.ndarray, layout: np.ndarray, row: np.ndarray, scores: np.ndarray
) -> None:
    """A number is normal within each class, whose variance gets one case's worth of the leaf's."""
    pooled = statistics[0]
    first = 0.0
    for label in range(len(scores)):
        if not totals[label]:
            scores[label] = -np.inf
            continue
        # Factors are multiplied, so that each class but the first takes one logarithm, and no column does.
        own = statistics[1 + label]
        squares = 0.0
        product = totals[label] * totals[label]
        for column in range(len(layout)):
            start = layout[column, OFFSET]
            room = layout[column, LEVEL_ROOM]
            cell = row[column]
            if start < 0 or cell != cell:
                continue
            weight = own[start + WEIGHT]
            if room:
                if 0 <= int(cell) < room and pooled[start + LEVELS + int(cell)] and pooled[start + N_LEVELS] > 1:
                    product *= ((own[start + LEVELS + int(cell)] + 1) / (weight + pooled[start + N_LEVELS])) ** 2
            elif pooled[start + SQUARES] > LEAST_VARIANCE:
                precision = (weight + 1) / (own[start + SQUARES] * pooled[start + WEIGHT] + pooled[start + SQUARES])
                gap = min(max(cell, pooled[start + LOW]), pooled[start + HIGH])
                gap -= own[start + MEAN] if weight else pooled[start + MEAN]
                squares += gap * gap * precision * pooled[start + WEIGHT]
                product *= precision * pooled[start + SQUARES]
            if not 1e-150 < product < 1e150:
                squares = squares - np.log(product)
                product = 1.0
        scores[label] = ((np.log(product / first) if first else 0.0) - squares) / 2
        first = first or product


@inner_step
def standardise(overall: np.ndarray, layout: np.ndarray, row: np.ndarray, inputs: np.ndarray) -> None:
    """A perceptron's input from each column: 0 for a blank, and 1 for a level."""
    for column in range(len(layout)):
        cell = row[column]
        room = layout[column, LEVEL_ROOM]
        own = overall[column]
        inputs[column] = 1.0 if room and cell < room else 0.0
        if layout[column, OFFSET] != NONE and not room and cell == cell and own[SQUARES] > LEAST_VARIANCE:
            deviation = (cell - own[MEAN]) * np.sqrt(own[WEIGHT] / own[SQUARES])
            inputs[column] = min(max(deviation, -LARGEST_DEVIATION), LARGEST_DEVIATION)


@inner_step
def _weight_place(layout: np.ndarray, column: int, cell: float) -> int:
    return layout[column, OFFSET] + (LEVELS + int(cell) if layout[column, LEVEL_ROOM] else 0)


@inner_step
def perceptron_scores(
    lines: np.ndarray, totals: np.ndarray, layout: np.ndarray, row: np.ndarray, inputs: np.ndarray, scores: np.ndarray
) -> None:
    for label in range(len(scores)):
        scores[label] = lines[label, 0] if totals[label] else -np.inf
        for column in range(len(layout) if totals[label] else 0):
            if inputs[column]:
                scores[label] += lines[label, _weight_place(layout, column, row[column])] * inputs[column]


@inner_step
def teach_perceptron(
    lines: np.ndarray,
    layout: np.ndarray,
    row: np.ndarray,
    inputs: np.ndarray,
    chances: np.ndarray,
    label: int,
    weight: float,
) -> None:
    """One step down the log loss, shortened for a long input so that it cannot overshoot."""
    length = 1.0
    for column in range(len(layout)):
        length += inputs[column] * inputs[column]
    rate = min(LEARNING_RATE * weight, 1 / length)
    for other in range(len(chances)):
        pull = rate * ((other == label) - chances[other])
        lines[other, 0] += pull
        for column in range(len(layout) if pull else 0):
            if inputs[column]:
                lines[other, _weight_place(layout, column, row[column])] += pull * inputs[column]


@inner_step
def best_class(scores: np.ndarray, ranks: np.ndarray) -> int:
    best = NONE
    for label in range(len(scores)):
        is_tied = best != NONE and scores[label] == scores[best] and ranks[label] < ranks[best]
        if scores[label] > (-np.inf if best == NONE else scores[best]) or is_tied:
            best = label
    return best


@inner_step
def to_chances(scores: np.ndarray, are_weights: bool) -> None:
    """In place. A class that the leaf has not met gets none."""
    top = -np.inf
    total = 0.0
    for score in scores:
        top = max(top, score)
    for label in range(len(scores)):
        score = scores[label]
        scores[label] = 0.0 if score == -np.inf else score if are_weights else np.exp(score - top)
        total += scores[label]
    for label in range(len(scores) if total else 0):
        scores[label] /= total
