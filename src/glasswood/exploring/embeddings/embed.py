"""A table's rows, or a matrix of distances, drawn in a few dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_count
from glasswood.common.plain import plain
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds
from glasswood.errors import GlasswoodError, suggest
from glasswood.exploring.embeddings import layouts
from glasswood.exploring.embeddings.faithfulness import Judge
from glasswood.exploring.embeddings.layouts import Configuration, Request
from glasswood.exploring.embeddings.spaces import (
    FEWEST_ROWS,
    MOST_COMPONENTS,
    Cloud,
    DistanceSpace,
    among,
    blocks,
    given_distances,
    prepared_frame,
    sampled,
)
from glasswood.exploring.points import unlabelled

JUDGED_ROWS = 1000
MOST_LANDMARKS = 5000
LISTED_COMPONENTS = 10
NEIGHBOURS = 10


class EmbeddingMethod(NamedTuple):
    title: str
    lay_out: Callable[[np.ndarray, Request], Configuration]
    landmarks: int
    by_neighbours: bool = False


METHODS = {
    "pca": EmbeddingMethod("Principal components", layouts.classical, 2000),
    "classical": EmbeddingMethod("Classical MDS", layouts.classical, 2000),
    "metric": EmbeddingMethod("Metric MDS", layouts.metric, 1000),
    "nonmetric": EmbeddingMethod("Non-metric MDS", layouts.nonmetric, 500),
    "sammon": EmbeddingMethod("Sammon's mapping", layouts.sammons, 1000),
    "isomap": EmbeddingMethod("Isomap", layouts.isomap, 2000, by_neighbours=True),
    "spectral": EmbeddingMethod("Spectral embedding", layouts.spectral, 2000, by_neighbours=True),
}


@dataclass(frozen=True, repr=False, eq=False)
class Embedding:
    method: str
    coordinates: pd.DataFrame
    """A column for each axis, with the table's own index or the names of the distances' rows."""
    faithfulness: dict[str, float]
    shepard: pd.DataFrame
    """Drawn distances against true ones."""
    n_fitted: int
    """The rows that set the layout. Any others were placed in it afterwards."""
    notes: list[str]
    variance: pd.DataFrame | None = None
    """For the principal components of a table: each one's variance and share."""
    loadings: pd.DataFrame | None = None
    """Each term's weight in each component. A component's squares add up to 1."""

    @property
    def title(self) -> str:
        return METHODS[self.method].title

    @property
    def has_landmarks(self) -> bool:
        return self.variance is None and self.n_fitted < len(self.coordinates)

    def to_dict(self) -> dict[str, Any]:
        coordinates = {"rows": list(map(str, self.coordinates.index)), **self.coordinates.to_dict("list")}
        return plain(vars(self) | {"coordinates": coordinates})

    def __repr__(self) -> str:
        from glasswood.report.exploration.text import embedding_text

        return embedding_text(self)


def embed(
    table: Any,
    method: str = "pca",
    *,
    dimensions: int = 2,
    distances: bool | None = None,
    scale: str = "soft",
    neighbours: int | None = None,
    landmarks: int | None = None,
    exclude: str | Sequence[str] = (),
    kinds: Kinds | None = None,
    seed: int = 0,
) -> Embedding:
    """Coordinates for every row, and figures for how faithful they are.

    Args:
        table: A table of any columns, or a matrix of distances.
        method: "pca", "classical", "metric", "nonmetric", "sammon", "isomap" or "spectral".
        distances: Whether the table holds distances. By default, it does if it is a valid matrix of them.
        scale: "soft" for standard deviations with outliers drawn in, "standard", or "none" for the columns' own units.
        neighbours: How many each row is linked to, for "isomap" and "spectral".
        landmarks: The most rows that set the layout. The others are placed among them.
    """
    require_methods([method])
    dimensions = require_count("dimensions", dimensions, 1, MOST_COMPONENTS)
    seed = require_count("seed", seed, 0)
    most = METHODS[method].landmarks if landmarks is None else require_count("landmarks", landmarks, 10, MOST_LANDMARKS)
    frame, notes = prepared_frame(table, kinds)
    require_columns(frame, as_list(exclude), "to leave out")
    if len(frame) < FEWEST_ROWS:
        raise GlasswoodError(f"It takes at least {FEWEST_ROWS} rows to draw a table, and this has {len(frame)}.")
    space = given_distances(frame.drop(columns=as_list(exclude)), distances) or Cloud(
        unlabelled(frame, kinds=kinds, exclude=exclude), frame.index, scale, seed
    )
    result = Embedder(space, np.arange(len(frame)), seed).embed(method, dimensions, neighbours, most)
    result.notes.extend([*notes, *space.notes])
    return result


def require_methods(methods: Sequence[str]) -> None:
    for method in methods:
        if method not in METHODS:
            hint = "Choose 'classical', 'metric' or 'nonmetric'." if method == "mds" else suggest(method, METHODS)
            raise GlasswoodError(f"There is no embedding {method!r}. {hint}")


