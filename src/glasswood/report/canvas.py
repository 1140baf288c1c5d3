"""Matplotlib figures as inline SVG, in the house style."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

INK = "#1d2a2f"
MUTED = "#5d6b70"
RULE = "#d9e0e2"
PALETTE = ("#0b6e75", "#c8551b", "#6a4c9c", "#4c8a2b", "#b0336b", "#2f6fbf", "#94700a", "#5d6b70")
ACCENT = PALETTE[0]

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "glasswood",
    "text.parse_math": False,  # Users' dollar signs are not formulas.
    "text.usetex": False,
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# Group ids would repeat across a page's figures, and the style sheet would reach outside its own.
_UNWANTED = re.compile(r'(?<=<g) id="[^"]*"|<style[^>]*>.*?</style>|font-family: \'DejaVu Sans\';? ?', re.S)


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        yield


def figure[**Arguments](
    description: str, width: float, height: float, margins: tuple[float, float, float, float]
) -> Callable[[Callable[Concatenate[Axes, Arguments], None]], Callable[Arguments, Markup]]:
    """Turn a function that draws on axes into one that returns SVG.

    Sizes are in inches. Margins (left, bottom, right, top) are fixed, since measuring text takes most of the time.
    """

    def decorate(draw: Callable[Concatenate[Axes, Arguments], None]) -> Callable[Arguments, Markup]:
        @wraps(draw)
        def render(*arguments: Arguments.args, **options: Arguments.kwargs) -> Markup:
            left, bottom, right, top = margins
            box = left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height
            sink = io.StringIO()
            with house_style():
                sheet = Figure((width, height), facecolor="none")
                draw(sheet.add_axes(box, facecolor="none"), *arguments, **options)
                FigureCanvasSVG(sheet).print_svg(sink, metadata=_NO_METADATA)
            svg = _UNWANTED.sub("", sink.getvalue().partition("<svg ")[2])
            return Markup('<svg role="img" aria-label="{}" ').format(description) + Markup(svg)

        return render

    return decorate


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
