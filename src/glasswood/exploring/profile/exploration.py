"""What `explore` returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from glasswood.common.plain import flat, picked, plain, without
from glasswood.exploring.embeddings.embed import Embedding
from glasswood.exploring.profile.clusters import Clusters
from glasswood.output import csv_bytes, together, write_atomically

PAGE = "explore.html"
TABLES = (
    *("columns", "distributions", "missing", "associations", "related", "variance", "loadings", "faithfulness"),
    *("coordinates", "clusters", "labels", "persistence"),
)
OUTPUT_FILES = (PAGE, *(f"{name}.csv" for name in TABLES))


@dataclass(frozen=True, repr=False, eq=False)
class Exploration:
    """A part that does not apply is None or empty."""

    n_rows: int
    target: str | None = None
    complete_rows: int | None = None
    columns: pd.DataFrame | None = None
    """Each column's statistics. Distances have none."""
    distributions: pd.DataFrame | None = None
    missing: pd.DataFrame | None = None
    """The commonest sets of columns that are blank together."""
    associations: pd.DataFrame | None = None
    pairs: pd.DataFrame | None = None
    """The matrix's pairs, strongest first."""
    related: pd.DataFrame | None = None
    """The columns, by how strongly each goes with the target."""
    against_target: dict[str, pd.DataFrame] = field(default_factory=dict)
    embeddings: dict[str, Embedding] = field(default_factory=dict)
    drawn: pd.DataFrame | None = None
    """For each row that the embeddings draw: its position in the table from 1, its cluster and its target."""
    clusters: Clusters | None = None
    persistence: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def faithfulness(self) -> pd.DataFrame:
        rows = [{"fitted_rows": each.n_fitted, **each.faithfulness} for each in self.embeddings.values()]
        return pd.DataFrame(rows, pd.Index(list(self.embeddings), name="method"))

    @property
    def variance(self) -> pd.DataFrame | None:
        return next((each.variance for each in self.embeddings.values() if each.variance is not None), None)

    @property
    def loadings(self) -> pd.DataFrame | None:
        return next((each.loadings for each in self.embeddings.values() if each.loadings is not None), None)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from glasswood.report.exploration.page import exploration_page

        return write_atomically(path, exploration_page(self).encode())

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the page, and each table as CSV."""
        contents = {
            f"{name}.csv": csv_bytes(flat(table))
            for name, table in self._tables().items()
            if table is not None and len(table)
        }
        with together(Path(folder, name) for name in OUTPUT_FILES):
            page = self.report(Path(folder) / PAGE)
            return [page, *(write_atomically(Path(folder) / name, content) for name, content in contents.items())]

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        tables = {name: getattr(self, name, None) for name in TABLES}
        if self.clusters:
            labels = self.clusters.labels
            names = {"name": labels.index.astype(str)} if self.columns is None else {}
            rows = pd.RangeIndex(1, self.n_rows + 1, name="row")
            tables |= {"clusters": self.clusters.table, "labels": pd.DataFrame(names | {"cluster": labels.array}, rows)}
        if self.drawn is not None:
            names = {"name": self.drawn.index.astype(str)} if self.columns is None else {}
            axes = {
                f"{method}_{axis + 1}": values
                for method, each in self.embeddings.items()
                for axis, values in enumerate(each.coordinates.to_numpy().T)
            }
            tables["coordinates"] = pd.DataFrame(names | axes, pd.Index(self.drawn["row"]))
        return tables

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types: all but what has an entry for each row."""
        own = without(self, "drawn", "embeddings") | picked(self, "faithfulness", "variance", "loadings")
        own["associations"] = None if self.associations is None else self.associations.to_dict()
        own["clusters"] = self.clusters and self.clusters.to_dict()
        if self.columns is None:  # A map of named things is the result itself.
            own["coordinates"] = self._tables()["coordinates"]
        return plain(own)

    def __repr__(self) -> str:
        from glasswood.report.exploration.text import exploration_text

        return exploration_text(self)

    def _repr_html_(self) -> str:
        from glasswood.report.exploration.page import exploration_fragment

        return exploration_fragment(self)
