"""An exploration as a page. However large the table, it shows a bounded part of each result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glasswood.models.phrases import percent, printable, rounded
from glasswood.report.canvas import PALETTE
from glasswood.report.estimates import fixed
from glasswood.report.exploration import figures
from glasswood.report.exploration import text as words
from glasswood.report.model import drawing
from glasswood.report.pages import fragment, page

if TYPE_CHECKING:
    from glasswood.exploring.profile.exploration import Exploration

MOST_COLUMNS = 60
MOST_IN_MATRIX = 24
MOST_LOADINGS = 10
CLUSTER_COLOURS = (*PALETTE, "#1d2a2f", "#8a4b38")
Legend = list[tuple[str, str]]


def exploration_page(result: "Exploration") -> str:
    return page("exploration.html", _heading(result), what_if=None, **_context(result))


def exploration_fragment(result: "Exploration") -> str:
    return fragment("exploration.html", **_context(result))


def _heading(result: "Exploration") -> str:
    if result.columns is None:
        return "Exploring a table of distances"
    return "Exploring a table" + ("" if result.target is None else f", with {printable(result.target)} as the target")


def _context(result: "Exploration") -> dict[str, Any]:
    context = {"result": result, "heading": _heading(result), "words": words, "figures": figures, "fixed": fixed}
    context["percent"] = percent
    if result.columns is not None and result.distributions is not None:
        context |= _profiles(result.columns, result.distributions)
    if result.associations is not None and result.pairs is not None:
        closest = list(dict.fromkeys([*np.ravel(result.pairs.index.tolist()), *result.associations.index]))
        shown = result.associations.index.intersection(closest[:MOST_IN_MATRIX], sort=False)
        context["matrix"] = result.associations.loc[shown, shown]
    if result.against_target:
        context |= _target_plots(result)
    if result.loadings is not None:
        loadings = result.loadings.iloc[:, :4]
        context["loadings"] = loadings.iloc[
            np.argsort(-np.square(loadings.to_numpy()[:, :2]).sum(axis=1))[:MOST_LOADINGS]
        ]
    if result.drawn is not None:
        context |= _maps(result, result.drawn)
    return context


def _profiles(columns: pd.DataFrame, distributions: pd.DataFrame) -> dict[str, Any]:
    if len(columns) > MOST_COLUMNS:
        columns = columns.loc[list(dict.fromkeys([*distributions.index.unique(), *columns.index]))[:MOST_COLUMNS]]
    counts = dict(iter(distributions["rows"].groupby(level=0)))
    profiles = []
    for name, row in columns.iterrows():
        facts = [f"{row['distinct']:,} distinct"] + ([f"{percent(row['blank_share'])} blank"] if row["blanks"] else [])
        if pd.notna(row["mean"]):
            middle = f"median {rounded(row['median'])}, quartiles {rounded(row['q1'])} and {rounded(row['q3'])}"
            spread = "" if pd.isna(row["sd"]) else f", sd {rounded(row['sd'])}"
            lines = [f"{rounded(row['min'])} to {rounded(row['max'])}; mean {rounded(row['mean'])}{spread}", middle]
        elif pd.notna(row["commonest"]):
            lines = [f"commonest: {words.short(row['commonest'])} ({percent(row['commonest_share'])})"]
        else:
            lines = [f"{row['earliest']} to {row['latest']}"] if pd.notna(row["earliest"]) else []
        bars = figures.bars(counts[name]) if name in counts else ""
        profiles.append((words.short(name, 80), ", ".join([row["kind"], *facts]), lines, bars))
    return {"profiles": profiles}


def _class_colours(result: "Exploration", n_classes: int) -> Sequence[str]:
    """Classes that have an order go from light to dark."""
    assert result.target is not None
    if n_classes == 2 or result.columns is None or result.columns.at[result.target, "kind"] == "category":
        return PALETTE[:n_classes]
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in figures.RAMP]).T
    steps = np.linspace(0, len(figures.RAMP) - 1, n_classes)
    blends = np.array([np.interp(steps, range(len(figures.RAMP)), each) for each in channels], np.uint8).T
    return [f"#{each.tobytes().hex()}" for each in blends]


def _target_plots(result: "Exploration") -> dict[str, Any]:
    first = next(iter(result.against_target.values()))
    shares = [name for name in first if name.startswith("share_")]
    colours = dict(zip(shares, _class_colours(result, len(shares)), strict=True))
    if len(shares) == 2:  # The rarer class says all, and on a scale of its own it can be seen.
        shares = [first[shares].mul(first["rows"], axis=0).sum().idxmin()]
    plots = {
        name: figures.against_target(bands[shares] if shares else bands, [colours[each] for each in shares])
        for name, bands in result.against_target.items()
    }
    return {
        "plots": plots,
        "plot_legend": [(colours[each], words.short(each.removeprefix("share_"))) for each in shares],
    }


def _target_colours(result: "Exploration", target: pd.Series) -> tuple[np.ndarray, Legend]:
    if isinstance(target.dtype, pd.CategoricalDtype):
        codes = target.cat.codes.to_numpy()
        names = [words.short(each) for each in target.cat.categories]
        colours = _class_colours(result, len(names))
    else:
        fifths = np.ceil(target.rank(pct=True) * len(figures.RAMP)) - 1
        ends = target.groupby(fifths).agg(["min", "max"])
        codes = ends.index.get_indexer(fifths)
        colours = [figures.RAMP[int(each)] for each in ends.index]
        names = [" to ".join(dict.fromkeys(map(rounded, each))) for each in ends.to_numpy()]
    legend = [*zip(colours, names, strict=True), *([(figures.NO_COLOUR, "(blank)")] if (codes < 0).any() else [])]
    return np.array([*colours, figures.NO_COLOUR])[codes], legend


def _maps(result: "Exploration", drawn: pd.DataFrame) -> dict[str, Any]:
    context: dict[str, Any] = {"coloured_by": "", "map_legend": [], "cluster_map": None}
    colours = np.full(len(drawn), PALETTE[0])
    with_names = result.columns is None
    if clusters := result.clusters:
        own = np.resize(CLUSTER_COLOURS, len(clusters.table))
        colours = own[drawn["cluster"].to_numpy() - 1]
        legend = list(zip(own, map(str, clusters.table.index), strict=True))
        trees = {number: drawing(tree, None) for number, tree in clusters.trees.items()}
        context |= {"coloured_by": "cluster", "map_legend": legend, "cluster_colours": own, "trees": trees}
        if first := next(iter(result.embeddings.values()), None):
            context["cluster_map"] = first.title, figures.dots(first.coordinates, colours, with_names)
    if "target" in drawn:
        colours, legend = _target_colours(result, drawn["target"])
        context |= {"coloured_by": words.short(result.target), "map_legend": legend}
    shown = dict(result.embeddings)
    context["has_twin"] = "pca" in shown and shown.pop("classical", None) is not None
    maps = [(each, figures.dots(each.coordinates, colours, with_names)) for each in shown.values()]
    return context | {"maps": maps}
