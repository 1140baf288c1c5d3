"""A map as a page."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from glasswood.data.encoding import level_text
from glasswood.exploring.map.local_models import HELPS, HURTS
from glasswood.models.phrases import label, printable
from glasswood.report.graph.markup import graph_figure, graph_script
from glasswood.report.map import text as words
from glasswood.report.pages import fragment, page

if TYPE_CHECKING:
    from glasswood.exploring.map.result import Map

LEAST_DESCRIBED = 5
"""The means of fewer rows would give those rows away, and the page holds no row."""
MOST_LABELLED = 60
MOST_CLASSES_COLOURED = 12


def map_page(result: "Map") -> str:
    return page("map.html", _title(result), what_if=graph_script(), **_context(result))


def map_fragment(result: "Map") -> str:
    return fragment("map.html", **_context(result))


def _title(result: "Map") -> str:
    return f"A map of {printable(result.target.name)}" if result.target else "A map of the table"


def _context(result: "Map") -> dict[str, Any]:
    nodes = result.nodes
    own = result.comparison
    header, *rows = words.node_rows(result, nodes)
    is_small = nodes["size"] < LEAST_DESCRIBED
    for row, text, small in zip(rows, nodes["apart"], is_small, strict=True):
        row[2:] = (
            [*"–" * len(row[2:]), "too few rows to describe"] if small else [*row[2:], text or words.NOTHING_APART]
        )
    header.append("sets it apart")
    details = {node: list(zip(header[1:], row[1:], strict=True)) for node, row in zip(nodes.index, rows, strict=True)}
    clear = []
    for (name, node), row in own.by_node.iterrows() if own else ():
        assert own
        overall, local, gain, verdict = cells = words.score_cells(row, own.metric)
        details[node].append((f"local {name}", f"{local} against {overall}, {gain}: {verdict}"))
        clear += [[str(node), name, f"{row['held_out']:,}", *cells]] if verdict in (HELPS, HURTS) else []
    colourings = {name: values.mask(is_small) for name, values in _colourings(result).items()}
    drawn = pd.DataFrame(
        {
            **colourings,
            "label": nodes.index,
            "size": nodes["size"],
            "details": [dict(each) for each in details.values()],
        }
    )
    graph = graph_figure(
        drawn,
        result.edges,
        list(colourings),
        caption="A node is a set of like rows, and a link joins nodes that share rows. Only the links place the nodes.",
        show_labels=len(nodes) <= MOST_LABELLED,
        pull_by_weight=False,
        noun="Node",
    )
    return {
        "heading": _title(result),
        "result": result,
        "words": words,
        "graph": graph,
        "node_rows": [header, *rows],
        "clear_rows": clear and [["node", "learner", "held out", "global", "local", "gain", "verdict"], *clear],
    }


def _colourings(result: "Map") -> dict[str, pd.Series]:
    """Each name starts with a word of ours, so that none is one of the figure's own columns."""
    nodes = result.nodes
    target = result.target
    own = result.comparison
    found = {}
    if target and target.is_numeric:
        found[f"mean {target.name}"] = nodes["mean_outcome"]
    elif target:
        shares = {f"share of {level_text(each)}": nodes[f"share_of_{level_text(each)}"] for each in target.classes}
        majority = {f"commonest {target.name}": nodes["majority"].map(label)}
        if len(shares) == 2:  # The rarer class may lead in no node.
            rarer = min(shares, key=lambda name: shares[name] @ nodes["size"])
            found |= {rarer: shares[rarer]} | majority
        else:
            found |= majority | (shares if len(shares) <= MOST_CLASSES_COLOURED else {})
    for name, tests in own.by_node.groupby("learner", sort=False) if own else ():
        assert own
        tests = tests.droplevel("learner").reindex(nodes.index)
        is_share = own.metric.is_share
        found[f"gain of local {name}{(' in points' if is_share else '')}"] = tests["gain"] * (100 if is_share else 1)
        found[f"verdict on local {name}"] = tests["verdict"]
    found |= {f"lens: {name}": nodes[own] for name, own in zip(result.lens, ["mean_lens", "mean_lens_2"], strict=False)}
    return found | {f"column: {name}": values for name, values in result.means.items()}
