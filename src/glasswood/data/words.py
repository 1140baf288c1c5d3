"""A text column as a sparse table of what each row mentions, and the choice of words from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from glasswood.data.mentions import mentions

LEAST_CASES = 3
"""A word is a candidate once so many training cases mention it."""
FALSE_DISCOVERY_RATE = 0.1
COMMON_WORDS = 20
ROUNDS = 10


@dataclass(frozen=True)
class Words:
    """The vocabulary only numbers the words, in sorted order. Which of them count is decided on training rows."""

    texts: np.ndarray
    vocabulary: np.ndarray
    present: Any
    """A sparse matrix of rows by words."""

    @classmethod
    def of(cls, texts: np.ndarray, weights: np.ndarray) -> Self:
        from sklearn.feature_extraction.text import CountVectorizer

        # The added word keeps the vocabulary from being empty, which scikit-learn refuses.
        counter = CountVectorizer(analyzer=mentions, dtype=np.int8)
        present = counter.fit_transform([*texts, "a"])[:-1]
        kept = np.flatnonzero(weights @ present >= LEAST_CASES)
        return cls(texts, counter.get_feature_names_out()[kept], present[:, kept])

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, texts=self.texts[rows], present=self.present[rows])

    def positions(self, words: list[Any]) -> np.ndarray:
        return np.searchsorted(self.vocabulary, np.array(words, object))

    @cached_property
    def has_words(self) -> bool:
        return bool(self.present.nnz)

    def commonest(self, weights: np.ndarray, most: int | None = None) -> np.ndarray:
        """The candidates, from the most often mentioned on."""
        cases = weights @ self.present
        order = np.argsort(-cases.round(6), kind="stable")
        return order[(cases[order] >= LEAST_CASES) & (cases[order] < weights.sum() * (1 - 1e-9))][:most]

    def telling(self, y: np.ndarray, weights: np.ndarray, is_numeric: bool, most: int) -> np.ndarray:
        """The commonest words, and those whose tie to the target is beyond chance, less those that repeat others.

        Merely the strongest of thousands would include lucky ones, which a learner's inner validation cannot expose.
        """
        candidates = self.commonest(weights)
        if not len(candidates):
            return candidates
        present = self.present[:, candidates].astype(np.float64)
        outcomes = _normal_scores(y, weights) if is_numeric else _indicators(y)
        chances = (_mean_shift if is_numeric else _likelihood_ratio)(present, outcomes, weights)
        ordered = np.sort(chances)
        passing = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(chances) + 1) / len(chances)]
        real = np.flatnonzero(chances <= passing.max(initial=-1))
        if len(real) > most - COMMON_WORDS:
            real = real[_complementary(present[:, real], outcomes, weights, max(most - COMMON_WORDS, 1))]
        return np.sort(candidates[np.union1d(real, np.arange(min(COMMON_WORDS, len(candidates))))])


def _indicators(y: np.ndarray) -> np.ndarray:
    return 1.0 * (y[:, None] == np.unique(y))


def _normal_scores(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """So that no word is chosen for being in one outlying row."""
    from scipy.special import ndtri

    ranks = np.unique(y, return_inverse=True)[1]
    masses = np.bincount(ranks, weights) / weights.sum()
    return ndtri(np.cumsum(masses) - masses / 2)[ranks, None]


def _mean_shift(present: Any, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from scipy.special import chdtrc

    centred = outcomes[:, 0] - np.average(outcomes[:, 0], weights=weights)
    cases = weights @ present
    variance = np.average(centred**2, weights=weights) * cases * (1 - cases / weights.sum())
    return chdtrc(1, ((weights * centred) @ present) ** 2 / np.maximum(variance, 1e-300))


def _likelihood_ratio(present: Any, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each class against the rest, which holds its level better for rare words than one test of all classes."""
    from scipy.special import chdtrc, xlogy

    def spread(inside: np.ndarray, total: Any) -> np.ndarray:
        outside = np.maximum(total - inside, 0)
        inside = np.maximum(inside, 0)
        return xlogy(total, total) - xlogy(inside, inside) - xlogy(outside, outside)

    cases = weights @ present
    total = weights.sum()
    largest = np.zeros(present.shape[1])
    tested = outcomes.T[:1] if outcomes.shape[1] == 2 else outcomes.T
    for is_class in tested:
        both = (weights * is_class) @ present
        members = weights @ is_class
        gain = spread(members, total) - spread(both, cases) - spread(members - both, total - cases)
        largest = np.maximum(largest, 2 * gain)
    return chdtrc(1, largest) * len(tested)


def _complementary(present: Any, outcomes: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """In rounds, the words that explain most of what least squares on those chosen so far leaves."""
    weighted = present.T.multiply(weights).tocsr()
    cases = weights @ present
    outcomes = outcomes - np.average(outcomes, axis=0, weights=weights)
    residuals = outcomes
    chosen = np.empty(0, np.intp)
    for count in np.diff(np.linspace(0, most, ROUNDS + 1).astype(int)):
        gains = ((weighted @ residuals) ** 2).sum(axis=1) / (cases * (1 - cases / weights.sum()) + 1)
        gains[chosen] = -1
        chosen = np.append(chosen, np.argsort(-gains, kind="stable")[:count])
        own = weighted[chosen]
        columns = present[:, chosen]
        gram = (own @ columns).toarray() - np.outer(cases[chosen], cases[chosen]) / weights.sum()
        residuals = outcomes - columns @ np.linalg.solve(gram + np.eye(len(chosen)), own @ outcomes)
        residuals -= np.average(residuals, axis=0, weights=weights)
    return chosen
