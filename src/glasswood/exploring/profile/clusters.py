"""K-means, with a suggested number of clusters and a small tree to describe each."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances, silhouette_score

from glasswood.common.plain import plain, without
from glasswood.data.dataset import Dataset
from glasswood.data.folds import sampled
from glasswood.data.schema import Target
from glasswood.errors import GlasswoodError
from glasswood.exploring.embeddings import layouts
from glasswood.exploring.embeddings.spaces import MOST_COMPONENTS, Cloud, Distances, DistanceSpace, among, blocks
from glasswood.learners.trees.cart import CARTClassifier
from glasswood.models.factors import Blank, Code, Condition, merged
from glasswood.models.model import Model
from glasswood.models.phrases import BLANK_MARK, condition_text, named
from glasswood.models.tree import Tree

MOST_TRIED = 10
MOST_CLUSTERS = 50
FITTED_ROWS = 5000
SILHOUETTE_ROWS = 1000
TREE_CELLS = 3_000_000
TREE_SIZE = 7
CLEAR_SILHOUETTE = 0.5
CLEAR_LEAD = 0.1
WEAK_LEAD = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Clusters:
    k: int
    suggested: int
    separation: str
    """Whether they are "clear", "weak", or "none": no further apart than slices of an even cloud."""
    even_silhouette: float
    """What k clusters score in an even cloud with the table's spread."""
    choices: pd.DataFrame
    """For each k that was tried, the mean silhouette and the share of variance between clusters."""
    table: pd.DataFrame
    """A row for each cluster, the largest first."""
    labels: pd.Series
    """Each row's cluster, from 1."""
    trees: dict[int, Model]
    """For each cluster, a tree that tells its rows from the rest."""
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """All but the labels."""
        trees = {str(cluster): tree.describe() for cluster, tree in self.trees.items()}
        return plain(without(self, "labels") | {"trees": trees})

    def __repr__(self) -> str:
        from glasswood.report.exploration.text import clusters_text

        return clusters_text(self)


