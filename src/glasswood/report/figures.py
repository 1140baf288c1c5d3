"""The figures of a comparison, and of an evaluation."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter

from glasswood.models.phrases import label, printable, rounded
from glasswood.report.canvas import ACCENT, INK, MUTED, PALETTE, RULE, clipped, figure

if TYPE_CHECKING:
    from glasswood.workflows.comparison import Comparison

_MARKERS = "osD^P<X>"
_SQUARE = 3.5, 3.1, (0.62, 0.5, 0.22, 0.1)
_LEGEND_LETTERS = 18
_LINE_STYLES: list[dict] = [{"color": ACCENT, "lw": 1.8, "zorder": 3}, {"color": MUTED, "lw": 1, "ls": "--"}]


@figure("Score against size for each readable model", 7.2, 3.5, (0.85, 0.5, 1.75, 0.2))
def frontier(axes: Axes, result: "Comparison") -> None:
    metric = result.metrics[result.metric]
    key = result.metric
    table = result.versions
    readable = table[table["readable"]]
    boxes = table[~table["readable"]]
    chosen = table.loc[result.verdict.recommended]
    baseline = table.loc["baseline", key]
    # A model far worse than the baseline would squeeze the rest together, so it is drawn at the edge.
    sign = -1 if metric.higher_is_better else 1
    reach = np.nanmax(np.abs([baseline - table[key].iloc[0], chosen[f"{key}_high"] - chosen[key], 1e-3 * baseline]))
    edge = baseline + sign * 0.3 * reach
    families = [result.candidates[name].entrant.name for name in readable.index]
    for index, (family, rows) in enumerate(readable.groupby(families, sort=False)):
        marker = _MARKERS[(index + index // len(PALETTE)) % len(_MARKERS)]
        style: dict = {"color": PALETTE[index % len(PALETTE)], "marker": marker}
        name = clipped(printable(family), _LEGEND_LETTERS)
        beyond = sign * (rows[key] - edge) > 0
        axes.plot(rows["size"], rows[key].mask(beyond), ls="", ms=5, label=name, **style)
        axes.plot(rows["size"][beyond], np.full(beyond.sum(), edge), ls="", ms=5, mfc="none", **style)
    steps = readable[readable["on_frontier"]].sort_values("size")
    axes.step(steps["size"], steps[key], where="post", color=INK, lw=1, zorder=1, label="frontier")
    axes.vlines(chosen["size"], chosen[f"{key}_low"], chosen[f"{key}_high"], color=INK, lw=0.8, zorder=1)
    axes.plot(chosen["size"], chosen[key], "o", ms=13, mfc="none", mec=INK, mew=1.4, label="recommended")
    if len(boxes) and sign * (boxes[key].iloc[0] - edge) <= 0:
        axes.axhline(boxes[key].iloc[0], color=MUTED, ls="--", lw=1, label="best black box")
    axes.axvline(result.max_size, color=MUTED, ls=":", lw=1, label="size limit")
    axes.set_xscale("log")
    largest = max(readable["size"].max(), result.max_size)
    multiples = (1, 2, 5) if largest < 1000 else (1,)
    axes.set_xticks(
        [each * 10**power for power in range(10) for each in multiples if each * 10**power <= largest * 1.3]
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: rounded(size)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda score, _: metric.text(score)))
    axes.yaxis.set_major_locator(MaxNLocator(6))
    axes.set(xlabel="size: what a reader must read", ylabel=f"{metric.title} (better is up)")
    axes.yaxis.set_inverted(not metric.higher_is_better)
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1.05), labelspacing=0.45, fontsize=8.5)


def _shares_square(axes: Axes, x_title: str, y_title: str) -> None:
    axes.plot([0, 1], [0, 1], color=RULE, lw=1.2, zorder=1)
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel=x_title, ylabel=y_title)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([0, 0.25, 0.5, 0.75, 1])
        axis.set_major_formatter(PercentFormatter(1))


def _model_styles(result: "Comparison") -> list[tuple[str, dict]]:
    return [
        (name, style | {"label": clipped(printable(name), _LEGEND_LETTERS)})
        for name, style in zip(result.diagnostics, _LINE_STYLES, strict=False)
    ]


@figure("ROC curves", *_SQUARE)
def roc(axes: Axes, result: "Comparison") -> None:
    _shares_square(axes, "other cases wrongly flagged", "true cases caught")
    if len(result.target.classes) == 2:
        lines = [(result.diagnostics[name].roc, style) for name, style in _model_styles(result)]
    else:
        curves = result.diagnostics[result.verdict.recommended].roc
        assert curves is not None
        lines = [
            (curve, {"color": colour, "lw": 1.4, "label": clipped(label(name), _LEGEND_LETTERS)})
            for (name, curve), colour in zip(curves.groupby("label", sort=False), PALETTE, strict=False)
        ]
    drawn = [
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], **style)[0]
        for curve, style in lines
        if curve is not None
    ]
    # Given outright, since Matplotlib hides labels that start with an underscore.
    names = [str(line.get_label()) for line in drawn]
    backing = {"frameon": True, "edgecolor": "none"}
    axes.legend(drawn, names, loc="lower right", fontsize=8.5, labelspacing=0.25, **backing)


@figure("Predicted chance against the share observed", *_SQUARE)
def calibration(axes: Axes, result: "Comparison") -> None:
    _shares_square(axes, "predicted chance", "share observed")
    for name, style in _model_styles(result):
        bands = result.diagnostics[name].calibration
        assert bands is not None
        axes.plot(bands["predicted"], bands["observed"], marker="o", ms=3.5, clip_on=False, **style)
    axes.legend(loc="upper left", fontsize=8.5)


@figure("The spread of errors at each level of prediction", 7.2, 3.0, (0.95, 0.5, 1.65, 0.1))
def residuals(axes: Axes, bands: pd.DataFrame) -> None:
    x = bands["predicted"]
    axes.axhline(0, color=MUTED, lw=1)
    axes.vlines(x, bands["q10"], bands["q90"], color=ACCENT, lw=1.2, label="8 in 10 cases")
    axes.vlines(x, bands["q25"], bands["q75"], color=ACCENT, lw=7, alpha=0.45, label="half of the cases")
    axes.plot(x, bands["q50"], "o", color=INK, ms=4, label="median")
    axes.set(xlabel="prediction", ylabel="actual less predicted")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5))
        axis.set_major_formatter(FuncFormatter(lambda value, _: rounded(value, 10)))
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8.5)


@figure("The mean predicted against the mean observed, now and at training", 4.6, 3.4, (0.9, 0.5, 0.25, 0.1))
def calibration_since(axes: Axes, now: pd.DataFrame, before: pd.DataFrame | None, is_numeric: bool) -> None:
    if is_numeric:
        axes.axline((now["predicted"].iloc[0],) * 2, slope=1, color=RULE, lw=1.2, zorder=1)
        axes.set(xlabel="mean predicted", ylabel="mean observed")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4))
            axis.set_major_formatter(FuncFormatter(lambda value, _: rounded(value, 10)))
    else:
        _shares_square(axes, "predicted chance", "share observed")
    for name, bands, style in zip(("now", "at training"), (now, before), _LINE_STYLES, strict=True):
        if bands is not None:
            axes.plot(bands["predicted"], bands["observed"], marker="o", ms=3.5, clip_on=False, label=name, **style)
    axes.legend(loc="upper left", fontsize=8.5)


@figure("The share of rows in each bin, now and at training", 3.9, 2.7, (1.75, 0.3, 0.2, 0.3))
def shares(axes: Axes, bins: pd.DataFrame) -> None:
    places = np.arange(len(bins))
    axes.barh(places - 0.2, bins["training"], 0.38, color=MUTED, alpha=0.5, label="at training")
    axes.barh(places + 0.2, bins["now"], 0.38, color=ACCENT, label="now")
    axes.set_yticks(places, [clipped(name, 26) for name in bins.index], fontsize=8 if len(bins) < 15 else 6)
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, fontsize=8.5)
