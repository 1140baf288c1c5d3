"""What `glasswood.map` returns."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from glasswood.common.plain import picked, plain
from glasswood.data.schema import Column, Target
from glasswood.exploring.map.local_models import LocalComparison
from glasswood.output import csv_bytes, together, write_atomically

if TYPE_CHECKING:
    import networkx as nx

OUTPUT_FILES = ("map.html", "map.graphml", "nodes.csv", "edges.csv", "members.csv", "local.csv", "local_by_node.csv")


@dataclass(frozen=True, repr=False, eq=False)
class Map:
    nodes: pd.DataFrame
    """For each node, from 1: its size, connected piece, outcome, mean lens, and what sets it apart."""
    edges: pd.DataFrame
    """Source, target and weight, which is the count of rows that they share."""
    members: pd.Series
    """The node of each row, by the table's own labels. A row is listed once for each of its nodes."""
    lens: pd.DataFrame
    """Each row's value of each lens. A date is a count of days from 1970, and a level is its position."""
    lens_columns: list[Column | None]
    """None for a lens that is computed."""
    means: pd.DataFrame
    """Each node's mean, or share of a level, for the columns that differ most between nodes."""
    n_rows: int
    left_out: int
    """How many of the rows are in no node."""
    loops: int
    settings: dict[str, Any]
    """As used, with the defaults filled in."""
    notes: list[str]
    target: Target | None = None
    comparison: LocalComparison | None = None

    @property
    def pieces(self) -> int:
        return self.nodes["piece"].nunique()

    def to_networkx(self) -> "nx.Graph":
        from glasswood.exploring.graphml import as_networkx

        return as_networkx(self._attributes(), self.edges)

    def graphml(self, path: str | os.PathLike[str]) -> Path:
        from glasswood.exploring.graphml import graphml_bytes

        return write_atomically(path, graphml_bytes(self._attributes(), self.edges))

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from glasswood.report.map.page import map_page

        return write_atomically(path, map_page(self).encode())

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the page, the GraphML and the tables."""
        page, graph, *paths = (Path(folder, name) for name in OUTPUT_FILES)
        members = self.members.reset_index()
        if members["row"].dtype == object:  # A column of CSV has one type, and labels may be of any.
            members["row"] = members["row"].map(str)
        tables = [self.nodes.reset_index(), self.edges, members]
        if self.comparison:
            tables += [self.comparison.table.reset_index(), self.comparison.by_node.reset_index()]
        contents = {path: csv_bytes(table) for path, table in zip(paths, tables, strict=False)}
        with together([page, graph, *paths]):
            return [self.report(page), self.graphml(graph), *(write_atomically(*each) for each in contents.items())]

    def to_dict(self) -> dict[str, Any]:
        """Everything that the text shows, in JSON's types."""
        fields = picked(self, "n_rows", "left_out", "pieces", "loops", "settings", "notes", "nodes", "edges")
        own = self.comparison
        comparison = own and vars(own) | {"metric": own.metric.key}
        return plain({"target": self.target and self.target.name, **fields, "comparison": comparison})

    def _attributes(self) -> pd.DataFrame:
        if not self.comparison or self.comparison.by_node.empty:
            return self.nodes
        return self.nodes.join(self.comparison.by_node["gain"].unstack("learner").add_prefix("gain_"))

    def __repr__(self) -> str:
        from glasswood.report.map.text import map_text

        return map_text(self)

    def _repr_html_(self) -> str:
        from glasswood.report.map.page import map_fragment

        return map_fragment(self)