class Embedder:
    """Draws the same rows by any method, and judges each on the same pairs of them."""

    def __init__(self, space: DistanceSpace, rows: np.ndarray, seed: int) -> None:
        self.space = space
        self.rows = rows
        self.seed = seed
        # Drawn apart from the landmarks, which a layout suits better than it does other rows.
        self.judged = sampled(len(rows), JUDGED_ROWS, seed + 1)
        self.distances = among(space, rows[self.judged])
        self.judge = Judge(self.distances)

    def embed(self, method: str, dimensions: int, neighbours: int | None, most_landmarks: int) -> Embedding:
        space = self.space
        tables = dict[str, pd.DataFrame]()
        notes = []
        if isinstance(space, Cloud) and METHODS[method].lay_out is layouts.classical:
            # Between points, classical scaling is principal components, which need no landmarks.
            parts = [space.components(block)[:, :dimensions].copy() for block in blocks(self.rows, space.width)]
            points = np.pad(np.concatenate(parts), [(0, 0), (0, dimensions - parts[0].shape[1])])
            figures = {"variance": space.pca.explained_variance_ratio_[:dimensions].sum()}
            n_fitted = len(space.component_rows)
            tables = _component_tables(space, dimensions)
            if n_fitted < len(space.index):
                notes.append(f"The principal components are those of a random {n_fitted:,} rows.")
        else:
            landmarks = self.rows[sampled(len(self.rows), most_landmarks, self.seed)]
            points, figures = self.by_landmarks(METHODS[method], landmarks, dimensions, neighbours)
            if (n_fitted := len(landmarks)) < len(self.rows):
                notes.append(f"A random {n_fitted:,} rows set the layout, and the others were placed among them.")
        if len(self.judged) < len(self.rows):
            notes.append(f"Faithfulness is measured on a random {len(self.judged):,} rows.")
        figures = self.judge.figures(points[self.judged], method) | figures
        return Embedding(
            method,
            pd.DataFrame(points, space.index[self.rows], [f"axis_{each + 1}" for each in range(dimensions)]),
            {name: float(value) for name, value in figures.items()},
            self.judge.shepard(points[self.judged]),
            n_fitted,
            notes,
            **tables,
        )

    def by_landmarks(
        self, method: EmbeddingMethod, landmarks: np.ndarray, dimensions: int, neighbours: int | None
    ) -> tuple[np.ndarray, dict[str, float]]:
        if len(self.judged) == len(self.rows):
            places = np.searchsorted(self.rows, landmarks)
            distances = self.distances[np.ix_(places, places)]
        else:
            distances = among(self.space, landmarks)
        if not (unit := distances.max()):
            raise GlasswoodError(f"The {len(landmarks):,} rows that were sampled are all alike. Drop duplicates first.")
        if method.by_neighbours:  # Twins would use up each other's links.
            distinct = np.unique((distances == 0).argmax(axis=1))
            landmarks = landmarks[distinct]
            distances = distances[np.ix_(distinct, distinct)]
            if len(distinct) < dimensions + 3:
                raise GlasswoodError(f"{method.title} needs {dimensions + 3} distinct rows, and has {len(distinct)}.")
        usual = min(NEIGHBOURS, max(len(landmarks) // 4, 2))
        count = usual if neighbours is None else require_count("neighbours", neighbours, 1)
        layout = method.lay_out(distances / unit, Request(dimensions, min(count, len(landmarks) - 1), self.seed))

        points = np.empty((len(self.rows), dimensions))
        is_placed = ~np.isin(self.rows, landmarks)
        points[~is_placed] = layout.points[(distances == 0).argmax(axis=1)]
        ruler = self.space.ruler(landmarks) if is_placed.any() else None
        for block in blocks(np.flatnonzero(is_placed), max(len(landmarks), self.space.width // 4)):
            assert ruler
            reach = ruler(self.rows[block]) / unit
            is_twin = reach.min(axis=1, keepdims=True) == 0
            points[block] = np.where(is_twin, layout.points[reach.argmin(axis=1)], layout.place(reach))
        return points * unit, layout.figures


def _component_tables(cloud: Cloud, dimensions: int) -> dict[str, pd.DataFrame]:
    pca = cloud.pca
    count = min(max(LISTED_COMPONENTS, dimensions), cloud.pca.n_components_)
    names = pd.Index([f"PC{each + 1}" for each in range(count)], name="component")
    shares = pca.explained_variance_ratio_[:count]
    variance = {"variance": pca.explained_variance_[:count], "share": shares, "cumulative": shares.cumsum()}
    loadings = pd.DataFrame(pca.components_[:count].T, pd.Index(cloud.term_names, name="term"), list(names))
    return {"variance": pd.DataFrame(variance, names), "loadings": loadings}
