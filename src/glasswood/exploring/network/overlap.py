"""Nodes as fuzzy sets: a construct of its measures, and a listed node of its neighbours."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from glasswood.exploring.network.lists import MOST_EDGES

_LEAST_SHARED_NEIGHBOURS = 2


class Overlap(NamedTuple):
    similarity: np.ndarray
    """The intersection's size over the union's: the sum of the lesser weights over that of the greater."""
    containment: np.ndarray
    """The share of the row's weight that the column holds too."""
    n_shared: np.ndarray


def overlap(size: int, owners: np.ndarray, members: np.ndarray, weights: np.ndarray, mutual: np.ndarray) -> Overlap:
    """`mutual` is the weight of the edge between two nodes, which is no part of their comparison."""
    common = np.zeros((size, size))
    n_shared = np.zeros((size, size), int)
    for rows in pd.Series(members).groupby(members).indices.values():
        block = np.ix_(owners[rows], owners[rows])
        common[block] += np.minimum.outer(weights[rows], weights[rows])
        n_shared[block] += 1
    totals = np.diag(common)[:, None] - mutual
    shares = (
        np.divide(common, whole, out=np.zeros_like(common), where=common > 0).round(12).clip(0, 1)
        for whole in (totals + totals.T - common, totals)
    )
    return Overlap(next(shares), next(shares), n_shared)


def pair_table(found: Overlap, nodes: pd.Index, threshold: float, kind: str) -> pd.DataFrame:
    """The most similar first. Of each pair, `first` is the narrower."""
    first, second = np.nonzero(np.triu(found.n_shared >= (_LEAST_SHARED_NEIGHBOURS if kind == "edges" else 1), 1))
    order = np.argsort(-found.similarity[first, second], kind="stable")[:MOST_EDGES]
    first = first[order]
    second = second[order]
    is_wider = found.containment[first, second] < found.containment[second, first]
    first, second = np.where(is_wider, second, first), np.where(is_wider, first, second)
    similarity = found.similarity[first, second]
    inside = found.containment[first, second]
    around = found.containment[second, first]
    is_twin = similarity >= threshold
    is_within = (inside >= threshold) & (around < threshold)
    return pd.DataFrame(
        {
            "first": nodes[first],
            "second": nodes[second],
            "similarity": similarity,
            "first_in_second": inside,
            "second_in_first": around,
            "shared": found.n_shared[first, second],
            "more_general": nodes[second].where(inside > around),
            "relation": np.select([is_twin, is_within], ["near-duplicate", "within"], "overlap"),
        }
    )
