"""A graph that can be coloured and clicked. It is drawn here, so it prints and shows without its script.

A page includes it as `page(template, title, what_if=graph_script(), graph=graph_figure(...))`, with `{{ graph }}` in
the template. One script serves all the graphs of a page.
"""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.colors import LinearSegmentedColormap, to_hex

from glasswood.models.phrases import printable
from glasswood.report.canvas import ACCENT, PALETTE, clipped
from glasswood.report.graph.positions import positions
from glasswood.report.pages import _TEMPLATES

WIDTH = 720
MOST_HEIGHT = 620
BLANK = "#ffffff"
_RISING = ("#f3e9b0", "#5fb3a1", ACCENT, "#10303f")
_SIGNED = (PALETTE[1], "#f1f1ee", ACCENT)
_LEVELS = (*PALETTE, "#7cc4c9", "#f0a878", "#b9a3de", "#a6d189", "#e794ba", "#93b9ec", "#dcc063", "#b4bec1")
_GREYS = ("#b4bec1", "#566064", "#dfe4e5")
_NAMED = {
    "red": "#c62f2f",
    "orange": "#ee8a22",
    "amber": "#f2b01e",
    "yellow": "#f3d73b",
    "gold": "#d4af37",
    "green": "#2f9150",
    "blue": "#2f6fc1",
    "purple": "#7d4fb0",
    "pink": "#e794ba",
    "brown": "#7d5233",
    "bronze": "#b0773b",
    "silver": "#c6c6cc",
    "grey": "#8a8a8a",
    "gray": "#8a8a8a",
    "black": "#1c1c1c",
    "white": "#f5f2e8",
}


def graph_script() -> dict[str, Any]:
    """The script, with the digest that the page's content security policy needs."""
    script = (files("glasswood.report") / "templates" / "graph.js").read_text("utf-8")
    return {"script": Markup(script), "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}


def graph_figure(
    nodes: pd.DataFrame,
    edges: pd.DataFrame,
    colourings: Sequence[str] = (),
    *,
    caption: str = "",
    show_labels: bool = True,
    pull_by_weight: bool = True,
    noun: str = "",
) -> Markup:
    """Draw nodes (indexed by id: label, size, details and the colouring columns) and edges (source, target, weight).

    A circle's area follows its size. Details are text, or a mapping from headings to text. A colouring of numbers is
    a scale, centred on zero if any is negative; any other is a set of levels; blanks are white. Negative edges are
    dashed and orange. With `pull_by_weight`, strong edges are shorter; otherwise the drawing keeps the graph's shape.
    A `noun` goes before each label, except in the drawing.
    """
    ends = np.column_stack([nodes.index.get_indexer(edges[end]) for end in ("source", "target")])
    weights = edges["weight"].to_numpy(float)
    strengths = np.abs(weights) / (np.abs(weights).max(initial=0) or 1)
    sizes = np.nan_to_num(nodes["size"].to_numpy(float)).clip(0)
    largest = float(np.clip(130 / np.sqrt(max(len(nodes), 1)), 7, 22))
    radii = largest * (0.35 + 0.65 * np.sqrt(sizes / (sizes.max(initial=0) or 1)))
    places = positions(len(nodes), ends, strengths if pull_by_weight else None)
    margin = np.array([60 if show_labels else largest + 4, largest + (26 if show_labels else 4)])
    extent = places.max(axis=0, initial=0)
    scale = min(*((np.array([WIDTH, MOST_HEIGHT]) - 2 * margin) / np.maximum(extent, 1e-9)), 120)
    places = places * scale + [(WIDTH - extent[0] * scale) / 2, margin[1]]
    schemes = [_scheme(printable(str(name)), nodes[name]) for name in colourings]
    circles = [
        {
            "x": round(x, 1),
            "y": round(y, 1),
            "r": round(radius, 1),
            "label": printable(f"{noun} {label}" if noun else label),
            "short": clipped(printable(str(label)), 16),
            "details": details if isinstance(details, Mapping) else {"": details},
            "fills": [scheme["fills"][at] for scheme in schemes] or [ACCENT],
        }
        for at, ((x, y), radius, label, details) in enumerate(
            zip(places.tolist(), radii.tolist(), nodes["label"], nodes["details"], strict=True)
        )
    ]
    lines = [
        {"a": int(a), "b": int(b), "width": round(0.6 + 4 * strength, 1), "negative": weight < 0}
        for (a, b), strength, weight in zip(ends, strengths.tolist(), weights, strict=True)
    ]
    return Markup(
        _TEMPLATES.get_template("graph.html").render(
            circles=circles,
            lines=lines,
            schemes=schemes,
            caption=caption,
            show_labels=show_labels,
            width=WIDTH,
            height=round(extent[1] * scale + 2 * margin[1]),
        )
    )


def _level_colours(levels: list[str]) -> list[str]:
    """A level that names a colour gets it. The others then get greys, which no such name can be taken for."""
    words = [re.findall(r"[a-z]+", level.casefold()) for level in levels]
    own = [next((_NAMED[word] for word in each if word in _NAMED), None) for each in words]
    # One "Green" among twenty surnames, or two shades of red, is no colour scheme.
    stated = [colour for colour in own if colour]
    if len(set(stated)) < len(stated) or len(levels) - len(stated) > min(len(stated), len(_GREYS)):
        return [_LEVELS[at % len(_LEVELS)] for at in range(len(levels))]
    greys = iter(_GREYS)
    return [colour or next(greys) for colour in own]


def _scheme(name: str, values: pd.Series) -> dict[str, Any]:
    """A fill for each node, and a legend: levels with their colours, or a ramp with its ends."""
    known = values.notna().to_numpy()
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values) or not known.any():
        levels = pd.Categorical(values).remove_unused_categories()
        colours = _level_colours([str(level) for level in levels.categories])
        legend = [(printable(str(level)), colour) for level, colour in zip(levels.categories, colours, strict=True)]
        fills = [colours[code] if code >= 0 else BLANK for code in levels.codes]
        return {"name": name, "fills": fills, "levels": legend, "blanks": not known.all()}
    numbers = values.to_numpy(float, na_value=np.nan)
    low = numbers[known].min()
    high = numbers[known].max()
    stops = _RISING
    if low < 0 < high:
        high = max(-low, high)
        low = -high
        stops = _SIGNED  # type: ignore[assignment]
    ramp = LinearSegmentedColormap.from_list(name, stops)
    shares = (numbers - low) / ((high - low) or 1)
    return {
        "name": name,
        "fills": [to_hex(ramp(share)) if present else BLANK for share, present in zip(shares, known, strict=True)],
        "levels": None,
        "ramp": ", ".join(stops),
        "ends": [f"{end:,.0f}" if 100 <= abs(end) < 1e12 else f"{end:.3g}" for end in (low, high)],
        "blanks": not known.all(),
    }
