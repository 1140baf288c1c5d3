"""Laying out landmarks from their distances, and placing the other rows among them."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import SparseEfficiencyWarning
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import Isomap, smacof, spectral_embedding
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.extmath import svd_flip

from glasswood.errors import GlasswoodError
from glasswood.exploring.embeddings.sammon import sammon

NEAREST_LANDMARKS = 10
MOST_ANCHORS = 250
SETTLING_STEPS = 10

Placer = Callable[[np.ndarray], np.ndarray]
"""From rows' distances to the landmarks, to their coordinates."""


class Request(NamedTuple):
    dimensions: int
    neighbours: int
    seed: int


class Configuration(NamedTuple):
    points: np.ndarray
    place: Placer
    figures: dict[str, float]


def classical(distances: np.ndarray, request: Request) -> Configuration:
    """Torgerson's scaling. Other rows are placed by Gower's formula, which is exact for flat distances."""
    halves = -0.5 * np.square(distances)
    centring = KernelCenterer().fit(halves)
    n_rows = len(distances)
    products = centring.transform(halves)
    wanted = min(request.dimensions, n_rows)
    values, vectors = (each[..., ::-1] for each in eigh(products, driver="evd"))
    real = values[:wanted] > 1e-12 * values[0]
    axes = svd_flip(vectors[:, :wanted].copy(), None)[0] * real / np.sqrt(np.where(real, values[:wanted], 1))
    axes = np.pad(axes, [(0, 0), (0, request.dimensions - wanted)])
    figures = {
        "variance": values[:wanted][real].sum() / values[values > 0].sum(),
        "negative_eigenvalues": np.maximum(-values, 0).sum() / np.abs(values).sum(),
    }
    return Configuration(products @ axes, lambda reach: centring.transform(-0.5 * np.square(reach)) @ axes, figures)


def metric(distances: np.ndarray, request: Request) -> Configuration:
    points = _smacof(distances, request, is_metric=True)
    return Configuration(points, _settler(distances, points), {})


def nonmetric(distances: np.ndarray, request: Request) -> Configuration:
    points = _smacof(distances, request, is_metric=False)
    pairs = squareform(distances, checks=False)
    drawn = pdist(points)
    stretch = (pairs @ drawn) / (drawn @ drawn)  # The method has no scale of its own.
    curve = IsotonicRegression(out_of_bounds="clip").fit(pairs, stretch * drawn)
    lengths = curve.X_thresholds_, curve.y_thresholds_
    return Configuration(
        stretch * points, _settler(distances, stretch * points, lambda reach: np.interp(reach, *lengths)), {}
    )


def sammons(distances: np.ndarray, request: Request) -> Configuration:
    points = sammon(distances, classical(distances, request).points, _tolerance(distances), request.seed)
    return Configuration(points, _settler(distances, points, by_nearness=True), {})


def isomap(distances: np.ndarray, request: Request) -> Configuration:
    model = Isomap(
        n_neighbors=request.neighbours, n_components=request.dimensions, metric="precomputed", eigen_solver="dense"
    )
    with warnings.catch_warnings():  # It joins separate parts by their shortest links, and says so.
        warnings.filterwarnings("ignore", "The number of connected components")
        warnings.simplefilter("ignore", SparseEfficiencyWarning)
        try:
            points = model.fit_transform(distances)
        except ValueError as error:
            raise GlasswoodError(f"Isomap finds under {request.dimensions} dimensions here. Ask for fewer.") from error
    with np.errstate(invalid="ignore"):
        fit = np.corrcoef(squareform(model.dist_matrix_, checks=False), pdist(points))[0, 1]
    return Configuration(points, _blender(distances, points), {"residual_variance": 1 - fit**2})


def spectral(distances: np.ndarray, request: Request) -> Configuration:
    links = kneighbors_graph(distances, request.neighbours, metric="precomputed").toarray()
    # A faint link between all rows makes one graph of separate parts, whose layout would otherwise be arbitrary.
    affinities = (links + links.T) / 2 + 1e-3 / len(links)
    points = spectral_embedding(affinities, n_components=request.dimensions, random_state=request.seed)
    drawn = pdist(points)
    points = points * (squareform(distances, checks=False) @ drawn) / (drawn @ drawn)
    return Configuration(points, _blender(distances, points), {})


def _tolerance(distances: np.ndarray) -> float:
    """On a small table, the last digits cost nothing."""
    return 1e-10 if len(distances) <= 60 else 1e-5


def _smacof(distances: np.ndarray, request: Request, is_metric: bool) -> np.ndarray:
    start = classical(distances, request).points
    eps = _tolerance(distances)
    return smacof(distances, metric=is_metric, init=start, n_init=1, eps=eps, normalized_stress=False)[0]


def _blender(distances: np.ndarray, points: np.ndarray) -> Placer:
    """A row goes to the blend of its nearest landmarks that best rebuilds it (Saul and Roweis 2003)."""
    count = min(NEAREST_LANDMARKS, len(points))

    def place(reach: np.ndarray) -> np.ndarray:
        nearest = np.argpartition(reach, count - 1, axis=1)[:, :count]
        squares = np.square(np.take_along_axis(reach, nearest, axis=1))
        between = np.square(distances[nearest[:, :, None], nearest[:, None, :]])
        products = (squares[:, :, None] + squares[:, None, :] - between) / 2
        # Distances that no flat space holds, such as those by road, give negative eigenvalues.
        ridge = 1e-3 * squares.sum(axis=1) + 2 * np.maximum(-np.linalg.eigvalsh(products)[:, 0], 0) + 1e-12
        weights = np.linalg.solve(products + ridge[:, None, None] * np.eye(count), np.ones(count))
        return np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), points[nearest])

    return place


def _settler(
    distances: np.ndarray, points: np.ndarray, lengths: Placer = np.asarray, by_nearness: bool = False
) -> Placer:
    """A row starts among its nearest landmarks, then moves downhill on its own stress against a spread of them."""
    blend = _blender(distances, points)
    every = -(-len(points) // MOST_ANCHORS)
    anchors = points[::every]

    def place(reach: np.ndarray) -> np.ndarray:
        placed = blend(reach)
        wanted = lengths(reach[:, ::every])
        weights = 1 / np.maximum(wanted, 1e-12) if by_nearness else np.ones_like(wanted)
        weights /= weights.sum(axis=1, keepdims=True)
        centres = weights @ anchors
        pushes = weights * wanted
        for _ in range(SETTLING_STEPS):
            ratios = pushes / np.maximum(cdist(placed, anchors), 1e-12)
            placed = centres + ratios.sum(axis=1, keepdims=True) * placed - ratios @ anchors
        return placed

    return place
