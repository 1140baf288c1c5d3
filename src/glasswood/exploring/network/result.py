"""A network, as plain tables."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from glasswood.common.plain import flat, picked, plain
from glasswood.output import csv_bytes, together, write_atomically

TABLES = ("nodes", "edges", "communities", "domains", "missing_links", "pairs", "stability", "path")
OUTPUT_FILES = ("network.html", "network.graphml", *(f"network_{name}.csv" for name in TABLES))


@dataclass(frozen=True, repr=False, eq=False)
class NetworkAnalysis:
    kind: str
    """What the table held: "measures", "constructs" or "edges"."""
    nodes: pd.DataFrame
    edges: pd.DataFrame
    """The strongest first."""
    weights: pd.DataFrame
    """The edges as a square matrix."""
    communities: pd.DataFrame
    modularity: float
    domains: pd.DataFrame | None
    """The edges within each domain and between each two."""
    missing_links: pd.DataFrame
    warnings: list[str]
    notes: list[str]
    fit: dict[str, Any] | None = None
    """For measures: the rows, settings, chosen penalty and failed resamples."""
    correlations: pd.DataFrame | None = None
    path: pd.DataFrame | None = None
    stability: pd.DataFrame | None = None
    pairs: pd.DataFrame | None = None
    """For constructs and edge lists: how nodes overlap."""
    similarity: pd.DataFrame | None = None
    containment: pd.DataFrame | None = None
    """The share of the row's node that lies within the column's."""

    @property
    def isolated(self) -> list[str]:
        return list(self.nodes.index[self.nodes["isolated"]])

    @property
    def central(self) -> pd.DataFrame:
        """The nodes that have edges, by strength."""
        return self._ranked("strength")

    @property
    def bridges(self) -> pd.DataFrame:
        """The nodes that lie between others, by bridging centrality."""
        return self._ranked("bridging")

    @property
    def near_duplicates(self) -> pd.DataFrame | None:
        return None if self.pairs is None else self.pairs[self.pairs["relation"] == "near-duplicate"]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that this kind of network has, with any names in columns."""
        return {name: flat(table) for name, table in picked(self, *TABLES).items() if table is not None}

    def to_dict(self) -> dict[str, Any]:
        """All but the square matrices, in JSON's types."""
        return plain(picked(self, "kind", "fit", "modularity", "isolated", "warnings", "notes") | self.tables())

    def to_networkx(self) -> Any:
        from glasswood.exploring.graphml import as_networkx

        return as_networkx(self.nodes, self.edges)

    def graphml(self, path: str | os.PathLike[str]) -> Path:
        """Write the nodes and edges with all their columns."""
        from glasswood.exploring.graphml import graphml_bytes

        return write_atomically(path, graphml_bytes(self.nodes, self.edges))

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the page, the GraphML and the tables."""
        page, graph, *_ = paths = [Path(folder, name) for name in OUTPUT_FILES]
        with together(paths):
            written = [self.report(page), self.graphml(graph)]
            tables = {Path(folder, f"network_{name}.csv"): table for name, table in self.tables().items()}
            return written + [write_atomically(path, csv_bytes(table)) for path, table in tables.items()]

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from glasswood.report.network.page import network_page

        return write_atomically(path, network_page(self).encode())

    def _ranked(self, column: str) -> pd.DataFrame:
        return self.nodes[self.nodes[column] > 0].sort_values(column, ascending=False, kind="stable")

    def __repr__(self) -> str:
        from glasswood.report.network.text import network_text

        return network_text(self)

    def _repr_html_(self) -> str:
        from glasswood.report.network.page import network_fragment

        return network_fragment(self)
