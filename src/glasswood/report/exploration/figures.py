"""The figures of an exploration."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from glasswood.models.phrases import rounded
from glasswood.report.canvas import ACCENT, MUTED, PALETTE, RULE, figure
from glasswood.report.exploration.text import short

RAMP = ("#e3b505", "#7bab3f", "#1f9488", "#2c5f8e", "#3b1a5e")
"""From low to high, and darker at each step, so that it survives a grey print."""
NO_COLOUR = "#b4bec1"
SIDE = 400
LAYERS = 4
MOST_NAMED_DOTS = 40
LETTER_WIDTH = 7
LINE_HEIGHT = 13
_NUMBERS = FuncFormatter(lambda value, _: rounded(value, 6))


class Dots(NamedTuple):
    """A scatter as a few paths. Matplotlib would spend ten times the bytes on each dot."""

    paths: list[tuple[str, str]]
    width: float
    names: list[tuple[int, int, str]]


def dots(coordinates: pd.DataFrame, colours: np.ndarray, with_names: bool) -> Dots:
    """Both axes have one scale, since distance is what the drawing is for."""
    points = coordinates.to_numpy() * [1, -1]
    n_rows = len(coordinates)
    with_names = with_names and n_rows <= MOST_NAMED_DOTS
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    span = np.ptp(points, axis=0).max() or 1.0
    places = np.rint(SIDE / 2 + (points - centre) / span * SIDE * (0.86 if with_names else 0.94)).astype(int)
    paths = [
        (colour, "".join(f"M{x} {y}h0" for x, y in places[layer::LAYERS][colours[layer::LAYERS] == colour]))
        for layer in range(LAYERS)  # No colour lies wholly on top of another.
        for colour in dict.fromkeys(colours[layer::LAYERS])
    ]
    names = _placed_names(places, [short(name, 16) for name in coordinates.index]) if with_names else []
    return Dots(paths, 5.5 if n_rows > 300 else 8, names)


def _placed_names(places: np.ndarray, names: list[str]) -> list[tuple[int, int, str]]:
    """Each name goes on the side of its dot where it covers the least."""
    taken = [(x, y, 4.0, 4.0) for x, y in places]
    placed = []
    for (x, y), name in zip(places, names, strict=True):
        across = LETTER_WIDTH * len(name) / 2
        down = LINE_HEIGHT / 2
        sides = [(0, -1), (0, 1), (1, 0), (-1, 0), (0.8, -1), (-0.8, -1), (0.8, 1), (-0.8, 1)]
        spots = ([x, y] + np.array(sides) * [across + 6, down + 5]).clip([across, down], [SIDE - across, SIDE - down])
        boxes = np.array(taken)
        overlaps = (boxes[:, 2:] + [across, down] - np.abs(spots[:, None] - boxes[:, :2])).clip(0).prod(axis=2)
        left, top = spots[overlaps.sum(axis=1).argmin()]
        taken.append((left, top, across, down))
        placed.append((round(left), round(top + 4), name))
    return placed


def shepard(bands: pd.DataFrame) -> tuple[str, str]:
    """The points of a band and of its middle line, in a square of side 100."""
    unit = max(bands.index.max(), bands["high"].max()) / 100 or 1.0
    low, middle, high = (
        [f"{true / unit:.0f},{100 - drawn / unit:.0f}" for true, drawn in bands[name].items()]
        for name in ("low", "median", "high")
    )
    return " ".join(low + high[::-1]), " ".join(middle)


def bars(counts: pd.Series) -> str:
    """A path of bars in a box 100 by 24. A bar of few rows still shows."""
    width = 100 / max(len(counts), 5)
    heights = np.maximum(24 * counts.to_numpy() / counts.max(), 0.7)
    return "".join(
        f"M{place * width:.1f} 24v-{heights[place]:.1f}h{0.88 * width:.1f}V24z" for place in np.flatnonzero(counts)
    )


@figure("The target within each band or level of a column", 4.2, 2.5, (1.55, 0.3, 0.3, 0.05))
def against_target(axes: Axes, bands: pd.DataFrame, colours: list[str]) -> None:
    places = np.arange(len(bands))
    if "mean" in bands:
        axes.hlines(places, bands["q1"], bands["q3"], color=ACCENT, alpha=0.3, linewidth=8)
        axes.plot(bands["median"], places, "o", color=ACCENT, markersize=5)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_formatter(_NUMBERS)
    else:
        for (_, own), (_, end), colour in zip(bands.items(), bands.cumsum(axis=1).items(), colours, strict=True):
            axes.hlines(places, end - own, end, color=colour, linewidth=min(115 / len(bands), 18))
        axes.set_xlim(0, 1 if len(colours) > 1 else None)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    axes.set_yticks(places, [short(name, 24) for name in bands.index], fontsize=8)
    axes.set_ylim(len(bands) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


@figure("The share of variance in each principal component", 4.2, 2.6, (0.55, 0.45, 0.1, 0.1))
def scree(axes: Axes, variance: pd.DataFrame) -> None:
    places = np.arange(1, len(variance) + 1)
    axes.bar(places, variance["share"], color=ACCENT)
    axes.plot(places, variance["cumulative"], "o-", color=PALETTE[1], markersize=3)
    axes.set(xticks=places, xlabel="component", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


@figure("The silhouette for each number of clusters", 4.2, 3.4, (0.65, 0.45, 0.1, 0.1))
def silhouettes(axes: Axes, choices: pd.DataFrame, k: int, even: float) -> None:
    axes.plot(choices.index, choices["silhouette"], "o-", color=ACCENT, markersize=4)
    axes.plot(k, choices.at[k, "silhouette"], "o", color=ACCENT, markersize=10)
    axes.plot(k, even, "x", color=PALETTE[1], markersize=8)
    axes.set(
        xticks=choices.index, xlabel="clusters", ylabel="silhouette", ylim=(min(choices["silhouette"].min(), 0), 1)
    )
    axes.grid(axis="y")


@figure("The persistence diagram", 4.2, 3.6, (0.75, 0.45, 0.2, 0.1))
def persistence(axes: Axes, diagram: pd.DataFrame) -> None:
    finite = diagram[np.isfinite(diagram["death"])]
    top = 1.08 * finite["death"].max() if len(finite) else 1.0
    axes.plot([0, top], [0, top], color=RULE)
    for dimension, (name, marker, colour) in enumerate((("parts", "s", MUTED), ("loops", "o", ACCENT))):
        spots = (finite.loc[finite["dimension"] == dimension, ["birth", "death"]] / top).round(
            2
        ).drop_duplicates() * top
        axes.plot(spots["birth"], spots["death"], marker, color=colour, markersize=3, label=name)
    if len(lasting := finite[finite["stands_out"]]):
        axes.plot(lasting["birth"], lasting["death"], "o", color=PALETTE[1], markersize=7, label="lasting loops")
    axes.set(xlim=(-0.03 * top, top), ylim=(0, top), xlabel="distance at birth", ylabel="distance at death")
    axes.legend(loc="lower right")