def find_clusters(space: DistanceSpace, k: int | None, seed: int) -> Clusters:
    n_rows = len(space.index)
    locate = space.components if isinstance(space, Cloud) else _flattened(space, seed)
    fitted = sampled(n_rows, FITTED_ROWS, seed)
    points = locate(fitted)
    unit = np.abs(points).max() or 1.0
    points = (points / unit).round(12)  # Twins differ by errors of rounding.
    most = min(len(np.unique(points.round(6), axis=0)), len(points) - 1)
    if most < (k or 2):
        raise GlasswoodError(f"There are too few distinct rows for {k or 2} clusters. The most is {most}.")
    tried = sorted({*range(2, max(min(MOST_TRIED, most, n_rows // 3), 2) + 1), k or 2})
    fits = {count: _k_means(points, count, seed) for count in tried}
    scored = sampled(len(points), SILHOUETTE_ROWS, seed)
    distances = among(space, fitted[scored])
    total = np.square(points - points.mean(axis=0)).sum()
    choices = pd.DataFrame(
        [(_silhouette(distances, fit.labels_[scored]), 1 - fit.inertia_ / total) for fit in fits.values()],
        pd.Index(tried, name="k"),
        ["silhouette", "explained"],
    )
    suggested = int(choices["silhouette"].idxmax())
    k = k or suggested
    found = np.concatenate([fits[k].predict(locate(block) / unit) for block in blocks(np.arange(n_rows), space.width)])
    sizes = np.bincount(found)
    labels = np.argsort(np.argsort(-sizes, kind="stable"))[found] + 1
    sizes = np.bincount(labels)[1:]
    table = pd.DataFrame({"rows": sizes, "share": sizes / n_rows}, pd.RangeIndex(1, len(sizes) + 1, name="cluster"))

    trees = {}
    if isinstance(space, Cloud):
        trees = _trees(space.data, labels, seed)
        table = table.join(
            pd.DataFrame([_rule(trees[each], space.data, labels == each) for each in trees], table.index)
        )
    else:
        table["members"] = [named(list(space.index[labels == each])) for each in table.index]
    silhouette = choices.at[k, "silhouette"]
    even = _even_silhouette(points[scored], k, seed)
    is_clear = silhouette >= max(CLEAR_SILHOUETTE, even + CLEAR_LEAD)
    separation = "clear" if is_clear else "weak" if silhouette >= even + WEAK_LEAD else "none"
    notes = []
    if len(fitted) < n_rows:
        notes.append(f"Clusters are found in a random {len(fitted):,} rows; then every row joins the nearest.")
    if isinstance(space, Cloud) and (n_grown := _tree_rows(space.data)) < n_rows:
        notes.append(f"The clusters' trees are grown on a random {n_grown:,} rows, and their rules checked on all.")
    series = pd.Series(labels, space.index, name="cluster")
    return Clusters(k, suggested, separation, even, choices, table, series, trees, notes)


def _flattened(space: Distances, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """K-means needs points, and classical scaling gives those nearest to the distances."""
    landmarks = sampled(space.width, SILHOUETTE_ROWS, seed)
    layout = layouts.classical(among(space, landmarks), layouts.Request(MOST_COMPONENTS, 0, seed))
    return lambda rows: layout.place(space.ruler(landmarks)(rows))


def _k_means(points: np.ndarray, k: int, seed: int) -> KMeans:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(k, n_init=4, random_state=seed).fit(points)


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    is_defined = 1 < len(np.unique(labels)) < len(labels)
    return float(silhouette_score(distances, labels, metric="precomputed")) if is_defined else 0.0


def _even_silhouette(points: np.ndarray, k: int, seed: int) -> float:
    """K-means cuts up any cloud, and in few dimensions the slices score well. This is the score to beat."""
    n_draws = int(np.clip(SILHOUETTE_ROWS // len(points), 1, 10))
    clouds = np.random.default_rng(seed).random((n_draws, *points.shape)) * points.std(axis=0)
    return max(_silhouette(pairwise_distances(cloud), _k_means(cloud, k, seed).labels_) for cloud in clouds)


def _tree_rows(data: Dataset) -> int:
    return int(np.clip(TREE_CELLS // len(data.matrix), 200, FITTED_ROWS))


def _trees(data: Dataset, labels: np.ndarray, seed: int) -> dict[int, Model]:
    rows = sampled(len(data), _tree_rows(data), seed)
    sample = replace(data, texts={}).take(rows)
    trees = {}
    for cluster in range(1, labels.max() + 1):
        inside = labels[rows] == cluster
        # A split must earn a share of this cluster's own impurity, however small the cluster is.
        price = 0.04 * inside.var()
        learner = CARTClassifier(price=price, min_leaf=1, max_depth=3, max_size=TREE_SIZE, random_state=seed)
        target = Target(f"cluster {cluster}", ("no", "yes"))
        trees[cluster] = learner.freeze(replace(sample, target=target, y=inside.astype(np.intp)))[0]
    return trees


def _rule(model: Model, data: Dataset, inside: np.ndarray) -> dict[str, Any]:
    """The tree's leaves that are mostly this cluster, or else the nearest to being so, judged on every row."""
    tree = model.form
    if not isinstance(tree, Tree) or tree.n_leaves == 1:
        return {"rule": "", "precision": np.nan, "recall": np.nan}
    leaves = tree.leaves(data.matrix)
    routes = tree.routes
    members = np.bincount(leaves, inside)
    purity = members / np.maximum(np.bincount(leaves), 1)
    chosen = np.flatnonzero((purity > 0.5) | (purity == purity.max()))
    paths = []
    for node in sorted(chosen.tolist(), key=lambda leaf: -members[leaf]):
        conditions = []
        while node:
            parent = int(routes.parents[node])
            conditions.append(routes.condition(parent, routes.children(parent).index(node)))
            node = parent
        paths.append(" and ".join(_condition_text(each, data) for each in merged(reversed(conditions))))
    met = np.isin(leaves, chosen)
    return {"rule": "; or ".join(paths), "precision": inside[met].mean(), "recall": met[inside].mean()}


def _condition_text(condition: Condition, data: Dataset) -> str:
    """The rule describes these rows, so it speaks of blanks only where they have some."""
    text = condition_text(condition, data.schema)
    if isinstance(condition, Blank | Code) or not condition.blank:
        return text
    text = text.removesuffix(f" {BLANK_MARK}")
    return f"{text} (or blank)" if np.isnan(data.matrix[condition.column]).any() else text
