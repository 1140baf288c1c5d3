"""Building Mapper's nodes from rows alone: no target is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np

from glasswood.common.arguments import require_choice, require_count, require_number
from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.learners.design import learn_features
from glasswood.learners.mapper.clusters import CLUSTERERS, cluster
from glasswood.learners.mapper.cover import Spacing, intervals_of, intervals_of_levels, usual_intervals
from glasswood.learners.mapper.lenses import is_flat, learn_lens, lens_names
from glasswood.learners.mapper.nerve import without_strays
from glasswood.models.atlas import (
    NO_NODE,
    Atlas,
    Cell,
    ColumnLens,
    DensityLens,
    Distance,
    Lens,
    Space,
    lens_values,
    within,
)

USUAL_OVERLAP = 0.4
MOST_OVERLAP = (0.9, 0.75)
"""With one lens, and with two."""
MOST_INTERVALS = (200, 40)
MOST_NODES = 2000
LANDMARKS = 600
"""A larger cell is clustered on a sample of this many rows, and the others join their nearest."""
ESTIMATOR_LANDMARKS = 5000
"""A user's clusterer has settings that suit the whole table's density, so it is sampled later."""


@dataclass(frozen=True)
class MapperSettings:
    lens: str | Sequence[str] | None = None
    """By default the density, or the first principal component where the density is flat."""
    intervals: int | None = None
    overlap: float = USUAL_OVERLAP
    spacing: Spacing = "counts"
    distance: Distance = "euclidean"
    clusterer: Any = "gaps"
    clusters: int = 2
    bandwidth: float | None = None

    def __post_init__(self) -> None:
        place = len(lens_names(self.lens)) - 1
        if self.intervals is not None:
            require_count("intervals", self.intervals, 1, MOST_INTERVALS[place])
        if self.bandwidth is not None:
            require_number("bandwidth", self.bandwidth, 0.01, 1000)
        require_number("overlap", self.overlap, 0, MOST_OVERLAP[place])
        require_count("clusters", self.clusters, 1, 100)
        require_choice("spacing", self.spacing, get_args(Spacing))
        require_choice("distance", self.distance, get_args(Distance))
        if not (hasattr(self.clusterer, "fit_predict") and hasattr(self.clusterer, "get_params")):
            require_choice("clusterer", self.clusterer, CLUSTERERS)

    @property
    def landmarks(self) -> int:
        return LANDMARKS if isinstance(self.clusterer, str) else ESTIMATOR_LANDMARKS


class Graph(NamedTuple):
    atlas: Atlas
    lens_names: list[str]
    values: np.ndarray
    """The rows' lens values."""
    members: list[np.ndarray]
    """Each node's rows."""


def build_graph(data: Dataset, settings: MapperSettings, seed: int, *, to_save: bool = False) -> Graph:
    """Nodes are in order of the first lens."""
    # Words were chosen for what they say of the target, so they shape the graph only where there is nothing else.
    plain = np.array([index for index in data.usable if not data.schema.columns[index].word], np.intp)
    space = Space(learn_features(data, plain if len(plain) else data.usable, reference_level=False), settings.distance)
    names = lens_names(settings.lens)
    random = np.random.default_rng(seed)
    lenses = tuple(learn_lens(data, space, name, settings.bandwidth, seed, to_save=to_save) for name in names)
    values = lens_values(space, lenses, data.matrix)
    if settings.lens is None and isinstance(lenses[0], DensityLens) and is_flat(lenses[0], values):
        names = ["pca"]
        lenses = (learn_lens(data, space, "pca", None, seed),)
        values = lens_values(space, lenses, data.matrix)
    count = settings.intervals or usual_intervals(len(data), len(lenses))
    covers = [_cover(data, lens, own, count, settings) for lens, own in zip(lenses, values.T, strict=True)]
    cells = list[Cell]()
    homes = list[int]()
    n_nodes = 0
    for bounds in map(np.array, product(*covers)):
        rows = within(bounds, values)
        if len(rows) > settings.landmarks:
            rows = np.sort(random.choice(rows, settings.landmarks, replace=False))
        if not len(rows):
            continue
        points = space.points(data.matrix.take(rows, axis=1))
        labels = cluster(space, points, settings.clusterer, settings.clusters, seed)
        # Twins go where the first of them went, as they will when routed.
        owners = _numbered(labels[space.nearest(points, points)], n_nodes)
        if owners.max() == NO_NODE:
            continue
        n_nodes = int(owners.max()) + 1
        homes += [len(cells)] * (n_nodes - len(homes))
        if n_nodes > MOST_NODES:
            raise GlasswoodError(f"The graph has over {MOST_NODES:,} nodes. Use fewer intervals or clusters.")
        is_whole = owners.min() == owners.max()
        cells.append(Cell(bounds, 0 * points[:1], owners[:1]) if is_whole else Cell(bounds, points, owners))
    atlas = Atlas(space, lenses, tuple(cells), n_nodes)
    members = atlas.members(data.matrix, values)
    if settings.clusterer == "gaps":
        members = without_strays(members, np.array(homes, np.intp), len(data))
    return Graph(atlas, names, values, members)


def _cover(data: Dataset, lens: Lens, values: np.ndarray, count: int, settings: MapperSettings) -> np.ndarray:
    if not (isinstance(lens, ColumnLens) and (column := data.schema.columns[lens.column]).kind == "category"):
        return intervals_of(values, int(count), settings.overlap, settings.spacing)
    bounds = intervals_of_levels(values)
    most = MOST_INTERVALS[1]
    if len(bounds) > most:
        raise GlasswoodError(f"The lens {column.name!r} has {len(bounds):,} levels; the limit is {most}. Use another.")
    return bounds


def _numbered(labels: np.ndarray, first: int) -> np.ndarray:
    """From `first`, the largest cluster first."""
    owners = np.full(len(labels), NO_NODE)
    kept = labels != NO_NODE
    _, places, sizes = np.unique(labels[kept], return_inverse=True, return_counts=True)
    owners[kept] = first + np.argsort(np.argsort(-sizes, kind="stable"))[places]
    return owners
