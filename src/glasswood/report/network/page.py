"""A network as a page."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from glasswood.models.phrases import printable
from glasswood.report.canvas import ACCENT, MUTED, PALETTE, figure
from glasswood.report.graph.markup import graph_figure, graph_script
from glasswood.report.network import text as words
from glasswood.report.pages import fragment, page

if TYPE_CHECKING:
    from glasswood.exploring.network.result import NetworkAnalysis

_MOST_DRAWN_NODES = 400
_MOST_LABELS = 80
_EDGES_A_NODE = 4
_MOST_NODE_ROWS = 60
_MOST_ROWS = 15
_MOST_INTERVALS = 400
_FIGURES = ["degree", "strength", "betweenness", "closeness", "bridge_strength", "bridging"]


def network_page(result: "NetworkAnalysis") -> str:
    parts = _parts(result)
    return page("network.html", parts["heading"], what_if=graph_script(), **parts)


def network_fragment(result: "NetworkAnalysis") -> str:
    return fragment("network.html", **_parts(result))


def _parts(result: "NetworkAnalysis") -> dict[str, Any]:
    noun = words.NOUNS[result.kind]
    edges = result.edges.head(_MOST_ROWS)
    nodes = result.nodes.sort_values("strength", ascending=False, kind="stable").head(_MOST_NODE_ROWS)
    parts: dict[str, Any] = dict.fromkeys(("pairs", "domains", "coefficients", "intervals", "dropping"))
    if result.pairs is not None:
        order = (result.pairs["relation"] == "overlap").sort_values(kind="stable").index[:_MOST_ROWS]
        pairs = result.pairs.loc[order]
        columns = ["relation", "similarity", "first_in_second", "second_in_first", "shared"]
        parts["pairs"] = words.rows(pairs, "pair", words.paired(pairs, "first", "second"), columns)
    if result.domains is not None:
        own = result.domains.nlargest(2 * _MOST_ROWS, "strength")
        names = [f"within {a}" if a == b else f"{a} – {b}" for a, b in zip(own["first"], own["second"], strict=True)]
        parts["domains"] = words.rows(own, "domains", names, ["edges", "density", "strength"])
    if result.stability is not None and len(edges):
        known = result.stability.dropna(subset="cs")
        verdicts = np.select([known["cs"] >= 0.5, known["cs"] >= 0.25], ["stable", "fair"], "unstable")
        table = pd.DataFrame({"CS": known["cs"], "ranking": verdicts})
        parts["coefficients"] = words.rows(table, "centrality", map(words.title, known.index), list(table))
        parts["dropping"] = _dropping(known.drop(columns="cs"))
        parts["intervals"] = _intervals(result.edges) if edges["low"].notna().any() else None
    return parts | {
        "result": result,
        "heading": "A network" + (f" of {result.kind}" if result.kind != "edges" else ""),
        "noun": noun,
        "headline": words.headline(result),
        "findings": words.findings(result),
        "graph": _graph(result),
        "communities": words.community_lines(result, 2 * _MOST_ROWS),
        "nodes": words.node_rows(result, nodes, [*_FIGURES, "domain", "community", "stability"]),
        "bridges": words.node_rows(
            result, result.bridges.head(5), ["bridging", "bridge_strength", "betweenness", "degree"]
        ),
        "edges": words.rows(edges, "edge", words.paired(edges), ["weight", "low", "high", "kept"]),
        "links": words.link_rows(result, 10),
    }


def _graph(result: "NetworkAnalysis") -> Markup:
    nodes = result.nodes
    nodes = nodes[nodes.index.isin(nodes.nlargest(_MOST_DRAWN_NODES, "strength").index)]
    edges = result.edges[result.edges["source"].isin(nodes.index) & result.edges["target"].isin(nodes.index)]
    # Each node keeps its strongest edges, so that thinning isolates none.
    ends = pd.Series(edges[["source", "target"]].to_numpy().ravel())
    ranks = ends.groupby(ends).cumcount().to_numpy().reshape(-1, 2).min(axis=1)
    edges = edges if len(edges) <= 100 else edges[ranks < _EDGES_A_NODE + 2 * (len(nodes) <= 40)]
    columns = [name for name in ("domain", "community", "measures", "stability", *_FIGURES) if name in nodes]
    texts = pd.DataFrame({words.title(name): words.cells(nodes[name]) for name in columns}, nodes.index)
    details = []
    for name, own in texts.iterrows():
        weights = result.weights.loc[name].rename("weight")
        weights = weights[weights != 0].sort_values(key=np.abs, ascending=False, kind="stable").head(6)
        nearest = ", ".join(f"{printable(a)} ({b})" for a, b in zip(weights.index, words.cells(weights), strict=True))
        details.append({"strongest edges": nearest or "none", **own[own != ""]})
    colours = nodes[[name for name in columns if name not in ("measures", "degree")]].rename(columns=words.title)
    colours["community"] = pd.Categorical(nodes["community"].astype(object))
    caption = "A larger circle has more strength, and a thicker line more weight."
    caption += " Dashed orange lines are negative." if (edges["weight"] < 0).any() else ""
    if len(nodes) < len(result.nodes):
        caption += f" The {len(nodes)} strongest nodes are drawn."
    if len(edges) < len(result.edges):
        caption += f" Each node's strongest edges are drawn: {len(edges):,} of {len(result.edges):,}."
    drawn = colours.assign(label=nodes.index, size=nodes["strength"], details=details)
    return graph_figure(drawn, edges, list(colours), caption=caption, show_labels=len(nodes) <= _MOST_LABELS)


@figure("Each edge's weight with its 95% bootstrap interval", 3.6, 2.9, (0.72, 0.45, 0.1, 0.1))
def _intervals(axes: Axes, edges: pd.DataFrame) -> None:
    ranked = edges.sort_values("weight", ascending=False, ignore_index=True)
    ranked = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, _MOST_INTERVALS).astype(int))]
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.vlines(ranked.index + 1, ranked["low"], ranked["high"], color=ACCENT, alpha=0.3, linewidth=1.2)
    axes.plot(ranked.index + 1, ranked["weight"], ".", color=ACCENT, markersize=3)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="edges, by weight", ylabel="partial correlation")


@figure("How each centrality holds as rows are dropped", 3.6, 2.9, (0.55, 0.45, 0.1, 0.1))
def _dropping(axes: Axes, means: pd.DataFrame) -> None:
    shares = [float(name.removeprefix("dropping_").removesuffix("%")) for name in means.columns]
    for (name, own), colour in zip(means.iterrows(), PALETTE, strict=False):
        axes.plot(shares, own, color=colour, linewidth=1.3, label=words.title(str(name)))
    axes.xaxis.set_major_formatter(PercentFormatter(decimals=0))
    axes.set(xlabel="rows dropped", ylabel="correlation with all rows", ylim=(0, 1.02))
    if len(means):
        axes.legend(ncols=2, fontsize=8, loc="lower left", columnspacing=1, handlelength=1.2)
