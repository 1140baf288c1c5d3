"""How far a network of measures would hold in another sample, after Epskamp, Borsboom and Fried (2018)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment

from glasswood.exploring.network.centrality import centralities
from glasswood.exploring.network.estimate import Estimator, GaussianGraph
from glasswood.exploring.questionnaires.items import pair_sums
from glasswood.scoring.intervals import TAILS

DROPPED = (0.05, 0.15, 0.25, 0.35, 0.45, 0.5, 0.55, 0.6, 0.7, 0.75)
INDICES = ("strength", "expected_influence", "betweenness", "closeness", "bridge_strength", "bridging")
LEAST_CORRELATION = 0.7
CERTAINTY = 0.95
_N_BLOCKS = 500
_MOST_BLOCKED_ITEMS = 100


class Stability(NamedTuple):
    edges: dict[str, np.ndarray]
    """For the edges of the upper triangle, in order."""
    membership: np.ndarray
    centrality: pd.DataFrame
    failed: int
    failed_subsets: int


def default_bootstraps(n_items: int) -> int:
    return 500 if n_items <= 50 else 200 if n_items <= 150 else 0


def stability(
    values: np.ndarray,
    estimator: Estimator,
    whole: GaussianGraph,
    found: np.ndarray,
    groups: np.ndarray,
    *,
    bootstraps: int,
    seed: int,
    n_jobs: int,
) -> Stability:
    """Each of so many resamples, and as many subsets, chooses its own penalty."""
    n_units, sums_of = _units(values, seed)
    edges = np.nonzero(np.triu(whole.weights))
    original = centralities(whole.weights, groups)[0]

    def resample(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
        fit = estimator(sums_of(random.integers(n_units, size=n_units)))
        return fit and (fit.weights[edges], _stays(found, fit.communities()))

    def subset(random: np.random.Generator, dropped: float) -> list[float] | None:
        if (fit := estimator(sums_of(random.permutation(n_units)[round(dropped * n_units) :]))) is None:
            return None
        own = centralities(fit.weights, groups)[0]
        return [_correlation(original[name], own[name]) for name in INDICES]

    randoms = np.random.default_rng(seed).spawn(2 * bootstraps)
    shares = np.resize(DROPPED, bootstraps)
    with Parallel(n_jobs, backend="threading") as workers:
        draws = [each for each in workers(map(delayed(resample), randoms[:bootstraps])) if each]
        subsets = workers(map(delayed(subset), randoms[bootstraps:], shares, strict=True))
    by_edge: dict[str, Any] = dict.fromkeys(("low", "high", "kept"), np.full(len(edges[0]), np.nan))
    membership = np.full(len(found), np.nan)
    if 2 * len(draws) >= bootstraps:  # A minority that happened to work would not stand for the rest.
        weights, stays = map(np.array, zip(*draws, strict=True))
        low, high = np.quantile(weights, TAILS, axis=0)
        by_edge = {"low": low, "high": high, "kept": (weights * whole.weights[edges] > 0).mean(axis=0)}
        membership = stays.mean(axis=0)
    correlations = pd.DataFrame([each or [np.nan] * len(INDICES) for each in subsets], shares, INDICES)
    table = _coefficients(correlations)
    table.loc[[np.ptp(original[name]) == 0 for name in INDICES]] = np.nan
    return Stability(by_edge, membership, table, bootstraps - len(draws), subsets.count(None))


def _units(values: np.ndarray, seed: int) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    """How many units there are to draw, and the `pair_sums` of a draw.

    A long table is dealt at random into blocks. They are as independent as its rows, and their sums can be kept.
    """
    if len(values) <= 4 * _N_BLOCKS or values.shape[1] > _MOST_BLOCKED_ITEMS:
        return len(values), lambda drawn: pair_sums(values[drawn])
    dealt = np.array_split(np.random.default_rng(seed).permutation(len(values)), _N_BLOCKS)
    blocks = np.array([pair_sums(values[rows]) for rows in dealt])
    return _N_BLOCKS, lambda drawn: np.tensordot(np.bincount(drawn, minlength=_N_BLOCKS).astype(float), blocks, 1)


def _stays(original: np.ndarray, again: np.ndarray) -> np.ndarray:
    """Whether each node is in the same community, or isolated again, once communities are matched one to one."""
    shared = np.zeros((original.max() + 1, again.max() + 1))
    np.add.at(shared, (original, again), 1)
    old, new = linear_sum_assignment(shared[1:, 1:], maximize=True)
    counterparts = np.full(len(shared), -1)
    counterparts[0] = 0
    counterparts[old + 1] = new + 1
    return counterparts[original] == again


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first = first - first.mean()
    second = second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or 1))


def _coefficients(correlations: pd.DataFrame) -> pd.DataFrame:
    """The CS coefficient, and the mean correlation at each share dropped."""
    by_share = correlations.groupby(level=0)
    n_worked = by_share.count()
    n_high = (correlations >= LEAST_CORRELATION).groupby(level=0).sum()
    holds = (n_high >= CERTAINTY * n_worked) & n_worked.ge(by_share.size() / 2, axis=0)
    table = by_share.mean().T.rename(columns="dropping_{:.0%}".format)
    table.insert(0, "cs", holds.cummin().mul(holds.index, axis=0).max())
    return table.rename_axis("centrality")
