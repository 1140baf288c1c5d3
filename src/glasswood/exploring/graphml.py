"""Graphs as GraphML, which Gephi, Cytoscape, igraph and NetworkX read."""

import io
from typing import Any

import networkx as nx
import pandas as pd

from glasswood.models.phrases import printable


def as_networkx(nodes: pd.DataFrame, edges: pd.DataFrame) -> nx.Graph:
    """Nodes are indexed by id, and edges have a source and a target. Other columns are attributes, less any blanks."""
    graph = nx.Graph()
    graph.add_nodes_from(zip(map(_plain, nodes.index.tolist()), _attributes(nodes), strict=True))
    ends = (map(_plain, edges[end].tolist()) for end in ("source", "target"))
    graph.add_edges_from(zip(*ends, _attributes(edges.drop(columns=["source", "target"])), strict=True))
    return graph


def graphml_bytes(nodes: pd.DataFrame, edges: pd.DataFrame) -> bytes:
    sink = io.BytesIO()
    nx.write_graphml_xml(as_networkx(nodes, edges), sink, infer_numeric_types=True)
    return sink.getvalue()


def _attributes(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for name, column in table.items():
        for row, value, known in zip(rows, column.tolist(), column.notna(), strict=True):
            if known:
                row[printable(str(name))] = _plain(value)
    return rows


def _plain(value: Any) -> Any:
    """XML cannot hold control characters."""
    return value if isinstance(value, bool | int | float) else printable(str(value))
