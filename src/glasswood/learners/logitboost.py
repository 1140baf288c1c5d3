"""LogitBoost with one-column lines (Friedman, Hastie and Tibshirani 2000), shared by every learner that uses it.

Classes take turns, each with a Newton step on its best column. As in Sumner, Frank and Hall (2005), an information
criterion stops it, so there is no inner validation; a column that is new to the model must gain more than one in it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain, step, vector_step
from glasswood.learners.design import learn_features
from glasswood.models.additive import Additive, class_scores
from glasswood.models.features import Features

LARGEST_RESPONSE = 4.0
MOST_ROUNDS = 500


class BoostedRows(NamedTuple):
    values: np.ndarray
    """A row for each feature."""
    labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> BoostedRows:
        return BoostedRows(self.values.take(rows, axis=1), self.labels[rows], self.weights[rows])


class Stopping(NamedTuple):
    """What a step must gain in log-likelihood, and the most rounds and features."""

    new_price: float
    refit_price: float
    most_rounds: int
    most_terms: int


@dataclass(frozen=True)
class Lines:
    """Linear models over one set of features. Each is an array with a row for each score: an intercept, then weights.

    Two classes have one score, the log-odds of the second.
    """

    features: Features
    n_scores: int

    @classmethod
    def over(cls, data: Dataset, columns: np.ndarray | None = None) -> Lines:
        n_outputs = data.target.n_outputs
        return cls(learn_features(data, columns, reference_level=False), n_outputs if n_outputs > 2 else 1)

    def cases(self, data: Dataset) -> BoostedRows:
        values = self.features.scaled(data.matrix).T
        values = plain(values.clip(-1e9, 1e9, out=values), np.float32)
        labels = plain(data.standard_y, np.float64 if data.target.is_numeric else np.int64)
        return BoostedRows(values, labels, plain(data.weights, np.float64))

    def start(self, data: Dataset) -> np.ndarray:
        line = np.zeros((self.n_scores, 1 + len(self.features)))
        logs = np.log(data.prior)
        line[:, 0] = logs[-self.n_scores :] - logs[0]
        return line

    def stopping(self, caution: float, most_rounds: int | None = None, most_terms: int | None = None) -> Stopping:
        """At a `caution` of 1, a new feature must gain about what the best of so many would on noise."""
        luck = max(np.log(max(len(self.features), 1)) - 1, 1.0)
        terms = len(self.features) if most_terms is None else most_terms
        return Stopping(float(caution * luck), caution / 3, int(most_rounds or MOST_ROUNDS), terms)

    def score(self, line: np.ndarray) -> Additive:
        used = np.flatnonzero(line[:, 1:].any(axis=0))
        terms = tuple(self.features.terms[index] for index in used.tolist())
        return Additive(line[:, 0], terms, (line[:, 1 + used] / self.features.scales[used]).T, "identity")

    def classifier(self, line: np.ndarray) -> Additive:
        total = self.score(line)
        return class_scores(total.intercept, total.terms, total.weights)


@vector_step
def _add_line(
    values: np.ndarray, intercept: float, slope: float, own: np.ndarray, odds: np.ndarray, totals: np.ndarray
) -> None:
    """Move one score, and with it that class's odds and all classes' total."""
    for row in range(len(own)):
        own[row] += intercept + slope * values[row]
        # A Taylor series, squared six times. Unlike exp, it runs in vector registers.
        x = min(max(own[row], -25.0), 25.0) / 64
        power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
        for _ in range(6):
            power *= power
        totals[row] = max(totals[row] - odds[row], 0.0) + power
        odds[row] = power


@vector_step
def _respond(
    labels: np.ndarray, weights: np.ndarray, label: int, odds: np.ndarray, totals: np.ndarray, work: np.ndarray
) -> tuple[float, float]:
    pulls = work[0]
    masses = work[1]
    pull = 0.0
    mass = 1e-12
    for row in range(len(labels)):
        chance = odds[row] / totals[row]
        error = (labels[row] == label) - chance
        # Capping the working response, error over curvature, keeps a badly fitted row from throwing the step.
        pulls[row] = weights[row] * error
        masses[row] = weights[row] * max(chance * (1 - chance), abs(error) / LARGEST_RESPONSE)
        pull += pulls[row]
        mass += masses[row]
    return pull, mass


@vector_step
def _moments(values: np.ndarray, pulls: np.ndarray, masses: np.ndarray) -> tuple[float, float, float]:
    first = second = cross = 0.0
    for row in range(len(values)):
        weighted = masses[row] * values[row]
        first += weighted
        second += weighted * values[row]
        cross += pulls[row] * values[row]
    return first, second, cross


@step
def boost_rows(
    cases: BoostedRows,
    start: int,
    stop: int,
    stopping: Stopping,
    line: np.ndarray,
    scores: np.ndarray,
    work: np.ndarray,
) -> None:
    """Improve `line` on these rows, whose `scores` it gives, and keep them in step.

    `work` has five more rows than there are scores.
    """
    n_scores = len(line)
    n_features = line.shape[1] - 1
    totals = work[2, : stop - start]
    is_done = work[3]
    is_absent = work[-1]
    for row in range(len(totals)):
        totals[row] = n_scores == 1
    for score in range(n_scores):
        odds = work[4 + score, : len(totals)]
        is_done[score] = 0
        for row in range(len(totals)):
            odds[row] = 0.0
        _add_line(cases.values[0, start:stop], 0.0, 0.0, scores[score, start:stop], odds, totals)
    n_steps = n_terms = 0
    for feature in range(n_features):
        n_terms += _is_used(line, feature)
        is_absent[feature] = 0
    for _ in range(stopping.most_rounds):
        earlier = n_steps
        for score in range(n_scores):
            if is_done[score] > 1:
                continue
            odds = work[4 + score, : len(totals)]
            label = score + (n_scores == 1)
            pull, mass = _respond(cases.labels[start:stop], cases.weights[start:stop], label, odds, totals, work)
            level = pull * pull / mass / 2 - stopping.refit_price
            best = level
            chosen = -1
            slope = 0.0
            intercept = pull / mass
            for feature in range(n_features):
                is_new = not line[score, 1 + feature]
                if is_absent[feature] or (is_new and n_terms >= stopping.most_terms and not _is_used(line, feature)):
                    continue
                first, second, cross = _moments(cases.values[feature, start:stop], work[0], work[1])
                is_absent[feature] = not second  # Deep in a tree, most levels are.
                spread = second - first * first / mass
                along = cross - first * pull / mass
                if spread > 1e-7 * second + 1e-9:
                    merit = level + along * along / spread / 2 - is_new * (stopping.new_price - stopping.refit_price)
                    if merit > best + 1e-6 * abs(best):
                        best = merit
                        chosen = feature
                        slope = along / spread
                        intercept = (pull - slope * first) / mass
            # A class rests for good after two idle turns; the others' steps may wake it after one.
            is_done[score] = 0 if best > 0 else is_done[score] + 1
            if best > 0:
                n_terms += chosen >= 0 and not _is_used(line, chosen)
                line[score, 0] += intercept
                line[score, 1 + chosen] += slope
                _add_line(cases.values[chosen, start:stop], intercept, slope, scores[score, start:stop], odds, totals)
                n_steps += 1
        if n_steps == earlier:
            break


@step
def _is_used(line: np.ndarray, feature: int) -> bool:
    used = False
    for score in range(len(line)):
        used |= line[score, 1 + feature] != 0
    return used


@kernel
def boost_down(
    cases: BoostedRows,
    spans: np.ndarray,
    parents: np.ndarray,
    stopping: Stopping,
    lines: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Boost each node's rows on from its parent's line. The root's line and its scores are given.

    spans, parents: (nodes, 2) and (nodes,). A parent comes before its children.
    lines: (nodes, scores, 1 + features), filled.
    scores: (scores, rows), kept in step with the deepest line so far.
    """
    work = np.empty((5 + len(scores), max(scores.shape[1], len(scores), lines.shape[2])))
    for node in range(len(lines)):
        for score in range(len(scores) if node else 0):
            for index in range(lines.shape[2]):
                lines[node, score, index] = lines[parents[node], score, index]
        boost_rows(cases, spans[node, 0], spans[node, 1], stopping, lines[node], scores, work)


def boost(cases: BoostedRows, stopping: Stopping, line: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
    """The improved line. `scores`, if given, are the line's on these cases and are kept in step; else it is flat."""
    n_rows = len(cases.labels)
    lines = line[None].copy()
    scores = np.repeat(line[:, :1], n_rows, axis=1) if scores is None else scores
    boost_down(cases, np.array([[0, n_rows]]), np.zeros(1, np.int64), stopping, lines, scores)
    return lines[0]
