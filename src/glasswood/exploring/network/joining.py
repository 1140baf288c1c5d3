"""The missing links that would do most to join two groups of nodes."""

from itertools import combinations

import numpy as np
import pandas as pd

MOST_GROUPS = 12
LINKS_A_PAIR = 3
_BUDGET = 10**8
"""Candidate links times the pairs of nodes that each is scored on."""
_COLUMNS = ("source", "target", "source_group", "target_group", "before", "after", "gain")


def missing_links(
    weights: np.ndarray, distances: np.ndarray, groups: pd.Series, between: list[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    """The best few for each pair of groups, and notes.

    Two groups' nearness is the mean of 1 / distance from the nodes of one to those of the other, where a link of the
    median weight has length 1. Each candidate is added alone, with that weight.
    """
    sizes = groups.value_counts()
    notes = []
    if between is None and len(sizes) > MOST_GROUPS:
        notes.append(
            f"Missing links are sought among the {MOST_GROUPS} largest groups. For others: --between A,B "
            "(Python: between=)."
        )
    pairs = list(combinations(between or sorted(sizes.index[:MOST_GROUPS]), 2))
    typical = np.median(np.abs(weights[weights != 0])) if weights.any() else 1.0
    steps = distances * typical
    rows = []
    is_shortlisted = False
    for pair in pairs:
        first, second = (np.flatnonzero(groups.isin([name])) for name in pair)
        across = steps[np.ix_(first, second)]
        is_open = weights[np.ix_(first, second)] == 0
        candidates = np.argwhere(is_open)
        most = max(_BUDGET // (len(pairs) * across.size), 10 * LINKS_A_PAIR)
        if len(candidates) > most:
            promise = np.outer(*((1 / (1 + steps[np.ix_(own, own)])).sum(axis=1) for own in (first, second)))
            promise *= 1 - 1 / np.maximum(across, 1)
            candidates = candidates[np.argsort(-promise[is_open], kind="stable")[:most]]
            is_shortlisted = True
        ends = np.column_stack([first[candidates[:, 0]], second[candidates[:, 1]]])
        before = (1 / across).mean()
        after = _nearness(steps[:, first], steps[:, second], across, ends)
        for best in np.argsort(-after.round(12), kind="stable")[:LINKS_A_PAIR]:
            if (gain := after[best] - before) > 1e-12:
                rows.append([*groups.index[ends[best]], *pair, before, after[best], gain])
    if is_shortlisted:
        notes.append("In large groups, missing links are sought among the nodes that are most central in their own.")
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True), notes


def _nearness(to_first: np.ndarray, to_second: np.ndarray, across: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """With each link in turn. A shortest path takes the new link one way, the other way or not at all."""
    found = [np.zeros(0)]
    at_once = max(2**18 // across.size, 1)
    for start in range(0, len(ends), at_once):
        source, target = ends[start : start + at_once].T
        ways = (to_first[a, :, None] + (1 + to_second[b, None, :]) for a, b in ((source, target), (target, source)))
        found.append((1 / np.minimum(np.minimum(next(ways), next(ways)), across)).mean(axis=(1, 2)))
    return np.concatenate(found)
