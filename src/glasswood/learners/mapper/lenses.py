"""Lenses: the one or two numbers by which rows are sliced."""

from collections.abc import Sequence

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError, suggest
from glasswood.models.atlas import (
    MOST_STORED_REFERENCES,
    AxisLens,
    ColumnLens,
    DensityLens,
    EccentricityLens,
    Lens,
    Space,
)

TITLES = {"density": "log density", "eccentricity": "eccentricity", "pca": "component 1", "pca2": "component 2"}
COLUMN_PREFIX = "column:"
"""For a column that shares a lens's name."""
DENSITY_PAIRS = 200_000_000
"""A density that is not to be saved has as many references as keep it to this many pairs."""
AXIS_CELLS = 5_000_000
BANDWIDTH_NEIGHBOUR = 10
FLAT_SHARE = 0.4
"""A density is flat if it varies by less than this share of what a normal cloud's would."""


def lens_names(lens: str | Sequence[str] | None) -> list[str]:
    lens = "density" if lens is None else lens
    names = [lens] if isinstance(lens, str) else list(lens) if isinstance(lens, list | tuple) else []
    names = ["pca", "pca2"] if names == ["pca", "pca"] else names
    if not (1 <= len(names) <= 2 and all(isinstance(name, str) for name in names) and len(set(names)) == len(names)):
        raise GlasswoodError(f"The lens is {lens!r}. Give one or two of {', '.join(TITLES)} and the columns' names.")
    return names


def lens_column(data: Dataset, name: str) -> int | None:
    """None for a lens that is computed."""
    if name in TITLES:
        return None
    known = {each.name: at for at, each in enumerate(data.schema.columns) if each.is_usable and at not in data.hidden}
    column = name if name in known else name.removeprefix(COLUMN_PREFIX)
    if column not in known:
        raise GlasswoodError(
            f"There is no lens {name!r}. A column can be one unless it is the target, left out, text or an identifier. "
            f"{suggest(column, [*TITLES, *known])}"
        )
    return known[column]


def learn_lens(
    data: Dataset, space: Space, name: str, bandwidth: float | None, seed: int, *, to_save: bool = False
) -> Lens:
    def sample(count: int) -> np.ndarray:
        return space.points(data.matrix.take(np.random.default_rng(seed).permutation(len(data))[:count], axis=1))

    if (column := lens_column(data, name)) is not None:
        return ColumnLens(column)
    if name == "eccentricity":
        return EccentricityLens(sample(MOST_STORED_REFERENCES))
    if name == "density":
        more = 0 if to_save or not space.is_straight else DENSITY_PAIRS // len(data)
        references = sample(max(MOST_STORED_REFERENCES, more))
        return DensityLens(references, float(bandwidth or _bandwidth(space, references)))
    return _axis(sample(max(MOST_STORED_REFERENCES, AXIS_CELLS // max(len(space.features), 1))), int(name == "pca2"))


def is_flat(lens: DensityLens, values: np.ndarray) -> bool:
    """Whether rows are about as dense everywhere, as on a ring, so that slices of the density would be chance ones."""
    points = lens.references
    variances = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2 / len(points)
    normal_spread = np.sqrt(np.sum((variances / (variances + lens.bandwidth**2)) ** 2) / 2)
    return bool(np.ptp(np.quantile(values, [0.16, 0.84])) / 2 < FLAT_SHARE * normal_spread)


def _bandwidth(space: Space, references: np.ndarray) -> float:
    """Scott's rule, widened where rows lie so far apart that each would see only itself."""
    count, width = references.shape
    place = min(BANDWIDTH_NEIGHBOUR, count - 1)
    reach = np.median(np.partition(space.between(references[:200], references), place, axis=1)[:, place])
    unit = 1 / np.sqrt(max(width, 1)) if space.distance == "cosine" else 1.0
    return max(unit * count ** (-1 / (width + 4)), reach / 2)


def _axis(points: np.ndarray, place: int) -> AxisLens:
    """A principal axis, with its largest loading positive. Where there is no such axis, the lens is constant."""
    centre = points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(points - centre, full_matrices=False)
    if place >= len(spreads) or spreads[place] <= 1e-9 * spreads[0]:
        return AxisLens(np.zeros(len(centre)), 0.0)
    direction = axes[place] * np.sign(axes[place, np.abs(axes[place]).round(9).argmax()])
    return AxisLens(direction, float(centre @ direction))
